"""The greedy tree, and the posterior over the groupings that are consistent with it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.tree import counted, prunings
from gestaltzoo.inference.tree.merging import merge_greedily
from gestaltzoo.inference.tree.sums import Sums, chances, log_rate, sums_of
from gestaltzoo.models.logs import normalised
from gestaltzoo.models.priors.contract import GroupingPrior, PriorTable, log_rising
from gestaltzoo.models.priors.finite import component_evidences
from gestaltzoo.models.priors.processes import DirichletProcess

ALL_PAIRS_LIMIT = 20_000
USUAL_PRIOR = DirichletProcess()
NEIGHBORS = ("delaunay", "all")


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A tree of merges over N dots. Nodes 0..N - 1 are the dots, and merge i makes node N + i.

    Attributes
    ----------
    children
        (N - 1, 2): the two nodes of each merge, in the order merged.
    scores
        (2N - 1,): log p(a node's dots | one object).
    prior
        The prior on groupings.
    pairs_scored
        How many candidate merges were scored while building it.
    """

    children: Ints
    scores: Floats
    prior: GroupingPrior
    pairs_scored: int

    @classmethod
    def build(
        cls,
        problem: Problem,
        prior: GroupingPrior = USUAL_PRIOR,
        neighbors: str = "delaunay",
        around: Ints | None = None,
    ) -> "Tree":
        """Merge greedily, among Delaunay neighbours or all pairs. Each group of the labels `around` becomes a node."""
        n, order, all_pairs = problem.n, problem.order, one_of("neighbors", neighbors, NEIGHBORS) == "all"
        if all_pairs and n > ALL_PAIRS_LIMIT:
            raise InputError(f"BHC over all pairs takes at most {ALL_PAIRS_LIMIT:,} dots; use neighbors='delaunay'.")
        by_count, by_size = prior.table(n)
        points, blocks = problem.points[order], np.zeros(n, dtype=np.int64) if around is None else around[order]
        edges = np.empty((0, 2), dtype=np.int64) if all_pairs else problem.objects.neighbors(points)
        if around is not None:
            from gestaltzoo.displays.neighbors import spanning_edges

            edges = np.concatenate((edges, spanning_edges(points, blocks)))
        children, scores, n_scored = merge_greedily(
            *problem.scores, by_size + log_rate(by_count), edges, all_pairs, blocks
        )
        scores[order] = scores[:n].copy()
        return cls(np.concatenate((order, np.arange(n, 2 * n - 1)))[children], scores, prior, n_scored)

    def __repr__(self) -> str:
        return f"Tree({self.n_dots} dots, log evidence at least {self.log_evidence:.3f})"

    @property
    def n_dots(self) -> int:
        return len(self.children) + 1

    @cached_property
    def sizes(self) -> Ints:
        """(2N - 1,): the number of dots in each node."""
        return prunings.node_sizes(self.children)

    @cached_property
    def _table(self) -> PriorTable:
        return self.prior.table(self.n_dots)

    @cached_property
    def _f(self) -> Floats:
        return np.asarray(self._table.by_size[self.sizes] + self.scores)

    @cached_property
    def _sums(self) -> Sums:
        return sums_of(self.children, self._f, self._table.by_count)

    @cached_property
    def merge_probabilities(self) -> Floats:
        """(N - 1,): the probability that each merge's dots are one object, if no larger one holds them (Eq. 3.5)."""
        return chances(self._sums.log_odds)

    @cached_property
    def _layout(self) -> tuple[Ints, Floats]:
        return prunings.layout(self.children, chances(-self._sums.log_odds))

    @cached_property
    def leaves(self) -> Ints:
        """(N,): the dots from left to right, so that every node's are side by side."""
        return np.argsort(self._layout[0][: self.n_dots])

    def members(self, node: int) -> Ints:
        """The dots of a node."""
        return self.leaves[self._layout[0][node] :][: self.sizes[node]]

    @property
    def group_probabilities(self) -> Floats:
        """(2N - 1,): the probability that each node is one of the groups, over all tree-consistent groupings."""
        return self._layout[1] * np.append(np.ones(self.n_dots), self.merge_probabilities)

    def log_probability(self, labels: Ints) -> float:
        """The log posterior of a grouping among the tree-consistent ones: -inf unless every group is a node."""
        in_order, width = labels[self.leaves], self.n_dots + 1
        firsts = np.flatnonzero(np.diff(in_order, prepend=-1))
        nodes = np.isin(self._layout[0] * width + self.sizes, firsts * width + np.diff(firsts, append=self.n_dots))
        held = nodes.sum() == len(firsts) == len(np.unique(labels))
        return (
            min(float(self._f[nodes].sum() + self._table.by_count[len(firsts)] - self.log_evidence), 0.0)
            if held
            else -math.inf
        )

    @property
    def linkage(self) -> Floats:
        """(N - 1, 4), in SciPy's format. A merge's height is its turn, 1..N - 1."""
        columns = np.sort(self.children), np.arange(1, self.n_dots), self.sizes[self.n_dots :]
        return np.column_stack(columns).astype(np.float64)

    @property
    def log_p_given_tree(self) -> float:
        """log p(D | tree) of Eq. 3.4, whose prior is renormalised over the prunings. It is not an evidence."""
        return (
            self.log_evidence - sums_of(self.children, self._table.by_size[self.sizes], self._table.by_count).log_total
        )

    @property
    def log_evidence(self) -> float:
        """The sum over tree-consistent groupings: a lower bound on log p(D)."""
        return self._sums.log_total

    @cached_property
    def labels(self) -> Ints:
        """(N,): the most probable tree-consistent grouping."""
        return renumber(self._sums.best())

    @property
    def cut(self) -> Ints:
        """(N,): the dissertation's grouping, which parts every merge from the root down whose probability is < 0.5."""
        return renumber(prunings.prune(self.children, np.append(np.ones(self.n_dots, bool), self._sums.log_odds >= 0)))

    def slice(self, k: int) -> Ints:
        """(N,): the grouping with `k` groups that was met while merging."""
        if not 1 <= k <= self.n_dots:
            raise InputError(f"The tree's slices have 1 to {self.n_dots} groups, not {k}.")
        return renumber(prunings.prune(self.children, np.arange(len(self.scores)) < 2 * self.n_dots - k))

    @property
    def slices(self) -> Ints:
        """(N, N): row k - 1 is `slice(k)`."""
        return np.array([self.slice(k) for k in range(1, self.n_dots + 1)])

    @property
    def slice_log_joints(self) -> Floats:
        """(N,): log p(D, grouping) of the slices with 1..N groups (Eq. 3.7)."""
        gains = self._f[self.n_dots :] - self._f[self.children].sum(axis=1)
        return np.asarray(np.cumsum(np.concatenate(([self._f[-1]], -gains[::-1]))) + self._table.by_count[1:])

    @property
    def slice_probabilities(self) -> Floats:
        """(N,): the posterior over the slices alone."""
        return normalised(self.slice_log_joints)

    @property
    def count_probabilities(self) -> Floats:
        """(N,): p(1..N groups) over all tree-consistent groupings. One that is negligible may be 0."""
        return self._sums.count_probabilities()

    @property
    def together(self) -> Floats:
        """(N, N): the probability that two dots share a group, over all tree-consistent groupings."""
        return prunings.together(self.children, chances(-self._sums.log_odds))

    def component_evidences(self, k_max: int) -> Floats:
        """Lower bounds on log p(D | K components) for K = 1..k_max: the tree-consistent groupings' part of each."""
        return component_evidences(self.log_sums(log_rising(1, self.n_dots), k_max), self.n_dots)

    def log_sums(self, by_size: Floats, most: int) -> Floats:
        """log Σ Π w(n)·p(group) over the tree-consistent groupings with 1..`most` groups, for this log w."""
        starts, table = counted.inside(self.children, by_size[self.sizes] + self.scores, most, False)
        return table[starts[-2] :]

    def joining_probabilities(self) -> tuple[Floats, float]:
        """The probability (2N - 1,) that one more dot joins each node as a group, and that it founds a new group."""
        now, then = self._table, self.prior.table(self.n_dots + 1)
        founding = np.flatnonzero(counts := self.count_probabilities)
        new = counts[founding] @ np.exp(then.by_count[founding + 2] - now.by_count[founding + 1] + then.by_size[1])
        sums = sums_of(self.children, self._f, then.by_count[:-1])
        held = prunings.layout(self.children, chances(-sums.log_odds))[1]
        held[self.n_dots :] *= chances(sums.log_odds)
        growth = then.by_size[self.sizes + 1] - now.by_size[self.sizes]
        return held * np.exp(sums.log_total - self.log_evidence + growth), float(new)

    def draw(self, n_draws: int, rng: np.random.Generator) -> Ints:
        """Independent groupings (n_draws, N) from the tree-consistent posterior."""
        return self._sums.draw(n_draws, rng)
