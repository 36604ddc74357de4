"""Rough values of a hypothesis's variables, which tell SMC where to look. See `smc.guided`."""

import numpy as np

from gestaltzoo.displays.dots import Floats, Ints
from gestaltzoo.inference.regrowing import likely_groupings
from gestaltzoo.models.contract import Guess, ObjectClass


def guesses(points: Floats, objects: ObjectClass, hypothesis: int | Ints) -> list[dict[str, Floats]]:
    """Each guess maps variables to values with the objects as their first axis. NaN marks what is not guessed."""
    if not objects.guesses(points[:1]):
        return []
    if not isinstance(hypothesis, int):
        return _of_grouping(points, objects, hypothesis, int(hypothesis.max()) + 1)
    found = []
    for labels in likely_groupings(points, objects, hypothesis):
        weights = (np.bincount(labels, minlength=hypothesis) + 1) / (len(points) + hypothesis)
        found += [guess | {"weights": weights} for guess in _of_grouping(points, objects, labels, hypothesis)]
    return found


def _of_grouping(points: Floats, objects: ObjectClass, labels: Ints, k: int) -> list[dict[str, Floats]]:
    """Every group's first guess, and then each of the other guesses in turn."""
    options = [objects.guesses(points[labels == label]) for label in range(labels.max() + 1)]
    first = [each[0] for each in options]
    others = [[*first[:i], other, *first[i + 1 :]] for i, each in enumerate(options) for other in each[1:]]
    return [_stacked(chosen, k) for chosen in (first, *others)]


def _stacked(by_object: list[Guess], k: int) -> dict[str, Floats]:
    stacked: dict[str, Floats] = {}
    for row, guess in enumerate(by_object):
        for name, value in guess.items():
            stacked.setdefault(name, np.full((k, *np.shape(value)), np.nan))[row] = value
    return stacked
