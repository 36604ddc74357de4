"""The taper exp(-t⁴) along an axis, and the polynomials Q₀, Q₁, ... that are orthonormal under it (Freud 1976)."""

import math

import numpy as np

from gestaltzoo.displays.types import Floats

TAPER_AREA = 2 * math.gamma(1.25)
MOST_WIGGLES = 9
WIGGLE_FLOOR = 0.25  # times the noise: wiggles this small cannot be seen, and smaller ones would make a funnel


def _recurrence() -> Floats:
    """a₀, a₁, ... in t·Qₖ = aₖ₊₁·Qₖ₊₁ + aₖ·Qₖ₋₁, by Freud's equation 4aₖ²(aₖ₋₁² + aₖ² + aₖ₊₁²) = k."""
    squares = [0.0, math.gamma(0.75) / math.gamma(0.25)]
    for k in range(1, MOST_WIGGLES + 2):
        squares.append(k / (4 * squares[k]) - squares[k] - squares[k - 1])
    return np.sqrt(squares)


def _monomials() -> Floats:
    table = np.eye(1, MOST_WIGGLES + 3).repeat(MOST_WIGGLES + 3, axis=0)
    for k in range(MOST_WIGGLES + 2):
        table[k + 1] = (np.roll(table[k], 1) - RECURRENCE[k] * table[k - 1]) / RECURRENCE[k + 1]
    return table[3:]


RECURRENCE = _recurrence()
MONOMIALS = _monomials()
"""Row k holds the coefficients of 1, t, t², ... in Qₖ₊₃."""
