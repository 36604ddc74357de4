"""`evidence` and `count`."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.types import Ints, Seed
from gestaltzoo.inference.em.bic import Frame
from gestaltzoo.inference.em.laplace import Laplace
from gestaltzoo.inference.limits import QUICK_EXACT_COUNT, QUICK_SAMPLED_COUNT
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.routes.components import (
    BOUND_NOTE,
    FLOOR_NOTE,
    LAPLACE_NOTE,
    OPTIONS,
    SCORE_NOTES,
    approximation,
    by_method,
    closed_form,
    from_fit,
    on_model,
    qualified,
)
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import ALPHA, Tree
from gestaltzoo.models.contract import ObjectClass

METHODS = ("auto", *OPTIONS)
USUAL_K_MAX = 3
LARGEST_DEFAULT_K_MAX = 20


def evidence(
    dots: ArrayLike,
    objects: ObjectClass | None = None,
    *,
    k: int | None = None,
    labels: ArrayLike | None = None,
    method: str = "auto",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **options: Any,
) -> Evidence:
    """log p(D | K components) with Dirichlet(1) weights, log p(D | grouping), or with neither, that of one object.

    Parameters
    ----------
    dots
        An (N, 2) array, a DataFrame or what `read` returns.
    objects
        The object class. By default `Elliptical()`.
    k, labels
        A number of components, which may be empty; or one label a dot.
    method
        "exact", "smc", "bic", "laplace" or "bhc". "auto" is exact where that is feasible, SMC up to 3,000 dots, and
        then Laplace's method.
    options
        For "smc", those of `gz.smc`, and `collapsed=True` to sample groupings rather than the PyMC model. For "bic",
        `starts` and `floor=False`. For "bhc", `alpha` and `neighbors`.
    """
    problem, run = Problem.of(dots, objects), Run(as_seed(random_seed), progressbar, cores, options)
    hypothesis = problem.hypothesis(k, labels)
    if one_of("method", method, METHODS) == "auto":
        run.check("auto", OPTIONS["smc"])
        summable = (
            _summable(problem, hypothesis) if isinstance(hypothesis, int) else problem.objects.score_is != "laplace"
        )
        method = "exact" if summable else _past_exact(problem)
        run = run if method == "smc" else replace(run, options={})
    if labels is None or isinstance(hypothesis, int):
        return by_method(problem, method, [k or 1], run)[0]

    run.check(method, [name for name in OPTIONS[method] if name not in ("collapsed", "starts")])
    if method == "smc":
        return on_model(problem, hypothesis, run)
    return qualified(_given_grouping(problem, hypothesis, method, run))


def _summable(problem: Problem, k: int) -> bool:
    """Whether the exact sum is quick: it takes 2^N steps for two components, and 3^N for more."""
    return problem.n <= min(problem.exact_limit, QUICK_EXACT_COUNT if k > 2 else problem.n)


def _past_exact(problem: Problem) -> str:
    return "laplace" if problem.n > QUICK_SAMPLED_COUNT and problem.objects.covariance else "smc"


def _given_grouping(problem: Problem, labels: Ints, method: str, run: Run) -> Evidence:
    if method == "bhc":
        raise InputError("A given grouping needs no tree; use method 'exact'.")
    if method == "bic":
        frame = Frame(problem.points, problem.objects, run.options.get("floor", True))
        return from_fit(problem, labels, frame.fit_groups(problem.points, labels), run)
    if method == "laplace" and problem.objects.score_is != "laplace":
        return approximation(problem, labels, method, Laplace(problem).of_groups(labels))
    return replace(closed_form(problem, labels), method=method)


def count(
    dots: ArrayLike,
    objects: ObjectClass | None = None,
    k_max: int | None = None,
    *,
    method: str = "auto",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **options: Any,
) -> Count:
    """The posterior over the number of components, with a uniform prior on 1..k_max.

    Without `k_max`, the range is 1..3, unless a larger K is more probable: it then ends one past that K. Past 22
    dots, "auto" is SMC over groupings (`collapsed=True`), which needs no PyMC model. The other arguments are
    those of `evidence`.
    """
    problem, run = Problem.of(dots, objects), Run(as_seed(random_seed), progressbar, cores, options)
    if one_of("method", method, METHODS) == "auto":
        run.check("auto", OPTIONS["smc"])
        method = "exact" if k_max == 1 or _summable(problem, 2 if k_max == 2 else 3) else _past_exact(problem)
        run = replace(run, options={"collapsed": True} | options if method == "smc" else {})
    if k_max is not None:
        return as_count(
            problem, method, by_method(problem, method, range(1, problem.components(k_max, "k_max") + 1), run)
        )

    limit = min(problem.n, LARGEST_DEFAULT_K_MAX)
    found: list[Evidence] = []
    best = _tree_count(problem, limit)
    while len(found) < (reach := min(max(best + 1, USUAL_K_MAX), limit)):
        found += by_method(problem, method, range(len(found) + 1, reach + 1), run)
        best = max(range(len(found)), key=lambda i: found[i].log_evidence) + 1
    result = as_count(problem, method, found[: USUAL_K_MAX if best <= USUAL_K_MAX else best + 1])
    if best == LARGEST_DEFAULT_K_MAX < problem.n:
        return replace(result, notes=(*result.notes, f"K = {best} is the largest tried; raise k_max, or use group."))
    return result


def as_count(problem: Problem, method: str, evidences: list[Evidence]) -> Count:
    """The evidences of K = 1, 2, ... as one result."""
    floored = [str(k) for k, each in enumerate(evidences, start=1) if each.settings.get("floor_binds")]
    notes = [f"{FLOOR_NOTE} at K = {', '.join(floored)}."] if floored else []
    general, own = (BOUND_NOTE, LAPLACE_NOTE, *SCORE_NOTES.values()), dict(enumerate(evidences, start=1))
    notes += [note for note in general if any(note in each.notes for each in evidences)]
    if method == "smc":
        notes += [f"At K = {k}: {note}" for k, each in own.items() for note in each.notes if note not in general]
    shared = ("random_seed", *OPTIONS[method])
    settings = {name: value for name, value in evidences[-1].settings.items() if name in shared and name != "particles"}
    return Count(evidences=tuple(evidences), method=method, notes=tuple(notes), settings=problem.settings(**settings))


def usual_k_max(problem: Problem) -> int:
    """3, or one past the greedy tree's count if that is more than 3."""
    best = _tree_count(problem, limit := min(problem.n, LARGEST_DEFAULT_K_MAX))
    return min(USUAL_K_MAX if best <= USUAL_K_MAX else best + 1, limit)


def _tree_count(problem: Problem, limit: int) -> int:
    """The greedy tree's count. It shows how far to look when the evidence falls with K before it rises."""
    neighbors = "all" if problem.n <= 500 and not problem.scorer.needs_members else "delaunay"
    return int(Tree.build(problem.points, problem.objects, ALPHA, neighbors).component_evidences(limit).argmax()) + 1
