"""The posterior over hypotheses that the user names, such as rows against columns (Froyen 2014, Eq. 3.7)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, one_of, whole_number
from gestaltzoo.displays.labels import as_labels, renumber
from gestaltzoo.displays.types import Floats, Ints, Seed
from gestaltzoo.inference import engines
from gestaltzoo.inference.collapsed.sampler import run_sampler
from gestaltzoo.inference.exact.recursion import Recursion
from gestaltzoo.inference.groupings.sweeps import climb
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.result import Result
from gestaltzoo.inference.results.tables import Section, Table, probability, with_error
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tempered.route import one_object
from gestaltzoo.inference.tree.regrowing import guide_tree
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.logs import normalised
from gestaltzoo.models.priors.contract import GroupingPrior, PriorTable
from gestaltzoo.models.priors.processes import as_prior

if TYPE_CHECKING:
    import xarray as xr

MOST_SPLITS = 100_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hypotheses(Result):
    """The posterior over named hypotheses, given that one of them is true.

    Attributes
    ----------
    log_joints
        (H,): log p(D, hypothesis), summed over its groupings.
    se
        (H,): their standard errors: 0 if exact, and NaN where the scores are approximate.
    labels
        (H, N): each hypothesis's most probable grouping.
    """

    problem: Problem
    names: tuple[str, ...]
    log_joints: Floats
    se: Floats
    labels: Ints

    @property
    def probabilities(self) -> Floats:
        """`p` as a plain array."""
        return normalised(self.log_joints)

    @property
    def p(self) -> xr.DataArray:
        """Each hypothesis's probability, indexed by `hypothesis`."""
        import xarray as xr

        return xr.DataArray(self.probabilities, {"hypothesis": list(self.names)}, "hypothesis", "p")

    def __getitem__(self, name: str) -> float:
        return float(self.probabilities[self.names.index(one_of("The hypothesis", name, self.names))])

    @property
    def verdict(self) -> str:
        best = int(self.log_joints.argmax())
        return f"Of these, {self.names[best]!r} is the most probable, at {probability(self.probabilities[best])}."

    def sections(self) -> list[Section]:
        rows = zip(
            self.names, map(with_error, self.log_joints, self.se), map(probability, self.probabilities), strict=True
        )
        return [Table(f"For {self.settings['objects']}:", ("hypothesis", "log joint", "probability"), list(rows))]

    def _summary(self) -> dict[str, Any]:
        columns = {"p": self.probabilities, "log_joint": self.log_joints, "se": self.se, "labels": self.labels}
        return {key: dict(zip(self.names, column, strict=True)) for key, column in columns.items()}


def splits(n_dots: int, k: int = 2) -> Ints:
    """Every way (ways, N) to cut a sequence of dots into `k` runs."""
    n, k = whole_number("n_dots", n_dots), whole_number("k", k)
    if not 0 < math.comb(n - 1, k - 1) <= MOST_SPLITS:
        raise InputError(f"{n} dots have {math.comb(n - 1, k - 1):,} splits in {k}; 1 to {MOST_SPLITS:,} are listed.")
    return np.array([np.searchsorted(cuts, np.arange(n), "right") for cuts in combinations(range(1, n), k - 1)])


def compare_hypotheses(
    dots: ArrayLike,
    hypotheses: Mapping[str, Any],
    objects: ScoredClass | None = None,
    alpha: Any = None,
    *,
    prior: GroupingPrior | None = None,
    method: str = "fast",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
) -> Hypotheses:
    """The posterior over hypotheses about a display, each weighted by the prior on groupings, as in `group`.

    Parameters
    ----------
    hypotheses
        By name: a grouping, as one label a dot; several groupings, such as `splits(N)`, any of which may hold; or a
        number k, for every grouping with exactly k groups. No grouping may belong to two hypotheses.
    method
        "fast" uses the class's score. "smc" scores each group by SMC on its PyMC model.
    """
    problem, prior = Problem.of(dots, objects), as_prior(prior, alpha)
    run, table = Run(as_seed(random_seed), False, cores, {"draws": 1}), prior.table(problem.n)
    if not isinstance(hypotheses, Mapping) or len(hypotheses) < 2:
        raise InputError(
            "hypotheses must map two or more names to groupings, as in {'rows': rows, 'columns': columns}."
        )
    checked = {str(name): _checked(problem, each) for name, each in hypotheses.items()}
    _require_exclusive(checked)
    sampled = one_of("method", method, ("fast", "smc")) == "smc"
    if sampled and any(isinstance(each, int) for each in checked.values()):
        raise InputError("Method 'smc' scores groups one by one, so list the groupings rather than give their number.")
    notes = set(() if sampled else problem.objects.caveats)

    with progress("Scoring the hypotheses", progressbar and (sampled or problem.n > 12)) as tick:

        @cache
        def score(rows: tuple[int, ...]) -> tuple[float, float]:
            tick()
            if not sampled:
                return problem.scores.of(problem.places[list(rows)]), math.nan if problem.objects.caveats else 0.0
            found = one_object(problem, np.array(rows), replace(run, seed=run.stream(*rows)))
            notes.update(found.notes)
            return found.log_evidence, found.se

        found = [
            _of_count(problem, table, each, run, notes) if isinstance(each, int) else _of_list(each, table, score)
            for each in checked.values()
        ]
    joints, errors, labels = map(np.array, zip(*found, strict=True))
    seed = {"random_seed": run.seed} if sampled or np.any(errors > 0) else {}
    return Hypotheses(
        problem=problem, names=tuple(checked), log_joints=joints, se=errors, labels=labels,
        notes=tuple(sorted(notes)), settings=problem.settings(**prior.settings, method=method, **seed),
    )  # fmt: skip


def _checked(problem: Problem, hypothesis: Any) -> int | Ints:
    """A number of groups above 1, or distinct groupings (m, N)."""
    if isinstance(hypothesis, Integral):
        return int(hypothesis) if problem.components(hypothesis) > 1 else np.zeros((1, problem.n), dtype=np.int64)
    given = np.asarray(hypothesis, dtype=object)
    several = given.ndim > 0 and len(given) > 0 and np.ndim(given[0]) > 0
    return np.unique([as_labels(each, problem.n) for each in (given if several else [given])], axis=0)


def _require_exclusive(hypotheses: dict[str, int | Ints]) -> None:
    def keys(hypothesis: int | Ints, by_count: bool) -> set[Any]:
        if isinstance(hypothesis, int):
            return {hypothesis}
        return {int(each.max()) + 1 if by_count else each.tobytes() for each in hypothesis}

    for (first, a), (second, b) in combinations(hypotheses.items(), 2):
        by_count = isinstance(a, int) or isinstance(b, int)
        if keys(a, by_count) & keys(b, by_count):
            raise InputError(f"{first!r} and {second!r} share a grouping, so they are not alternatives.")


def _of_list(groupings: Ints, prior: PriorTable, score: Any) -> tuple[float, float, Ints]:
    groups = [[tuple(np.flatnonzero(each == label).tolist()) for label in range(each.max() + 1)] for each in groupings]
    joints = np.array([sum(score(rows)[0] for rows in each) for each in groups])
    joints += [prior.log_probability(each) for each in groupings]
    total, shares = float(np.logaddexp.reduce(joints)), dict[tuple[int, ...], float]()
    for each, joint in zip(groups, joints, strict=True):
        shares |= {rows: shares.get(rows, 0.0) + math.exp(joint - total) for rows in each}
    return total, math.hypot(*(share * score(rows)[1] for rows, share in shares.items())), groupings[joints.argmax()]


def _of_count(problem: Problem, prior: PriorTable, k: int, run: Run, notes: set[str]) -> tuple[float, float, Ints]:
    """All the groupings with `k` groups: exactly if that is worth the wait, and otherwise by SMC."""
    if prior.by_count[k] == -np.inf:
        raise InputError(f"The prior on groupings allows no grouping into {k}.")
    if engines.is_summable(problem, k):
        recursion = Recursion(problem.scores, prior.only(k))
        joint, se, best = recursion.by_groups()[k - 1] + prior.by_count[k], 0.0, recursion.best()
    else:
        engines.COLLAPSED.require(problem, k)
        own, by_count = replace(run, seed=run.stream(k)), prior.only(k).by_count
        population = run_sampler(problem, prior.by_size, by_count[None], guide_tree(problem), own)
        best, at_least = climb(problem.scores, prior.only(k), population.sample(by_count, 1).labels[:, 0])
        joint, se, doubts = population.estimate(by_count, at_least)
        notes.update(doubts)
    return float(joint), math.nan if problem.objects.caveats else se, renumber(best[problem.places])
