"""The one grouping that agrees best with many, by the mean adjusted Rand index.

The search moves single dots and merges groups until neither helps. It keeps each grouping's contingency table with
the candidate, so it climbs the mean index itself, not the usual ratio of means.
"""

import numpy as np

from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.distances import adjusted_rand
from gestaltzoo.inference.groupings.sweeps import distinct_rows
from gestaltzoo.models.jit import REORDER, jit

MOST_STARTS = 16
EFFORT = 3e7  # dots x groupings x groups, summed over the starts


def consensus(groupings: Ints, first_start: Ints) -> Ints:
    """The best grouping (N,) found for `groupings` (draws, N), from `first_start` and from some of them."""
    distinct, which = distinct_rows(groupings)
    n_labels = int(max(distinct.max(), first_start.max())) + 1
    n_starts = int(min(MOST_STARTS, EFFORT / distinct.size / n_labels))
    starts = np.unique(
        np.vstack((first_start, groupings[np.linspace(0, len(groupings) - 1, n_starts, dtype=int)])), axis=0
    )
    by_dot, room = np.ascontiguousarray(distinct.T, dtype=np.int32), min(len(first_start), 2 * n_labels + 8)
    reached = [
        _search(by_dot, np.bincount(which) / len(which), start.astype(np.int64), n_labels, room) for start in starts
    ]
    return renumber(max(reached, key=lambda found: found[0])[1])


@jit(fastmath=REORDER)
def _agreement(shared: Floats, extra: Floats, ours: float, theirs: Floats, weights: Floats, pairs: float) -> float:
    """The mean index, when `ours` and `theirs` pairs of dots are together, and `shared` + `extra` in both."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * adjusted_rand(shared[i] + extra[i], ours, theirs[i], pairs)
    return total


@jit()
def _search(by_dot: Ints, weights: Floats, labels: Ints, n_labels: int, room: int) -> tuple[float, Ints]:
    n, m = by_dot.shape
    tables, sizes = np.zeros((m, n_labels, room), dtype=np.int32), np.zeros(room, dtype=np.int64)
    shared, theirs, extra, ours, pairs = np.zeros(m), np.zeros(m), np.empty(m), 0.0, max(n * (n - 1) / 2, 1.0)
    their_sizes = np.zeros((m, n_labels), dtype=np.int32)
    for dot in range(n):
        ours += _shift(tables, sizes, shared, by_dot[dot], labels[dot], 1)
        for i in range(m):
            theirs[i] += their_sizes[i, by_dot[dot, i]]
            their_sizes[i, by_dot[dot, i]] += 1

    best, before = -2.0, -3.0
    while best > before + 1e-12:
        before = best
        for dot in range(n):
            ours += _shift(tables, sizes, shared, by_dot[dot], labels[dot], -1)
            best, own, empty = -2.0, labels[dot], sizes.argmin()
            for group in range(room):
                if sizes[group] or group == empty:
                    for i in range(m):
                        extra[i] = tables[i, by_dot[dot, i], group]
                    value = _agreement(shared, extra, ours + sizes[group], theirs, weights, pairs)
                    if value > best + (-1e-14 if group == own else 1e-14):
                        best, labels[dot] = value, group
            ours += _shift(tables, sizes, shared, by_dot[dot], labels[dot], 1)
        for a in range(room):
            for b in range(a):
                if sizes[a] and sizes[b]:
                    for i in range(m):
                        extra[i] = 0.0
                        for label in range(n_labels):
                            extra[i] += float(tables[i, label, a]) * tables[i, label, b]
                    value = _agreement(shared, extra, ours + sizes[a] * sizes[b], theirs, weights, pairs)
                    if value > best + 1e-12:
                        for moved in np.flatnonzero(labels == a):
                            ours += _shift(tables, sizes, shared, by_dot[moved], a, -1)
                            ours += _shift(tables, sizes, shared, by_dot[moved], b, 1)
                            labels[moved], best = b, value
    return best, labels


@jit()
def _shift(tables: Ints, sizes: Ints, shared: Floats, theirs: Ints, group: int, change: int) -> int:
    """Add a dot to a group, or with a `change` of -1 take it out. Returns the change in the candidate's pairs."""
    for i in range(len(theirs)):
        shared[i] += change * (tables[i, theirs[i], group] - (change < 0))
        tables[i, theirs[i], group] += change
    sizes[group] += change
    return int(change * (sizes[group] - (change > 0)))
