"""A Gaussian fitted to some of a particle's coordinates by Newton's method, with finite differences of the density."""

from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tempered.density import Density

PROBE = 0.3  # the step of the finite differences, in sds
CLIFF = 30.0  # nats: a larger fall, as off the edge of a prior's range, counts as this
STEPS = np.array([0.0, 0.03, 0.1, 0.3, 0.6, 1.0])
MOST_ROUNDS = 14


class Surface:
    """A log posterior that carries on past the ends of any flat prior, so that a mode beside one keeps its shape."""

    def __init__(self, density: Density, typical: Floats, prior_sd: Floats) -> None:
        self.density, self.typical = density, typical
        priors = density(np.vstack((typical, typical + np.diag(1e-3 * prior_sd))))[0]
        self.flat = priors[1:] == priors[0]

    def likelihood(self, positions: Floats) -> Floats:
        return np.asarray(sum(term.reshape(len(term), -1).sum(axis=1) for term in self.density.terms(positions)[1]))

    def __call__(self, positions: Floats) -> Floats:
        heights = np.add(*self.density(positions))
        if (outside := ~np.isfinite(heights)).any():
            priors = self.density(np.where(self.flat, self.typical, positions[outside]))[0]
            with np.errstate(invalid="ignore"):
                heights[outside] = np.fmax(priors + self.likelihood(positions[outside]), -np.inf)
        return np.asarray(heights)


class Peak(NamedTuple):
    """A particle (dim,), its log posterior, and directions (dim, m) whose length is one sd of the posterior there."""

    position: Floats
    height: float
    factor: Floats

    def log_mass(self, prior_sd: Floats) -> float:
        """Laplace's approximation, up to a constant."""
        relative = self.factor / prior_sd[:, None]
        return float(self.height + np.linalg.slogdet(relative.T @ relative)[1] / 2)


def climb(surface: Surface, position: Floats, factor: Floats, widest: Floats) -> Peak:
    """The highest point along the columns of `factor`, of any rough size. `widest` (dim,) bounds the sds found."""
    height = -np.inf
    for _ in range(MOST_ROUNDS):
        slope, curvature = _derivatives(surface, position, factor)
        relative = factor / widest[:, None]
        values, vectors = np.linalg.eigh(curvature + relative.T @ relative)
        whitener = vectors / np.sqrt(np.clip(np.abs(values), 1 / 25, 1e4))
        factor, step = factor @ whitener, whitener.T @ slope
        tried = position + np.outer(STEPS, factor @ step)
        heights = surface(tried)
        position, before, height = tried[heights.argmax()], heights[0], heights.max()
        if not height > before + 0.3 and np.all((np.abs(values) > 1 / 4) & (np.abs(values) < 4)):
            break
    return Peak(position, float(height), factor)


def drift(surface: Surface, peak: Peak, steps: Floats) -> Floats:
    """How a peak moves (m, dim), to first order, when coordinates that it held fixed move by each of `steps`."""
    forward, back = _corrections(surface, peak, 0.02 * np.stack((steps, -steps)))
    return np.asarray(steps + (forward - back) / 0.04)


def bends(surface: Surface, peak: Peak, drifts: Floats) -> Floats:
    """The second order (m, m, dim) of that: for i ≤ j, the term in the product of steps i and j."""
    i, j = np.triu_indices(len(drifts))
    moves = 0.3 * (drifts[i] + drifts[j] * (i != j)[:, None])
    forward, back, still = _corrections(surface, peak, np.stack((moves, -moves, 0 * moves)))
    squares, found = (forward + back - 2 * still) / (2 * 0.3**2), np.zeros((len(drifts), *drifts.shape))
    found[i, j] = squares - (squares[i == j][i] + squares[i == j][j]) * (i != j)[:, None]
    return found


def _corrections(surface: Surface, peak: Peak, moves: Floats) -> Floats:
    """The Newton step (..., dim) back to the ridge after each of these moves off a peak."""
    probes = moves[..., None, None, :] + PROBE * np.stack((peak.factor.T, -peak.factor.T))
    heights = _heights(surface, peak.position + probes, peak.height)
    return np.asarray((heights[..., 0, :] - heights[..., 1, :]) / (2 * PROBE) @ peak.factor.T)


def _heights(surface: Surface, positions: Floats, level: float) -> Floats:
    with np.errstate(invalid="ignore"):
        heights = surface(positions.reshape(-1, positions.shape[-1])) - level
    return np.asarray(np.nan_to_num(np.clip(heights, -CLIFF, CLIFF)).reshape(positions.shape[:-1]))


def _derivatives(surface: Surface, position: Floats, factor: Floats) -> tuple[Floats, Floats]:
    """The log posterior's gradient and negative Hessian along the columns of `factor`."""
    pairs: tuple[Ints, Ints] = np.triu_indices(size := factor.shape[1])
    i, j = pairs
    steps = PROBE * (factor.T[i] + factor.T[j] * (i != j)[:, None])
    forward, back = _heights(surface, position + np.stack((steps, -steps)), surface(position[None])[0])
    falls, curvature = -(forward + back) / PROBE**2, np.empty((size, size))
    own = falls[i == j]
    curvature[i, j] = curvature[j, i] = np.where(i == j, falls, (falls - own[i] - own[j]) / 2)
    return (forward - back)[i == j] / (2 * PROBE), curvature
