"""Sums over a tree's prunings that keep count of the groups. Nodes and `f` are as in `prunings`.

A table holds, for each node in turn, a log weight for 1, 2, ... groups, up to the node's size or `most`. Those of a
node begin at `starts[node]`.
"""

import math

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tree.prunings import node_sizes
from gestaltzoo.models.jit import jit


@jit(inline="always")
def _of(table: Floats, starts: Ints, node: int) -> Floats:
    return table[starts[node] : starts[node + 1]]


@jit()
def inside(children: Ints, f: Floats, most: int, maximise: bool) -> tuple[Ints, Floats]:
    """`starts`, and the table of the summed, or the largest, weight of each node's prunings."""
    starts = np.zeros(len(f) + 1, np.int64)
    for node, size in enumerate(node_sizes(children)):
        starts[node + 1] = starts[node] + min(size, most)
    table, n = np.full(starts[-1], -np.inf), len(children) + 1
    for node in range(len(f)):
        own = _of(table, starts, node)
        own[0] = f[node]
        if node >= n:
            for j, left in enumerate(_of(table, starts, children[node - n, 0])):
                for k, right in enumerate(_of(table, starts, children[node - n, 1])[: most - 1 - j], j + 1):
                    own[k] = max(own[k], left + right) if maximise else np.logaddexp(own[k], left + right)
    return starts, table


@jit()
def log_odds(children: Ints, starts: Ints, table: Floats, by_count: Floats) -> Floats:
    """(N - 1,): that each merge is whole, given that its ancestors part. Where they never do, it counts as whole."""
    outside, n = np.full(len(table), -np.inf), len(children) + 1
    found = np.full(n - 1, np.inf)
    for j, weight in enumerate(by_count):
        outside[starts[-2] + j] = weight
    for i in range(n - 2, -1, -1):
        own, parted = _of(outside, starts, n + i), -np.inf
        a, b = starts[children[i, 0]], starts[children[i, 1]]
        for j, left in enumerate(_of(table, starts, children[i, 0])):
            for k, right in enumerate(_of(table, starts, children[i, 1])[: len(own) - 1 - j]):
                rest = own[j + k + 1]
                outside[a + j] = np.logaddexp(outside[a + j], rest + right)
                outside[b + k] = np.logaddexp(outside[b + k], rest + left)
                parted = np.logaddexp(parted, rest + left + right)
        if parted > -np.inf:
            found[i] = own[0] + table[starts[n + i]] - parted
    return found


@jit()
def descend(children: Ints, starts: Ints, table: Floats, counts: Ints, chances: Floats) -> Ints:
    """Prunings as labels (m, N), with so many groups each: drawn with uniform `chances` (m, ...), or else the best."""
    n = len(children) + 1
    labels, due = np.empty((len(counts), n), np.int32), np.empty(2 * n - 1, np.int64)  # a label, or minus a count
    for draw, count in enumerate(counts):
        due[-1], label, used = -count, 0, 0
        for node in range(2 * n - 2, -1, -1):
            if due[node] == -1:
                due[node], label = label, label + 1
            if node < n:
                labels[draw, node] = due[node]
                continue
            a, b = children[node - n, 0], children[node - n, 1]
            due[a] = due[b] = due[node]
            if due[node] < 0:
                left, right, total = _of(table, starts, a), _of(table, starts, b), -due[node]
                needed, best = chances[draw, used] if chances.size else 2.0, -np.inf
                for j in range(max(1, total - len(right)), min(len(left), total - 1) + 1):
                    term = left[j - 1] + right[total - j - 1]
                    needed -= math.exp(term - table[starts[node] + total - 1]) if chances.size else 0.0
                    if term > best or needed < 0:
                        due[a], due[b], best = -j, j - total, term
                    if needed < 0:
                        break
                used += 1
    return labels
