"""The displays in a table: one row a dot, or one row a display with lists in its cells."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import Display
from gestaltzoo.displays.reading.asking import Ambiguous, Options
from gestaltzoo.displays.reading.columns import Pair, coordinates, is_no_trial, key_columns, refuse_pooling
from gestaltzoo.displays.reading.names import twins
from gestaltzoo.displays.reading.records import dot_columns
from gestaltzoo.displays.reading.table import (
    MISSING,
    TEXT,
    THOUSANDS,
    Column,
    Table,
    as_numbers,
    as_text,
    as_values,
    decimal_mark,
    described,
    has,
    if_numbers,
    numbered,
)
from gestaltzoo.displays.types import Floats

type Found = dict[str, Display | InputError]
"""Each display, or what is wrong with it. One bad display does not hide the others."""

SUMMARY = re.compile(r"(grand )?(total|sum|mean|average)s?:?", re.I)
LINE = "(line)"  # the key of a display that only its row tells apart


def displays_in(table: Table, options: Options) -> Found:
    if not len(table):
        raise InputError("It has no dots: no row holds numbers.")
    pairs = coordinates(table, options)
    if options.get("x") is not None and len({*pairs, *twins(table.names)}) > 1:
        table, pairs = _one_under_another(table, pairs)
    x, y = pairs[0]
    plain = {i: if_numbers(table.columns[i]) for i in (x, y)}
    if options.get("decimal") != "," and all(each.dtype != TEXT and np.isfinite(each).all() for each in plain.values()):
        table = replace(table, columns=[plain.get(i, cells) for i, cells in enumerate(table.columns)])
    if x == y or _holds_lists(table, x, y, options):
        return _a_row_a_display(table, x, y, options)
    return _a_row_a_dot(table, x, y, options)


def _one_under_another(table: Table, pairs: list[Pair]) -> tuple[Table, list[Pair]]:
    """Pairs of columns that stand side by side, and may end on different rows. A column `pair` tells them apart."""
    cells = [[as_text(table.columns[i]) for i in pair] for pair in pairs]
    if any(has(xs, "[").any() for xs, _ in cells) and len(pairs) == 1:
        return table, pairs
    rows = [np.arange(np.flatnonzero((xs != "") | (ys != "")).max(initial=0) + 1) for xs, ys in cells]
    if not any(as_text(table.columns[i][-1:])[0] for pair in [*pairs, *twins(table.names)] for i in pair):
        rows[0] = np.arange(len(table))  # no pair goes on to the last row, which therefore lacks its dots
    if len(pairs) == 1:
        return table.take(rows[0]), pairs
    others = [i for i in range(len(table.names)) if not any(i in pair for pair in pairs)]
    long = table.take(np.concatenate(rows))
    for axis, i in enumerate(pairs[0]):
        long.columns[i] = np.concatenate([pair[axis][own] for pair, own in zip(cells, rows, strict=True)])
    for i in set(range(len(table.names))) - {*others, *pairs[0]}:
        long.columns[i] = np.full(len(long), "", TEXT)
    labels = np.array([table.label(i) for i, _ in pairs], dtype=TEXT)
    return long.with_column("pair", np.repeat(labels, list(map(len, rows)))), pairs[:1]


def _holds_lists(table: Table, x: int, y: int, options: Options) -> bool:
    both = table.columns[x], table.columns[y]
    odd = [(row, cells[row]) for cells in both for row in np.flatnonzero(has(cells, ",", "[", "(")).tolist()]
    if any(cell.endswith(("]", ")")) or cell.count(",") > 1 for _, cell in odd):
        return bool(len(odd) * 2 > sum(map(np.count_nonzero, both)))
    commas = [(row, cell) for row, cell in odd if "," in cell]
    if table.delimiter != "," or options.get("decimal") == "," or not commas:
        return False
    keys = [table.columns[i] for i in key_columns(table, options, (x, y))]
    if keys and numbered(*keys).max() + 1 == len(table):
        return True
    if len(commas) < 2 * len(table) and all(THOUSANDS.fullmatch(cell.partition(".")[0]) for _, cell in commas):
        return False
    if options.get("decimal") == ".":
        return True
    cause = f"{commas[0][1]!r} on {table.place(commas[0][0])} could be one number or a list of two."
    raise Ambiguous(cause, [{"decimal": ","}, {"decimal": "."}])


def _a_row_a_dot(table: Table, x: int, y: int, options: Options) -> Found:
    ends = [as_text(column[-2:]).tolist() for column in table.columns]
    if any(SUMMARY.fullmatch(cells[-1]) and cells[-1] not in cells[:-1] for cells in ends):
        raise InputError(f"The row on {table.place(-1)} sums up the table, and is not a dot; remove it.")
    both = table.columns[x], table.columns[y]
    mark = options.get("decimal") or decimal_mark(table, *both)
    points = np.column_stack([as_numbers(cells, mark) for cells in both])
    keys = key_columns(table, options, (x, y))
    parts = [table.naming(i, "which display it belongs to") for i in keys]
    owners = numbered(*parts) if keys else np.zeros(len(table), dtype=np.int64)
    others = {i: as_values(table.columns[i], mark) for i in _others(table, x, y, *keys)}
    refuse_pooling(table, options, keys, owners, others)

    order, bounds = np.argsort(owners, kind="stable"), np.append(0, np.cumsum(np.bincount(owners)))
    kept = {table.label(i): values[order] for i, values in others.items() if table.names[i]}
    in_order, headings = points[order], [table.label(i) for i in keys]
    values = list(zip(*(part[order[bounds[:-1]]].tolist() for part in parts), strict=True)) or [()]
    found: Found = {}
    for own, rows in zip(values, map(slice, bounds[:-1].tolist(), bounds[1:].tolist()), strict=True):
        name, columns = "/".join(own) or "1", {heading: column[rows] for heading, column in kept.items()}
        found[name] = Display(in_order[rows], name, columns=columns, named_by=dict(zip(headings, own, strict=True)))
    _require_distinct(found, len(values))
    names = list(found)
    for row, axis in np.argwhere(~np.isfinite(points))[::-1].tolist():
        found[names[owners[row]]] = _not_a_number(table.place(row), "xy"[axis], both[axis][row])
    return found


def _others(table: Table, *used: int) -> list[int]:
    return [
        i for i, cells in enumerate(table.columns) if i not in used and (cells.dtype != TEXT or (cells != "").any())
    ]


def _require_distinct(found: Found, expected: int) -> None:
    if len(found) < expected:
        raise InputError("Two displays would have the same name, since / joins its parts; take / out of the names.")


def _a_row_a_display(table: Table, x: int, y: int, options: Options) -> Found:
    """Rows that no column tells apart are numbered from 1."""
    table = replace(table, columns=list(map(as_text, table.columns)))
    records = [dict(zip(table.names, row, strict=True)) for row in zip(*table.columns, strict=True)]
    empty = [{a.lower(), b.lower()} <= MISSING for a, b in zip(table.columns[x], table.columns[y], strict=True)]
    trials = [record for record, is_empty in zip(records, empty, strict=True) if not is_empty]
    table = table.take([not (no and is_no_trial(record, trials)) for record, no in zip(records, empty, strict=True)])
    keys = key_columns(table, options, (x, y))
    parts, others = [table.naming(i, "which display it is") for i in keys], _others(table, x, y, *keys)
    values = list(zip(*parts, strict=True)) or [()] * len(table)
    repeats = Counter(values)
    found: Found = {}
    for row, own in enumerate(values):
        name = "/".join(own if own and repeats[own] == 1 else (*own, str(row + 1)))
        named_by = dict(zip(map(table.label, keys), own, strict=True))
        if not keys or len(repeats) < len(values):
            named_by = {LINE: str(table.lines[row])}
        try:
            points, columns = _listed_dots(table, x, y, row)
        except InputError as error:
            found[name] = error
            continue
        for i in others:
            cell = table.columns[i][row : row + 1]
            each = items(cell[0]) if cell[0].startswith("[") or has(cell, ",")[0] else []
            per_dot = as_values(np.array(each, dtype=TEXT) if len(each) == len(points) else cell)
            columns.setdefault(table.label(i), np.broadcast_to(per_dot, len(points)))
        found[name] = Display(points, name, columns=columns, named_by=named_by)
    _require_distinct(found, len(values))
    return found


def items(cell: str) -> list[str]:
    """The items of a list, as Python, NumPy, R, MATLAB or a person writes it."""
    bare = re.sub(r"[\w.]*\(|[\[\])]|dtype=\w+", " ", cell).strip().removesuffix(",").strip()
    quoted_or_not = re.findall(r"""(?:'([^']*)'|"([^"]*)"|([^\s,;]*))(?:\s*[,;]\s*|\s+|$)""", bare)
    return ["".join(each) for each in quoted_or_not[:-1]]


def _listed_dots(table: Table, x: int, y: int, row: int) -> tuple[Floats, dict[str, Column]]:
    place, columns = table.place(row), {}
    if x == y:
        columns = _whole_dots(table.columns[x][row], place)
        both: Sequence[Column] = [columns.pop("x"), columns.pop("y")]
    else:
        both = [np.array(items(table.columns[i][row]), dtype=TEXT) for i in (x, y)]
    numbers = [as_numbers(cells) for cells in both]
    for axis, cells, own in zip("xy", both, numbers, strict=True):
        if not np.isfinite(own).all():
            raise _not_a_number(place, axis, cells[np.isfinite(own).argmin()])
    if len(both[0]) != len(both[1]):
        raise InputError(f"{place.capitalize()} lists {len(both[0])} values of x but {len(both[1])} of y.")
    if not len(both[0]):
        raise InputError(f"{place.capitalize()} lists no dots.")
    return np.column_stack(numbers), {name: as_values(column) for name, column in columns.items()}


def _whole_dots(cell: str, place: str) -> dict[str, Column]:
    """A cell of pairs or {x, y} objects, as jsPsych and PsychoPy write them."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            columns = dot_columns(parse(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell)))
            if len(pairs := twins(list(columns))) == 1 and not twins(list(columns), "xz"):
                x, y = (list(columns)[i] for i in pairs[0])
                return {"x": columns.pop(x), "y": columns.pop(y)} | columns
    raise InputError(f"{place.capitalize()} lists no dots as pairs or {{x, y}} objects: the cell is {described(cell)}.")


def _not_a_number(place: str, axis: str, cell: str | float) -> InputError:
    return InputError(f"On {place}, {axis} is {described(cell)}, which is not a finite number.")
