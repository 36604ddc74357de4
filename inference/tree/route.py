"""The answers of the greedy tree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import one_of
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.running.progress import progress, rehearsed
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.regrowing import regrown_tree
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.processes import ALPHA, as_prior

BOUND_NOTE = "BHC's evidence is a lower bound: it sums only the groupings that are consistent with the greedy tree."


def _built(problem: Problem, prior: GroupingPrior, run: Run) -> Tree:
    build, neighbors = regrown_tree if run.options.get("regrow") else Tree.build, run.options["neighbors"]
    shown = run.progressbar and problem.n * problem.objects.cost > 100
    return rehearsed(
        "Building the tree", shown, problem, lambda each: build(each, prior, neighbors), 1 + (neighbors == "all")
    )


def components(problem: Problem, ks: Sequence[int], run: Run) -> Count:
    options: dict[str, Any] = {"alpha": ALPHA, "neighbors": "delaunay"} | run.options
    tree = _built(problem, as_prior(None, options["alpha"]), replace(run, options=options))
    bounds, options = (
        tree.component_evidences(ks[-1]).tolist(),
        {**tree.prior.settings, "neighbors": options["neighbors"]},
    )
    found = [Evidence.approximate(problem, k, "bhc", bounds[k - 1], BOUND_NOTE, **options).qualified() for k in ks]
    return Count.of(found, "bhc")


def groupings(problem: Problem, prior: GroupingPrior, run: Run) -> Grouping:
    """The posterior over the groupings that are consistent with the greedy tree."""
    if by_smc := one_of("scores", run.options.get("scores", "fast"), ("fast", "smc")) == "smc":
        from gestaltzoo.inference.engines import TEMPERED

        TEMPERED.require(problem)
    tree, se, reliable, notes = _built(problem, prior, run), math.nan, False, [BOUND_NOTE]
    if by_smc:
        nodes = _scored_by_smc(problem, tree, run)
        tree = replace(tree, scores=np.array([node.log_evidence for node in nodes]))
        se = float(np.linalg.norm(tree.group_probabilities * [node.se for node in nodes]))
        reliable = all(node.reliable for node, p in zip(nodes, tree.group_probabilities, strict=True) if p > 1e-6)
        notes.append("The standard error is that of the bound itself, from SMC on the tree's nodes.")
    found = Grouping(
        log_evidence=tree.log_evidence, se=se, method="bhc", reliable=reliable, notes=tuple(notes), problem=problem,
        prior=prior, labels=tree.labels, probabilities=tree.count_probabilities, tree=tree,
        settings=problem.settings(**prior.settings, random_seed=run.seed, **run.options),
    )  # fmt: skip
    return found if by_smc else found.qualified()


def _scored_by_smc(problem: Problem, tree: Tree, run: Run) -> list[Evidence]:
    """Each node's evidence as one object, from the PyMC model."""
    from gestaltzoo.inference.tempered.route import one_object

    nodes = []
    with progress("SMC on the tree's nodes", run.progressbar, len(tree.scores)) as tick:
        for node in range(len(tree.scores)):
            found = one_object(problem, tree.members(node), Run(run.stream(node), False, run.cores, {"draws": 1}))
            nodes.append(replace(found, trace=None))
            tick()
    return nodes
