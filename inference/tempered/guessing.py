"""Rough values of a hypothesis's variables, which tell SMC where to look. See `guided`."""

from typing import Any

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.tree.regrowing import likely_groupings
from gestaltzoo.models.contract import Guess, ObjectClass, with_model


def guesses(problem: Problem, hypothesis: int | Ints) -> list[Guess]:
    """Guesses whose arrays have the objects as their first axis. NaN marks what is not guessed."""
    points, objects = problem.points, with_model(problem.objects)
    if not objects.guesses(points[:1]):
        return []
    if not isinstance(hypothesis, int):
        return _of_grouping(points, objects, hypothesis, int(hypothesis.max()) + 1)
    found = []
    for labels in likely_groupings(problem, hypothesis):
        weights = {"weights": (np.bincount(labels, minlength=hypothesis) + 1) / (len(points) + hypothesis)}
        found += [Guess(values | weights, steps) for values, steps in _of_grouping(points, objects, labels, hypothesis)]
    return found


def _of_grouping(points: Floats, objects: ObjectClass, labels: Ints, k: int) -> list[Guess]:
    """Every group's first guess, and then each of the other guesses in turn."""
    options = [objects.guesses(points[labels == label]) for label in range(labels.max() + 1)]
    first = [each[0] for each in options]
    others = [[*first[:i], other, *first[i + 1 :]] for i, each in enumerate(options) for other in each[1:]]
    return [Guess(*(_stacked(field, k) for field in zip(*chosen, strict=True))) for chosen in (first, *others)]


def _stacked(by_object: tuple[dict[str, Any], ...], k: int) -> dict[str, Floats]:
    stacked: dict[str, Floats] = {}
    for row, named in enumerate(by_object):
        for name, value in named.items():
            stacked.setdefault(name, np.full((k, *np.shape(value)), np.nan))[row] = value
    return stacked
