"""Arithmetic on weights that are held as logarithms."""

import math

import numpy as np

from gestaltzoo.displays.types import Floats


def log_total(log_weights: Floats) -> float:
    """log Σ exp(log_weights)."""
    top = log_weights.max()
    return float(top + np.log(np.exp(log_weights - top).sum())) if top > -np.inf else -math.inf


def normalised(log_weights: Floats) -> Floats:
    """The weights as probabilities."""
    return np.exp(log_weights - log_total(log_weights))
