"""Tables with several dots in a row, unfolded to a row a dot: pairs of columns side by side, or lists in the cells."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.asking import Ambiguous, Options
from gestaltzoo.displays.reading.columns import Pair, is_no_trial, key_columns
from gestaltzoo.displays.reading.names import twins
from gestaltzoo.displays.reading.nests import dot_columns
from gestaltzoo.displays.reading.table import (
    ITEM,
    MISSING,
    TEXT,
    THOUSANDS,
    Column,
    Table,
    as_column,
    as_text,
    described,
    has,
    numbered,
    row_a_dot,
    stacked,
)

BRACKETED = re.compile(r"\( *[\d.]+ *\)")  # how a spreadsheet may show a negative number; a tuple would have a comma


def one_under_another(table: Table, pairs: list[Pair], options: Options) -> tuple[Table, int, int]:
    """The pairs that the options picked, which may end on different rows. A column `_pair` tells several apart."""
    (x, y), every = pairs[0], {*pairs, *twins(table.names)}
    if options.get("x") is None or len(every) == 1 or (len(pairs) == 1 and has(table.columns[x], "[").any()):
        return table, x, y
    filled = {pair: (as_text(table.columns[pair[0]]) != "") | (as_text(table.columns[pair[1]]) != "") for pair in every}
    ends = [int(np.flatnonzero(filled[pair]).max(initial=0)) + 1 for pair in pairs]
    if not any(rows[-1] for rows in filled.values()):
        ends[0] = len(table)  # no pair goes on to the last row, which therefore lacks its dots
    long = table.take(np.concatenate(list(map(np.arange, ends))))
    if len(pairs) == 1:
        return long, x, y
    parts = [{"x": table.columns[i][:n], "y": table.columns[j][:n]} for (i, j), n in zip(pairs, ends, strict=True)]
    both, owners = stacked(parts)
    columns: dict[str, Column] = {table.label(i): np.full(len(long), "", TEXT) for pair in pairs for i in pair}
    columns |= {table.label(x): both["x"], table.label(y): both["y"]}
    return long.with_columns(columns | {"_pair": as_column([table.label(i) for i, _ in pairs])[owners]}), x, y


def holds_lists(table: Table, x: int, y: int, options: Options) -> bool:
    both = table.columns[x], table.columns[y]
    odd = [(row, cells[row]) for cells in both for row in np.flatnonzero(has(cells, ",", "[", "(")).tolist()]
    odd = [(row, cell) for row, cell in odd if not BRACKETED.fullmatch(cell)]
    if x == y or any(cell.endswith(("]", ")")) or cell.count(",") > 1 for _, cell in odd):
        return x == y or bool(len(odd) * 2 > sum(map(np.count_nonzero, both)))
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


def unfolded(table: Table, x: int, y: int, options: Options) -> tuple[Table, int, int, list[int]]:
    """A row for each listed dot, with `ITEM` to number the trials; and its columns of x, of y and of the keys."""
    table = replace(table, columns=list(map(as_text, table.columns)))
    records = [dict(zip(table.names, row, strict=True)) for row in zip(*table.columns, strict=True)]
    empty = [{a.lower(), b.lower()} <= MISSING for a, b in zip(table.columns[x], table.columns[y], strict=True)]
    trials = [record for record, is_empty in zip(records, empty, strict=True) if not is_empty]
    table = table.take([not (no and is_no_trial(record, trials)) for record, no in zip(records, empty, strict=True)])
    keys = key_columns(table, options, (x, y))
    lists = [i for i, cells in enumerate(table.columns) if i not in (x, y, *keys) and has(cells, "[", ",").any()]
    parts: list[dict[str, Column] | InputError] = []
    for row in range(len(table)):
        try:
            dots = _listed_dots(table.columns[x][row], table.columns[y][row] if x != y else None)
        except InputError as error:
            parts.append(InputError(f"{table.place(row).capitalize()} {error}"))
            continue
        dots = {name: values for name, values in dots.items() if name not in table.names}
        for i in lists:  # another list with a value for each dot describes them, and any other cell is repeated
            cell, n = table.columns[i][row], len(dots["_x"])
            dots[table.label(i)] = np.broadcast_to(as_column(each if len(each := items(cell)) == n else [cell]), n)
        parts.append(dots)
    about = {table.label(i): cells for i, cells in enumerate(table.columns) if i not in (x, y, *lists)}
    long, owners = row_a_dot(parts, about | {ITEM: np.arange(len(table)) + 1})
    long = replace(long, lines=table.lines[owners], unit=table.unit)
    x, y, *keys = map(long.names.index, ["_x", "_y", *map(table.label, keys)])
    return long, x, y, keys


def items(cell: str) -> list[str]:
    """The items of a list, as Python, NumPy, R, MATLAB or a person writes it."""
    bare = re.sub(r"[\w.]*\(|[\[\])]|dtype=\w+", " ", cell).strip().removesuffix(",").strip()
    quoted_or_not = re.findall(r"""(?:'([^']*)'|"([^"]*)"|([^\s,;]*))(?:\s*[,;]\s*|\s+|$)""", bare)
    return ["".join(each) for each in quoted_or_not[:-1]]


def _listed_dots(first: str, second: str | None) -> dict[str, Column]:
    """Lists of x and of y; or one list of pairs or {x, y} objects, as jsPsych and PsychoPy write them."""
    if second is not None:
        xs, ys = items(first), items(second)
        if len(xs) != len(ys) or not xs:
            raise InputError(f"lists {len(xs)} values of x but {len(ys)} of y." if xs or ys else "lists no dots.")
        return {"_x": np.array(xs, TEXT), "_y": np.array(ys, TEXT)}
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            columns = dot_columns(parse(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", first)))
            if len(pairs := twins(list(columns))) == 1 and not twins(list(columns), "xz"):
                x, y = (list(columns)[i] for i in pairs[0])
                return {"_x": columns.pop(x), "_y": columns.pop(y)} | columns
    raise InputError(f"lists no dots as pairs or {{x, y}} objects: the cell is {described(first)}.")
