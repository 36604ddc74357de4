"""The answers of SMC on the zoo's PyMC models. PyMC is imported only when one is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tempered.guessing import guesses
from gestaltzoo.models.contract import with_model

if TYPE_CHECKING:
    import pymc as pm


def model_of(problem: Problem, hypothesis: int | Ints) -> pm.Model:
    """The PyMC model of a checked hypothesis."""
    from gestaltzoo.models.hypotheses import labelled_model, mixture_model

    objects, guess = with_model(problem.objects), partial(guesses, problem, hypothesis)
    if isinstance(hypothesis, int):
        return mixture_model(problem.points, objects, hypothesis, guess)
    return labelled_model(problem.points, objects, hypothesis, guess)


def labels(problem: Problem, hypothesis: int | Ints, run: Run) -> Evidence:
    """SMC on the model of a grouping, or of a number of components above 1."""
    from gestaltzoo.inference.tempered.sampler import smc

    result = smc(model_of(problem, hypothesis), **run.arguments)
    return replace(result, problem=problem, hypothesis=hypothesis, settings=problem.settings(**result.settings))


def one_object(problem: Problem, rows: Ints, run: Run) -> Evidence:
    """SMC on the model in which these dots, alone, are one object."""
    return labels(replace(problem, points=problem.points[rows]), np.zeros(len(rows), dtype=np.int64), run)


def components(problem: Problem, ks: Sequence[int], run: Run) -> Count:
    """Each K has a random stream of its own."""
    found = []
    with progress("Each number of components", run.progressbar and len(ks) > 1, sum(ks) - (ks[0] == 1)) as tick:
        for k in ks:
            result = labels(problem, problem.hypothesis(k, None), replace(run, seed=run.stream(k)))
            found.append(replace(result, settings=run.options | result.settings | {"random_seed": run.seed}))
            tick(k * (k > 1))
    return Count.of(found, "smc")
