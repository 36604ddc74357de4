"""Reading displays from the files that labs have."""

import csv
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

from gestaltzoo.displays import arrays, sheets
from gestaltzoo.displays.cells import Found, displays_in
from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.columns import find_roles
from gestaltzoo.displays.dots import Display, as_points

EXAMPLE = Path(__file__).with_name("example.csv")
LARGEST_FILE = 2**30  # bytes


def read(path: str | PathLike[str], **options: str | None) -> Display:
    """Read a file that holds one display. The options are those of `read_many`."""
    displays = read_many(path, **options)
    if len(displays) > 1:
        raise InputError(f"{path} holds {len(displays)} displays; read them with gz.read_many.")
    return Display(next(iter(displays.values())).points, Path(path).stem, source=Path(path).absolute())


def read_many(path: str | PathLike[str], **options: str | None) -> dict[str, Display]:
    """Read every display in a CSV, TSV, whitespace, .xlsx, .npy, .mat or JSON file, by name.

    Parameters
    ----------
    x, y
        The columns that hold the coordinates. Without a header, columns are called "1", "2", ...
    display
        The column that tells displays apart.
    variable
        The MATLAB variable, JSON key or Excel sheet to read.
    decimal
        "." or ",", where the file leaves it open.
    """
    displays = {}
    found = find_displays(path, **options)
    for name, dots in found.items():
        if isinstance(dots, InputError):
            raise InputError(f"{path}{f', display {name!r}' if len(found) > 1 else ''}: {dots}")
        displays[name] = Display(as_points(dots), name, source=Path(path).absolute())
    return displays


def example() -> Display:
    """The display that ships with the package: a long cluster, and two small ones side by side."""
    return read(EXAMPLE)


def find_displays(
    path: str | PathLike[str],
    *,
    x: str | None = None,
    y: str | None = None,
    display: str | None = None,
    variable: str | None = None,
    decimal: str | None = None,
) -> Found:
    """Like `read_many`, but a bad display comes back as its error, beside the good ones."""
    try:
        content = _content(Path(path), variable)
        if not isinstance(content, sheets.Sheet):
            if x or y or display:
                raise InputError("It holds arrays, which have no named columns; leave out --x, --y and --display.")
            if not content:
                raise InputError("It has no dots.")
            return content
        roles = find_roles(content.names, content.columns, x, y, display)
        return displays_in(content, roles, decimal and one_of("decimal", decimal, (".", ",")))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (ValueError, EOFError, BadZipFile, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _content(path: Path, variable: str | None) -> Found | sheets.Sheet:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError("It is larger than 1 GB; split it.")
    match path.suffix.lower():
        case ".npy":
            return arrays.read_npy(path)
        case ".mat":
            return arrays.read_mat(path, variable)
        case ".json":
            return arrays.read_json(path, variable)
        case ".xlsx" | ".xlsm":
            book = read_workbook(path)
            return sheets.as_sheet(book[arrays.choose(book, list(book), variable, "sheet")])
        case _:
            return sheets.read_text(path)


def read_workbook(path: Path) -> dict[str, list[sheets.Row]]:
    """The rows of each sheet that holds anything, as text."""
    import pandas as pd

    book = pd.read_excel(path, sheet_name=None, header=None, dtype=str, keep_default_na=False, engine="openpyxl")
    filled = {name: frame.loc[:, (frame != "").any().cummax()] for name, frame in book.items() if not frame.empty}
    return {  # a table need not start in column A
        name: [(i, [cell.strip() for cell in row]) for i, row in enumerate(frame.to_numpy().tolist(), 1)]
        for name, frame in filled.items()
    }
