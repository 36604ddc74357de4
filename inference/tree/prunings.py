"""Sums and maxima over the prunings of a binary tree.

Nodes 0..N - 1 are the dots, and row i of `children` makes node N + i. A pruning is a set of nodes that hold every
dot once. `f` is each node's log weight as a group.
"""

import numpy as np

from gestaltzoo.displays.types import Flags, Floats, Ints
from gestaltzoo.models.jit import jit

NEGLIGIBLE = 1e-30


@jit()
def node_sizes(children: Ints) -> Ints:
    """The number of dots in each node."""
    n = len(children) + 1
    sizes = np.ones(2 * n - 1, dtype=np.int64)
    for i in range(n - 1):
        sizes[n + i] = sizes[children[i, 0]] + sizes[children[i, 1]]
    return sizes


@jit()
def subtree_weights(children: Ints, f: Floats, maximise: bool) -> Floats:
    """For each node, the log of the summed, or the largest, weight of its prunings."""
    n, weights = len(children) + 1, f.copy()
    for i in range(n - 1):
        split = weights[children[i, 0]] + weights[children[i, 1]]
        weights[n + i] = max(f[n + i], split) if maximise else np.logaddexp(f[n + i], split)
    return weights


@jit()
def prune(children: Ints, whole: Flags) -> Ints:
    """For each dot, its highest ancestor that is marked `whole`, or else the dot itself."""
    n = len(children) + 1
    owners = np.arange(2 * n - 1)
    for node in range(2 * n - 2, n - 1, -1):
        if whole[node] or owners[node] != node:
            owners[children[node - n, 0]] = owners[children[node - n, 1]] = owners[node]
    return owners[:n]


@jit()
def count_probabilities(children: Ints, merge: Floats, split: Floats) -> Floats:
    """p(1..N groups), when each inner node is whole with probability `merge` and parted with probability `split`.

    A node keeps only the counts that are not negligible, which makes this close to linear in N.
    """
    n = len(children) + 1
    least, tables = np.ones(2 * n - 1, dtype=np.int64), [np.ones(1)] * n
    for i in range(n - 1):
        a, b = children[i, 0], children[i, 1]
        first = 1 if merge[i] > NEGLIGIBLE else least[a] + least[b]
        start = least[a] + least[b] - first
        table = np.zeros(start + len(tables[a]) + len(tables[b]) - 1)
        table[0] = merge[i]
        for j, left in enumerate(tables[a]):
            for k, right in enumerate(tables[b]):
                table[start + j + k] += split[i] * left * right
        kept = np.flatnonzero(table > NEGLIGIBLE)
        least[n + i] = first + kept[0]
        tables.append(table[kept[0] : kept[-1] + 1])
        tables[a] = tables[b] = np.empty(0)
    result = np.zeros(n)
    result[least[-1] - 1 : least[-1] - 1 + len(tables[-1])] = tables[-1]
    return result / result.sum()


@jit()
def layout(children: Ints, split: Floats) -> tuple[Ints, Floats]:
    """Each node's first place among the leaves from left to right, and the probability that its ancestors all part."""
    n = len(children) + 1
    sizes, starts, parted = node_sizes(children), np.zeros(2 * n - 1, dtype=np.int64), np.ones(2 * n - 1)
    for i in range(n - 2, -1, -1):
        a, b = children[i, 0], children[i, 1]
        starts[a], starts[b] = starts[n + i], starts[n + i] + sizes[a]
        parted[a] = parted[b] = parted[n + i] * split[i]
    return starts, parted


@jit()
def together(children: Ints, split: Floats) -> Floats:
    """The probability (N, N) that two dots share a group: that not every common ancestor is parted."""
    n = len(children) + 1
    sizes, (starts, parted) = node_sizes(children), layout(children, split)
    leaves, result = np.argsort(starts[:n]), np.eye(n)
    for i in range(n - 1):
        a, b = children[i, 0], children[i, 1]
        for left in leaves[starts[a] : starts[b]]:
            for right in leaves[starts[b] : starts[b] + sizes[b]]:
                result[left, right] = result[right, left] = 1 - parted[a]
    return result


@jit()
def draw(children: Ints, merge: Floats, n_draws: int, rng: np.random.Generator) -> Ints:
    """Prunings as labels (n_draws, N), when each inner node is whole with probability `merge`."""
    n = len(children) + 1
    labels, numbers = np.empty((n_draws, n), dtype=np.int32), np.empty(2 * n - 1, dtype=np.int32)
    for row in labels:
        numbers[:], count = -1, 0
        for node in range(2 * n - 2, -1, -1):
            if numbers[node] < 0 and (node < n or rng.random() < merge[node - n]):
                numbers[node], count = count, count + 1
            if node >= n:
                numbers[children[node - n, 0]] = numbers[children[node - n, 1]] = numbers[node]
        row[:] = numbers[:n]
    return labels
