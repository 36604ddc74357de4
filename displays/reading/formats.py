"""Opening a file. Text and spreadsheets give a table; NumPy, MATLAB and JSON give nested lists, dicts and arrays."""

import gzip
import io
import json
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.asking import Ambiguous, Options, listed
from gestaltzoo.displays.reading.layout import Row, table_in_rows, table_in_text
from gestaltzoo.displays.reading.records import MatlabObject
from gestaltzoo.displays.reading.table import UNCALCULATED, Table, from_frame, text

LARGEST_FILE = 2**30  # bytes
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
TABLES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm")


class Nest(NamedTuple):
    value: Any
    suffix: str


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """A library may raise anything on a damaged file, and its words mean nothing to the user."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError("It is damaged, or too large for this computer's memory.") from None
    except Exception as error:
        if isinstance(error, json.JSONDecodeError):
            raise InputError(f"It is not valid JSON at line {error.lineno}, column {error.colno}.") from None
        raise InputError(f"It is damaged, or is not {kind}.") from None


class Opened:
    """A file or a DataFrame. It is parsed once, however many options are tried on it."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.path = Path(source).absolute() if isinstance(source, str | PathLike) else None
        self._tables: dict[frozenset[str], Table] = {}

    def content(self, options: Options, sheet_option: str, suits: Callable[[Table], bool]) -> Table | Nest:
        """The columns named in `options` help to find a header.

        Of a workbook, it is the sheet named by `options[sheet_option]`, or else the only one that `suits`.
        """
        given = [options.get(name) or () for name in ("x", "y", "display", "participant", "response")]
        parts = [str(each) for value in given for each in (value if isinstance(value, list | tuple) else [value])]
        asked = frozenset(name.strip().lower() for each in parts for name in each.split(",") if not name.isdecimal())
        if isinstance(self._parsed, dict):
            return _sheet(self._parsed, asked, sheet_option, options.get(sheet_option), suits)
        if not isinstance(self._parsed, bytes):
            return self._parsed
        for table in self._tables.values():
            if asked <= {"none", *map(str.lower, table.names)}:
                return table
        return self._tables.setdefault(asked, table_in_text(_decoded(self._parsed), asked))

    @cached_property
    def _parsed(self) -> Table | Nest | dict[str, list[Row]] | bytes:
        if self.path is None:
            if not hasattr(self.source, "iloc") or self.source.ndim != 2:
                raise InputError(f"It must be a DataFrame or the name of a file, not a {type(self.source).__name__}.")
            return from_frame(self.source)
        data = _bytes(self.path)
        match suffix := suffix_of(self.path):
            case ".xlsx" | ".xlsm":
                with reading_as("an Excel workbook"):
                    return _workbook(data)
            case ".npy":
                with reading_as("a NumPy array of numbers"):
                    return Nest(np.lib.format.read_array(io.BytesIO(data), allow_pickle=False), suffix)
            case ".mat":
                with reading_as("a MATLAB file; save it with save(..., '-v7')"):
                    return Nest(_matlab(data), suffix)
            case ".json":
                with reading_as("JSON"):
                    return Nest(json.load(_decoded(data), object_pairs_hook=_distinct), suffix)
        return data


def _bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes() if (size := path.stat().st_size) <= LARGEST_FILE else b""
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read it: {getattr(error, 'strerror', None) or 'no file has such a name'}.") from None
    if path.suffix.lower() == ".gz":
        with reading_as("a gzip archive"), gzip.open(io.BytesIO(data)) as archive:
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


def _workbook(data: bytes) -> dict[str, list[Row]]:
    """The rows of each sheet that holds anything, as text."""
    import openpyxl

    def cells(values: bool) -> dict[str, list[list[tuple[Any, str]]]]:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state them wrongly
        return {each.title: [[(c.value, c.data_type) for c in row] for row in each.rows] for each in book.worksheets}

    with warnings.catch_warnings(action="ignore"):  # about styles
        book = cells(values=False)
        formulas = [
            (name, i, j)
            for name, rows in book.items()
            for i, row in enumerate(rows)
            for j, (_, kind) in enumerate(row)
            if kind == "f"
        ]
        stored = cells(values=True) if formulas else {}
    # A library that writes formulas stores no values for them, or else 0 for every one.
    calculated = any(stored[name][i][j] not in ((None, "n"), (0, "n")) for name, i, j in formulas)
    for name, i, j in formulas:
        formula, value = book[name][i][j][0], stored[name][i][j]
        known = calculated and value != (None, "n")
        book[name][i][j] = value if known else (f"{UNCALCULATED}{getattr(formula, 'text', formula)}", "s")
    sheets = {}
    for name, rows in book.items():
        texts = [[text(value) for value, _ in row] for row in rows]
        if starts := [next(j for j, cell in enumerate(row) if cell) for row in texts if any(row)]:
            margin = min(starts)  # a table need not start in column A
            sheets[name] = [(line, row[margin:]) for line, row in enumerate(texts, start=1)]
    return sheets


def _sheet(
    book: dict[str, list[Row]], asked: frozenset[str], option: str, name: str | None, suits: Callable[[Table], bool]
) -> Table:
    if name is None:
        possible = []
        for each, rows in book.items():
            possible.append(each)  # a sheet with a fault may still be the one that was meant
            with suppress(InputError):
                if len(book) > 1 and not suits(table_in_rows(rows, asked)):
                    possible.pop()
        name = possible[0] if len(possible) == 1 else None
    if name not in book:
        cause = f"There is no sheet {name!r}" if name else "Cannot tell which sheet to read"
        raise Ambiguous(f"{cause}; it holds {listed(list(book)) or 'nothing'}.", ({option: each} for each in book))
    return table_in_rows(book[name], asked)


def _matlab(data: bytes) -> dict[str, Any]:
    from scipy.io import loadmat

    if data.startswith(b"MATLAB 7.3"):
        raise InputError("It is a MATLAB file of version 7.3; save it with save(..., '-v7').")
    with warnings.catch_warnings(action="ignore"):  # about objects
        variables = loadmat(io.BytesIO(data))
    return {name: _plain(value) for name, value in variables.items() if not name.startswith("__")}


def _plain(value: Any) -> Any:
    """Structs become dicts, cells become lists, and a 1 x 1 matrix becomes its number."""
    if type(value).__name__ == "MatlabOpaque":
        return MatlabObject(re.search(r"table\b", str(value)) is not None)
    if not isinstance(value, np.ndarray):
        return value.toarray() if hasattr(value, "toarray") else value
    if value.dtype.names:
        records = [{name: _plain(each[name]) for name in value.dtype.names} for each in value.ravel(order="F")]
        return records[0] if len(records) == 1 else records
    if value.dtype.hasobject:
        items = [_plain(each) for each in value.ravel(order="F")]
        if value.ndim == 2 and min(value.shape) > 1 and len({type(each) for each in items}) > 1:
            # A cell of mixed content is a table: each row is a record, unless it is the rows that are all alike.
            rows = [items[i :: len(value)] for i in range(len(value))]
            alike = all(len({type(each) for each in row}) == 1 for row in rows)
            rows = list(map(list, zip(*rows, strict=True))) if alike else rows
            return [{str(i): each for i, each in enumerate(row, start=1)} for row in rows]
        return items[0] if len(items) == 1 else items
    if value.size == 1:
        return value.item()
    return value.tolist() if value.dtype.kind == "U" else value
