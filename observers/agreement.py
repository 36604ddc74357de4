"""How well groupings agree: the adjusted Rand index (Hubert and Arabie 1985)."""

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.labels import as_labels
from gestaltzoo.inference.groupings.distances import Distances


def agreement(labels: ArrayLike, others: ArrayLike) -> float:
    """The adjusted Rand index of a grouping (N,) with another, or its mean over several (m, N). Chance is 0."""
    given = np.atleast_2d(others)
    if given.size == 0:
        raise InputError("There is no grouping to agree with.")
    ours = as_labels(labels, given.shape[1])
    return float(Distances.between(ours, np.array([as_labels(each, len(ours)) for each in given])).rand_index.mean())
