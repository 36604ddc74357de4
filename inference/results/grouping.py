"""The result of `group`."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import on_places
from gestaltzoo.displays.labels import as_labels, renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.exact.recursion import summing, together_from_groups
from gestaltzoo.inference.groupings.consensus import consensus
from gestaltzoo.inference.groupings.predictive import log_predictive, seats_of_groupings, seats_of_tree
from gestaltzoo.inference.groupings.sweeps import log_joints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.ball import CredibleBall
from gestaltzoo.inference.results.evidence import Evidence
from gestaltzoo.inference.results.result import by_k
from gestaltzoo.inference.results.sample import Sample, times_together
from gestaltzoo.inference.results.tables import Section, Table, counted, probability
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.priors.contract import GroupingPrior

if TYPE_CHECKING:
    import xarray as xr

TOGETHER_LIMIT = 20_000  # dots: the matrix then takes 3.2 GB
SHOWN = 12  # rows in a printed table
SAVED_WHOLE = 2000  # dots up to which a file holds what can be worked out again from the tree or the sample
CHAINS = 4  # that independent draws are dealt into, for ArviZ


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Grouping(Evidence):
    """A posterior over groupings. `log_evidence` is log p(D); by BHC it is a lower bound.

    Attributes
    ----------
    labels
        (N,): the most probable grouping found, with groups numbered in order of first appearance.
    probabilities, probability_errors
        (N,): `p_k` as a plain array, and by SMC, `p_k_se`.
    tree
        The greedy tree, by BHC.
    sample
        The sampler's draws, by SMC.
    """

    problem: Problem = field()
    prior: GroupingPrior
    labels: Ints
    probabilities: Floats
    probability_errors: Floats | None = None
    tree: Tree | None = None
    sample: Sample | None = None
    progressbar: bool = field(default=False, compare=False)

    dims: ClassVar = dict.fromkeys(("labels", "consensus", "x", "y"), ("dot",)) | {"p_k": ("k",)}

    def record(self) -> dict[str, Any]:
        by_dot = {"labels": self.labels, "consensus": self.consensus, "x": self.points[:, 0], "y": self.points[:, 1]}
        counts = {"p_k": np.trim_zeros(self.probabilities, "b"), "n_groups": self.labels.max() + 1}
        return by_dot | counts | super()._summary()

    @property
    def points(self) -> Floats:
        """(N, 2): the dots, in the order given."""
        return self.problem.points

    @property
    def objects(self) -> ScoredClass:
        """The object class, with every argument that followed the display filled in."""
        return self.problem.objects

    @property
    def p_k(self) -> xr.DataArray:
        """The probability of each number of groups, indexed by `k` from 1."""
        return by_k(self.probabilities)

    @property
    def p_k_se(self) -> xr.DataArray:
        """The standard error of `p_k`. It is 0 if that is exact, and NaN by BHC."""
        errors = self.probability_errors
        return by_k(np.full(self.problem.n, self._unsampled_error) if errors is None else errors, "p_k_se")

    @cached_property
    def _classes(self) -> dict[str, Floats]:
        """For a class that is made of others, the probability that each group of `labels` is of each."""
        if not (first := self.objects.class_probabilities(self.points[self.labels == 0])):
            return {}
        groups = (self.points[self.labels == label] for label in range(1, self.labels.max() + 1))
        found = [first, *map(self.objects.class_probabilities, groups)]
        return {name: np.array([each[name] for each in found]) for name in first}

    @property
    def class_probabilities(self) -> xr.DataArray:
        """By `group` of `labels` and `objects`: the probability that the group is of each class of an `AnyOf`."""
        import xarray as xr

        found = self._classes or {self.objects.name: np.ones(self.labels.max() + 1)}
        coords = {"group": np.arange(self.labels.max() + 1), "objects": list(found)}
        return xr.DataArray(np.column_stack(list(found.values())), coords, name="class_probabilities")

    @property
    def description_length(self) -> float:
        """-log p(D), in nats (Froyen 2014, Eq. 3.10). By BHC it is an upper bound."""
        return -self.log_evidence

    @cached_property
    def together(self) -> Floats:
        """(N, N): the probability that two dots share a group."""
        if self.problem.n > TOGETHER_LIMIT:
            raise InputError(f"together is N x N, and is given for at most {TOGETHER_LIMIT:,} dots; use labels.")
        if self.tree:
            return self.tree.together
        if self.sample:
            return times_together(self.draws) / len(self.draws)
        groups = self._summed(lambda recursion: recursion.group_probabilities())
        return together_from_groups(groups)[self.problem.places][:, self.problem.places]

    @cached_property
    def together_se(self) -> Floats:
        """(N, N): the standard error of `together`. It is 0 if that is exact, and NaN by BHC."""
        if self.sample:
            return self.sample.together_error(self.problem.places)
        return np.full_like(self.together, self._unsampled_error)

    @property
    def _unsampled_error(self) -> float:
        return 0.0 if self.method == "exact" else math.nan

    def _summed(self, ask: Any) -> Any:
        """Ask the exact recursion. Its tables are worked out again, rather than held in every result."""
        with summing(self.problem, self.prior.table(self.problem.n), self.progressbar) as recursion:
            return ask(recursion)

    @cached_property
    def draws(self) -> Ints:
        """(draws, N): groupings from the posterior. Except by SMC, they are independent, and at most 4,000."""
        n, rng = self.problem.n, np.random.default_rng(self.settings["random_seed"])
        if self.tree:
            return self.tree.draw(CHAINS * min(max(500_000 // n, 25), 1000), rng)
        drawn = self.sample.labels if self.sample else self._summed(lambda sums: sums.draw(CHAINS * 1000, rng))
        return np.asarray(drawn.reshape(-1, n)[:, self.problem.places], dtype=np.int16)

    @cached_property
    def consensus(self) -> Ints:
        """(N,): the grouping whose adjusted Rand index with the posterior's is highest on average."""
        order, draws = self.problem.order, self._thinned(max(2_000_000 // self.problem.n, 100))
        return renumber(consensus(draws[:, order], renumber(self.labels[order]))[self.problem.places])

    def credible_ball(self, level: float = 0.95, distance: str = "vi") -> CredibleBall:
        """The groupings round `consensus` that hold `level` of the posterior's draws (Wade and Ghahramani 2018).

        `distance` is "vi", the variation of information, or "binder".
        """
        return CredibleBall.around(self.consensus, self.draws, level, distance)

    def _thinned(self, most: int) -> Ints:
        return self.draws[:: -(-len(self.draws) // most)]

    @cached_property
    def idata(self) -> xr.DataTree:
        """The draws for ArviZ: quantities that ignore labels, and one log likelihood a dot."""
        from gestaltzoo.inference.groupings.datatree import as_datatree

        draws = self.draws.reshape(len(self.sample.labels) if self.sample else CHAINS, -1, self.problem.n)
        stages = self.sample.stages if self.sample else {}
        return as_datatree(self.problem, draws, self.prior, stages, self.settings["random_seed"])

    def log_probability(self, labels: ArrayLike) -> float:
        """The log posterior probability of one grouping. By BHC it is -inf for any that the tree does not hold."""
        checked = as_labels(labels, self.problem.n)
        if self.tree:
            return self.tree.log_probability(checked)
        (joint,) = log_joints(self.problem.scores, self.prior.table(self.problem.n), checked[None, self.problem.order])
        return min(float(joint - self.log_evidence), 0.0)

    def predictive(self, where: ArrayLike, labels: ArrayLike | None = None) -> Floats:
        """The density (...) of one more dot at each of `where` (..., 2) (Froyen 2014, Eq. 3.8).

        It is given the grouping `labels`, or by default averaged over the posterior: exactly for a tree, and otherwise
        over 1,000 draws.
        """
        if labels is None and self.tree:
            seats = seats_of_tree(self.tree)
        else:
            groupings = self._thinned(1000) if labels is None else as_labels(labels, self.problem.n)[None]
            seats = seats_of_groupings(groupings, self.prior)
        return np.exp(on_places(partial(log_predictive, self.problem, seats), where))

    def worked_out(self) -> dict[str, Any]:
        names = ("together", "draws", "consensus", "idata") if self.problem.n <= SAVED_WHOLE else ()
        return {name: getattr(self, name) for name in (*names, *["_classes"] * bool(self._classes))}

    def sections(self) -> list[Section]:
        sizes = np.bincount(self.labels)
        groups = []
        for label in np.sort(np.argsort(-sizes, kind="stable")[:SHOWN]):
            rows = np.flatnonzero(self.labels == label)
            listed = " ".join(map(str, rows[:SHOWN])) + (" ..." if len(rows) > SHOWN else "")
            center = (f"{x:.6g}" for x in self.points[rows].mean(axis=0))
            groups.append(
                (str(label), listed, str(len(rows)), *center, *(probability(p[label]) for p in self._classes.values()))
            )
        title = f"The most probable grouping of {counted(len(self.points), 'dot')} has {counted(len(sizes), 'group')}"
        likeliest = np.sort(np.argsort(-self.probabilities)[:SHOWN])
        errors = [] if self.probability_errors is None else [self.probability_errors]
        counts = [
            (str(i + 1), *(probability(each[i]) for each in (self.probabilities, *errors)))
            for i in likeliest
            if self.probabilities[i] >= 0.0005
        ]
        return [
            Table(
                title + ("." if len(sizes) <= SHOWN else f"; these are the {SHOWN} largest."),
                ("group", "rows (from 0)", "dots", "mean x", "mean y", *self._classes), groups, 2,
            ),
            Table(
                "The number of groups, over all groupings that were summed:",
                ("groups", "probability", *["se"] * len(errors)), counts,
            ),
            *super().sections(),
        ]  # fmt: skip

    def _summary(self) -> dict[str, Any]:
        summary = {"labels": self.labels, "p_k": self.probabilities, **super()._summary()}
        if self.probability_errors is not None:
            summary["p_k_se"] = self.probability_errors
        if self._classes:
            summary["class_probabilities"] = self._classes
        if self.tree is not None:
            tree = self.tree
            summary["tree"] = {
                "linkage": tree.linkage,
                "merge_probabilities": tree.merge_probabilities,
                "cut": tree.cut,
            }
        return summary
