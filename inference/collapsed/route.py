"""The answers of SMC over groupings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.collapsed.sampler import DRAWS, Population, run_sampler
from gestaltzoo.inference.exact import route as exact
from gestaltzoo.inference.groupings.sweeps import climb
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.regrowing import guide_tree
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.priors.contract import GroupingPrior, log_rising
from gestaltzoo.models.priors.finite import FiniteMixtures, by_components

if TYPE_CHECKING:
    import xarray as xr

LARGEST_ERROR = 0.1  # of a probability that is reliable
WATCHED_DOTS = 100  # at most, whose pairs' errors are checked


def components(problem: Problem, ks: Sequence[int], run: Run) -> Count:
    """All from one run."""
    one = exact.labels(problem, np.zeros(problem.n, dtype=np.int64), run)
    if ks[-1] == 1:
        return Count.of([one], "smc")
    targets = np.full((len(ks), problem.n + 1), -np.inf)
    targets[:, 1 : ks[-1] + 1] = by_components(problem.n, ks[-1])[np.array(ks) - 1]
    population = run_sampler(problem, log_rising(1, problem.n), targets, guide_tree(problem), run)
    settings = problem.settings(**run.options | population.settings, collapsed=True, random_seed=run.seed)

    def evidence(k: int, by_count: Floats) -> Evidence:
        log_evidence, se, doubts = population.estimate(by_count)
        trace = partial(_trace, problem, population, FiniteMixtures(k), run.options.get("draws", DRAWS // 2))
        return Evidence(
            log_evidence=log_evidence, se=se, method="smc", sampler="collapsed", reliable=not doubts, notes=doubts,
            problem=problem, hypothesis=k, settings=settings, trace=trace,
        ).qualified()  # fmt: skip

    found = [one if k == 1 else evidence(k, by_count) for k, by_count in zip(ks, targets, strict=True)]
    return replace(Count.of(found, "smc"), by_chain=population.log_evidences(targets))


def _trace(problem: Problem, population: Population, prior: GroupingPrior, draws: int) -> xr.DataTree:
    from gestaltzoo.inference.groupings.datatree import as_datatree

    sample = population.sample(prior.table(problem.n).by_count, draws)
    return as_datatree(problem, sample.labels[..., problem.places], prior, sample.stages, population.seed)


def draws_of(problem: Problem, prior: GroupingPrior, run: Run, guide: Tree | None = None) -> Ints:
    """Groupings (m, N) from the posterior, and nothing else."""
    table = prior.table(problem.n)
    population = run_sampler(problem, table.by_size, table.by_count[None], guide or guide_tree(problem, prior), run)
    labels = population.sample(table.by_count, run.options.get("draws", DRAWS)).labels
    return np.asarray(labels.reshape(-1, problem.n)[:, problem.places])


def groupings(problem: Problem, prior: GroupingPrior, run: Run) -> Grouping:
    table, guide = prior.table(problem.n), guide_tree(problem, prior)
    population = run_sampler(problem, table.by_size, table.by_count[None], guide, run)
    sample = population.sample(table.by_count, run.options.get("draws", DRAWS))
    best, joint = climb(problem.scores, table, np.vstack((guide.labels[problem.order], sample.labels[:, 0])))
    log_evidence, se, doubts = population.estimate(table.by_count, joint)
    probabilities, errors = population.count_probabilities(table.by_count)
    watched = sample.together_error(np.arange(problem.n)[:: -(-problem.n // WATCHED_DOTS)])
    if not doubts and not (worst := np.max([errors.max(), watched.max()])) <= LARGEST_ERROR:
        doubts = (f"The error of a probability reaches {worst:.2f}; use more particles or draws.",)
    return Grouping(
        log_evidence=log_evidence, se=se, method="smc", sampler="collapsed", reliable=not doubts, notes=doubts,
        problem=problem, prior=prior, labels=renumber(best[problem.places]), sample=sample, probabilities=probabilities,
        probability_errors=errors,
        settings=problem.settings(**prior.settings, random_seed=run.seed, **population.settings),
    ).qualified()  # fmt: skip
