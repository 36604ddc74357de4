"""`evidence` and `count`."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from gestaltzoo.displays.types import Seed
from gestaltzoo.inference import engines
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.contract import ScoredClass

USUAL_K_MAX = 3
LARGEST_DEFAULT_K_MAX = 20


def evidence(
    dots: ArrayLike,
    objects: ScoredClass | None = None,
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
        "exact", "smc", "bic", "laplace" or "bhc". "auto" sums over groupings up to about 22 dots, runs SMC on the
        PyMC model up to 3,000, and then takes Laplace's method.
    options
        For "smc", those of `gz.smc`, and `collapsed=True` to sample groupings rather than the PyMC model, which is far
        quicker. For "bic", `starts` and `floor=False`. For "bhc", `alpha` and `neighbors`.
    """
    problem, run = Problem.of(dots, objects), Run(as_seed(random_seed), progressbar, cores, options)
    hypothesis = problem.hypothesis(k, labels)
    engine, run = engines.named(method, run, engines.for_evidence(problem, hypothesis))
    if labels is None or isinstance(hypothesis, int):
        return engine.components(problem, [k or 1], run).evidences[0]
    return engine.labels(problem, hypothesis, run)


def count(
    dots: ArrayLike,
    objects: ScoredClass | None = None,
    k_max: int | None = None,
    *,
    method: str = "auto",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **options: Any,
) -> Count:
    """The posterior over the number of components, with a uniform prior on 1..k_max.

    Without `k_max`, the range is 1..3, unless a larger K is more probable: it then ends one past that K. Past about 16
    dots, "auto" is SMC over groupings (`collapsed=True`), one run of which gives every K. The other arguments are
    those of `evidence`.
    """
    problem, run = Problem.of(dots, objects), Run(as_seed(random_seed), progressbar, cores, options)
    reach = usual_k_max(problem) if k_max is None else problem.components(k_max, "k_max")
    engine, run = engines.named(method, run, engines.for_count(problem, reach if k_max else USUAL_K_MAX))
    found, limit = engine.components(problem, range(1, reach + 1), run), min(problem.n, LARGEST_DEFAULT_K_MAX)
    if k_max is not None:
        return found
    while found.k == reach < limit:
        reach += 1
        if engine is engines.TEMPERED:  # each K is a run of its own
            found = Count.of([*found.evidences, *engine.components(problem, [reach], run).evidences], engine.method)
        else:
            found = engine.components(problem, range(1, reach + 1), run)
    found = found.up_to(_k_max_for(found.k))
    if found.k == LARGEST_DEFAULT_K_MAX < problem.n:
        return replace(found, notes=(*found.notes, f"K = {found.k} is the largest tried; raise k_max, or use group."))
    return found


def usual_k_max(problem: Problem) -> int:
    """3, or one past the greedy tree's count. That shows how far to look when the evidence falls before it rises."""
    neighbors = "all" if problem.n <= 500 and not problem.scores.data.needs_members else "delaunay"
    limit = min(problem.n, LARGEST_DEFAULT_K_MAX)
    best = int(Tree.build(problem, neighbors=neighbors).component_evidences(limit).argmax()) + 1
    return min(_k_max_for(best), limit)


def _k_max_for(best: int) -> int:
    return USUAL_K_MAX if best <= USUAL_K_MAX else best + 1
