"""The answers of the exact sum."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.exact.recursion import summing
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.running.run import Run
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.finite import FiniteMixtures, component_evidences


def labels(problem: Problem, given: Ints, run: Run) -> Evidence:
    """The sum of the groups' fast scores."""
    ordered = given[problem.order]
    value = math.fsum(problem.scores.of(np.flatnonzero(ordered == label)) for label in range(given.max() + 1))
    return Evidence(
        log_evidence=value, se=0.0, method="exact", reliable=True, problem=problem, hypothesis=given,
        settings=problem.settings(),
    ).qualified()  # fmt: skip


def components(problem: Problem, ks: Sequence[int], run: Run) -> Count:
    one = labels(problem, np.zeros(problem.n, dtype=np.int64), run)
    if ks[-1] == 1:
        return Count.of([one], "exact")
    with summing(problem, FiniteMixtures(ks[-1]).table(problem.n), run.progressbar) as recursion:
        values = component_evidences(recursion.by_groups(), problem.n).tolist()
    return Count.of([replace(one, log_evidence=values[k - 1], hypothesis=k) for k in ks], "exact")


def groupings(problem: Problem, prior: GroupingPrior, run: Run) -> Grouping:
    table, joints = prior.table(problem.n), np.full(problem.n, -np.inf)
    with summing(problem, table, run.progressbar) as recursion:
        joints[: table.most_groups], best = recursion.by_groups(), recursion.best()
    log_evidence = float(np.logaddexp.reduce(joints := joints + table.by_count[1:]))
    return Grouping(
        log_evidence=log_evidence, se=0.0, method="exact", reliable=True, problem=problem, prior=prior,
        labels=renumber(best[problem.places]), probabilities=np.exp(joints - log_evidence), progressbar=run.progressbar,
        settings=problem.settings(**prior.settings, random_seed=run.seed),
    ).qualified()  # fmt: skip
