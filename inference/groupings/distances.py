"""How far apart groupings are. Labels count from 0."""

import math
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import inlined, jit


@inlined
def adjusted_rand(shared: float, ours: float, theirs: float, pairs: float) -> float:
    """Hubert and Arabie's (1985) index, when so many of all `pairs` are together in both groupings, and in each."""
    chance = ours * theirs / pairs
    room = (ours + theirs) / 2 - chance
    return (shared - chance) / room if room > 1e-9 else 1.0


@inlined
def _tally(first: Ints, order: Ints, second: Ints, counts: Ints) -> tuple[float, float]:
    """Over the cells of two groupings' contingency table: the pairs, and Σ n·log n. `order` sorts the first."""
    pairs, information, start = 0.0, 0.0, 0
    for end in range(1, len(order) + 1):
        counts[second[order[end - 1]]] += 1
        if end == len(order) or first[order[end]] != first[order[start]]:
            for dot in order[start:end]:
                n, counts[second[dot]] = counts[second[dot]], 0
                if n > 1:
                    pairs, information = pairs + n * (n - 1) / 2, information + n * math.log2(n)
            start = end
    return pairs, information


@jit()
def _compare(labels: Ints, order: Ints, others: Ints) -> Floats:
    n, found = len(labels), np.empty((3, len(others)))
    whole, counts, all_pairs = np.zeros(n, np.int64), np.zeros(n, np.int64), max(n * (n - 1) / 2, 1.0)
    ours = _tally(whole, order, labels, counts)
    for i, other in enumerate(others):
        theirs, shared = _tally(whole, order, other, counts), _tally(labels, order, other, counts)
        found[0, i] = adjusted_rand(shared[0], ours[0], theirs[0], all_pairs)
        found[1, i] = max(ours[1] + theirs[1] - 2 * shared[1], 0.0) / n
        found[2, i] = 2 * (ours[0] + theirs[0] - 2 * shared[0]) / n**2
    return found


class Distances(NamedTuple):
    """From one grouping to each of m others."""

    rand_index: Floats
    """The adjusted Rand index, which is 1 for the same grouping and 0 by chance."""
    vi: Floats
    """The variation of information (Meilă 2007), in bits."""
    binder: Floats
    """Binder's loss: the share of the N² ordered pairs of dots that are together in just one of the two."""

    @classmethod
    def between(cls, labels: Ints, others: Ints) -> "Distances":
        """For labels (N,) and (m, N)."""
        labels, others = (np.ascontiguousarray(each, dtype=np.int64) for each in (labels, others))
        return cls(*_compare(labels, np.argsort(labels), others))
