"""A table of responses: one row a trial, with who answered, to which display, and what."""

import csv
import gzip
import math
import re
from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from gestaltzoo.displays.arrays import choose
from gestaltzoo.displays.cells import as_numbers as numbers_in
from gestaltzoo.displays.cells import decimal_mark
from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.columns import DISPLAY_COLUMN, column_named
from gestaltzoo.displays.dots import as_labels
from gestaltzoo.displays.reading import read_workbook
from gestaltzoo.displays.sheets import DELIMITERS, SAMPLE, Row, Sheet, split_lines

TASKS = {
    "count": re.compile(r"count|k|n[ _.]?(groups|clusters)"),
    "grouping": re.compile(r"labels|grouping"),
    "orientation": re.compile(r"orientation|angle"),
    "slope": re.compile(r"slope([ _.]?drawn)?"),
}
"""The headings that say what kind of response a column holds."""
ANY_RESPONSE = re.compile(r"response|resp|answer")
PARTICIPANT = re.compile(r"(participant|subject|subj|observer|person)[ _.]?(id|no|nr|number|name|code)?|pid")
MISSING = {"", "na", "n/a", "#n/a", "nan", "none", "null", "<na>", "[]"}


class Responses(NamedTuple):
    """Checked trials, in the table's order. A value is a count, labels (N,), or an orientation in degrees."""

    task: str
    participants: list[str]
    displays: list[str]
    values: list[Any]
    notes: tuple[str, ...] = ()


def read_responses(
    source: Any,
    sizes: Mapping[str, int],
    *,
    task: str | None = None,
    participant: str | None = None,
    display: str | None = None,
    response: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Responses:
    """Read a DataFrame, or a text, .gz or .xlsx file. `sizes` gives each display's number of dots."""
    task, decimal = task and one_of("task", task, list(TASKS)), decimal and one_of("decimal", decimal, (".", ","))
    is_file = isinstance(source, str | PathLike)
    try:
        table = _read_file(Path(source), response, sheet) if is_file else _from_frame(source)
        column = _response_column(table, response, task)
        kept = [row for row, cell in enumerate(table.columns[column]) if cell.lower() not in MISSING]
        if not kept:
            raise InputError(f"Column {table.names[column]!r} holds no responses.")
        notes = _left_out(sorted(set(map(int, table.lines)) - {int(table.lines[row]) for row in kept}))
        columns: list[Any] = [[cells[row] for row in kept] for cells in table.columns]
        table = table._replace(columns=columns, lines=[int(table.lines[row]) for row in kept])
        people, shown = _participants(table, participant), _displays(table, display, sizes)
        _refuse_a_row_a_dot(table, people, shown, sizes)
        task = task or _task(table.names[column], columns[column])
        values = _values(table, column, task, [sizes[name] for name in shown], decimal)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror or error}.") from None
    except (ValueError, EOFError, BadZipFile, csv.Error) as error:
        raise InputError(f"{source if is_file else 'The responses'}: {error}") from None
    if not people:
        notes.append("No column names the participant, so all trials count as one person's; see --participant.")
    if task == "orientation" and len(values) >= 5 and np.abs(values).max() <= 2 * math.pi:
        notes.append("Orientations are read as degrees, but all are within 2π of 0; convert them if they are radians.")
    if task == "grouping" and any("-1" in _items(cell) for cell in columns[column]):
        notes.append("Dots labelled -1 count as one group; if they were left ungrouped, give each its own label.")
    return Responses(task.replace("slope", "orientation"), people or ["all"] * len(kept), shown, values, tuple(notes))


def _left_out(lines: list[int]) -> list[str]:
    listed = ", ".join(map(str, lines[:10])) + (", ..." if len(lines) > 10 else "")
    return [f"Rows with no response are left out: {len(lines)}, on line {listed}."] if lines else []


def _from_frame(source: Any) -> Sheet:
    """Its lines are those of the same table as a file, with the header on line 1."""
    import pandas as pd

    def text(cell: Any) -> str:
        if np.ndim(cell):
            return " ".join(map(text, cell))
        whole = isinstance(cell, float) and cell.is_integer()
        return "" if pd.isna(cell) else str(int(cell) if whole else cell).strip()

    if not isinstance(source, pd.DataFrame | Mapping | list):
        raise InputError(f"They must be a DataFrame or the name of a file, not a {type(source).__name__}.")
    frame = pd.DataFrame(source)
    frame = frame.reset_index(drop=not any(frame.index.names) or bool({*frame.index.names} & {*frame.columns}))
    columns = [list(map(text, frame.iloc[:, i])) for i in range(frame.shape[1])]
    return Sheet(list(map(str, frame.columns)), list(columns), range(2, len(frame) + 2))


def _read_file(path: Path, response: str | None, sheet: str | None) -> Sheet:
    """Responses need not be numbers, so the header is found by its names: the first row that heads a response."""

    def heads(cell: str) -> bool:
        name = cell.lstrip("#% ").lower()
        known = any(pattern.fullmatch(name) for pattern in (*TASKS.values(), ANY_RESPONSE, DISPLAY_COLUMN))
        return name == response.strip().lower() if response else known

    def header(rows: list[Row]) -> int | None:
        widths = [sum(map(bool, cells)) for _, cells in rows[:SAMPLE]]
        headed = [i for i, width in enumerate(widths) if width > 1 and any(map(heads, rows[i][1]))]
        return max(headed, key=lambda i: widths[i], default=None)

    if path.suffix.lower() in (".xlsx", ".xlsm"):
        book = read_workbook(path)
        headed = [name for name, rows in book.items() if header(rows) is not None]
        if sheet is None and len(headed) != 1:
            raise InputError(f"{len(headed) or 'No'} sheets hold responses; name one of {list(book)} with --sheet.")
        rows, delimiter = book[choose(book, headed, sheet, "sheet")], ""
    else:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", errors="backslashreplace") as file:
            lines = file.read().split("\n")
        fitting = (each for each in DELIMITERS if header(split_lines(lines[:SAMPLE], each, strict=False)) is not None)
        delimiter = next(fitting, ",")
        rows = split_lines([line + " " for line in lines], delimiter, strict=True)  # a list may wrap within its cell
    if (start := header(rows)) is None:
        wanted = repr(response) if response else "the responses, such as participant, display, count"
        raise InputError(f"No row heads the columns of {wanted}.")
    names = [rows[start][1][0].lstrip("#% "), *rows[start][1][1:]]
    body = [(line, cells) for line, cells in rows[start + 1 :] if any(cells)]
    if delimiter != "," and body and all(len(cells) == len(names) + 1 and cells[-1] for _, cells in body):
        names = ["", *names]  # R gives its row names no heading
    width = max(i for i, name in enumerate(names, start=1) if name)
    for line, cells in body:
        if any(cells[width:]):
            raise InputError(f"Line {line} has more cells than the {width} headings; put a list in quotation marks.")
    columns = [[cells[i] if i < len(cells) else "" for _, cells in body] for i in range(width)]
    return Sheet(names[:width], list(columns), [line for line, _ in body], delimiter)


def _matching(table: Sheet, *patterns: re.Pattern[str]) -> list[int]:
    return [i for i, name in enumerate(table.names) if any(each.fullmatch(name.strip().lower()) for each in patterns)]


def _response_column(table: Sheet, response: str | None, task: str | None) -> int:
    if response is not None:
        return column_named(table.names, response)
    found = _matching(table, ANY_RESPONSE, *([TASKS[task]] if task else TASKS.values()))
    if len(found) != 1:
        raise InputError(f"Cannot tell which of the columns {table.names} holds the responses; use --response.")
    return found[0]


def _participants(table: Sheet, participant: str | None) -> list[str]:
    found = _matching(table, PARTICIPANT) if participant is None else [column_named(table.names, participant)]
    if len(found) > 1:
        raise InputError(
            f"Cannot tell which of {[table.names[i] for i in found]} is the participant; use --participant."
        )
    people = list(table.columns[found[0]]) if found else []
    if "" in people:
        raise InputError(f"Line {table.lines[people.index('')]} does not say whose response it is.")
    return people


def _displays(table: Sheet, display: str | None, known: Mapping[str, int]) -> list[str]:
    """Each row's display. Where the displays' names join several columns, as "anna/3" does, so do these."""
    keys = _matching(table, DISPLAY_COLUMN) if display is None else [column_named(table.names, display)]
    varying = [key for key in keys if len(set(table.columns[key])) > 1]
    single = [key for key in keys if display or key not in _matching(table, PARTICIPANT)]
    called = [key for key in single if table.names[key].lower() == "display"]
    choices = [[key] for key in called or single] + [each for each in (varying, keys) if len(each) > 1]
    joined = (["/".join(row) for row in zip(*(table.columns[key] for key in each), strict=True)] for each in choices)
    readings = [[name if name in known else _as_whole(name) for name in names] for names in joined]
    fitting = {tuple(names) for names in readings if known.keys() >= set(names)}
    if len(fitting) == 1:
        return list(fitting.pop())
    if fitting or not readings:
        raise InputError(f"Cannot tell which of the columns {table.names} names the display; use --response-display.")
    best = max(readings, key=lambda names: sum(name in known for name in names))
    row = next(row for row, name in enumerate(best) if name not in known)
    raise InputError(
        f"Line {table.lines[row]} answers display {best[row]!r}, which is not among the {len(known)} displays "
        f"({', '.join(map(repr, list(known)[:5]))}, ...)."
    )


def _as_whole(name: str) -> str:
    """A column of numbers that has a gap in it is written as 1.0, 2.0, ..."""
    return str(int(float(name))) if re.fullmatch(r"\d{1,15}\.0+", name) else name


def _refuse_a_row_a_dot(table: Sheet, people: list[str], shown: list[str], sizes: Mapping[str, int]) -> None:
    rows = Counter(zip(people or shown, shown, strict=True))
    if all(sizes[name] > 1 and n % sizes[name] == 0 for (_, name), n in rows.items()) and any(
        re.fullmatch(r"x|x[ _.].*|.*[ _.]x|xpos", name.lower()) for name in table.names
    ):
        raise InputError("It has a row for each dot, so every trial would count many times; keep one row a trial.")


def _task(heading: str, cells: list[str]) -> str:
    for task, pattern in TASKS.items():
        if pattern.fullmatch(heading.strip().lower()):
            return task
    if all(len(_items(cell)) > 2 for cell in cells):
        return "grouping"
    if all(re.fullmatch(r"[1-9](\.0+)?", cell) for cell in cells):
        return "count"
    raise InputError(f"Cannot tell what column {heading!r} holds; give --task as one of {', '.join(TASKS)}.")


def _items(cell: str) -> list[str]:
    return re.findall(r"[^\s,;'\"\[\]()]+", re.sub(r"np\.\w+\(", "(", cell))


def _values(table: Sheet, column: int, task: str, sizes: list[int], decimal: str | None) -> list[Any]:
    cells = list(table.columns[column])
    if task == "grouping":
        groupings = []
        for line, cell, size in zip(table.lines, cells, sizes, strict=True):
            labels = [re.sub(r"(?<=\d)\.0*$", "", item) for item in _items(cell)]
            if len(labels) != size or MISSING & {label.lower() for label in labels}:
                given = sum(label.lower() not in MISSING for label in labels)
                raise InputError(f"Line {line} gives {given} labels for a display of {size} dots.")
            groupings.append(as_labels(labels, size))
        return groupings
    commas = [(row, cell) for row, cell in enumerate(cells) if "," in cell]
    numbers = numbers_in([cell.removesuffix("°") for cell in cells], decimal or decimal_mark(table, commas, cells))
    for line, cell, number, size in zip(table.lines, cells, numbers.tolist(), sizes, strict=True):
        if not math.isfinite(number):
            raise InputError(f"On line {line}, the {task} is {cell!r}, which is not a finite number.")
        if task == "count" and not (number.is_integer() and 1 <= number <= size):
            raise InputError(f"On line {line}, the count is {cell!r}; it must be a whole number from 1 to {size} dots.")
    return list({"count": numbers.astype(int), "slope": np.degrees(np.arctan(numbers))}.get(task, numbers).tolist())
