"""A fast score as the engines use it, which is all that they see of an object class.

A group is one row of a table: its six moments, the sums of the class's statistics and, if the score needs the group's
members, a key. The key is two sums of random whole numbers, so it too is kept up to date in constant time, and it
finds a score that was worked out before without listing the group. Every engine and thread shares that memo. A slot
keeps a score's bits, and those bits XOR the key: a slot that two threads wrote at once matches no key.
"""

from typing import NamedTuple

import numba
import numpy as np
from numba import types

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import inlined, jit
from gestaltzoo.models.scores import Moments, Score, Scorer, merged, without

MEMO_BITS = 20  # 16 MB, of which only the pages that are used take memory
KEY_BITS = 32  # the sum over 2,000,000 dots is then exact in a float


class Data(NamedTuple):
    """What a score knows of one display."""

    dots: Floats
    """(N, W): each dot as a group of one."""
    statistics: Floats
    constants: Floats
    needs_members: bool
    memo: Ints
    """(slots, 2)."""


VECTOR, MATRIX, ROWS, LABELS = types.float64[::1], types.float64[:, ::1], types.int64[::1], types.int16[:, ::1]
GENERATOR = numba.typeof(np.random.default_rng(0))
SCORES = (
    types.FunctionType(types.float64(types.UniTuple(types.float64, 6), VECTOR, ROWS, MATRIX, VECTOR)),
    types.NamedTuple((MATRIX, MATRIX, VECTOR, types.boolean, types.int64[:, ::1]), Data),
)
"""An engine's explicit signature starts with these, the fields of `Scores`. One cached engine serves every class."""


class Scores(NamedTuple):
    """A class's score, ready for the engines."""

    score: Score
    data: Data

    @classmethod
    def by(cls, scorer: Scorer) -> "Scores":
        n, statistics = len(scorer.points), np.ascontiguousarray(scorer.statistics, dtype=np.float64)
        columns = [np.ones((n, 1)), scorer.points, np.zeros((n, 3)), statistics.T.reshape(n, len(statistics))]
        if scorer.needs_members:
            columns.append(np.random.default_rng(0).integers(2**KEY_BITS, size=(n, 2)).astype(np.float64))
        memo = np.zeros((1 << min(n + 1, MEMO_BITS) if scorer.needs_members else 1, 2), dtype=np.int64)
        dots = np.ascontiguousarray(np.hstack(columns))
        return cls(scorer.full_score, Data(dots, statistics, scorer.constants, bool(scorer.needs_members), memo))

    @property
    def n(self) -> int:
        return len(self.data.dots)

    @property
    def points(self) -> Floats:
        return self.data.dots[:, 1:3]

    def of(self, members: Ints) -> float:
        """The score of the dots in these rows."""
        return _of(self.score, self.data, np.sort(members))


@inlined
def _moments(table: Floats, row: int) -> Moments:
    return (table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4], table[row, 5])


@inlined
def _store(table: Floats, row: int, moments: Moments) -> None:
    table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4], table[row, 5] = moments


@inlined
def copy_group(out: Floats, row: int, table: Floats, group: int) -> None:
    """out[row] = table[group]."""
    _store(out, row, _moments(table, group))
    for column in range(6, out.shape[1]):
        out[row, column] = table[group, column]


@inlined
def join(out: Floats, row: int, table: Floats, group: int, others: Floats, other: int) -> None:
    """Make out[row] the union of table[group], which may be all zeros, and others[other]."""
    _store(out, row, merged(_moments(table, group), _moments(others, other)))
    for column in range(6, out.shape[1]):
        out[row, column] = table[group, column] + others[other, column]


@inlined
def leave(table: Floats, row: int, group: int, dots: Floats, dot: int) -> None:
    """Make table[row] what is left of table[group], a group of two or more, without one of its dots."""
    _store(table, row, without(_moments(table, group), _moments(dots, dot)))
    for column in range(6, table.shape[1]):
        table[row, column] = table[group, column] - dots[dot, column]


@inlined
def _key(table: Floats, row: int) -> int:
    return int(table[row, -1]) ^ (int(table[row, -2]) << KEY_BITS)


@inlined
def quick_score(score: Score, data: Data, table: Floats, row: int) -> float:
    """The score of table[row], or NaN if that takes its members: then call `listed_score`."""
    if not data.needs_members:
        return score(_moments(table, row), table[row, 6:], data.memo[0], data.statistics, data.constants)
    key = _key(table, row)
    bits, check = data.memo[key & (len(data.memo) - 1), 0], data.memo[key & (len(data.memo) - 1), 1]
    return float(np.int64(bits).view(np.float64)) if bits ^ check == key else np.nan


@jit(_nrt=True)
def listed_score(score: Score, data: Data, members: Ints) -> float:
    """The score of the dots in these rows. It starts afresh, so that rounding never depends on who asked first."""
    rows, group = np.empty(len(members), np.int64), np.zeros((1, data.dots.shape[1]))
    for i, row in enumerate(members):  # an insertion sort: engines pass rows that are nearly in order
        place = i
        while place > 0 and rows[place - 1] > row:
            rows[place], place = rows[place - 1], place - 1
        rows[place] = row
    for i in range(len(rows)):
        join(group, 0, group, 0, data.dots, rows[i])
    value = score(_moments(group, 0), group[0, 6:], rows, data.statistics, data.constants)
    if data.needs_members:
        key, bits = _key(group, 0), np.float64(value).view(np.int64)
        data.memo[key & (len(data.memo) - 1), 0], data.memo[key & (len(data.memo) - 1), 1] = bits, bits ^ key
    return value


@jit(types.float64(*SCORES, ROWS))
def _of(score: Score, data: Data, members: Ints) -> float:
    group = np.zeros((1, data.dots.shape[1]))
    for row in members:
        join(group, 0, group, 0, data.dots, row)
    value = quick_score(score, data, group, 0)
    return listed_score(score, data, members) if np.isnan(value) else value
