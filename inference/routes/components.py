"""The evidence of K components, by each engine."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.em.bic import STARTS, Fit, Frame
from gestaltzoo.inference.em.laplace import Laplace
from gestaltzoo.inference.exact.recursion import Recursion
from gestaltzoo.inference.limits import MODEL_LIMIT, MOST_COMPONENTS
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Evidence
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import ALPHA, Tree
from gestaltzoo.models.priors.contract import component_evidences, finite_mixture

if TYPE_CHECKING:
    import xarray as xr

OPTIONS = {
    "exact": (),
    "smc": ("draws", "chains", "particles", "target_se", "collapsed"),
    "bic": ("floor", "starts"),
    "laplace": (),
    "bhc": ("alpha", "neighbors"),
}
REHEARSAL = 16  # one dot in this many
FLOOR_NOTE = "BIC's floor on the covariances (1/N of the display's) binds"
BOUND_NOTE = "BHC's evidence is a lower bound: it sums only the groupings that are consistent with the greedy tree."
LAPLACE_NOTE = "Laplace's method sees one mode, and can be several nats low where K is more than the dots need."
SCORE_NOTES = {
    "laplace": "Each group's score is Laplace's approximation, whose error is not in se; gz.validate measures it.",
    "published": "Each group's score is the published one, so this is no evidence: compare it with nothing else.",
}


def by_method(problem: Problem, method: str, ks: Sequence[int], run: Run) -> list[Evidence]:
    """log p(D | K) for each of `ks`, which ascend."""
    run.check(method, OPTIONS[method])
    require_components(method, ks[-1])
    if method == "smc":
        found: dict[int, Evidence] = {}
        with progress("Each number of components", run.progressbar and len(ks) > 1, sum(ks) - (ks[0] == 1)) as tick:
            for k in sorted(ks, key=lambda k: (k > 1, -k)):  # too many components cost little, so these lead early
                rival = max((each.log_evidence for each in found.values()), default=-math.inf)
                found[k] = by_smc(problem, k, run, rival)
                tick(k * (k > 1))
        return [found[k] for k in ks]
    up_to = {"exact": _exact, "bic": _bic, "laplace": _laplace, "bhc": _bhc}[method](problem, ks[-1], run)
    return [qualified(up_to[k - 1]) for k in ks]


def require_components(method: str, k: int) -> None:
    """Refuse more components than a route takes. A call that runs several routes asks for each before it runs any."""
    if k > MOST_COMPONENTS[method]:
        raise InputError(
            f"Method {method!r} takes at most {MOST_COMPONENTS[method]} components; group has no such limit."
        )


def rehearsed[Found](
    description: str, enabled: bool, problem: Problem, work: Callable[[Problem], Found], power: int = 1
) -> Found:
    """Do work that counts no steps, and whose time grows as this power of N. A few of the dots show how long it is."""
    few = partial(replace, problem, points=problem.points[::REHEARSAL])
    with progress(description, enabled, rehearsal=(lambda: work(few()), REHEARSAL**power)):
        return work(problem)


def qualified[Found: Evidence](found: Found, by_fast_scores: bool = True) -> Found:
    """A result that rests on an approximate score says so, and claims no error that leaves the approximation out."""
    if not by_fast_scores or found.problem is None or found.problem.objects.score_is == "exact":
        return found
    note = SCORE_NOTES[found.problem.objects.score_is]
    return replace(found, se=found.se or math.nan, reliable=False, notes=(*found.notes, note))


def approximation(
    problem: Problem, hypothesis: int | Ints, method: str, value: float, *notes: str, **settings: Any
) -> Evidence:
    """An evidence that has no estimate of its error."""
    return Evidence(
        log_evidence=value, se=math.nan, method=method, reliable=False, notes=notes, problem=problem,
        hypothesis=hypothesis, settings=problem.settings(**settings),
    )  # fmt: skip


def closed_form(problem: Problem, labels: Ints) -> Evidence:
    """log p(D | grouping): the sum of the groups' fast scores."""
    ordered = labels[problem.order]
    value = math.fsum(problem.scorer.of(np.flatnonzero(ordered == label)) for label in range(labels.max() + 1))
    return Evidence(
        log_evidence=value,
        se=0.0,
        method="exact",
        reliable=True,
        problem=problem,
        hypothesis=labels,
        settings=problem.settings(),
    )


def _exact(problem: Problem, k_max: int, run: Run) -> list[Evidence]:
    one = closed_form(problem, np.zeros(problem.n, dtype=np.int64))
    if k_max == 1:
        return [one]
    problem.require_exact()
    with progress("Summing over all groupings", run.progressbar and problem.n > problem.exact_limit - 5) as tick:
        by_groups = Recursion(problem.scorer, finite_mixture(problem.n, k_max), tick).by_groups()
    values = component_evidences(by_groups, problem.n).tolist()
    return [replace(one, log_evidence=value, hypothesis=k) for k, value in enumerate(values, start=1)]


def _bic(problem: Problem, k_max: int, run: Run) -> list[Evidence]:
    frame = Frame(problem.points, problem.objects, run.options.get("floor", True))
    shown, starts = run.progressbar and problem.n * k_max**2 > 50_000, run.options.get("starts", STARTS)
    fits = rehearsed("Fitting mixtures", shown, problem, lambda each: frame.fit(each.points, k_max, starts))
    return [from_fit(problem, k, fit, run) for k, fit in enumerate(fits, start=1)]


def from_fit(problem: Problem, hypothesis: int | Ints, fit: Fit, run: Run) -> Evidence:
    """A maximum-likelihood fit as an approximate evidence."""
    settings = {"log_likelihood": fit.log_likelihood, "floor_binds": fit.floor_binds, **run.options}
    return approximation(
        problem, hypothesis, "bic", fit.log_evidence, *[f"{FLOOR_NOTE}."] * fit.floor_binds, **settings
    )


def _laplace(problem: Problem, k_max: int, run: Run) -> list[Evidence]:
    if problem.objects.score_is == "laplace":
        return [replace(each, method="laplace") for each in _exact(problem, k_max, run)]
    shown = run.progressbar and problem.n * k_max**2 > 50_000
    values = rehearsed("Fitting mixtures", shown, problem, lambda each: Laplace(each).of_mixtures(k_max))
    return [
        approximation(problem, k, "laplace", value, *[LAPLACE_NOTE] * (k > 1))
        for k, value in enumerate(values, start=1)
    ]


def _bhc(problem: Problem, k_max: int, run: Run) -> list[Evidence]:
    options: dict[str, Any] = {"alpha": ALPHA, "neighbors": "delaunay"} | run.options
    bounds = rehearsed(
        "Building the tree", run.progressbar and problem.n * problem.objects.cost > 100, problem,
        lambda each: Tree.build(each.points, each.objects, **options).component_evidences(k_max),
        1 + (options["neighbors"] == "all"),
    )  # fmt: skip
    return [approximation(problem, k, "bhc", each, BOUND_NOTE, **options) for k, each in enumerate(bounds.tolist(), 1)]


def by_smc(problem: Problem, k: int, run: Run, rival: float) -> Evidence:
    """SMC on the PyMC model, or if `collapsed`, over groupings. Each K has a random stream of its own."""
    own = replace(
        run, seed=run.stream(k), options={key: run.options[key] for key in run.options.keys() - {"collapsed"}}
    )
    if not run.options.get("collapsed"):
        result = on_model(problem, problem.hypothesis(k, None), own)
    elif k == 1:
        return by_method(problem, "exact", [1], replace(run, options={}))[0]
    else:
        result = _collapsed(problem, k, own, rival)
    return replace(result, settings=problem.settings(**(run.options | result.settings | {"random_seed": run.seed})))


def _collapsed(problem: Problem, k: int, run: Run, rival: float) -> Evidence:
    from gestaltzoo.inference.collapsed.sampler import estimate

    prior_of = partial(finite_mixture, k=k)
    options: dict[str, Any] = {
        "draws": 60,
        "target_se": min(0.1 + problem.n / 2000, 0.35),
        "rival": rival,
    } | run.options
    result, sample = estimate(problem.scorer, prior_of(problem.n), run.seed, run.progressbar, run.cores, **options)

    def trace() -> xr.DataTree:
        from gestaltzoo.inference.collapsed.datatree import as_datatree

        return as_datatree(problem, sample.labels[..., problem.places], prior_of, sample)

    return qualified(replace(result, problem=problem, hypothesis=k, trace=trace))


def require_model(problem: Problem) -> None:
    """Refuse a display that is too large for SMC on its PyMC model."""
    if problem.n > MODEL_LIMIT:
        raise InputError(f"SMC takes at most {MODEL_LIMIT:,} dots, not {problem.n:,}; use method 'laplace' or 'bhc'.")


def on_model(problem: Problem, hypothesis: int | Ints, run: Run) -> Evidence:
    """SMC on the PyMC model of a hypothesis."""
    require_model(problem)
    from gestaltzoo.inference.tempered.sampler import smc

    result = smc(problem.model(hypothesis), **run.arguments)
    return replace(result, problem=problem, hypothesis=hypothesis, settings=problem.settings(**result.settings))
