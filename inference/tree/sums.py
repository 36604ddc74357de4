"""The posterior over a tree's prunings, under any prior on groupings.

Where V(j) is a constant to the power j, as in the Dirichlet process, each subtree is pruned independently of the rest.
Any other prior needs each node's weights by number of groups, which takes time in proportion to N times that number.
"""

from functools import cached_property
from typing import Protocol

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tree import counted, prunings
from gestaltzoo.models.logs import log_total, normalised
from gestaltzoo.models.priors.contract import PriorTable


class Sums(Protocol):
    @property
    def log_total(self) -> float:
        """log Σ V(j)·Π exp(f) over the prunings."""

    @property
    def log_odds(self) -> Floats:
        """(N - 1,): that each merge is one group and not parted, given that all its ancestors are parted."""

    def count_probabilities(self) -> Floats: ...

    def best(self) -> Ints:
        """Each dot's node in the most probable pruning."""

    def draw(self, n_draws: int, rng: np.random.Generator) -> Ints: ...


def log_rate(by_count: Floats) -> float:
    """log V(2)/V(1): for the Dirichlet process, log alpha. Greedy merges and searches charge this for each group."""
    return float(by_count[2] - by_count[1]) if len(by_count) > 2 and by_count[2] > -np.inf else 0.0


def sums_of(children: Ints, f: Floats, by_count: Floats) -> Sums:
    """`f` is each node's log w(n)·p(dots)."""
    independent = _Independent(children, f, by_count)
    if by_count[-1] > -np.inf and np.allclose(np.diff(by_count[1:]), log_rate(by_count), rtol=0, atol=1e-7):
        return independent
    allowed, most = PriorTable(by_count, by_count).most_groups, 2 * len(np.unique(independent.best())) + 16
    while True:  # leaving out the prunings with more groups keeps the sum a lower bound
        found = _Counted(children, f, by_count[: min(most, allowed) + 1])
        if most >= allowed or found.count_probabilities()[most - 1] < 1e-15:
            return found
        most *= 2


def chances(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


class _Independent:
    def __init__(self, children: Ints, f: Floats, by_count: Floats) -> None:
        self.children, self.f, self.rest = children, f + log_rate(by_count), by_count[1] - log_rate(by_count)

    @cached_property
    def _weights(self) -> Floats:
        return prunings.subtree_weights(self.children, self.f, False)

    @property
    def log_total(self) -> float:
        return float(self._weights[-1] + self.rest)

    @cached_property
    def log_odds(self) -> Floats:
        return np.asarray(self.f[len(self.children) + 1 :] - self._weights[self.children].sum(axis=1))

    def count_probabilities(self) -> Floats:
        return prunings.count_probabilities(self.children, chances(self.log_odds), chances(-self.log_odds))

    def best(self) -> Ints:
        return prunings.prune(self.children, self.f >= prunings.subtree_weights(self.children, self.f, True))

    def draw(self, n_draws: int, rng: np.random.Generator) -> Ints:
        return prunings.draw(self.children, chances(self.log_odds), n_draws, rng)


class _Counted:
    def __init__(self, children: Ints, f: Floats, by_count: Floats) -> None:
        self.children, self.f, self.by_count = children, f, by_count[1:]
        self.starts, self.inside = counted.inside(children, f, len(self.by_count), False)
        self.joints = self.inside[self.starts[-2] :] + self.by_count
        self.log_total = log_total(self.joints)

    @cached_property
    def log_odds(self) -> Floats:
        return counted.log_odds(self.children, self.starts, self.inside, self.by_count)

    def count_probabilities(self) -> Floats:
        return np.pad(normalised(self.joints), (0, len(self.children) + 1 - len(self.joints)))

    def best(self) -> Ints:
        _, largest = counted.inside(self.children, self.f, len(self.by_count), True)
        count = (largest[self.starts[-2] :] + self.by_count).argmax(keepdims=True) + 1
        return np.asarray(counted.descend(self.children, self.starts, largest, count, np.empty((1, 0)))[0])

    def draw(self, n_draws: int, rng: np.random.Generator) -> Ints:
        counts = rng.choice(len(self.joints), n_draws, p=normalised(self.joints)) + 1
        return counted.descend(self.children, self.starts, self.inside, counts, rng.random((n_draws, counts.max())))
