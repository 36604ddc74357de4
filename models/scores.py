"""The compiled form of a fast score, which is all that the engines over groupings see of an object class.

A score is a function `(moments, members, constants) -> log p(dots of the group)`. The engines keep every group's
moments up to date in constant time, so a class that needs no more than those never walks over a group's dots.
"""

import itertools
import math
import weakref
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from numba import types

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import inlined, jit

type Moments = tuple[float, float, float, float, float, float]
"""A group's count, its mean x and y, and its scatter about that mean: Σxx, Σxy, Σyy."""

type Score = Callable[[Moments, Ints, Floats], float]

SCORE_SIGNATURE = types.float64(types.UniTuple(types.float64, 6), types.int64[::1], types.float64[::1])
# An engine's explicit signature starts with these, the fields of a Scorer. One cached engine then serves every class.
SCORER_TYPES = (types.FunctionType(SCORE_SIGNATURE), types.float64[:, ::1], types.float64[::1], types.boolean)
NO_DOTS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


class Scorer(NamedTuple):
    """A compiled score, bound to one display."""

    score: Score
    points: Floats
    """(N, 2): the dots, in the coordinates in which the score wants their moments."""
    constants: Floats
    """Whatever else the score needs."""
    needs_members: bool
    """Whether the score reads `members`, the rows of the group's dots. If not, an engine may pass any array."""

    def of(self, members: Ints) -> float:
        """The score of the dots in these rows."""
        return self.score(moments_of(self.points, members), members, self.constants)


@inlined
def dot_moments(points: Floats, row: int) -> Moments:
    """The moments of a group of one dot."""
    return (1.0, points[row, 0], points[row, 1], 0.0, 0.0, 0.0)


@inlined
def merged(a: Moments, b: Moments) -> Moments:
    """The moments of two groups together, without the cancellation that raw sums of squares suffer."""
    n = a[0] + b[0]
    dx, dy, share = b[1] - a[1], b[2] - a[2], b[0] / n
    weight = a[0] * share
    return (
        n,
        a[1] + share * dx,
        a[2] + share * dy,
        a[3] + b[3] + weight * dx * dx,
        a[4] + b[4] + weight * dx * dy,
        a[5] + b[5] + weight * dy * dy,
    )


@inlined
def without(group: Moments, dot: Moments) -> Moments:
    """The moments of a group of two or more, less one of its dots."""
    n = group[0] - 1
    dx, dy, weight = dot[1] - group[1], dot[2] - group[2], group[0] / n
    if n == 1:
        return (n, group[1] - dx, group[2] - dy, 0.0, 0.0, 0.0)
    xx, yy = max(group[3] - weight * dx * dx, 0.0), max(group[5] - weight * dy * dy, 0.0)
    return (n, group[1] - dx / n, group[2] - dy / n, xx, group[4] - weight * dx * dy, yy)


@inlined
def store(table: Floats, row: int, moments: Moments) -> None:
    """Write moments into one row of a (groups, 6) table."""
    table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4], table[row, 5] = moments


@inlined
def stored(table: Floats, row: int) -> Moments:
    """The moments held in one row of a (groups, 6) table."""
    return (table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4], table[row, 5])


@jit()
def moments_of(points: Floats, members: Ints) -> Moments:
    """The moments of the dots in these rows."""
    moments = NO_DOTS
    for row in members:
        moments = merged(moments, dot_moments(points, row))
    return moments


_python_scores: dict[int, Callable[[Ints], float]] = {}
_handles = itertools.count()


def python_scorer(log_marginal: Callable[[Floats], float], points: Floats) -> Scorer:
    """Wrap a score written in plain Python, so that the compiled engines can call it."""
    handle = next(_handles)
    constants = np.array([handle], dtype=np.float64)
    _python_scores[handle] = lambda members: log_marginal(points[np.sort(members)])
    weakref.finalize(constants, _python_scores.pop, handle)
    return Scorer(_score_in_python, points, constants, True)


def _call_python_score(members: Ints, constants: Floats) -> float:
    value = float(_python_scores[int(constants[0])](members))
    if not value < math.inf:
        raise InputError(f"The object class's log_marginal returned {value} for a group of {len(members)} dots.")
    return value


@jit(nogil=False, cache=False)  # a cached copy would be pickled together with its own, empty, table of scores
def _score_in_python(moments: Moments, members: Ints, constants: Floats) -> float:
    with numba.objmode(value="float64"):
        value = _call_python_score(members, constants)
    return value
