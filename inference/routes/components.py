"""The evidence of K components, by each engine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import Ints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.progress import progress
from gestaltzoo.inference.results import Evidence
from gestaltzoo.inference.tree import ALPHA, Tree
from gestaltzoo.models.groupings import component_evidences, finite_mixture

if TYPE_CHECKING:
    from gestaltzoo.inference.bic import Fit

OPTIONS = {
    "exact": (),
    "smc": ("draws", "chains", "particles", "target_se", "collapsed"),
    "bic": ("floor", "starts"),
    "bhc": ("alpha", "neighbors"),
}
FLOOR_NOTE = "BIC's floor on the covariances (1/N of the display's) binds"
BOUND_NOTE = "BHC's evidence is a lower bound: it sums only the groupings that are consistent with the greedy tree."


@dataclass(frozen=True)
class Run:
    """How to run a route."""

    seed: int
    progressbar: bool
    cores: int | None
    options: dict[str, Any]

    @property
    def arguments(self) -> dict[str, Any]:
        """The same, as keywords of the public functions."""
        return {"random_seed": self.seed, "progressbar": self.progressbar, "cores": self.cores, **self.options}

    def check(self, method: str, valid: Sequence[str]) -> None:
        """Refuse an option that the route would ignore."""
        if unknown := sorted(self.options.keys() - set(valid)):
            raise InputError(f"Method {method!r} has no option {unknown[0]!r}; it takes {', '.join(valid) or 'none'}.")


def by_method(problem: Problem, method: str, ks: Sequence[int], run: Run) -> list[Evidence]:
    """log p(D | K) for each of `ks`, which ascend."""
    run.check(method, OPTIONS[method])
    if method == "smc":
        return [by_smc(problem, k, run) for k in ks]
    up_to = {"exact": _exact, "bic": _bic, "bhc": _bhc}[method](problem, ks[-1], run)
    return [up_to[k - 1] for k in ks]


def closed_form(problem: Problem, labels: Ints) -> Evidence:
    """log p(D | grouping): the sum of the groups' fast scores."""
    ordered = labels[problem.order]
    value = math.fsum(problem.scorer.of(np.flatnonzero(ordered == label)) for label in range(labels.max() + 1))
    return Evidence(log_evidence=value, se=0.0, method="exact", reliable=True, settings=problem.settings())


def _exact(problem: Problem, k_max: int, run: Run) -> list[Evidence]:
    one = closed_form(problem, np.zeros(problem.n, dtype=np.int64))
    if k_max == 1:
        return [one]
    problem.require_exact()
    with progress("Summing over all groupings", run.progressbar and problem.n > 19) as tick:
        from gestaltzoo.inference.exact.recursion import Recursion

        by_groups = Recursion(problem.scorer, finite_mixture(problem.n, k_max), tick).by_groups()
    return [replace(one, log_evidence=value) for value in component_evidences(by_groups, problem.n).tolist()]


def _bic(problem: Problem, k_max: int, run: Run) -> list[Evidence]:
    from gestaltzoo.inference.bic import STARTS, Frame

    frame = Frame(problem.points, problem.objects, run.options.get("floor", True))
    with progress("Fitting mixtures", run.progressbar and problem.n * k_max**2 > 50_000):
        fits = frame.fit(problem.points, k_max, run.options.get("starts", STARTS))
    return [from_fit(problem, fit, run) for fit in fits]


def from_fit(problem: Problem, fit: Fit, run: Run) -> Evidence:
    """A maximum-likelihood fit as an approximate evidence."""
    settings = problem.settings(log_likelihood=fit.log_likelihood, floor_binds=fit.floor_binds, **run.options)
    notes = (f"{FLOOR_NOTE}.",) if fit.floor_binds else ()
    return Evidence(
        log_evidence=fit.log_evidence, se=math.nan, method="bic", reliable=False, settings=settings, notes=notes
    )


def _bhc(problem: Problem, k_max: int, run: Run) -> list[Evidence]:
    options: dict[str, Any] = {"alpha": ALPHA, "neighbors": "delaunay"} | run.options
    with progress("Building the tree", run.progressbar and problem.n > 3000):
        bounds = Tree.build(problem.points, problem.objects, **options).component_evidences(k_max)
    settings = problem.settings(**options)
    return [
        Evidence(log_evidence=bound, se=math.nan, method="bhc", reliable=False, settings=settings, notes=(BOUND_NOTE,))
        for bound in bounds.tolist()
    ]


def by_smc(problem: Problem, k: int, run: Run) -> Evidence:
    """SMC on the PyMC model, or if `collapsed`, over groupings. Each K has a random stream of its own."""
    options = dict(run.options)
    seed = int(np.random.SeedSequence((run.seed, k)).generate_state(1)[0])
    if options.pop("collapsed", False):
        if k == 1:
            return closed_form(problem, np.zeros(problem.n, dtype=np.int64))
        from gestaltzoo.inference.partitions.sampler import estimate

        options = {"draws": 1, "target_se": 0.12} | options
        result, _ = estimate(problem.scorer, finite_mixture(problem.n, k), seed, run.progressbar, run.cores, **options)
    else:
        result = on_model(problem, problem.hypothesis(k, None), replace(run, seed=seed, options=options))
    return replace(result, settings=problem.settings(**(run.options | result.settings | {"random_seed": run.seed})))


def on_model(problem: Problem, hypothesis: int | Ints, run: Run) -> Evidence:
    """SMC on the PyMC model of a hypothesis."""
    from gestaltzoo.inference.smc.sampler import smc

    result = smc(problem.model(hypothesis), **run.arguments)
    return replace(result, settings=problem.settings(**result.settings))
