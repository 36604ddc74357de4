"""Principal axes: plain, weighted and robust (Cohen, Singh and Maloney 2008).

An orientation is in degrees anticlockwise from the x axis, in (-90, 90]. Dots that have no longest direction give NaN.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, number_above, one_of
from gestaltzoo.displays.dots import as_points, center_and_size
from gestaltzoo.displays.types import Floats
from gestaltzoo.models.jit import jit

ROUND = 1e-9  # the share by which the two variances must differ for there to be an axis
MOST_ROUNDS = 500
WEIGHT_STEPS = 4001


def wrapped(angle: ArrayLike) -> Floats:
    """The same orientation in (-90, 90]. Applied to a difference, it gives the shorter turn."""
    return np.asarray(90 - (90 - np.asarray(angle, dtype=np.float64)) % 180)


def standardized(dots: ArrayLike) -> Floats:
    """The dots with their centroid at the origin and an RMS radius of 1."""
    points = as_points(dots)
    center, size = center_and_size(points)
    return (points - center) / size


def scatter(points: Floats, weights: Floats) -> Floats:
    """The scatter (..., 2, 2) of standardized dots about their weighted mean, for weights (..., N)."""
    sums = weights @ points
    squares = np.tensordot(weights, points[:, :, None] * points[:, None], axes=1)
    return np.asarray(squares - sums[..., None] * sums[..., None, :] / weights.sum(axis=-1)[..., None, None])


def major_axis(matrix: Floats) -> Floats:
    """The orientation (...) of the leading eigenvector of symmetric matrices (..., 2, 2)."""
    xx, xy, yy = matrix[..., 0, 0], matrix[..., 0, 1], matrix[..., 1, 1]
    has_axis = np.hypot(2 * xy, xx - yy) > ROUND * (xx + yy) + 1e-14
    return np.where(has_axis, wrapped(np.degrees(np.arctan2(2 * xy, xx - yy)) / 2), np.nan)


def principal_axis(dots: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The orientation, in degrees, of the line with the least weighted sum of squared distances to the dots."""
    points = standardized(dots)
    given = np.ones(len(points)) if weights is None else np.asarray(weights, dtype=np.float64)
    if given.shape != (len(points),) or not (np.isfinite(given).all() and given.min() >= 0 and given.any()):
        raise InputError(f"There must be a finite weight for each of the {len(points)} dots: none negative, not all 0.")
    return float(major_axis(scatter(points, given / given.max())))


def subcluster_weight(dots: ArrayLike, subcluster: ArrayLike, setting: float, most: float = 2.0) -> float:
    """The weight alpha, from 0 to `most`, on a sub-cluster's dots that brings the principal axis closest to a setting.

    `subcluster` (N,) is true for those dots, and the others have weight 1. `setting` is in degrees.
    """
    points, inside = standardized(dots), np.asarray(subcluster)
    if inside.shape != (len(points),) or set(inside.tolist()) != {0, 1}:
        raise InputError(f"subcluster must be true or false for each of the {len(points)} dots, with some of each.")
    alphas = np.linspace(0, number_above("most", most, 0), WEIGHT_STEPS)
    axes = major_axis(scatter(points, np.where(inside, alphas[:, None], 1.0)))
    if not np.nanmax(np.abs(wrapped(np.diff(axes))), initial=0) > 1e-9:
        return math.nan  # the sub-cluster does not turn the axis, so every weight fits alike
    return float(alphas[np.nanargmin(np.abs(wrapped(axes - number_above("setting", setting, -math.inf))))])


class RobustAxis(NamedTuple):
    angle: float
    weights: Floats
    """(N,): each dot's weight in the last round."""
    converged: bool


def robust_axis(dots: ArrayLike, k: float = 1.5, *, falloff: str = "printed", sd: str = "weighted") -> RobustAxis:
    """Huber's robust principal axis: weigh each dot by its z-scored distance from the axis, refit, and repeat.

    Parameters
    ----------
    k
        Dots with |z| up to this have weight 1.
    falloff
        Past it the weight is k/z² as "printed" in the paper, which jumps at k, or the "continuous" (k/z)².
    sd
        The residuals' sd is "weighted" by the last round's weights, or "plain". The paper does not say which.
    """
    points, k = standardized(dots), number_above("k", k, 0)
    top = k if one_of("falloff", falloff, ("printed", "continuous")) == "printed" else k**2
    weighted = one_of("sd", sd, ("weighted", "plain")) == "weighted"
    weights = np.ones(len(points))
    has_axis = not np.isnan(major_axis(scatter(points, weights)))
    converged = has_axis and _reweigh(points[:, 0] + 1j * points[:, 1], weights, k, top, weighted)
    return RobustAxis(float(major_axis(scatter(points, weights))), weights, converged)


@jit()
def _reweigh(dots: np.ndarray, weights: Floats, k: float, top: float, weighted: bool) -> bool:
    """Iterate the weights in place. With dots as complex numbers, Σ w·dot² points at twice the axis's angle."""
    for _ in range(MOST_ROUNDS):
        centered = dots - (weights * dots).sum() / weights.sum()
        residuals = (centered * np.exp(-0.5j * np.angle((weights * centered**2).sum()))).imag
        variance = (weights * residuals**2).sum() / weights.sum() if weighted else residuals.var()
        squares = (residuals if weighted else residuals - residuals.mean()) ** 2 / max(variance, 1e-24)
        before = weights.copy()
        weights[:] = np.where(squares <= k**2, 1.0, np.minimum(top / squares, 1.0))
        if np.abs(weights - before).max() < 1e-9:
            return True
    return False
