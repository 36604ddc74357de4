"""The compiled form of a fast score, as a class states it.

A score is a function `(moments, sums, members, statistics, constants) -> log p(dots of the group)`. The engines keep
every group's moments and sums up to date in constant time, so a class that needs no more than those never walks over
a group's dots. One that declares no statistics may take `(moments, members, constants)` alone.
"""

import inspect
import itertools
import math
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, cast

import numba
import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import inlined, jit

type Moments = tuple[float, float, float, float, float, float]
"""A group's count, its mean x and y, and its scatter about that mean: Σxx, Σxy, Σyy."""

type Score = Callable[[Moments, Floats, Ints, Floats, Floats], float]

NO_DOTS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


class Scorer(NamedTuple):
    """A compiled score, with what it needs to know of one display."""

    score: Callable[..., float]
    points: Floats
    """(N, 2): the dots, in the coordinates in which the score wants their moments."""
    constants: Floats
    """The prior, and anything else that is the same for every group."""
    needs_members: bool
    """Whether the score reads `members`, the ascending rows of the group's dots. The engines then remember its
    values. If not, they may pass any array."""
    statistics: Floats = np.empty((0, 0))
    """(D, N): numbers that describe each dot. `sums` begins with their totals over the group."""

    @property
    def full_score(self) -> Score:
        """`score`, taking all five arguments."""
        return cast(Score, _with_all_arguments(self.score))

    def of(self, members: Ints) -> float:
        """The score of the dots in these rows."""
        rows, statistics = np.sort(members), np.ascontiguousarray(self.statistics, dtype=np.float64)
        sums = statistics[:, rows].sum(axis=1) if len(statistics) else np.empty(0)
        return self.full_score(moments_of(self.points, rows), sums, rows, statistics, self.constants)


@cache
def _with_all_arguments(score: Any) -> Any:
    if len(inspect.signature(score.py_func).parameters) == 5:
        return score
    return jit(cache=False)(lambda moments, sums, members, statistics, constants: score(moments, members, constants))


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


@jit()
def moments_of(points: Floats, members: Ints) -> Moments:
    """The moments of the dots in these rows."""
    moments = NO_DOTS
    for row in members:
        moments = merged(moments, (1.0, points[row, 0], points[row, 1], 0.0, 0.0, 0.0))
    return moments


_python_scores: dict[int, Callable[[Ints], float]] = {}
_handles = itertools.count()


def python_scorer(score_of: Callable[[Ints], float], points: Floats) -> Scorer:
    """Wrap a plain Python function of a group's rows, so that the compiled engines can call it."""
    handle = next(_handles)
    constants = np.array([handle], dtype=np.float64)
    _python_scores[handle] = score_of
    weakref.finalize(constants, _python_scores.pop, handle)
    return Scorer(_score_in_python, points, constants, True)


def _call_python_score(members: Ints, constants: Floats) -> float:
    value = float(_python_scores[int(constants[0])](members))
    if not value < math.inf:
        raise InputError(f"The object class's log_marginal returned {value} for a group of {len(members)} dots.")
    return value


@jit(nogil=False, cache=False)  # a cached copy would be pickled together with its own, empty, table of scores
def _score_in_python(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    with numba.objmode(value="float64"):
        value = _call_python_score(members, constants)
    return value
