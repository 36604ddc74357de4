"""The full posterior over groupings against the part of it that is consistent with the greedy tree."""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.comparisons.loo import LeaveOneOut, leave_one_out, loo_notes, loo_section, loo_table, tree_leave_one_out
from gestaltzoo.comparisons.rivals import rivals
from gestaltzoo.comparisons.verdicts import total_variation
from gestaltzoo.displays.checks import one_of
from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints, Seed
from gestaltzoo.inference import engines
from gestaltzoo.inference.groupings.sweeps import best_moves, distinct_rows, log_joints
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.results.result import Result
from gestaltzoo.inference.results.tables import Section, Table, probability, with_error
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.processes import as_prior

if TYPE_CHECKING:
    import pandas as pd

MISSED = 5
MOST_STEPS = 200
SEARCH_EFFORT = 1e6  # microseconds


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PosteriorComparison(Result):
    """What the greedy tree holds of the full posterior, and what it misses.

    Attributes
    ----------
    full, consistent
        The two posteriors. Each is a `Grouping`, whose `idata` is a DataTree for ArviZ.
    missed, missed_log_probabilities
        (m, N) and (m,): the most probable groupings found that the tree does not hold, with their full posterior.
    loo
        The leave-one-out densities of "full" and "tree".
    """

    full: Grouping
    consistent: Grouping
    missed: Ints
    missed_log_probabilities: Floats
    loo: dict[str, LeaveOneOut]

    @property
    def tree(self) -> Tree:
        assert self.consistent.tree
        return self.consistent.tree

    @property
    def log_share(self) -> float:
        """The log of `share`. Its standard error is `full.se`."""
        return min(self.tree.log_evidence - self.full.log_evidence, 0.0)

    @property
    def share(self) -> float:
        """The full posterior's mass on tree-consistent groupings."""
        return math.exp(self.log_share)

    @property
    def slice_share(self) -> float:
        """Its mass on the N groupings met while merging."""
        return self.share * math.exp(np.logaddexp.reduce(self.tree.slice_log_joints) - self.tree.log_evidence)

    @property
    def p_k_distance(self) -> float:
        """The total variation distance between the two posteriors on the number of groups."""
        return total_variation(self.full.probabilities, self.consistent.probabilities)

    @property
    def together_distance(self) -> tuple[float, float]:
        """The mean and the largest difference, over pairs of dots, in the probability of sharing a group."""
        gaps = np.abs(self.full.together - self.consistent.together)
        return float(gaps.sum() / max(gaps.size - len(gaps), 1)), float(gaps.max())

    @property
    def holds_best(self) -> bool:
        """Whether the tree holds a grouping as probable as any that was found."""
        best = self.tree.log_probability(self.consistent.labels) + self.tree.log_evidence - self.full.log_evidence
        return not len(self.missed) or bool(self.missed_log_probabilities[0] <= best + 1e-9)

    @property
    def reliable(self) -> bool:
        return self.full.reliable

    @property
    def table(self) -> pd.DataFrame:
        """`az.compare` on one leave-one-out density a dot."""
        return loo_table(self.loo)

    @property
    def verdict(self) -> str:
        ks = [int(each.probabilities.argmax()) + 1 for each in (self.consistent, self.full)]
        share = f"{self.share:.0%}" if self.share >= 0.01 else f"exp({self.log_share:.1f})"
        count = f"Both make {ks[0]}" if ks[0] == ks[1] else f"It makes {ks[0]}, where the full posterior makes {ks[1]},"
        return (
            f"With {self.full.objects.name} objects the greedy tree holds {share} of the posterior, and "
            f"{'has' if self.holds_best else 'misses'} the most probable grouping. {count} the most probable number of "
            f"groups; p(K) differs by {self.p_k_distance:.2f}, and who goes with whom by "
            f"{self.together_distance[0]:.2f} on average."
        ) + " The sampler is not reliable here: see the notes." * (not self.reliable)

    def sections(self) -> list[Section]:
        error = f" ± {self.share * self.full.se:.2g}" if self.full.se else ""
        measures = [
            (f"log evidence, all groupings ({self.full.route})", with_error(self.full.log_evidence, self.full.se)),
            ("log evidence, tree-consistent groupings", f"{self.tree.log_evidence:.3f}"),
            ("share of the posterior in the tree", f"{self.share:.3g}{error}"),
            ("share in the tree's slices", f"{self.slice_share:.3g}"),
            ("p(K), total variation distance", f"{self.p_k_distance:.3f}"),
            ("who goes with whom, mean difference", f"{self.together_distance[0]:.3f}"),
            ("who goes with whom, largest difference", f"{self.together_distance[1]:.3f}"),
        ]
        both = np.column_stack((self.full.probabilities, self.consistent.probabilities))
        counts = [(str(k), *map(probability, row)) for k, row in enumerate(both, start=1) if row.max() >= 0.005]
        missed = [
            (" ".join(map(str, labels[:40])) + " ..." * (len(labels) > 40), str(labels.max() + 1), f"{chance:.3g}")
            for labels, chance in zip(self.missed, np.exp(self.missed_log_probabilities), strict=True)
        ]
        misses = Table("The most probable groupings that the tree misses", ("labels", "groups", "probability"), missed)
        return [
            Table(f"The tree against the full posterior, under {self.tree.prior}", ("measure", "value"), measures),
            Table("The number of groups", ("groups", "full", "tree"), counts),
            *[misses] * bool(missed),
            loo_section(self.loo),
        ]

    def record(self) -> dict[str, Any]:
        mean, largest = self.together_distance
        return {
            "share": self.share, "holds_best": self.holds_best, "p_k_distance": self.p_k_distance,
            "together_mean_distance": mean, "together_largest_distance": largest, "slice_share": self.slice_share,
            "log_share": self.log_share, "log_share_se": self.full.se, "method": self.full.method,
            "reliable": self.reliable, **{f"elpd_{name}": each.pointwise.sum() for name, each in self.loo.items()},
        }  # fmt: skip

    def _summary(self) -> dict[str, Any]:
        return self.record() | {
            "p_k": {"full": self.full.probabilities, "tree": self.consistent.probabilities}, "missed": self.missed,
            "missed_probabilities": np.exp(self.missed_log_probabilities), "loo": self.table.to_dict("index"),
        }  # fmt: skip


def compare_posteriors(
    dots: ArrayLike,
    objects: ObjectClass | None = None,
    alpha: Any = None,
    *,
    prior: GroupingPrior | None = None,
    method: str = "auto",
    neighbors: str = "delaunay",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **options: Any,
) -> PosteriorComparison:
    """Compare the full posterior with the tree-consistent one. The arguments are those of `group`.

    `method` gives the full posterior: "exact" or "smc", and by default the quicker.
    """
    (problem,) = rivals(dots, [objects]).values()  # type: ignore[list-item]
    run, prior = Run(as_seed(random_seed), progressbar, cores, options), as_prior(prior, alpha)
    run.check(method, () if one_of("method", method, ("auto", "exact", "smc")) == "exact" else engines.SMC_OPTIONS)
    engine = {"exact": engines.EXACT, "smc": engines.COLLAPSED}.get(method) or engines.for_sums(problem)
    engine.require(problem)
    consistent = engines.TREE.groupings(problem, prior, replace(run, options={"neighbors": neighbors}))
    full = engine.groupings(problem, prior, run)
    loo = {
        "full": leave_one_out(problem, prior, method, run, full.draws if full.sample else None),
        "tree": tree_leave_one_out(problem, prior, neighbors, run),
    }
    missed, joints = _missed(full, consistent)
    return PosteriorComparison(
        full=full, consistent=consistent, missed=missed, missed_log_probabilities=joints - full.log_evidence, loo=loo,
        notes=(*full.notes, *loo_notes(loo)), settings=full.settings | {"neighbors": neighbors},
    )  # fmt: skip


def _missed(full: Grouping, consistent: Grouping) -> tuple[Ints, Floats]:
    """Best-first search from the draws, moving one dot at a time. Returns the groupings and their log joints."""
    problem, prior = full.problem, full.prior.table(full.problem.n)
    heap: list[tuple[float, tuple[int, ...]]] = []
    seen: set[tuple[int, ...]] = set()

    def offer(groupings: Ints, joints: Floats) -> None:
        for i in np.argsort(-joints)[:MOST_STEPS]:
            if (labels := tuple(renumber(groupings[i, problem.places]).tolist())) not in seen:
                seen.add(labels)
                heapq.heappush(heap, (-joints[i], labels))

    starts, _ = distinct_rows(np.vstack((full.labels, consistent.labels, full.draws))[:, problem.order])
    offer(starts, log_joints(problem.scores, prior, starts))
    found: list[tuple[float, tuple[int, ...]]] = []
    searches = SEARCH_EFFORT / (problem.n * (full.labels.max() + 2) * problem.objects.cost + 5000)
    for step in range(MOST_STEPS):
        if not heap or (len(found) >= MISSED and -heap[0][0] < sorted(found, reverse=True)[MISSED - 1][0]):
            break
        cost, labels = heapq.heappop(heap)
        if consistent.log_probability(labels) == -math.inf:
            found.append((-cost, labels))
        if step < searches:
            near, gains = best_moves(problem.scores, prior, np.array(labels)[problem.order], 4 * MISSED)
            offer(near, gains - cost)
    best = sorted(found, reverse=True)[:MISSED]
    return np.array([each for _, each in best], dtype=np.int64).reshape(-1, problem.n), np.array([j for j, _ in best])
