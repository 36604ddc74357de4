"""The displays in a table of text: one row a dot, or one row a display with lists in its cells."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.columns import Roles
from gestaltzoo.displays.dots import Flags, Floats
from gestaltzoo.displays.sheets import TEXT, Sheet

type Found = dict[str, Floats | InputError]
"""Each display's dots, or what is wrong with them. One bad display does not hide the others."""

SUMMARY = re.compile(r"(grand )?(total|sum|mean|average)s?:?", re.I)
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def displays_in(sheet: Sheet, roles: Roles, decimal: str | None) -> Found:
    """Split a table into displays. Without a column that names them, rows of lists are numbered from 1."""
    xs, ys, *parts = (np.asarray(sheet.columns[column], dtype=TEXT) for column in (roles.x, roles.y, *roles.keys))
    keys = reduce(lambda a, b: a + "/" + b, parts) if parts else np.empty(0, TEXT)
    odd = [(row, cells[row]) for cells in (xs, ys) for row in np.flatnonzero(_has(cells, ",", "[", "(")).tolist()]
    if _holds_lists(sheet, odd, np.count_nonzero(xs) + np.count_nonzero(ys), keys, decimal):
        repeats = Counter(keys)
        names = [key if repeats[key] == 1 else f"{key}/{i}" for i, key in enumerate(keys, start=1)]
        names = names or [str(i + 1) for i in range(len(xs))]
        return {name: _listed_dots(x, y, line) for name, x, y, line in zip(names, xs, ys, sheet.lines, strict=True)}

    if any(SUMMARY.fullmatch(column[-1]) and column[-1] not in column[-2:-1] for column in sheet.columns):
        raise InputError(f"The row on line {sheet.lines[-1]} sums up the table, and is not a dot; remove it.")
    mark = decimal or decimal_mark(sheet, [(row, cell) for row, cell in odd if "," in cell], xs, ys)
    points = np.column_stack((as_numbers(xs, mark), as_numbers(ys, mark)))
    if (keys == "").any():
        raise InputError(f"Line {sheet.lines[int((keys == '').argmax())]} does not say which display it belongs to.")
    starts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))
    numbers: dict[str, int] = {}
    by_run = [numbers.setdefault(key, len(numbers)) for key in (keys[starts].tolist() if parts else ["1"])]
    owners = np.repeat(by_run, np.diff(starts, append=len(xs)))
    ends = np.cumsum(np.bincount(owners)).tolist()
    in_order = points[np.argsort(owners, kind="stable")]
    found: Found = {name: in_order[start:end] for name, start, end in zip(numbers, [0, *ends], ends, strict=False)}
    names = list(numbers)
    for row, axis in np.argwhere(~np.isfinite(points))[::-1].tolist():
        found[names[owners[row]]] = _not_a_number(sheet.lines[row], "xy"[axis], (xs, ys)[axis][row])
    return found


def _has(cells: Any, *marks: str) -> Flags:
    return np.asarray(np.any([np.strings.find(cells, mark) >= 0 for mark in marks], axis=0))


def _holds_lists(sheet: Sheet, odd: list[tuple[int, str]], n_cells: Any, keys: Any, decimal: str | None) -> bool:
    """`odd` holds the row and text of each cell that has a comma or a bracket."""
    if any(cell.startswith(("[", "(")) or cell.count(",") > 1 for _, cell in odd):
        return bool(len(odd) * 2 > n_cells)
    commas = [(row, cell) for row, cell in odd if "," in cell]
    if sheet.delimiter != "," or decimal == "," or not commas:
        return False
    if decimal == "." or 0 < len(set(keys)) == len(keys):
        return True
    raise InputError(
        f"{commas[0][1]!r} on line {sheet.lines[commas[0][0]]} could be one number or a list of two; "
        "say which mark is the decimal with --decimal."
    )


def decimal_mark(sheet: Sheet, commas: list[tuple[int, str]], *columns: Any) -> str:
    if not commas:
        return "."
    grouped = all(THOUSANDS.fullmatch(cell) for _, cell in commas) and len(commas) < sum(map(len, columns))
    if (grouped and sheet.delimiter != ";") or any(_has(cells, ".").any() for cells in columns):
        raise InputError(
            f"The comma in {commas[0][1]!r} on line {sheet.lines[commas[0][0]]} could be a decimal mark or set off "
            "thousands; say which mark is the decimal with --decimal."
        )
    return ","


def as_numbers(cells: Sequence[str] | NDArray[Any], mark: str) -> Floats:
    """The cells as numbers, with NaN for one that is not. The other mark may set off thousands."""
    other = "." if mark == "," else ","
    texts = np.asarray(cells, dtype=TEXT)
    with suppress(ValueError):
        if not _has(texts, other, "_").any():
            return (texts if mark == "." else np.strings.replace(texts, mark, ".")).astype(np.float64)
    grouped = re.compile(rf"-?[1-9]\d{{0,2}}(?:\{other}\d{{3}})+(?:\{mark}\d*)?")

    def number(cell: str) -> float:
        cell = cell.replace("\N{MINUS SIGN}", "-")
        if "_" in cell or (other in cell and not grouped.fullmatch(cell)):
            return math.nan
        try:
            return float(cell.replace(other, "").replace(mark, "."))
        except ValueError:
            return math.nan

    return np.array([number(cell) for cell in cells], dtype=np.float64)


def _listed_dots(x: str, y: str, line: int) -> Floats | InputError:
    coordinates = []
    for axis, cell in (("x", x), ("y", y)):
        bare = re.sub(r"np\.float\d+\(([^()]*)\)", r"\1", cell).strip("[]() ").removesuffix(",")
        items = re.split(r"\s*[,;]\s*|\s+", bare) if bare else []
        coordinates.append(numbers := as_numbers(items, "."))
        if not np.isfinite(numbers).all():
            return _not_a_number(line, axis, items[int(np.isfinite(numbers).argmin())])
    if len(coordinates[0]) != len(coordinates[1]):
        return InputError(f"Line {line} lists {len(coordinates[0])} values of x but {len(coordinates[1])} of y.")
    return np.column_stack(coordinates) if len(coordinates[0]) else InputError(f"Line {line} lists no dots.")


def _not_a_number(line: int, axis: str, cell: str) -> InputError:
    return InputError(f"On line {line}, {axis} is {repr(cell) if cell else 'empty'}, which is not a finite number.")
