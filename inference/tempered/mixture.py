"""Mixtures of Student's t distributions: density, proposals that leave it invariant, and fitting by EM."""

import math
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import REORDER, jit

TILE = 256  # points handled together, in SIMD lanes
EM_STEPS = 4


class Mixture(NamedTuple):
    """M components in d dimensions."""

    weights: Floats
    """(M,), summing to 1."""
    centers: Floats
    """(M, d)."""
    factors: Floats
    """(M, d, d): the lower Cholesky factors of the scale matrices."""
    whiteners: Floats
    """(M, d, d): their inverses."""
    projections: Floats
    """(M, k, d): the k coordinates s, measured from its centre, along which a component bends. Usually k is 0."""
    bends: Floats
    """(M, k·k, d): it is displaced by Σ sᵢ·sⱼ·bend[i·k + j]. That leaves s, and so all volumes, as they were."""

    @classmethod
    def of(cls, weights: Floats, centers: Floats, scales: Floats) -> "Mixture":
        """The mixture with these scale matrices (M, d, d), and weights in these proportions."""
        factors = np.linalg.cholesky(scales)
        straight = np.empty((len(weights), 0, scales.shape[1]))
        centers = np.ascontiguousarray(centers)
        return cls(weights / weights.sum(), centers, factors, np.linalg.inv(factors), straight, straight)

    @property
    def scales(self) -> Floats:
        return self.factors @ self.factors.mT


def blend(mixtures: list[Mixture], shares: list[float]) -> Mixture:
    """One mixture that draws from each of `mixtures` in the given share."""
    k, parts = max(each.projections.shape[1] for each in mixtures), []
    for each, share in zip(mixtures, shares, strict=True):
        if each.projections.shape[1] < k:
            size, dim = each.centers.shape
            each = each._replace(projections=np.zeros((size, k, dim)), bends=np.zeros((size, k * k, dim)))
        parts.append(each._replace(weights=each.weights * share))
    return Mixture(*(np.concatenate(field) for field in zip(*parts, strict=True)))


@jit(inline="always")
def degrees_of_freedom(dim: int) -> int:
    """Heavy tails, but lighter with dimension. The sum with `dim` is even, so the density is a whole power."""
    return dim + 2 * (4 - min(dim // 2, 4) // 2)


@jit(fastmath=REORDER)
def _bend(projections: Floats, bends: Floats, sign: float, offsets: Floats, along: Floats) -> None:
    """Bend offsets (d, n) from one component's centre or, with a sign of -1, straighten them."""
    (k, dim), n = projections.shape, offsets.shape[1]
    along[:] = 0.0
    for a in range(k):
        for i in range(dim):
            entry = projections[a, i]
            for p in range(n if entry else 0):
                along[a, p] += entry * offsets[i, p]
    for pair in range(k * k):
        first, second = along[pair // k], along[pair % k]
        for i in range(dim):
            entry = sign * bends[pair, i]
            for p in range(n if entry else 0):
                offsets[i, p] += entry * first[p] * second[p]


@jit(fastmath=REORDER)
def _squared_distances(mixture: Mixture, points: Floats, out: Floats) -> None:
    """Fill `out` (M, n) with the Mahalanobis distances of points (d, n), squared."""
    dim, n = points.shape
    offsets, whitened, along = np.empty((dim, n)), np.empty(n), np.empty((mixture.projections.shape[1], n))
    for m in range(len(out)):
        distances = out[m]
        distances[:] = 0.0
        for i in range(dim):
            center = mixture.centers[m, i]
            for p in range(n):
                offsets[i, p] = points[i, p] - center
        if len(along):
            _bend(mixture.projections[m], mixture.bends[m], -1.0, offsets, along)
        for i in range(dim):
            whitened[:] = 0.0
            for j in range(i + 1):
                entry = mixture.whiteners[m, i, j]
                for p in range(n):
                    whitened[p] += entry * offsets[j, p]
            for p in range(n):
                distances[p] += whitened[p] * whitened[p]


@jit(fastmath=REORDER)
def _components(mixture: Mixture, points: Floats, distances: Floats, shares: Floats) -> Floats:
    """The log density of points (d, n). Fills `distances` and the components' `shares` of each point, both (M, n).

    Each component's density is handled as its root of order (dof + d)/2, which can neither overflow nor underflow.
    """
    dim, n = points.shape
    dof = degrees_of_freedom(dim)
    power = (dof + dim) // 2
    _squared_distances(mixture, points, distances)
    top, total, base = np.zeros(n), np.zeros(n), np.empty(n)
    for m in range(len(shares)):
        log_height = math.log(mixture.weights[m])
        for i in range(dim):
            log_height += math.log(mixture.whiteners[m, i, i])
        root = dof * math.exp(log_height / power)
        for p in range(n):
            shares[m, p] = root / (dof + distances[m, p])
            top[p] = max(top[p], shares[m, p])
    inverse = 1 / top
    for m in range(len(shares)):
        for p in range(n):
            base[p] = shares[m, p] = shares[m, p] * inverse[p]
        for _ in range(power - 1):
            for p in range(n):
                shares[m, p] *= base[p]
        for p in range(n):
            total[p] += shares[m, p]
    inverse = 1 / total
    for m in range(len(shares)):
        for p in range(n):
            shares[m, p] *= inverse[p]
    constant = math.lgamma(power) - math.lgamma(dof / 2) - dim / 2 * math.log(dof * math.pi)
    for p in range(n):
        total[p] = constant + power * math.log(top[p]) + math.log(total[p])
    return total


@jit()
def log_density(mixture: Mixture, particles: Floats, columns: Ints, chances: Floats, components: Ints) -> Floats:
    """The log density (n,) of one block of each particle, the coordinates `columns`.

    If `chances` (n,) holds uniform numbers, `components` (n,) is filled with a draw of where each block came from.
    """
    result = np.empty(len(particles))
    for start in range(0, len(particles), TILE):
        n = min(TILE, len(particles) - start)
        points = np.empty((len(columns), n))
        for i, column in enumerate(columns):
            for p in range(n):
                points[i, p] = particles[start + p, column]
        distances, shares = np.empty((2, len(mixture.weights), n))
        result[start : start + n] = _components(mixture, points, distances, shares)
        for p in range(n if len(chances) else 0):
            components[start + p] = _pick(shares[:, p], chances[start + p])
    return result


@jit(inline="always")
def _pick(shares: Floats, chance: float) -> int:
    for m in range(len(shares) - 1):
        chance -= shares[m]
        if chance < 0:
            return m
    return len(shares) - 1


@jit(fastmath=REORDER)
def propose(
    mixture: Mixture, particles: Floats, columns: Ints, components: Ints, steps: Floats, rng: np.random.Generator
) -> None:
    """Move one block of each particle, and its component, in place, by a kernel that is reversible for the mixture.

    A step in (0, 1] is a Crank-Nicolson step within the block's component, where 1 forgets the start. A step of 0
    leaves the block alone, and one above 1 draws it afresh from the whole mixture.
    """
    dim = len(columns)
    dof = degrees_of_freedom(dim)
    column, noise, along = np.empty((dim, 1)), np.empty(dim), np.empty((mixture.projections.shape[1], 1))
    offset = column.reshape(dim)
    for p, step in enumerate(steps):
        if step == 0:
            continue
        if step > 1:
            components[p] = _pick(mixture.weights, rng.random())
        m = components[p]
        if step > 1:
            offset[:] = 0.0
            kept, spread = 0.0, math.sqrt(dof / rng.chisquare(dof))
        else:
            distance = 0.0
            for i in range(dim):
                offset[i] = particles[p, columns[i]] - mixture.centers[m, i]
            if len(along):
                _bend(mixture.projections[m], mixture.bends[m], -1.0, column, along)
            for i in range(dim):
                whitened = 0.0
                for j in range(i + 1):
                    whitened += mixture.whiteners[m, i, j] * offset[j]
                distance += whitened * whitened
            kept, spread = math.sqrt(1 - step * step), step * math.sqrt((dof + distance) / rng.chisquare(dof + dim))
        for i in range(dim):
            noise[i] = spread * rng.standard_normal()
            value = kept * offset[i]
            for j in range(i + 1):
                value += mixture.factors[m, i, j] * noise[j]
            offset[i] = value
        if len(along):
            _bend(mixture.projections[m], mixture.bends[m], 1.0, column, along)
        for i in range(dim):
            particles[p, columns[i]] = mixture.centers[m, i] + offset[i]


@jit(fastmath=REORDER)
def _moments(mixture: Mixture, points: Floats) -> tuple[Floats, Floats, Floats]:
    """One E step on points (d, n): each component's count, centre and scatter."""
    dim, n = points.shape
    dof = degrees_of_freedom(dim)
    distances, shares = np.empty((2, len(mixture.weights), n))
    _components(mixture, points, distances, shares)
    centers, scatters = np.empty_like(mixture.centers), np.empty_like(mixture.factors)
    offsets, weights, counts = np.empty((dim, n)), np.empty(n), np.empty(len(shares))
    for m in range(len(shares)):
        count, total = 0.0, 1e-300
        for p in range(n):
            weights[p] = shares[m, p] * (dof + dim) / (dof + distances[m, p])
            count += shares[m, p]
            total += weights[p]
        counts[m] = count
        for i in range(dim):
            center = 0.0
            for p in range(n):
                center += weights[p] * points[i, p]
            centers[m, i] = center = center / total
            for p in range(n):
                offsets[i, p] = points[i, p] - center
            for j in range(i + 1):
                scatter = 0.0
                for p in range(n):
                    scatter += weights[p] * offsets[i, p] * offsets[j, p]
                scatters[m, i, j] = scatters[m, j, i] = scatter
    return counts, centers, scatters


def fit(points: Floats, size: int, start: Mixture | None, rng: np.random.Generator) -> Mixture:
    """A mixture of at most `size` components fitted to points (n, d), by a few steps of EM from `start`.

    The lightest components of `start` make way for new ones around random points, which is how new modes are found.
    """
    by_axis = np.ascontiguousarray(points.T)
    if start is None:
        low, center, high = np.quantile(points, [0.16, 0.5, 0.84], axis=0)
        variances = np.maximum((high - low) / 2, 1e-12 * np.abs(center) + 1e-150) ** 2
        start = _improved(Mixture.of(np.ones(1), center[None], np.diag(variances)[None]), by_axis)
    if size == 1:
        heaviest = [np.argmax(start.weights)]
        return _improved(Mixture(np.ones(1), *(field[heaviest] for field in start[1:])), by_axis)

    kept = np.argsort(-start.weights)[: size - max(size // 5, 1)]
    weights, centers, scales = list(start.weights[kept]), list(start.centers[kept]), list(start.scales[kept])
    seeds = points[rng.integers(len(points), size=size - len(kept))]
    homes = np.empty(len(seeds), dtype=np.int64)
    log_density(start, seeds, np.arange(points.shape[1]), rng.random(len(seeds)), homes)
    n_near = len(points) // (2 * size)
    for seed, home in zip(seeds, homes, strict=True):
        distances = np.square(start.whiteners[home] @ (by_axis - seed[:, None])).sum(axis=0)
        weights.append(0.5 / size)
        near = points[np.argpartition(distances, n_near)[:n_near]]
        centers.append(near.mean(axis=0))
        scales.append(np.cov(near.T, bias=True) + 0.02 * start.scales[home])
    return _improved(Mixture.of(np.array(weights), np.array(centers), np.array(scales)), by_axis)


def _improved(mixture: Mixture, by_axis: Floats) -> Mixture:
    dim = len(by_axis)
    for _ in range(EM_STEPS):
        counts, centers, scatters = _moments(mixture, by_axis)
        alive = counts >= min(dim + 2, counts.max())
        # The old scale counts as `dim` points, which keeps a component off the copies that resampling makes.
        scales = (scatters + dim * mixture.scales) / (counts + dim)[:, None, None] * (1 + 1e-12 * np.eye(dim))
        mixture = Mixture.of(counts[alive], centers[alive], scales[alive])
    return mixture
