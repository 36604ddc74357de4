"""Functions on all subsets of m dots, held as arrays of 2^m logarithms and indexed by bit mask."""

import math

import numpy as np
from numba import types

from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.groupings.scores import SCORES, VECTOR, Data, join, listed_score, quick_score
from gestaltzoo.models.jit import REORDER, jit
from gestaltzoo.models.scores import Score

SAFE_SPAN = 650.0  # nats: numbers within this of 1, and sums of their products, stay inside a float's range
NEGLIGIBLE = 50.0  # nats below a sum's largest term
BLOCK_MATH = REORDER | {"nnan"}


@jit(VECTOR(*SCORES, VECTOR, types.int64))
def score_subsets(score: Score, data: Data, by_size: Floats, n: int) -> Floats:
    """score + by_size[size] for every subset of the first `n` dots, and -inf for the empty one."""
    result, members = np.empty(1 << n), np.empty(n, dtype=np.int64)
    groups = np.zeros((n + 1, data.dots.shape[1]))  # of the current subset's 0, 1, ... highest dots
    result[0], size = -np.inf, 0
    for subset in range(1, 1 << n):
        lowest = 0
        while not subset >> lowest & 1:
            lowest += 1
        size += 1 - lowest  # counting up clears the bits below the lowest set one
        members[n - size] = lowest
        join(groups, size, groups, size - 1, data.dots, lowest)
        value = quick_score(score, data, groups, size)
        result[subset] = by_size[size] + (
            listed_score(score, data, members[n - size :]) if math.isnan(value) else value
        )
    return result


def convolve(f: Floats, g: Floats) -> Floats:
    """log Σ exp(f[T] + g[S - T]) over the subsets T of each S."""
    (f_low, f_high), (g_low, g_high) = _range(f), _range(g)
    if len(f) < 8 or not 0 <= (f_high - f_low) + (g_high - g_low) <= 2 * SAFE_SPAN:
        return _sum_in_logs(f, g, convolve_max(f, g))
    f_middle, g_middle = (f_low + f_high) / 2, (g_low + g_high) / 2
    with np.errstate(divide="ignore"):
        return np.log(_in_blocks(np.exp(f - f_middle), np.exp(g - g_middle), False)) + (f_middle + g_middle)


def convolve_max(f: Floats, g: Floats) -> Floats:
    """max (f[T] + g[S - T]) over the subsets T of each S."""
    if len(f) >= 8:
        return _in_blocks(f, g, True)
    padding = np.full(8 - len(f), -np.inf)
    return _in_blocks(np.concatenate((f, padding)), np.concatenate((g, padding)), True)[: len(f)]


def _range(values: Floats) -> tuple[float, float]:
    return float(values.min(where=values > -np.inf, initial=np.inf)), float(values.max())


@jit(fastmath=BLOCK_MATH, forceinline=True)
def _add(total: float, x: float, y: float, maximise: bool) -> float:
    return (x + y if x + y > total else total) if maximise else total + x * y


@jit(fastmath=BLOCK_MATH, forceinline=True, _nrt=False)
def _block(f: Floats, g: Floats, out: Floats, high: int, m: bool) -> None:
    """Fill the 8 subsets whose bits above the third are `high`. The 27 terms of the low bits stay in registers."""
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = -np.inf if m else 0.0
    part = high
    while True:
        a, b = f[part : part + 8], g[high ^ part : (high ^ part) + 8]
        s0 = _add(s0, a[0], b[0], m)
        s1 = _add(_add(s1, a[0], b[1], m), a[1], b[0], m)
        s2 = _add(_add(s2, a[0], b[2], m), a[2], b[0], m)
        s4 = _add(_add(s4, a[0], b[4], m), a[4], b[0], m)
        s3 = _add(_add(_add(_add(s3, a[0], b[3], m), a[1], b[2], m), a[2], b[1], m), a[3], b[0], m)
        s5 = _add(_add(_add(_add(s5, a[0], b[5], m), a[1], b[4], m), a[4], b[1], m), a[5], b[0], m)
        s6 = _add(_add(_add(_add(s6, a[0], b[6], m), a[2], b[4], m), a[4], b[2], m), a[6], b[0], m)
        s7 = _add(_add(_add(_add(s7, a[0], b[7], m), a[1], b[6], m), a[2], b[5], m), a[3], b[4], m)
        s7 = _add(_add(_add(_add(s7, a[4], b[3], m), a[5], b[2], m), a[6], b[1], m), a[7], b[0], m)
        if part == 0:
            break
        part = (part - 1) & high
    for low, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
        out[high + low] = total


@jit(fastmath=BLOCK_MATH)
def _in_blocks(f: Floats, g: Floats, maximise: bool) -> Floats:
    out = np.empty_like(f)
    for high in range(0, len(f), 8):
        if maximise:  # each branch gets a copy of the block, with its arithmetic settled
            _block(f, g, out, high, True)
        else:
            _block(f, g, out, high, False)
    return out


@jit()
def _sum_in_logs(f: Floats, g: Floats, largest: Floats) -> Floats:
    """The slower route, for tight priors whose weights span more than a float can hold."""
    out = largest.copy()
    for subset in np.flatnonzero(largest > -np.inf):
        total, part = 0.0, subset
        while True:
            gap = f[part] + g[subset ^ part] - largest[subset]
            if gap > -NEGLIGIBLE:
                total += math.exp(gap)
            if part == 0:
                break
            part = (part - 1) & subset
        out[subset] += math.log(total)
    return out
