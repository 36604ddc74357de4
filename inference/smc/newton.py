"""A Gaussian fitted to some of a particle's coordinates by Newton's method, with finite differences of the density."""

from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.dots import Floats, Ints
from gestaltzoo.inference.smc.density import Density

PROBE = 0.3  # the step of the finite differences, in sds
CLIFF = 30.0  # nats: a larger fall, as off the edge of a prior's range, counts as this
STEPS = np.array([0.0, 0.03, 0.1, 0.3, 0.6, 1.0])
MOST_ROUNDS = 14


class Peak(NamedTuple):
    """A particle (dim,), its log posterior, and directions (dim, m) whose length is one sd of the posterior there."""

    position: Floats
    height: float
    factor: Floats

    def log_mass(self, prior_sd: Floats) -> float:
        """Laplace's approximation, up to a constant."""
        relative = self.factor / prior_sd[:, None]
        return float(self.height + np.linalg.slogdet(relative.T @ relative)[1] / 2)


def climb(density: Density, position: Floats, factor: Floats, widest: Floats) -> Peak:
    """The highest point along the columns of `factor`, of any rough size. `widest` (dim,) bounds the sds found."""
    height = -np.inf
    for _ in range(MOST_ROUNDS):
        slope, curvature = _derivatives(density, position, factor)
        relative = factor / widest[:, None]
        values, vectors = np.linalg.eigh(curvature + relative.T @ relative)
        whitener = vectors / np.sqrt(np.clip(np.abs(values), 1 / 25, 1e4))
        factor, step = factor @ whitener, whitener.T @ slope
        tried = position + np.outer(STEPS, factor @ step)
        heights = np.add(*density(tried))
        position, before, height = tried[heights.argmax()], heights[0], heights.max()
        if not height > before + 0.3 and np.all((np.abs(values) > 1 / 4) & (np.abs(values) < 4)):
            break
    return Peak(position, float(height), factor)


def drift(density: Density, peak: Peak, steps: Floats) -> Floats:
    """How a peak moves (m, dim), to first order, when coordinates that it held fixed move by each of `steps`."""
    forward, back = _corrections(density, peak, 0.02 * np.stack((steps, -steps)))
    return np.asarray(steps + (forward - back) / 0.04)


def bends(density: Density, peak: Peak, drifts: Floats) -> Floats:
    """The second order (m, m, dim) of that: for i ≤ j, the term in the product of steps i and j."""
    i, j = np.triu_indices(len(drifts))
    moves = 0.3 * (drifts[i] + drifts[j] * (i != j)[:, None])
    forward, back, still = _corrections(density, peak, np.stack((moves, -moves, 0 * moves)))
    squares, found = (forward + back - 2 * still) / (2 * 0.3**2), np.zeros((len(drifts), *drifts.shape))
    found[i, j] = squares - (squares[i == j][i] + squares[i == j][j]) * (i != j)[:, None]
    return found


def _corrections(density: Density, peak: Peak, moves: Floats) -> Floats:
    """The Newton step (..., dim) back to the ridge after each of these moves off a peak."""
    probes = moves[..., None, None, :] + PROBE * np.stack((peak.factor.T, -peak.factor.T))
    heights = _heights(density, peak.position + probes, peak.height)
    return np.asarray((heights[..., 0, :] - heights[..., 1, :]) / (2 * PROBE) @ peak.factor.T)


def _heights(density: Density, positions: Floats, level: float) -> Floats:
    with np.errstate(invalid="ignore"):
        heights = np.add(*density(positions.reshape(-1, density.dim))) - level
    return np.asarray(np.nan_to_num(np.clip(heights, -CLIFF, CLIFF)).reshape(positions.shape[:-1]))


def _derivatives(density: Density, position: Floats, factor: Floats) -> tuple[Floats, Floats]:
    """The log posterior's gradient and negative Hessian along the columns of `factor`."""
    pairs: tuple[Ints, Ints] = np.triu_indices(size := factor.shape[1])
    i, j = pairs
    steps = PROBE * (factor.T[i] + factor.T[j] * (i != j)[:, None])
    forward, back = _heights(density, position + np.stack((steps, -steps)), np.add(*density(position[None]))[0])
    falls, curvature = -(forward + back) / PROBE**2, np.empty((size, size))
    own = falls[i == j]
    curvature[i, j] = curvature[j, i] = np.where(i == j, falls, (falls - own[i] - own[j]) / 2)
    return (forward - back)[i == j] / (2 * PROBE), curvature
