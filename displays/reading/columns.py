"""Which columns of a table are x and y, and which tell its displays apart."""

import re
from collections.abc import Mapping, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading import names
from gestaltzoo.displays.reading.asking import Ambiguous, Options, listed
from gestaltzoo.displays.reading.layout import is_data
from gestaltzoo.displays.reading.names import is_index, meaning, mentions, only_says, twins
from gestaltzoo.displays.reading.table import TEXT, Column, Table, as_text, numbered, varies
from gestaltzoo.displays.types import Ints

type Pair = tuple[int, int]
"""The columns of x and y. They are the same one if its cells hold whole dots."""

WHOLE_DOTS = re.compile(r"\[\s*(?:[\[(]\s*(?:[-+.\d]|np\.)|\{[^}]*[xX]\w*[\"']\s*:)")
FILE_NAME = re.compile(r"\.(png|jpe?g|tiff?|bmp|gif|csv|txt|mat)\b", re.I)


def coordinates(table: Table, options: Options) -> list[Pair]:
    """The columns that the options name. Otherwise, in this order: those called x and y; the one pair of names that
    differ only in x and y, or the one column of whole dots; the only two that hold numbers.
    """
    if options.get("x") is not None or options.get("y") is not None:
        xs, ys = (table.find(options.get(axis) or ()) for axis in "xy")
        if len(xs) != len(ys) or not xs:
            raise InputError("Name both the x and the y column, or neither.")
        for i in set(xs) & set(ys):
            if not any(map(WHOLE_DOTS.match, _first_cells(table.columns[i]))):
                raise InputError(f"x and y are both column {table.label(i)!r}.")
        return list(zip(xs, ys, strict=True))

    headings, firsts = table.names, [_first_cells(column) for column in table.columns]
    taken = table.find(options.get("display") or ())
    numeric = [
        i
        for i, name in enumerate(headings)
        if any(map(is_data, firsts[i])) and not (i in taken or is_index(name) or meaning(name) in names.KEYS)
    ]
    if len(numeric) == 3 and numeric[0] == 0 and _counts_rows(table.columns[0]):
        numeric = numeric[1:]
    called = [(i, j) for i, j in twins(headings) if headings[i].lower() == "x"]
    pairs = [(i, j) for i, j in called if headings[i].islower() == headings[j].islower()] or called
    pairs = pairs or [
        *((i, j) for i, j in twins(headings) if i in numeric and j in numeric),
        *((i, i) for i in numeric if any(map(WHOLE_DOTS.match, firsts[i]))),
    ]
    if len(pairs) == 1:
        _refuse_depth(table, *pairs[0])
        return pairs
    if len(numeric) == 2 and not pairs:
        return [(numeric[0], numeric[1])]
    # The k-th X goes with the k-th Y, and the columns with the most distinct values are the likeliest.
    pairs = [(i, j) for i, j in pairs if headings[:i].count(headings[i]) == headings[:j].count(headings[j])]
    guesses = sorted(pairwise(numeric), key=lambda pair: -min(len(set(firsts[i])) for i in pair))
    together = [pairs] if len(pairs) > 1 and all(i != j for i, j in pairs) else []
    raise Ambiguous(
        f"Cannot tell which two of the {len(headings)} columns ({listed(headings)}) are x and y.",
        (
            _picking(table, each)
            for each in [*([pair] for pair in pairs[:2] or guesses), *together, *([p] for p in pairs[2:])]
        ),
    )


def _picking(table: Table, pairs: Sequence[Pair]) -> Options:
    return {axis: table.labels([pair[i] for pair in pairs]) for i, axis in enumerate("xy")}


def _first_cells(column: Column) -> list[str]:
    filled = column[:2000][column[:2000] != ""] if column.dtype == TEXT else column
    return list(as_text(filled[:50]).tolist())


def _counts_rows(column: Column) -> bool:
    return len(column) > 2 and any((as_text(column) == as_text(np.arange(len(column)) + i)).all() for i in (0, 1))


def _refuse_depth(table: Table, x: int, y: int) -> None:
    """A z that never changes is plainly irrelevant."""
    for i, z in twins(table.names, "xz"):
        if i == x and (len(table) == 1 or varies(table.columns[z])):
            raise Ambiguous(
                f"There are three columns of coordinates ({listed([table.names[k] for k in (x, y, z)])}), but dots "
                "lie in a plane.",
                (_picking(table, [pair]) for pair in ((x, y), (x, z), (y, z))),
            )


def key_columns(table: Table, options: Options, used: Sequence[int]) -> list[int]:
    """The columns whose values, together, name a row's display: those given, or those with a heading such as trial."""
    if options.get("display") is not None:
        given = table.find(options["display"])
        return [i for at, i in enumerate(given) if i not in given[at + 1 :]]  # a suggestion follows the user's own
    used = [*used, *table.find(options.get("keep") or ())]
    known = (i for i, name in enumerate(table.names) if meaning(name) in names.KEYS and i not in used)
    return [i for i in known if varies(table.columns[i])]


def refuse_pooling(table: Table, options: Options, keys: list[int], owners: Ints, others: Mapping[int, Column]) -> None:
    """Ask if one of the `others` may tell apart displays that the `keys` leave together.

    `owners` (rows,) numbers the displays that the keys make.
    """
    if options.get("display") is not None and not keys:
        return
    kept, suspects = table.find(options.get("keep") or ()), {}
    for i, values in others.items():
        name, first = table.names[i], as_text(values[:1])[0]
        if i in kept or (only_says(name, names.OF_A_DOT) and not FILE_NAME.search(first)):
            continue
        may_be_either = only_says(name, names.OF_A_DOT | names.OF_EITHER) or first.lower() in ("true", "false")
        if sets := cuts(values, owners, scattered=bool(name) and not may_be_either):
            suspects[i] = sets
    if suspects:
        i = min(suspects, key=lambda each: (not mentions(table.names[each], names.DESIGN), suspects[each]))
        pooled = {"keep": table.labels([*kept, i])} if keys else {"display": "none"}
        raise Ambiguous(
            f"Column {table.label(i)!r} cuts the rows{' of one display' if keys else ''} into blocks, which may be "
            "several displays.",
            [{"display": table.labels(sorted([*keys, i]))}, pooled],
        )


def cuts(values: Column, owners: Ints, *, scattered: bool) -> int:
    """The number of sets into which a column cuts the rows of each owner, or 0 if they are not like displays.

    They are like displays if they have two rows on average, and lie in unbroken blocks. If `scattered` rows count, they
    may lie in any order, unless the values are a measurement: many fractions, of which some occur only once.
    """
    filled = values != "" if values.dtype == TEXT else ~np.isnan(values)
    if not filled[0] and filled.mean() <= 0.5:
        return 0  # remarks on a few rows
    if not filled.all():  # a name may stand only on its first row
        values = values[np.maximum.accumulate(np.arange(len(values)) * filled)]
    codes = numbered(values) if values.dtype == TEXT else np.unique(values, return_inverse=True)[1]
    sets = (owners * (codes.max() + 1) + codes)[np.argsort(owners, kind="stable")]
    sizes = np.unique(sets, return_counts=True)[1]
    if len(sizes) == owners.max() + 1 or 2 * len(sizes) > len(values):
        return 0
    unbroken = np.count_nonzero(np.diff(sets)) + 1 == len(sizes)
    has_fractions = values.dtype != TEXT and (values > np.floor(values)).any()
    is_measured = has_fractions and sizes.min() == 1 and (codes.max() + 1) ** 2 > len(values)
    return len(sizes) if unbroken or (scattered and not is_measured) else 0


def repeats(table: Table, options: Options, owners: Ints) -> Ints | None:
    """Each row's turn, from 1, if displays come again in later blocks of rows and are to be split there.

    Rows are plainly interleaved or shuffled if a quarter of the blocks are single rows. A kept column that changes
    with the blocks explains them too.
    """
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    lengths, whose = np.diff(starts, append=len(owners)), owners[starts]
    if len(starts) == owners.max() + 1 or options.get("repeats") == "join":
        return None
    if options.get("repeats") == "split":
        counters = [count(1) for _ in range(owners.max() + 1)]
        return np.repeat([next(counters[owner]) for owner in whose], lengths)
    kept = [as_text(table.columns[i]) for i in table.find(options.get("keep") or ())]
    if (lengths == 1).mean() >= 0.25 or numbered(owners, *kept).max() + 1 == len(starts):
        return None
    again = starts[(whose != np.arange(len(whose))).argmax()]
    cause = f"An earlier display's name comes again on {table.place(again)}, as if two tables were pasted together."
    raise Ambiguous(cause, [{"repeats": "split"}, {"repeats": "join"}])


def is_no_trial(record: Any, trials: Sequence[Mapping[str, Any]]) -> bool:
    """Whether a record with no dots is plainly of another kind than the `trials`, as a page of instructions is.

    It lacks a trial's number that they all have, or it has another trial type than the one that they share.
    """
    for name in trials[0] if trials and isinstance(record, dict) else ():
        if mentions(name, names.DESIGN - names.PERSON):
            usual, own = {str(trial.get(name, "")) for trial in trials}, str(record.get(name, ""))
            is_type = len(usual) == 1 and meaning(name) not in names.KEYS and not is_data(own)
            if "" not in usual and own not in usual and (not own or is_type):
                return True
    return False
