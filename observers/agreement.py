"""How well groupings agree: the adjusted Rand index (Hubert and Arabie 1985)."""

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.labels import as_labels
from gestaltzoo.displays.types import Floats, Ints


def agreement(labels: ArrayLike, others: ArrayLike) -> float:
    """The adjusted Rand index of a grouping (N,) with another, or its mean over several (m, N). Chance is 0."""
    given = np.atleast_2d(others)
    if given.size == 0:
        raise InputError("There is no grouping to agree with.")
    ours = as_labels(labels, given.shape[1])
    return float(rand_indices(ours, np.array([as_labels(each, len(ours)) for each in given])).mean())


def rand_indices(labels: Ints, others: Ints) -> Floats:
    """The index (m,) of checked labels (N,) with each of `others` (m, N)."""
    n = len(labels)
    ours, theirs, shared = _pairs(labels[None]), _pairs(others), _pairs(others.astype(np.int64) * n + labels)
    chance = ours * theirs / max(n * (n - 1) / 2, 1)
    room = (ours + theirs) / 2 - chance
    return np.asarray(np.divide(shared - chance, room, out=np.ones(len(others)), where=room > 1e-9))


def _pairs(groupings: Ints) -> Floats:
    """How many pairs of dots share a label in each row: once sorted, each dot pairs with those before it in its run."""
    ordered, places = np.sort(groupings, axis=1), np.arange(groupings.shape[1])
    starts = np.where(np.diff(ordered, prepend=-1) != 0, places, 0)
    return np.asarray((places - np.maximum.accumulate(starts, axis=1)).sum(axis=1), dtype=np.float64)
