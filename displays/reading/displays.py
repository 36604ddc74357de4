"""`read` and `read_many`."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.dots import Display, as_points
from gestaltzoo.displays.reading.asking import Options, settle
from gestaltzoo.displays.reading.cells import Found, displays_in
from gestaltzoo.displays.reading.formats import Nest, Opened
from gestaltzoo.displays.reading.layout import is_data
from gestaltzoo.displays.reading.nests import displays_in_nest
from gestaltzoo.displays.reading.table import Names, Table, as_text

if TYPE_CHECKING:
    import pandas as pd

type Source = str | PathLike[str] | pd.DataFrame

EXAMPLE = Path(__file__).parents[1] / "example.csv"
OPTIONS = ("x", "y", "display", "keep", "variable", "decimal")


def read(path: Source, **options: Names | None) -> Display:
    """Read a file or a DataFrame that holds one display. The options are those of `read_many`."""
    return read_one(path, options, "gz.read_many", _counted)


def read_many(path: Source, **options: Names | None) -> dict[str, Display]:
    """Read every display in a DataFrame, or a CSV, TSV, whitespace, .xlsx, .npy, .mat or JSON file, by name.

    Where the input is ambiguous, an `InputError` gives the options that settle it. A column is named by its heading
    or its number, from 1. Several go in a list, or have commas between them.

    Parameters
    ----------
    x, y
        The columns that hold the coordinates. Several pairs are put one under another.
    display
        The columns that tell displays apart, or "none" if all the rows are one display.
    keep
        Columns that describe the dots, and so do not tell displays apart.
    variable
        The MATLAB variable, JSON key or Excel sheet to read. "trials.dots" names a field.
    decimal
        "." or ",", where the file leaves it open.
    """
    return _sound(find_displays(path, **options), path)


def example() -> Display:
    """The display that ships with the package: a long cluster, and two small ones side by side."""
    return read(EXAMPLE)


def find_displays(path: Source, **options: Names | None) -> Found:
    """Like `read_many`, but a bad display comes back as its error, beside the good ones."""
    return _find(path, options, "gz.read_many", _counted)


def read_one(path: Source, options: Options, call: str | None, describe: Callable[[Found], str]) -> Display:
    """The one display of a source, named after its file. `call` and `describe` are those of `settle`."""
    displays = _sound(_find(path, options, call, describe), path)
    (display, *others) = displays.values()
    if others:
        by = f", by {' and '.join(map(repr, display.named_by))}" if display.named_by else ""
        raise InputError(f"{_title(path)} holds {len(displays)} displays{by}; read several displays with gz.read_many.")
    return replace(display, name=display.source.stem if display.source else "display")


def only_one(found: Found) -> str:
    """Reject a reading that gives several displays."""
    if len(found) > 1:
        raise InputError("Put one in a file of its own.")
    _counted(found)
    return ""


def _counted(found: Found) -> str:
    sizes = [len(each) for each in found.values() if isinstance(each, Display)]
    if not sizes:
        raise next(each for each in found.values() if isinstance(each, InputError))
    return f"{len(found):,} displays" if len(found) > 1 else f"one display of {sizes[0]:,}"


def _find(path: Source, options: Options, call: str | None, describe: Callable[[Found], str]) -> Found:
    def holds_numbers(table: Table) -> bool:
        return sum(any(map(is_data, as_text(column[:50]))) for column in table.columns) > 0

    def attempt(options: Options) -> Found:
        content = opened.content(options, "variable", holds_numbers)
        return displays_in_nest(content, options) if isinstance(content, Nest) else displays_in(content, options)

    for name in options:
        one_of("An option", name, OPTIONS)
    if options.get("decimal") is not None:
        one_of("decimal", options["decimal"], (".", ","))
    try:
        opened = Opened(path)
        found = settle(attempt, options, call, describe)
    except InputError as error:
        raise InputError(f"{_title(path)}: {error}") from None
    for name, each in found.items():
        try:
            if isinstance(each, Display):
                found[name] = replace(each, points=as_points(each.points), source=opened.path)
        except InputError as error:
            found[name] = error
    return found


def _sound(found: Found, path: Source) -> dict[str, Display]:
    for name, each in found.items():
        if isinstance(each, InputError):
            raise InputError(f"{_title(path)}{f', display {name!r}' if len(found) > 1 else ''}: {each}")
    return {name: each for name, each in found.items() if isinstance(each, Display)}


def _title(path: Any) -> str:
    return str(path) if isinstance(path, str | PathLike) else "The table"
