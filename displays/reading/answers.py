"""Which column holds the responses, what kind they are, and their values."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.labels import as_labels
from gestaltzoo.displays.reading import names
from gestaltzoo.displays.reading.asking import Ambiguous, Options, listed
from gestaltzoo.displays.reading.layout import is_data
from gestaltzoo.displays.reading.lists import items
from gestaltzoo.displays.reading.names import is_index, is_response, meaning, mentions
from gestaltzoo.displays.reading.table import MISSING, TEXT, Table, as_numbers, decimal_mark, described, text, varies

MOST_KEYS = 10  # more words than this in a column are not a set of keys
KINDS = list(dict.fromkeys(names.TASKS.values()))


def response_column(table: Table, options: Options) -> int:
    """The one column that could hold the responses. It is never picked from several."""
    if options.get("response") is not None:
        if len(found := table.find(options["response"])) != 1:
            raise InputError("Name one column of responses.")
        return found[0]
    taken = [i for option in ("participant", "display") for i in table.find(options.get(option) or ())]
    headings = {
        i: name
        for i, name in enumerate(table.names)
        if i not in taken
        and (table.columns[i] != "").any()
        and not (is_index(name) or mentions(name, names.SCORING) or meaning(name) in names.DESIGN)
        and (options.get("task") is None or names.TASKS.get(meaning(name)) in (None, options["task"]))
    }
    named = [i for i, name in headings.items() if is_response(name)]
    varying = [i for i in headings if varies(table.columns[i]) and i not in named]
    hinted = [i for i in headings if mentions(headings[i], names.ANSWERING) and i not in named]
    likely = named + [i for i in hinted if i in varying or not named]
    unexplained = [i for i in varying if i not in likely and not mentions(headings[i], names.DESIGN)]
    if len(likely) == 1 and (named or not unexplained):
        return likely[0]
    if not headings or (not likely and not unexplained):
        raise InputError(f"It has no responses: none of its columns ({listed(table.names)}) holds any.")
    possible = likely if len(likely) > 1 else likely + unexplained
    raise Ambiguous(
        f"Cannot tell whether {' or '.join(repr(table.label(i)) for i in possible[:12])} holds the responses.",
        ({"response": table.label(i)} for i in possible),
    )


def as_answers(given: Any) -> dict[str, str]:
    """A map from keys to answers, from a mapping or from text such as "left=1,right=2"."""
    if isinstance(given, Mapping):
        pairs = [(text(key), text(value)) for key, value in given.items()]
    else:
        parts = ",".join(map(str, given if isinstance(given, list | tuple) else [given])).split(",")
        if not all("=" in part for part in parts):
            raise InputError(f"answers must say what each key stands for, as in left=1,right=2, not {given!r}.")
        pairs = [(key.strip(), value.strip()) for key, _, value in (part.rpartition("=") for part in parts)]
    if len(set(pairs)) > len(dict(pairs)):
        raise InputError("answers gives one key two meanings.")
    return dict(pairs)


def answered(table: Table, column: int, answers: Mapping[str, str] | None) -> list[str]:
    """The column's cells, with each key turned into its answer, and empty where there is no response."""
    folded = {key.lower(): value for key, value in (answers or {}).items()}
    folded = folded if len(folded) == len(answers or {}) else {}
    cells = []
    for row, cell in enumerate(table.columns[column].tolist()):
        if answers is not None:
            key = each[0] if cell.startswith("[") and len(each := items(cell)) == 1 else cell
            key = key if key in answers else re.sub(r"(?<=\d)\.0+$", "", key)
            if key not in answers and key.lower() not in folded and key.lower() not in MISSING:
                place, known = table.place(row), listed(list(answers))
                raise InputError(f"On {place}, the response is {described(key)}, which is not among the keys {known}.")
            cell = answers.get(key, folded.get(key.lower(), ""))
        cells.append("" if cell.lower() in MISSING else cell)
    return cells


def find_task(heading: str, cells: list[str], options: Options) -> str:
    keys = sorted({each[0] if len(each := items(cell)) == 1 else "" for cell in set(cells)})
    task = options.get("task") or names.TASKS.get(meaning(heading))
    is_word = [key and not is_data(key.removesuffix("°")) for key in keys]
    if all(is_word) and len(keys) <= MOST_KEYS and task != "grouping" and options.get("answers") is None:
        example = ",".join(f"{key}={i}" for i, key in enumerate(keys, start=1))
        cause = f"Column {heading!r} holds the keys {listed(keys)}; put what each stands for in place of these numbers."
        raise Ambiguous(cause, [{"answers": example}])
    if task:
        return str(task)
    if all(len(items(cell)) > 2 for cell in cells):
        return "grouping"
    if all(re.fullmatch(r"[1-9](\.0+)?", cell) for cell in cells):
        return "count"
    raise Ambiguous(f"Cannot tell what column {heading!r} holds.", ({"task": each} for each in KINDS))


def values_of(table: Table, cells: list[str], task: str, sizes: list[int], decimal: str | None) -> list[Any]:
    """Counts, labels (N,), or degrees. `sizes` gives the number of dots in each row's display."""
    if task == "grouping":
        groupings = []
        for row, (cell, size) in enumerate(zip(cells, sizes, strict=True)):
            labels = items(re.sub(r"(?<=\d)\.0*(?![\w.])", "", cell))
            given = sum(label.lower() not in MISSING for label in labels)
            if not given == len(labels) == size:
                raise InputError(f"{table.place(row).capitalize()} gives {given} labels for a display of {size} dots.")
            groupings.append(as_labels(labels, size))
        return groupings
    bare = np.array([cell.removesuffix("°") for cell in cells], dtype=TEXT)
    numbers = as_numbers(bare, decimal or decimal_mark(table, bare))
    for row, (cell, number, size) in enumerate(zip(cells, numbers.tolist(), sizes, strict=True)):
        if not math.isfinite(number):
            raise InputError(f"On {table.place(row)}, the {task} is {described(cell)}, which is not a finite number.")
        if task == "count" and not (number.is_integer() and 1 <= number <= size):
            place = table.place(row)
            raise InputError(f"On {place}, the count is {cell!r}; it must be a whole number from 1 to {size} dots.")
    if task == "slope":
        numbers = np.degrees(np.arctan(numbers))
    return list((numbers.astype(int) if task == "count" else numbers).tolist())
