"""The greedy tree, and the posterior over the groupings that are consistent with it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above, one_of
from gestaltzoo.displays.dots import canonical_order
from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.limits import ALL_PAIRS_LIMIT
from gestaltzoo.inference.tree import prunings
from gestaltzoo.inference.tree.merging import merge_greedily
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.models.logs import normalised
from gestaltzoo.models.priors.contract import component_evidences, dirichlet_process, log_rising

ALPHA = 0.5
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
    alpha
        The concentration of the Dirichlet process.
    pairs_scored
        How many candidate merges were scored while building it.
    """

    children: Ints
    scores: Floats
    alpha: float
    pairs_scored: int

    @classmethod
    def build(
        cls, points: Floats, objects: ObjectClass, alpha: float, neighbors: str = "delaunay", around: Ints | None = None
    ) -> "Tree":
        """Merge greedily, among Delaunay neighbours or all pairs. Each group of the labels `around` becomes a node."""
        n, all_pairs = len(points), one_of("neighbors", neighbors, NEIGHBORS) == "all"
        if all_pairs and n > ALL_PAIRS_LIMIT:
            raise InputError(f"BHC over all pairs takes at most {ALL_PAIRS_LIMIT:,} dots; use neighbors='delaunay'.")
        alpha, order = number_above("alpha", alpha, 0), canonical_order(points)
        points, blocks = points[order], np.zeros(n, dtype=np.int64) if around is None else around[order]
        edges = np.empty((0, 2), dtype=np.int64) if all_pairs else objects.neighbors(points)
        if around is not None:
            from gestaltzoo.displays.neighbors import spanning_edges

            edges = np.concatenate((edges, spanning_edges(points, blocks)))
        by_size = math.log(alpha) + dirichlet_process(n, alpha).by_size
        children, scores, n_scored = merge_greedily(*objects.scorer(points), by_size, edges, all_pairs, blocks)
        scores[order] = scores[:n].copy()
        return cls(np.concatenate((order, np.arange(n, 2 * n - 1)))[children], scores, alpha, n_scored)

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
    def _log_priors(self) -> Floats:
        """Each node's alpha·Γ(n)."""
        return math.log(self.alpha) + dirichlet_process(self.n_dots, self.alpha).by_size[self.sizes]

    @cached_property
    def _f(self) -> Floats:
        return self._log_priors + self.scores

    @cached_property
    def _weights(self) -> Floats:
        return prunings.subtree_weights(self.children, self._f, False)

    @cached_property
    def _split_probabilities(self) -> Floats:
        """1 - merge_probabilities, without the subtraction."""
        return np.exp(self._weights[self.children].sum(axis=1) - self._weights[self.n_dots :])

    @cached_property
    def merge_probabilities(self) -> Floats:
        """(N - 1,): the probability that each merge's dots are one object, given its subtree (Eq. 3.5)."""
        return np.exp(self._f - self._weights)[self.n_dots :]

    @cached_property
    def _layout(self) -> tuple[Ints, Floats]:
        return prunings.layout(self.children, self._split_probabilities)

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
        return self._layout[1] * np.exp(self._f - self._weights)

    def log_probability(self, labels: Ints) -> float:
        """The log posterior of a grouping among the tree-consistent ones: -inf unless every group is a node."""
        in_order, width = labels[self.leaves], self.n_dots + 1
        firsts = np.flatnonzero(np.diff(in_order, prepend=-1))
        nodes = np.isin(self._layout[0] * width + self.sizes, firsts * width + np.diff(firsts, append=self.n_dots))
        held = nodes.sum() == len(firsts) == len(np.unique(labels))
        return float(self._f[nodes].sum() - self._weights[-1]) if held else -math.inf

    @property
    def linkage(self) -> Floats:
        """(N - 1, 4), in SciPy's format. A merge's height is its turn, 1..N - 1."""
        columns = np.sort(self.children), np.arange(1, self.n_dots), self.sizes[self.n_dots :]
        return np.column_stack(columns).astype(np.float64)

    @property
    def log_p_given_tree(self) -> float:
        """log p(D | tree) of Eq. 3.4, whose prior is renormalised over the prunings. It is not an evidence."""
        return float(self._weights[-1] - prunings.subtree_weights(self.children, self._log_priors, False)[-1])

    @property
    def log_evidence(self) -> float:
        """The sum over tree-consistent groupings: a lower bound on log p(D | alpha)."""
        return float(self._weights[-1] - log_rising(self.alpha, self.n_dots)[-1])

    @property
    def labels(self) -> Ints:
        """(N,): the most probable tree-consistent grouping."""
        best = prunings.subtree_weights(self.children, self._f, True)
        return renumber(prunings.prune(self.children, self._f >= best))

    @property
    def cut(self) -> Ints:
        """(N,): the dissertation's grouping, which parts every merge from the root down whose probability is < 0.5."""
        return renumber(prunings.prune(self.children, self._f - self._weights >= math.log(0.5)))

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
        """(N,): log p(D, grouping | alpha) of the slices with 1..N groups (Eq. 3.7)."""
        gains = self._f[self.n_dots :] - self._f[self.children].sum(axis=1)
        return np.asarray(
            np.cumsum(np.concatenate(([self._f[-1]], -gains[::-1]))) - log_rising(self.alpha, self.n_dots)[-1]
        )

    @property
    def slice_probabilities(self) -> Floats:
        """(N,): the posterior over the slices alone."""
        joints = self.slice_log_joints
        return normalised(joints)

    @property
    def count_probabilities(self) -> Floats:
        """(N,): p(1..N groups) over all tree-consistent groupings. Below 1e-30 it is 0."""
        return prunings.count_probabilities(self.children, self.merge_probabilities, self._split_probabilities)

    @property
    def together(self) -> Floats:
        """(N, N): the probability that two dots share a group, over all tree-consistent groupings."""
        return prunings.together(self.children, self._split_probabilities)

    def component_evidences(self, k_max: int) -> Floats:
        """Lower bounds on log p(D | K components) for K = 1..k_max: the tree-consistent groupings' part of each."""
        f = log_rising(1, self.n_dots)[self.sizes] + self.scores
        return component_evidences(prunings.weights_by_count(self.children, f, k_max), self.n_dots)

    def draw(self, n_draws: int, rng: np.random.Generator) -> Ints:
        """Independent groupings (n_draws, N) from the tree-consistent posterior."""
        return prunings.draw(self.children, self.merge_probabilities, n_draws, rng)
