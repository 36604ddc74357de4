"""`read` and `read_many`, which cut a table with a row a dot into displays."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.dots import Display, as_points
from gestaltzoo.displays.reading.asking import Options, settle
from gestaltzoo.displays.reading.columns import coordinates, key_columns, refuse_pooling, repeats
from gestaltzoo.displays.reading.formats import load, sheet
from gestaltzoo.displays.reading.lists import holds_lists, one_under_another, unfolded
from gestaltzoo.displays.reading.nests import Nest, flattened
from gestaltzoo.displays.reading.table import (
    CAUSE,
    ITEM,
    TEXT,
    Column,
    Names,
    Table,
    as_numbers,
    as_text,
    as_values,
    decimal_mark,
    described,
    if_numbers,
    numbered,
)
from gestaltzoo.displays.types import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

type Source = str | PathLike[str] | pd.DataFrame
type Found = dict[str, Display | InputError]
"""Each display, or what is wrong with it. One bad display does not hide the others."""

EXAMPLE = Path(__file__).parents[1] / "example.csv"
OPTIONS = ("x", "y", "display", "keep", "repeats", "variable", "decimal")
SUMMARY = re.compile(r"(grand )?(total|sum|mean|average)s?:?", re.I)
WHICH = "which display it belongs to"
LINE = "(line)"  # the key of a display that only its place in the file tells apart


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
    repeats
        "split" or "join", if a display's name comes again in a later block of rows.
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
        by = f", by {' and '.join(map(repr, display.named_by))}" if LINE not in display.named_by else ""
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
    def attempt(options: Options) -> Found:
        table = flattened(content, options) if isinstance(content, Nest) else sheet(content, options, "variable")
        return _displays_in(table, options)

    for name in options:
        one_of("An option", name, OPTIONS)
    for name, choices in (("decimal", (".", ",")), ("repeats", ("split", "join"))):
        if options.get(name) is not None:
            one_of(name, options[name], choices)
    try:
        content = load(path)
        found = settle(attempt, options, call, describe)
    except InputError as error:
        raise InputError(f"{_title(path)}: {error}") from None
    source = Path(path).absolute() if isinstance(path, str | PathLike) else None
    for name, each in found.items():
        try:
            if isinstance(each, Display):
                found[name] = replace(each, points=as_points(each.points), source=source)
        except InputError as error:
            found[name] = error
    return found


def _displays_in(table: Table, options: Options) -> Found:
    """Give the table a row a dot, find the columns that name displays, ask about any other that might, and cut it."""
    if not len(table):
        raise InputError("It has no dots: no row holds numbers.")
    table, x, y = one_under_another(table, coordinates(table, options), options)
    plain = {table.label(i): if_numbers(table.columns[i]) for i in (x, y)}
    if options.get("decimal") != "," and all(each.dtype != TEXT for each in plain.values()):
        table = table.with_columns(plain)
    ends = [as_text(column[-2:]).tolist() for column in table.columns if ITEM not in table.names]
    if is_listed := holds_lists(table, x, y, options):
        table, x, y, keys = unfolded(table, x, y, options)
    elif any(SUMMARY.fullmatch(cells[-1]) and cells[-1] not in cells[:-1] for cells in ends):
        raise InputError(f"The row on {table.place(-1)} sums up the table, and is not a dot; remove it.")
    else:
        keys = key_columns(table, options, (x, y))
    if ITEM in table.names and ((is_listed and keys) or options.get("display") is None):
        keys = _with_item(table, keys, is_listed=is_listed)

    both, owners = (table.columns[x], table.columns[y]), _owners(table, keys)
    mark = "." if is_listed else options.get("decimal") or decimal_mark(table, *both)
    others = {
        i: as_values(cells, mark)
        for i, cells in enumerate(table.columns)
        if i not in (x, y, *keys) and table.names[i] != CAUSE and (cells.dtype != TEXT or (cells != "").any())
    }
    if not is_listed:
        refuse_pooling(table, options, keys, owners, others)
    if (turns := repeats(table, options, owners)) is not None:
        table, keys = table.with_columns({"_repeat": turns}), [*keys, len(table.names)]
        owners = _owners(table, keys)
    points = np.column_stack([as_numbers(cells, mark) for cells in both])
    kept = {table.label(i): values for i, values in others.items() if table.names[i] not in ("", ITEM)}
    found = _cut(table, points, kept, keys, owners)

    names = list(found)
    for row, axis in np.argwhere(~np.isfinite(points))[::-1].tolist():
        cause = table.columns[table.names.index(CAUSE)][row] if CAUSE in table.names else ""
        cell = f"On {table.place(row)}, {'xy'[axis]} is {described(both[axis][row])}"
        found[names[owners[row]]] = InputError(cause or f"{cell}, which is not a finite number.")
    return found


def _with_item(table: Table, keys: list[int], *, is_listed: bool) -> list[int]:
    """Each row of lists, and each item of a nest, is a display. Its number stands in where the keys pool several."""
    item = table.names.index(ITEM)
    by_keys, by_item, by_both = (_owners(table, each).max() for each in (keys, [item], [*keys, item]))
    if keys and by_keys == by_both:
        return keys
    return [item] if by_item == by_both and not is_listed else [*keys, item]


def _cut(table: Table, points: Floats, kept: dict[str, Column], keys: list[int], owners: Ints) -> Found:
    order, bounds = np.argsort(owners, kind="stable"), np.append(0, np.cumsum(np.bincount(owners)))
    firsts, points = order[bounds[:-1]], points[order]
    kept = {heading: values[order] for heading, values in kept.items()}
    parts = {table.label(i): table.naming(i, WHICH)[firsts].tolist() for i in keys}
    found: Found = {}
    for at, (start, end) in enumerate(pairwise(bounds.tolist())):
        named_by = {heading: values[at] for heading, values in parts.items()}
        if (name := "/".join(named_by.values()) or "1") in found:
            raise InputError("Two displays would have the same name, since / joins its parts; take / out of the names.")
        named_by = {LINE: str(table.lines[firsts[at]])} if ITEM in named_by else named_by
        columns = {heading: values[start:end] for heading, values in kept.items()}
        found[name] = Display(points[start:end], name, columns=columns, named_by=named_by)
    return found


def _owners(table: Table, keys: list[int]) -> Ints:
    """The number of each row's display."""
    parts = [table.naming(i, WHICH) for i in keys]
    return numbered(*parts) if keys else np.zeros(len(table), dtype=np.int64)


def _sound(found: Found, path: Source) -> dict[str, Display]:
    for name, each in found.items():
        if isinstance(each, InputError):
            raise InputError(f"{_title(path)}{f', display {name!r}' if len(found) > 1 else ''}: {each}")
    return {name: each for name, each in found.items() if isinstance(each, Display)}


def _title(path: Any) -> str:
    return str(path) if isinstance(path, str | PathLike) else "The table"
