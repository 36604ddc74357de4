"""Arithmetic on weights that are held as logarithms."""

import math

import numpy as np

from gestaltzoo.displays.types import Floats
from gestaltzoo.models.jit import jit


def log_total(log_weights: Floats) -> float:
    """log Σ exp(log_weights)."""
    top = log_weights.max()
    return float(top + np.log(np.exp(log_weights - top).sum())) if top > -np.inf else -math.inf


def normalised(log_weights: Floats) -> Floats:
    """The weights as probabilities."""
    return np.exp(log_weights - log_total(log_weights))


@jit(fastmath=True, forceinline=True)
def quick_exp(x: float) -> float:
    """exp(x) for x <= 0, to 13 digits, or e^-60 below that. Unlike the library's, it runs in SIMD lanes."""
    x = max(x, -60.0) / 256
    y = 1 + x * (1 / 7 + x * (1 / 56 + x * (1 / 504 + x * (1 / 5040 + x / 55440))))
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * y / 720)))))
    y = (y * y) * (y * y)
    y = (y * y) * (y * y)
    y = (y * y) * (y * y)
    return (y * y) * (y * y)
