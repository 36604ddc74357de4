"""The density of one more dot, given a grouping of the others (Froyen 2014, Eq. 3.8).

The dot joins a group, or founds one, with the probability that the prior on groupings gives: for a Dirichlet process,
n/(N + alpha) and alpha/(N + alpha).
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from numba import types

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.jit import jit
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.scores import SCORER_TYPES, Score, dot_moments, merged, moments_of, without

type PriorOf = Callable[[int], GroupingPrior]
"""The prior on groupings, for any number of dots."""

type Seats = Sequence[tuple[Ints, float]]
"""The rows of each group that a new dot may join, with the probability that it does. A new object has no rows."""

_VECTOR, _ROWS = types.float64[::1], types.int64[::1]


def seats_of_groupings(groupings: Ints, prior_of: PriorOf) -> Seats:
    """The seats, averaged over groupings (draws, N) whose labels have no gaps."""
    n = groupings.shape[1]
    now, then, chances = prior_of(n), prior_of(n + 1), defaultdict[bytes, float](float)
    for labels in groupings:
        j = labels.max() + 1
        chances[b""] += math.exp(then.by_count[j + 1] - now.by_count[j] + then.by_size[1])
        for rows in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
            growth = then.by_size[len(rows) + 1] - now.by_size[len(rows)]
            chances[rows.tobytes()] += math.exp(then.by_count[j] - now.by_count[j] + growth)
    return [(np.frombuffer(rows, np.intp), chance / len(groupings)) for rows, chance in chances.items() if chance]


def seats_of_tree(tree: Tree) -> Seats:
    """The seats, averaged over all tree-consistent groupings."""
    chances = tree.group_probabilities * tree.sizes / (tree.n_dots + tree.alpha)
    joined = [(tree.members(node), chances[node]) for node in np.flatnonzero(chances > 1e-14).tolist()]
    return [*joined, (np.empty(0, np.int64), tree.alpha / (tree.n_dots + tree.alpha))]


def log_predictive(problem: Problem, seats: Seats, where: Floats) -> Floats:
    """The log density (M,) of one more dot at each of `where` (M, 2)."""
    if problem.objects.explains != "dots":
        likely = ((rows, chance) for rows, chance in seats if chance > 1e-6 or not len(rows))
        return reduce(
            np.logaddexp, (math.log(p) + problem.objects.log_field(problem.points[rows], where) for rows, p in likely)
        )
    return log_density(problem, seats, where)


def log_density(problem: Problem, seats: Seats, where: Floats) -> Floats:
    """The same, of whatever the class explains at each place: for dots, there is no difference."""
    scorer = problem.objects.scorer(np.vstack((problem.points, where)))
    groups, chances = zip(*seats, strict=True)
    ends = np.cumsum([len(rows) for rows in groups])
    return _mixed(*scorer, np.concatenate(groups), ends, np.log(chances), problem.n)


@jit(_VECTOR(*SCORER_TYPES, _ROWS, _ROWS, _VECTOR, types.int64))
def _mixed(
    score: Score, points: Floats, constants: Floats, _: bool, rows: Ints, ends: Ints, log_chances: Floats, n: int
) -> Floats:
    density, start = np.full(len(points) - n, -np.inf), 0
    for seat, end in enumerate(ends):
        members, moments = np.append(rows[start:end], 0), moments_of(points, rows[start:end])
        base = log_chances[seat] - (score(moments, members[:-1], constants) if end > start else 0.0)
        for row in range(n, len(points)):
            members[-1] = row
            term = base + score(merged(moments, dot_moments(points, row)), members, constants)
            if term > density[row - n] - 37:
                density[row - n] = np.logaddexp(density[row - n], term)
        start = end
    return density


def log_conditionals(problem: Problem, groupings: Ints, prior_of: PriorOf) -> Floats:
    """For groupings (draws, N): the log density (draws, N) of each dot, given the others and their grouping."""
    whole, n = prior_of(problem.n), problem.n
    less = prior_of(n - 1).by_count if n > 1 else np.zeros(1)
    distinct, which = np.unique(groupings[:, problem.order], axis=0, return_inverse=True)
    found = _conditionals(*problem.scorer, *whole, less, np.ascontiguousarray(distinct, dtype=np.int64))
    return np.asarray(found[:, problem.places][which.ravel()])


@jit(types.float64[:, ::1](*SCORER_TYPES, _VECTOR, _VECTOR, _VECTOR, types.int64[:, ::1]))
def _conditionals(
    score: Score,
    points: Floats,
    constants: Floats,
    needs_members: bool,
    by_count: Floats,
    by_size: Floats,
    by_count_less_one: Floats,
    groupings: Ints,
) -> Floats:
    n, found = len(points), np.empty(groupings.shape)
    alone = np.array([score(dot_moments(points, dot), np.full(1, dot), constants) + by_size[1] for dot in range(n)])
    spare = np.empty(n + 1, dtype=np.int64)
    for draw, labels in enumerate(groupings):
        others = labels.max() + 1 - (np.bincount(labels)[labels] == 1)  # the number of groups without each dot
        found[draw] = alone + by_count[others + 1]
        for label in range(labels.max() + 1):
            members = np.flatnonzero(labels == label)
            size = len(members)
            group, spare[:size] = moments_of(points, members), members
            weight = score(group, members, constants) + by_size[size]
            for dot in range(n):
                if labels[dot] != label:
                    spare[size] = dot
                    gain = score(merged(group, dot_moments(points, dot)), spare[: size + 1], constants)
                    gain += by_size[size + 1] - weight
                elif size > 1:
                    rest = members[members != dot] if needs_members else members
                    gain = weight - score(without(group, dot_moments(points, dot)), rest, constants) - by_size[size - 1]
                else:
                    continue
                found[draw, dot] = np.logaddexp(found[draw, dot], gain + by_count[others[dot]])
        found[draw] -= by_count_less_one[others]
    return found
