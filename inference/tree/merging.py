"""Greedy Bayesian hierarchical clustering (Heller and Ghahramani 2005; Froyen 2014, section 3.3.2).

Let f = alpha·Γ(n)·p(D | one object) for a node, and W = f + W_left·W_right, the summed weight of its prunings. Then
Eq. 3.4's p(D | tree) is W/d, and the probability of a merge (Eq. 3.5) is f/W. Merges are ranked by their log odds,
log f/(W_left·W_right), which unlike the probability does not round to a tie.

Each pair belongs to its younger node, and a heap holds each node's best pair, so memory is linear in N.
"""

import heapq

import numpy as np
from numba import types

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.scores import SCORES, Data, copy_group, join, listed_score, quick_score
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import Score

LATER = 1e7  # nats
_RESULT = types.Tuple((types.int64[:, ::1], types.float64[::1], types.int64))


@jit(inline="always")
def _root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@jit()
def _neighbour_lists(edges: Ints, n: int) -> list[Ints]:
    counts = np.bincount(edges.ravel(), minlength=n)
    lists = [np.empty(count, dtype=np.int64) for count in counts]
    for row in range(len(edges)):
        for end in range(2):
            dot = edges[row, end]
            counts[dot] -= 1
            lists[dot][counts[dot]] = edges[row, 1 - end]
    return lists


@jit()
def _current(neighbours: Ints, node: int, parents: Ints, seen: Ints, visit: int) -> Ints:
    """The distinct roots that a node's listed neighbours now belong to, written over the list."""
    seen[node], count = visit, 0
    for listed in neighbours:
        root = _root(parents, listed)
        if seen[root] != visit:
            seen[root], neighbours[count] = visit, root
            count += 1
    return neighbours[:count]


@jit(_RESULT(*SCORES, types.float64[::1], types.int64[:, ::1], types.boolean, types.int64[::1]))
def merge_greedily(
    score: Score, data: Data, by_size: Floats, edges: Ints, all_pairs: bool, blocks: Ints
) -> tuple[Ints, Floats, int]:
    """Build the tree, over all pairs or along `edges` (E, 2). `by_size[n]` is log alpha·Γ(n).

    Every merge within one of the `blocks` (N,) comes before any between two. Once no neighbours are left, all pairs
    are tried. Ties go to the lower-numbered nodes. Returns the children (N - 1, 2) of nodes N..2N - 2, each node's
    score, and how many pairs were scored.
    """
    n, blocks = len(data.dots), np.concatenate((blocks, blocks))
    children, scores, weights = np.empty((n - 1, 2), dtype=np.int64), np.empty(2 * n - 1), np.empty(2 * n - 1)
    groups, parents, seen = np.empty((2 * n, data.dots.shape[1])), np.arange(2 * n - 1), np.full(2 * n - 1, -1)
    neighbours, members = _neighbour_lists(edges, n), [np.full(1, dot) for dot in range(n)]
    for dot in range(n):
        copy_group(groups, dot, data.dots, dot)
        scores[dot] = quick_score(score, data, groups, dot)
        scores[dot] = listed_score(score, data, members[dot]) if np.isnan(scores[dot]) else scores[dot]
        weights[dot] = by_size[1] + scores[dot]

    heap = [(-np.inf, dot, dot, 0.0) for dot in range(n)]  # (-log odds, node, partner, score); its own partner at first
    alive, union, node, visits, n_scored = np.arange(n), members[0], n, 0, 0
    while node < 2 * n - 1:
        if len(heap) == 0:
            all_pairs, alive = True, np.flatnonzero(parents[:node] == np.arange(node))
            heap = [(-np.inf, int(root), int(root), 0.0) for root in alive]
        _, a, b, joint = heapq.heappop(heap)
        if parents[a] != a:
            continue
        if a != b and parents[b] == b:
            children[node - n, 0], children[node - n, 1], parents[a], parents[b] = b, a, node, node
            join(groups, node, groups, a, groups, b)
            scores[node], blocks[node] = joint, blocks[a]
            weights[node] = np.logaddexp(by_size[int(groups[node, 0])] + joint, weights[a] + weights[b])
            neighbours.append(np.concatenate((neighbours[a], neighbours[b])))
            members.append(np.concatenate((members[a], members[b])) if data.needs_members else union)
            neighbours[a] = neighbours[b] = members[a] = members[b] = union[:0]
            if all_pairs:
                alive = np.append(alive[(alive != a) & (alive != b)], node)
            a, node = node, node + 1

        neighbours[a], visits = _current(neighbours[a], a, parents, seen, visits), visits + 1
        best = (np.inf, a, a, 0.0)
        for other in alive if all_pairs else neighbours[a]:
            b = int(other)
            if b < a:
                join(groups, -1, groups, a, groups, b)
                joint = quick_score(score, data, groups, -1)
                if data.needs_members and np.isnan(joint):
                    joint = listed_score(score, data, np.concatenate((members[a], members[b])))
                cost, n_scored = weights[a] + weights[b] - by_size[int(groups[-1, 0])] - joint, n_scored + 1
                cost += LATER if blocks[a] != blocks[b] else 0.0
                if cost < best[0] or best[2] == a or (cost == best[0] and b < best[2]):
                    best = (cost, a, b, joint)
        if best[2] != a:
            heapq.heappush(heap, best)
    return children, scores, n_scored
