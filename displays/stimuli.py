"""Displays with a known grouping."""

import numpy as np

from gestaltzoo.displays.checks import number_above, one_of, whole_number
from gestaltzoo.displays.dots import Floats, Ints


def blobs(
    k: int,
    dots_each: int,
    separation: float,
    *,
    aspect: float = 1.0,
    layout: str = "ring",
    random_seed: int | np.random.Generator | None = None,
) -> tuple[Floats, Ints]:
    """Draw `k` Gaussian clusters, and return their dots (k·dots_each, 2) and true labels.

    Parameters
    ----------
    k, dots_each
        The number of clusters, and of dots in each.
    separation
        The distance between neighbouring centres. The unit is the geometric mean of a cluster's two sds.
    aspect
        The ratio of a cluster's two sds. Each cluster lies at a random angle.
    layout
        Centres lie on a regular polygon ("ring") or in a "row".
    """
    k, dots_each = whole_number("k", k), whole_number("dots_each", dots_each)
    stretch = np.sqrt(number_above("aspect", aspect, 0))
    rng = np.random.default_rng(random_seed)
    if one_of("layout", layout, ("ring", "row")) == "row" or k == 1:
        centers = separation * (np.arange(k) - (k - 1) / 2 + 0j)
    else:
        centers = separation / (2 * np.sin(np.pi / k)) * np.exp(2j * np.pi * np.arange(k) / k)
    labels = np.repeat(np.arange(k), dots_each)
    along, across = rng.standard_normal((2, len(labels)))
    turns = np.exp(1j * rng.uniform(0, np.pi, k))
    dots = centers[labels] + turns[labels] * (along * stretch + 1j * across / stretch)
    return np.column_stack((dots.real, dots.imag)), labels
