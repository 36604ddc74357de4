"""The order in which dots enter the filter. Any order is unbiased; a good one spares the posterior sudden changes."""

import math

import numpy as np

from gestaltzoo.displays.plane import as_complex, as_pairs
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import jit

TREES = 6  # each at an angle of its own
GOLDEN = (math.sqrt(5) - 1) / 2


def even_orders(points: Floats, n_orders: int, rng: np.random.Generator) -> Ints:
    """Random orders in which every run of dots covers the display evenly: golden-ratio steps along a k-d tree."""
    from scipy.spatial import cKDTree

    turned = as_complex(points) * np.exp(2j * np.pi * rng.random((min(n_orders, TREES), 1)))
    along = np.array([cKDTree(as_pairs(each), leafsize=1).indices for each in turned], dtype=np.int64)
    steps = np.argsort((np.arange(len(points)) * GOLDEN + rng.random((n_orders, 1))) % 1)
    return np.asarray(along[np.arange(n_orders)[:, None] % TREES, steps])


def linked_orders(points: Floats, n_orders: int, rng: np.random.Generator) -> Ints:
    """From a random dot, always the one nearest to those already in (Prim 1957), so that chains grow link by link."""
    return np.array([_grown(points.copy(), first) for first in rng.integers(len(points), size=n_orders).tolist()])


@jit()
def _grown(points: Floats, newest: int) -> Ints:
    order, gaps = np.empty(len(points), np.int64), np.full(len(points), np.inf)
    for turn in range(len(points)):
        order[turn], gaps[newest], least = newest, -1.0, np.inf
        x, y = points[newest, 0], points[newest, 1]
        for dot in range(len(points)):
            gaps[dot] = min(gaps[dot], (points[dot, 0] - x) ** 2 + (points[dot, 1] - y) ** 2)
            if 0 <= gaps[dot] < least:
                newest, least = dot, gaps[dot]
    return order
