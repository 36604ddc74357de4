"""A grouping as one label a dot."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Ints


def as_labels(labels: ArrayLike, n_dots: int) -> Ints:
    """Check one label a dot, of any kind, and renumber the groups 0, 1, ... in order of first appearance."""
    given = np.asarray(labels)
    if given.shape != (n_dots,):
        raise InputError(f"There must be one label for each of the {n_dots} dots, but labels has shape {given.shape}.")
    numbers: dict[Any, int] = {}
    renumbered = [numbers.setdefault(label, len(numbers)) for label in np.asarray(labels, dtype=object).tolist()]
    if any(label is None or (label == label) is False or repr(label) == "<NA>" for label in numbers):
        raise InputError("Every dot needs a label, but some labels are missing (NaN or None).")
    return np.array(renumbered, dtype=np.int64)


def renumber(labels: Ints) -> Ints:
    """The same grouping, with groups numbered 0, 1, ... in order of first appearance."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def group_sizes(groupings: Ints) -> Ints:
    """The number of dots (m, most groups) with each label, in groupings (m, N) whose labels count from 0."""
    m, width = len(groupings), int(groupings.max()) + 1
    return np.bincount((groupings + width * np.arange(m)[:, None]).ravel(), minlength=m * width).reshape(m, width)
