"""The displays in a table of text: one row a dot, or one row a display with lists in its cells."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.columns import Roles
from gestaltzoo.displays.dots import Floats
from gestaltzoo.displays.sheets import Sheet

type Found = dict[str, Floats | InputError]
"""Each display's dots, or what is wrong with them. One bad display does not hide the others."""

THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def displays_in(sheet: Sheet, roles: Roles, decimal: str | None) -> Found:
    """Split a table into displays. Without a column that names them, rows of lists are numbered from 1."""
    xs, ys = sheet.columns[roles.x], sheet.columns[roles.y]
    keys = ["/".join(cells) for cells in zip(*(sheet.columns[key] for key in roles.keys), strict=True)]
    if _holds_lists(sheet, [*xs, *ys], keys, decimal):
        repeats = Counter(keys)
        names = [key if repeats[key] == 1 else f"{key}/{i}" for i, key in enumerate(keys, start=1)]
        names = names or [str(i + 1) for i in range(len(xs))]
        return {name: _listed_dots(x, y, line) for name, x, y, line in zip(names, xs, ys, sheet.lines, strict=True)}

    mark = decimal or _decimal_mark(sheet, [*xs, *ys])
    points = np.column_stack((_numbers(xs, mark), _numbers(ys, mark)))
    if "" in keys:
        raise InputError(f"Line {sheet.lines[keys.index('')]} does not say which display it belongs to.")
    rows: dict[str, list[int]] = {} if keys else {"1": list(range(len(xs)))}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    found: Found = {}
    for name, members in rows.items():
        found[name] = dots = points[members]
        if not np.isfinite(dots).all():
            row, axis = np.argwhere(~np.isfinite(dots))[0]
            found[name] = _not_a_number(sheet.lines[members[row]], "xy"[axis], (xs, ys)[axis][members[row]])
    return found


def _holds_lists(sheet: Sheet, cells: list[str], keys: list[str], decimal: str | None) -> bool:
    if any(cell.startswith(("[", "(")) or cell.count(",") > 1 for cell in cells):
        return sum(cell.startswith(("[", "(")) or "," in cell for cell in cells) * 2 > sum(map(bool, cells))
    if sheet.delimiter != "," or decimal == "," or not any("," in cell for cell in cells):
        return False
    if decimal == "." or (keys and len(set(keys)) == len(keys)):
        return True
    row = next(i for i, cell in enumerate(cells) if "," in cell)
    raise InputError(
        f"{cells[row]!r} on line {sheet.lines[row % len(sheet.lines)]} could be one number or a list of two; "
        "say which mark is the decimal with --decimal."
    )


def _decimal_mark(sheet: Sheet, cells: list[str]) -> str:
    commas = [i for i, cell in enumerate(cells) if "," in cell]
    if not commas:
        return "."
    grouped = all(THOUSANDS.fullmatch(cells[i]) for i in commas) and len(commas) < len(cells) and sheet.delimiter != ";"
    if grouped or any("." in cell for cell in cells):
        raise InputError(
            f"The comma in {cells[commas[0]]!r} on line {sheet.lines[commas[0] % len(sheet.lines)]} could be a decimal "
            "mark or set off thousands; say which mark is the decimal with --decimal."
        )
    return ","


def _numbers(cells: Sequence[str], mark: str) -> Floats:
    """The cells as numbers, with NaN for one that is not. The other mark may set off thousands."""
    other = "." if mark == "," else ","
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
        coordinates.append(numbers := _numbers(items, "."))
        if not np.isfinite(numbers).all():
            return _not_a_number(line, axis, items[int(np.isfinite(numbers).argmin())])
    if len(coordinates[0]) != len(coordinates[1]):
        return InputError(f"Line {line} lists {len(coordinates[0])} values of x but {len(coordinates[1])} of y.")
    return np.column_stack(coordinates) if len(coordinates[0]) else InputError(f"Line {line} lists no dots.")


def _not_a_number(line: int, axis: str, cell: str) -> InputError:
    return InputError(f"On line {line}, {axis} is {repr(cell) if cell else 'empty'}, which is not a finite number.")
