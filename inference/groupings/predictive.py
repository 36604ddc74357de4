"""The density of one more dot, given a grouping of the others (Froyen 2014, Eq. 3.8).

The dot joins a group, or founds one, with the probability that the prior on groupings gives: for a Dirichlet process,
n/(N + alpha) and alpha/(N + alpha).
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numba import types

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.scores import (
    LABELS,
    MATRIX,
    ROWS,
    SCORES,
    VECTOR,
    Data,
    Scores,
    join,
    listed_score,
    quick_score,
)
from gestaltzoo.inference.groupings.state import NEGLIGIBLE, load, new_state, offer
from gestaltzoo.inference.groupings.sweeps import as_groupings, distinct_rows
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.jit import jit
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.scores import Score

type Seats = Sequence[tuple[Ints, float]]
"""The rows of each group that a new dot may join, with the probability that it does. A new object has no rows."""


def seats_of_groupings(groupings: Ints, prior: GroupingPrior) -> Seats:
    """The seats, averaged over groupings (draws, N) whose labels have no gaps."""
    n = groupings.shape[1]
    now, then, chances = prior.table(n), prior.table(n + 1), defaultdict[bytes, float](float)
    distinct, which = distinct_rows(groupings)
    for labels, times in zip(distinct, np.bincount(which).tolist(), strict=True):
        j = labels.max() + 1
        chances[b""] += times * math.exp(then.by_count[j + 1] - now.by_count[j] + then.by_size[1])
        for rows in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
            growth = then.by_size[len(rows) + 1] - now.by_size[len(rows)]
            chances[rows.tobytes()] += times * math.exp(then.by_count[j] - now.by_count[j] + growth)
    return [(np.frombuffer(rows, np.intp), chance / len(groupings)) for rows, chance in chances.items() if chance]


def seats_of_tree(tree: Tree) -> Seats:
    """The seats, averaged over all tree-consistent groupings."""
    chances, new = tree.joining_probabilities()
    joined = [(tree.members(node), chances[node]) for node in np.flatnonzero(chances > 1e-14).tolist()]
    return joined + [(np.empty(0, np.int64), new)] * (new > 0)


def log_predictive(problem: Problem, seats: Seats, where: Floats) -> Floats:
    """The log density (M,) of one more dot at each of `where` (M, 2)."""
    total = np.full(len(where), -np.inf)
    for rows, chance in seats:
        if chance > 1e-6 or not len(rows):
            if (field := problem.objects.log_field(problem.points[rows], where)) is None:
                return log_density(problem, seats, where)
            total = np.logaddexp(total, math.log(chance) + field)
    return total


def log_density(problem: Problem, seats: Seats, where: Floats) -> Floats:
    """The same, of whatever the class explains at each place: for dots, there is no difference."""
    scores = Scores.by(problem.objects.scorer(np.vstack((problem.points, where))))
    groups, chances = zip(*seats, strict=True)
    ends = np.cumsum([len(rows) for rows in groups])
    return _mixed(*scores, np.concatenate(groups), ends, np.log(chances), problem.n)


@jit(VECTOR(*SCORES, ROWS, ROWS, VECTOR, types.int64))
def _mixed(score: Score, data: Data, rows: Ints, ends: Ints, log_chances: Floats, n: int) -> Floats:
    density, start = np.full(len(data.dots) - n, -np.inf), 0
    for seat, end in enumerate(ends):
        members, groups = np.zeros(end - start + 1, np.int64), np.zeros((2, data.dots.shape[1]))
        for i, row in enumerate(rows[start:end]):
            members[i] = row
            join(groups, 0, groups, 0, data.dots, row)
        base = log_chances[seat] - (listed_score(score, data, members[:-1]) if end > start else 0.0)
        for row in range(n, len(data.dots)):
            members[-1] = row
            join(groups, 1, groups, 0, data.dots, row)
            value = quick_score(score, data, groups, 1)
            term = base + (listed_score(score, data, members) if math.isnan(value) else value)
            if term > density[row - n] - 37:
                density[row - n] = np.logaddexp(density[row - n], term)
        start = end
    return density


def log_conditionals(problem: Problem, groupings: Ints, prior: GroupingPrior) -> Floats:
    """For groupings (draws, N): the log density (draws, N) of each dot, given the others and their grouping."""
    less = prior.table(problem.n - 1).by_count if problem.n > 1 else np.zeros(1)
    distinct, which = distinct_rows(groupings)
    found = _conditionals(*problem.scores, *prior.table(problem.n), less, as_groupings(distinct[:, problem.order]))
    return np.asarray(found[:, problem.places][which])


@jit(MATRIX(*SCORES, VECTOR, VECTOR, VECTOR, LABELS))
def _conditionals(
    score: Score, data: Data, by_count: Floats, by_size: Floats, by_count_less_one: Floats, groupings: Ints
) -> Floats:
    s, found = new_state(data, by_count, by_size), np.empty(groupings.shape)
    for draw, labels in enumerate(groupings):
        count = load(score, s, labels)
        for dot, own in enumerate(labels):
            added, top, total = s.weights[own] - offer(score, s, count, dot), 0.0, 0.0
            for group in range(count + 1):
                top = max(top, s.options[group])
            for group in range(count + 1):
                total += math.exp(s.options[group] - top) if s.options[group] > top - NEGLIGIBLE else 0.0
            added += by_count[count] - by_count_less_one[count - (s.groups[own, 0] == 1)]
            found[draw, dot] = added + top + math.log(total)
    return found
