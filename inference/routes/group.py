"""`group`: the posterior over groupings under a Dirichlet process."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Seed
from gestaltzoo.inference.exact.recursion import Recursion
from gestaltzoo.inference.limits import QUICK_EXACT
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Evidence
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.routes.components import BOUND_NOTE, on_model, qualified, rehearsed, require_model
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.regrowing import regrown_tree
from gestaltzoo.inference.tree.tree import ALPHA, NEIGHBORS, Tree
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.models.priors.concentration import Concentration
from gestaltzoo.models.priors.contract import dirichlet_process

SMC_OPTIONS = ("draws", "chains", "particles", "target_se")
OPTIONS = {"auto": SMC_OPTIONS, "exact": (), "smc": SMC_OPTIONS, "bhc": ("scores", "regrow")}


def group(
    dots: ArrayLike,
    objects: ObjectClass | None = None,
    alpha: Any = ALPHA,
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
        The concentration of the Dirichlet process. A larger one favours more groups. Except for "bhc", it may be a
        prior, such as `scipy.stats.gamma(2, scale=0.25)` or `pm.Gamma.dist(2, 4)`, which is integrated out.
    method
        "exact" sums over all groupings, "smc" samples them, and "bhc" sums over those consistent with the greedy
        tree. "auto" takes the first of these that is quick at this size.
    neighbors
        The pairs that the tree may merge: "delaunay" or "all".
    options
        For "smc": `chains`, `particles`, `draws` and `target_se`. For "bhc": `scores="smc"` scores the tree's nodes
        again, by SMC on their PyMC models; and `regrow=True` searches past the greedy tree, for the classes that
        need it, as "auto" does.
    """
    problem, concentration = Problem.of(dots, objects), Concentration.of(alpha)
    run, neighbors = Run(as_seed(random_seed), progressbar, cores, options), one_of("neighbors", neighbors, NEIGHBORS)
    run.check(method, OPTIONS[one_of("method", method, list(OPTIONS))])
    if method == "auto":
        method = "bhc" if problem.n > quick_limit(problem) and concentration.is_fixed else full_method(problem)
        run = replace(run, options={"regrow": True}) if method == "bhc" and problem.objects.growing else run
    if random_seed is None and method != "smc" and options.get("scores") != "smc":
        run = replace(run, seed=0)  # so that what is worked out from draws is a function of the display alone
    if method == "bhc":
        return qualified(by_tree(problem, concentration, neighbors, run), options.get("scores") != "smc")
    return qualified(full_posterior(problem, concentration, method, run))


def quick_limit(problem: Problem) -> int:
    """The most dots for which the full posterior is quick."""
    return 12 if problem.objects.score_is == "published" else max(problem.exact_limit, problem.sampling_limit)


def full_method(problem: Problem) -> str:
    """The quicker way to the full posterior."""
    return "exact" if problem.n <= min(problem.exact_limit, QUICK_EXACT) else "smc"


def full_posterior(problem: Problem, alpha: Concentration, method: str, run: Run) -> Grouping:
    """The posterior over all groupings, by "exact" or "smc"."""
    return {"exact": _exact, "smc": _sampled}[method](problem, alpha, run)


def total_evidence(problem: Problem, alpha: float, run: Run) -> Evidence:
    """log p(D | alpha) alone: exact up to the limit, and sampled past it."""
    prior = dirichlet_process(problem.n, alpha)
    if problem.n > problem.exact_limit:
        from gestaltzoo.inference.collapsed.sampler import estimate

        return estimate(problem.scorer, prior, run.seed, run.progressbar, run.cores, draws=1)[0]
    with progress("Summing over all groupings", run.progressbar and problem.n > problem.exact_limit - 6) as tick:
        joints = Recursion(problem.scorer, prior, tick).by_groups() + prior.by_count[1:]
    return Evidence(log_evidence=float(np.logaddexp.reduce(joints)), se=0.0, method="exact", reliable=True)


def by_tree(problem: Problem, alpha: Concentration, neighbors: str, run: Run) -> Grouping:
    """The posterior over the groupings that are consistent with the greedy tree."""
    if not alpha.is_fixed:
        raise InputError("The greedy tree needs one value of alpha; with a prior on it, use method 'exact' or 'smc'.")
    if by_smc := one_of("scores", run.options.get("scores", "fast"), ("fast", "smc")) == "smc":
        require_model(problem)
    build = regrown_tree if run.options.get("regrow") else Tree.build
    tree = rehearsed(
        "Building the tree", run.progressbar and problem.n * problem.objects.cost > 100, problem,
        lambda each: build(each.points, each.objects, alpha.typical, neighbors), 1 + (neighbors == "all"),
    )  # fmt: skip
    se, reliable, notes = math.nan, False, [BOUND_NOTE]
    if by_smc:
        nodes = _scored_by_smc(problem, tree, run)
        tree = replace(tree, scores=np.array([node.log_evidence for node in nodes]))
        se = float(np.linalg.norm(tree.group_probabilities * [node.se for node in nodes]))
        reliable = all(node.reliable for node, p in zip(nodes, tree.group_probabilities, strict=True) if p > 1e-6)
        notes.append("The standard error is that of the bound itself, from SMC on the tree's nodes.")
    scores = {name: value for name, value in run.options.items() if name in OPTIONS["bhc"]}
    return Grouping(
        log_evidence=tree.log_evidence, se=se, method="bhc", reliable=reliable, notes=tuple(notes), problem=problem,
        alpha=alpha, labels=tree.labels, probabilities=tree.count_probabilities, tree=tree,
        settings=problem.settings(alpha=alpha.description, neighbors=neighbors, random_seed=run.seed, **scores),
    )  # fmt: skip


def _scored_by_smc(problem: Problem, tree: Tree, run: Run) -> list[Evidence]:
    """Each node's evidence as one object, from the PyMC model."""
    nodes = []
    with progress("SMC on the tree's nodes", run.progressbar, len(tree.scores)) as tick:
        for node, size in enumerate(tree.sizes):
            part = replace(problem, points=problem.points[tree.members(node)])
            found = on_model(
                part, np.zeros(size, dtype=np.int64), Run(run.stream(node), False, run.cores, {"draws": 1})
            )
            nodes.append(replace(found, trace=None))
            tick()
    return nodes


def _exact(problem: Problem, alpha: Concentration, run: Run) -> Grouping:
    problem.require_exact()
    prior = alpha.prior(problem.n)
    with progress("Summing over all groupings", run.progressbar and problem.n > problem.exact_limit - 6) as tick:
        recursion = Recursion(problem.scorer, prior, tick)
        joints, best = recursion.by_groups() + prior.by_count[1:], recursion.best()
    log_evidence = float(np.logaddexp.reduce(joints))
    return Grouping(
        log_evidence=log_evidence, se=0.0, method="exact", reliable=True, problem=problem, alpha=alpha,
        labels=renumber(best[problem.places]), probabilities=np.exp(joints - log_evidence), progressbar=run.progressbar,
        settings=problem.settings(alpha=alpha.description, random_seed=run.seed),
    )  # fmt: skip


def _sampled(problem: Problem, alpha: Concentration, run: Run) -> Grouping:
    from gestaltzoo.inference.collapsed.sampler import climb, estimate

    prior = alpha.prior(problem.n)
    evidence, sample = estimate(problem.scorer, prior, run.seed, run.progressbar, run.cores, **run.options)
    draws = sample.labels.reshape(-1, problem.n)
    tree = regrown_tree(problem.points[problem.order], problem.objects, alpha.typical)
    best = climb(problem.scorer, prior, np.vstack((tree.labels, draws[np.argsort(-sample.log_joint.ravel())[:16]])))
    if alpha.is_fixed and tree.log_evidence > evidence.log_evidence + 4 * evidence.se + 1e-6:
        doubt = "The greedy tree alone holds more evidence than the chains found; use more particles."
        evidence = replace(evidence, reliable=False, notes=(*evidence.notes, doubt))
    own = {name: evidence.settings[name] for name in ("random_seed", "chains", "particles")}
    return Grouping(
        log_evidence=evidence.log_evidence, se=evidence.se, method="smc", reliable=evidence.reliable,
        notes=evidence.notes, problem=problem, alpha=alpha, labels=renumber(best[problem.places]), sample=sample,
        probabilities=np.bincount(draws.max(axis=1), minlength=problem.n) / len(draws),
        settings=problem.settings(alpha=alpha.description, **own),
    )  # fmt: skip
