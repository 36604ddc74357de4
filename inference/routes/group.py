"""`group`: the posterior over groupings under a Dirichlet process."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import number_above, one_of
from gestaltzoo.displays.dots import renumber
from gestaltzoo.inference.grouping import Grouping
from gestaltzoo.inference.limits import QUICK_EXACT
from gestaltzoo.inference.montecarlo import Seed, as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.progress import progress
from gestaltzoo.inference.results import Evidence
from gestaltzoo.inference.routes.components import BOUND_NOTE, Run
from gestaltzoo.inference.tree import ALPHA, NEIGHBORS, Tree
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.models.groupings import dirichlet_process

METHODS = ("auto", "exact", "smc", "bhc")
SMC_OPTIONS = ("draws", "chains", "particles", "target_se")


def group(
    dots: ArrayLike,
    objects: ObjectClass | None = None,
    alpha: float = ALPHA,
    *,
    method: str = "auto",
    neighbors: str = "delaunay",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **options: Any,
) -> Grouping:
    """The posterior over ways to group the dots (Froyen 2014, Eq. 3.7).

    Parameters
    ----------
    dots
        An (N, 2) array, a DataFrame or what `read` returns.
    objects
        The object class. By default `Elliptical()`.
    alpha
        The concentration of the Dirichlet process. A larger one favours more groups.
    method
        "exact" sums over all groupings, "smc" samples them, and "bhc" sums over those consistent with the greedy
        tree. "auto" takes the first of these that is quick at this size.
    neighbors
        The pairs that the tree may merge: "delaunay" or "all".
    options
        For "smc": `chains`, `particles`, `draws` and `target_se`.
    """
    problem, run = Problem.of(dots, objects), Run(as_seed(random_seed), progressbar, cores, options)
    alpha, neighbors = number_above("alpha", alpha, 0), one_of("neighbors", neighbors, NEIGHBORS)
    run.check(method, SMC_OPTIONS if one_of("method", method, METHODS) in ("auto", "smc") else ())
    if method == "auto":
        exact = min(problem.exact_limit, QUICK_EXACT)
        method = "exact" if problem.n <= exact else "smc" if problem.n <= problem.sampling_limit else "bhc"
    if method == "exact":
        return _exact(problem, alpha, run)
    return _sampled(problem, alpha, run) if method == "smc" else _tree(problem, alpha, neighbors, run)


def total_evidence(problem: Problem, alpha: float, run: Run) -> Evidence:
    """log p(D | alpha) alone: exact up to the limit, and sampled past it."""
    prior = dirichlet_process(problem.n, alpha)
    if problem.n > problem.exact_limit:
        from gestaltzoo.inference.partitions.sampler import estimate

        return estimate(problem.scorer, prior, run.seed, run.progressbar, run.cores, draws=1)[0]
    from gestaltzoo.inference.exact.recursion import Recursion

    with progress("Summing over all groupings", run.progressbar and problem.n > 18) as tick:
        joints = Recursion(problem.scorer, prior, tick).by_groups() + prior.by_count[1:]
    return Evidence(log_evidence=float(np.logaddexp.reduce(joints)), se=0.0, method="exact", reliable=True)


def _tree(problem: Problem, alpha: float, neighbors: str, run: Run) -> Grouping:
    with progress("Building the tree", run.progressbar and problem.n > 3000):
        tree = Tree.build(problem.points, problem.objects, alpha, neighbors)
    return Grouping(
        log_evidence=tree.log_evidence, se=math.nan, method="bhc", reliable=False, notes=(BOUND_NOTE,),
        points=problem.points, labels=tree.labels, probabilities=tree.count_probabilities, pairs=lambda: tree.together,
        tree=tree, settings=problem.settings(alpha=alpha, neighbors=neighbors),
    )  # fmt: skip


def _exact(problem: Problem, alpha: float, run: Run) -> Grouping:
    problem.require_exact()
    from gestaltzoo.inference.exact.recursion import Recursion, together_from_groups

    prior, places = dirichlet_process(problem.n, alpha), problem.places
    with progress("Summing over all groupings", run.progressbar and problem.n > 18) as tick:
        recursion = Recursion(problem.scorer, prior, tick)
        joints, best = recursion.by_groups() + prior.by_count[1:], recursion.best()
    log_evidence = float(np.logaddexp.reduce(joints))

    def together() -> Any:  # the tables are worked out again, rather than held in every result
        with progress("Summing over all groupings", run.progressbar and problem.n > 18) as tick:
            return together_from_groups(Recursion(problem.scorer, prior, tick).group_probabilities())[places][:, places]

    return Grouping(
        log_evidence=log_evidence, se=0.0, method="exact", reliable=True, points=problem.points,
        labels=renumber(best[places]), probabilities=np.exp(joints - log_evidence), pairs=together,
        settings=problem.settings(alpha=alpha),
    )  # fmt: skip


def _sampled(problem: Problem, alpha: float, run: Run) -> Grouping:
    from gestaltzoo.inference.partitions.sampler import climb, estimate
    from gestaltzoo.inference.partitions.summaries import together_from_draws

    prior = dirichlet_process(problem.n, alpha)
    evidence, sampled = estimate(problem.scorer, prior, run.seed, run.progressbar, run.cores, **run.options)
    draws = sampled.labels.reshape(-1, problem.n)
    tree = Tree.build(problem.points[problem.order], problem.objects, alpha)
    best = climb(problem.scorer, prior, np.vstack((tree.labels, draws[np.argsort(-sampled.log_joint.ravel())[:16]])))
    if tree.log_evidence > evidence.log_evidence + 4 * evidence.se + 1e-6:
        doubt = "The greedy tree alone holds more evidence than the chains found; use more particles."
        evidence = replace(evidence, reliable=False, notes=(*evidence.notes, doubt))
    own = {name: evidence.settings[name] for name in ("random_seed", "chains", "particles")}
    return Grouping(
        log_evidence=evidence.log_evidence, se=evidence.se, method="smc", reliable=evidence.reliable,
        notes=evidence.notes, points=problem.points, labels=renumber(best[problem.places]),
        probabilities=np.bincount(draws.max(axis=1), minlength=problem.n) / len(draws),
        pairs=lambda: together_from_draws(draws[:, problem.places]), settings=problem.settings(alpha=alpha, **own),
    )  # fmt: skip
