"""Opening a file. Text and spreadsheets give tables; NumPy, MATLAB and JSON give nested lists, dicts and arrays."""

import gzip
import io
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.asking import Ambiguous, Options, listed
from gestaltzoo.displays.reading.layout import Row, table_in_rows, table_in_text
from gestaltzoo.displays.reading.nests import MATLAB_TABLE, Nest
from gestaltzoo.displays.reading.table import FAULT, Table, from_frame, text

type Workbook = dict[str, list[Row]]

LARGEST_FILE = 2**30  # bytes
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
TABLES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def load(source: Any) -> Table | Nest | Workbook:
    """A file or a DataFrame, parsed once for all the options that may be tried on it."""
    if not isinstance(source, str | PathLike):
        if not hasattr(source, "iloc") or source.ndim != 2:
            raise InputError(f"It must be a DataFrame or the name of a file, not a {type(source).__name__}.")
        return from_frame(source)
    data = _bytes(Path(source))
    match suffix := suffix_of(Path(source)):
        case ".xlsx" | ".xlsm":
            with _reading_as("an Excel workbook"):
                return _workbook(data)
        case ".npy":
            with _reading_as("a NumPy array of numbers"):
                return Nest(np.lib.format.read_array(io.BytesIO(data), allow_pickle=False), suffix)
        case ".mat":
            with _reading_as("a MATLAB file; save it with save(..., '-v7')"):
                return Nest(_matlab(data), suffix)
        case ".json":
            with _reading_as("JSON"):
                return Nest(json.load(_decoded(data), object_pairs_hook=_distinct), suffix)
    return table_in_text(_decoded(data))


def sheet(book: Table | Workbook, options: Options, option: str) -> Table:
    """The sheet that the option names, or else the only one with two cells in a row."""
    if isinstance(book, Table):
        return book
    tables = [name for name, rows in book.items() if any(sum(map(bool, cells)) > 1 for _, cells in rows)] or list(book)
    name = options.get(option) or (tables[0] if len(tables) == 1 else None)
    if name not in book:
        cause = f"There is no sheet {name!r}" if name else "Cannot tell which sheet to read"
        raise Ambiguous(f"{cause}; it holds {listed(list(book)) or 'nothing'}.", ({option: each} for each in tables))
    return table_in_rows(book[name])


@contextmanager
def _reading_as(kind: str) -> Iterator[None]:
    """A library may raise anything on a damaged file, and its words and warnings mean nothing to the user."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except MemoryError:
        raise InputError("It is damaged, or too large for this computer's memory.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"It is not valid JSON at line {error.lineno}, column {error.colno}.") from None
    except Exception:
        raise InputError(f"It is damaged, or is not {kind}.") from None


def _bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes() if (size := path.stat().st_size) <= LARGEST_FILE else b""
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read it: {getattr(error, 'strerror', None) or 'no file has such a name'}.") from None
    if path.suffix.lower() == ".gz":
        with _reading_as("a gzip archive"), gzip.open(io.BytesIO(data)) as archive:
            data = archive.read(LARGEST_FILE + 1)
    if max(size, len(data)) > LARGEST_FILE:
        raise InputError("It is larger than 1 GB; split it.")
    return data


def _decoded(data: bytes) -> io.TextIOWrapper:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("It is not text, or has control characters in it; save it as CSV, .xlsx, .npy or .mat.")
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="backslashreplace")


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(named := dict(pairs)) < len(pairs):
        raise InputError("A name appears twice in one JSON object, so one of its values would be lost.")
    return named


def _workbook(data: bytes) -> Workbook:
    """The rows of each sheet that holds anything, as text."""
    import openpyxl

    def cells(*, stored: bool) -> Iterator[tuple[str, Any]]:
        for page in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=stored).worksheets:
            page.reset_dimensions()  # some writers state them wrongly
            yield from ((page.title, cell) for row in page.rows for cell in row if hasattr(cell, "row"))

    written = list(cells(stored=False))
    both = list(zip(written, cells(stored=True), strict=True)) if any(c.data_type == "f" for _, c in written) else []
    # A library that writes formulas stores no values for them, or else 0 for every one.
    is_calculated = any(value.value not in (None, 0) for (_, cell), (_, value) in both if cell.data_type == "f")
    grids: dict[str, dict[int, dict[int, str]]] = {}
    for (title, cell), (_, value) in both or zip(written, written, strict=True):
        shown = text(value.value)
        if cell.data_type == "f" and (not is_calculated or (value.value, value.data_type) == (None, "n")):
            formula = getattr(cell.value, "text", cell.value)
            shown = f"{FAULT}the uncalculated formula {formula} (open the file in a spreadsheet and save it)"
        if shown:
            grids.setdefault(title, {}).setdefault(cell.row, {})[cell.column] = shown
    margins = {title: min(map(min, grid.values())) for title, grid in grids.items()}  # it need not start in column A
    return {
        title: [(line, [row.get(i, "") for i in range(margins[title], max(row) + 1)]) for line, row in grid.items()]
        for title, grid in grids.items()
    }


def _matlab(data: bytes) -> dict[str, Any]:
    from scipy.io import loadmat

    if data.startswith(b"MATLAB 7.3"):
        raise InputError("It is a MATLAB file of version 7.3; save it with save(..., '-v7').")
    return {name: _plain(value) for name, value in loadmat(io.BytesIO(data)).items() if not name.startswith("__")}


def _plain(value: Any) -> Any:
    """Structs become dicts, cells become lists, and a 1 x 1 matrix becomes its number."""
    if type(value).__name__ == "MatlabOpaque":
        return MATLAB_TABLE if "table'" in str(value) else f"{FAULT}a MATLAB object"
    if not isinstance(value, np.ndarray):
        return value.toarray() if hasattr(value, "toarray") else value
    if value.dtype.names:
        items = [{name: _plain(each[name]) for name in value.dtype.names} for each in value.ravel(order="F")]
    elif value.dtype.hasobject:
        items = [_plain(each) for each in value.ravel(order="F")]
        if value.ndim == 2 and min(value.shape) > 1 and len({type(each) for each in items}) > 1:
            # A cell of mixed content is a table: each row is a record, unless it is the rows that are all alike.
            rows: Any = [items[i :: len(value)] for i in range(len(value))]
            rows = zip(*rows, strict=True) if all(len(set(map(type, row))) == 1 for row in rows) else rows
            items = [{str(i): each for i, each in enumerate(row, start=1)} for row in rows]
    elif value.size == 1 or value.dtype.kind == "U":
        items = value.ravel().tolist()
    else:
        return value
    return items[0] if len(items) == 1 else items
