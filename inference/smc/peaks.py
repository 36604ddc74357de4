"""The modes of a mixture whose components overlap, climbed on the model's whole density.

The search over groupings sees a sample of the observations, each wholly in one group, so it undervalues components
that show only in all the data together. Here its groupings are starts for scoring steps, whose curvature is the outer
product of the observations' gradients (Berndt, Hall, Hall and Hausman 1974). The best peaks then have components
split and dropped. Importance sampling gives each peak's mass.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gestaltzoo.displays.dots import Flags, Floats, Ints
from gestaltzoo.inference.smc.density import Density
from gestaltzoo.inference.smc.mixture import Mixture
from gestaltzoo.inference.smc.reference import Reference
from gestaltzoo.inference.smc.structure import Structure

PROBE = 1e-7  # the step of the finite differences, in prior sds
STEPS = np.array([0.0, 0.05, 0.2, 0.5, 1.0, 2.0])
MOST_STEPS = 40
DRAWS = 192
HOPELESS = 25.0  # nats behind the best peak, past which one has no offspring
MOST_SPLITS = 8  # of one peak
KEPT = 6


class Peak(NamedTuple):
    """A particle (dim,), the components (K,) that hold observations, and a root (dim, free) of its covariance."""

    log_mass: float
    """Of one order of its components. It is an unbiased estimate of at most the evidence."""
    height: float
    position: Floats
    occupied: Flags
    factor: Floats


class Peaks:
    """The peaks found so far in an exchangeable mixture. `empty` is the posterior of a component that holds nothing."""

    def __init__(
        self, density: Density, structure: Structure, empty: Mixture, prior_sd: Floats, rng: np.random.Generator
    ) -> None:
        self.density, self.structure, self.prior_sd, self.rng = density, structure, prior_sd, rng
        self.empty, self.found = empty, list[Peak]()

    def explore(self, starts: Floats, occupied: Flags) -> None:
        """Climb from particles (n, dim), and then from the offspring of the best peak of each size."""
        for start in zip(starts, occupied, strict=True):
            self._add(*start)
        parents: set[float] = set()
        for _ in range(2 * len(self.structure.blocks)):
            leaders = {peak.occupied.sum(): peak for peak in reversed(self.found)}.values()
            hopeful = [peak for peak in leaders if peak.log_mass > self.found[0].log_mass - HOPELESS]
            if not (fresh := [peak for peak in hopeful if peak.height not in parents]):
                break
            parents.add((parent := max(fresh, key=lambda peak: peak.log_mass)).height)
            for start in self._offspring(parent):
                self._add(*start)

    def components(self) -> Mixture:
        """The occupied components of the best peaks. Blocks are drawn independently, so masses count by a root."""
        best = self.found[:KEPT]
        shares = softmax([peak.log_mass / max(int(best[0].occupied.sum()), 2) for peak in best]) + 1e-3
        parts = [
            (share, peak.position[block], 1.2 * peak.factor[block] @ peak.factor[block].T)
            for share, peak in zip(shares, best, strict=True)
            for block in self.structure.blocks[peak.occupied]
        ]
        return Mixture.of(*map(np.array, zip(*parts, strict=True)))

    def _add(self, position: Floats, occupied: Flags) -> None:
        with np.errstate(all="ignore"):
            peak = self._climb(position, occupied)
        if peak and not any(
            abs(peak.height - other.height) < 0.3 and occupied.sum() == other.occupied.sum() for other in self.found
        ):
            self.found = sorted([*self.found, peak], key=lambda each: -each.log_mass)

    def _offspring(self, peak: Peak) -> Iterator[tuple[Floats, Flags]]:
        """Each heavy component split in two, with an empty one or else the lightest; and the lightest dropped."""
        blocks, weights = self.structure.blocks, self.structure.weights
        by_weight = np.argsort(np.where(peak.occupied, peak.position[weights] if len(weights) else 0.0, -np.inf))
        held, spare = by_weight[peak.occupied[by_weight]], by_weight[0]
        for split in np.resize(held[held != spare][::-1], min(2 * len(held), MOST_SPLITS)):
            shift = peak.factor[blocks[split]] @ self.rng.standard_normal(peak.factor.shape[1])
            position = peak.position.copy()
            position[blocks[[split, spare]]] = peak.position[blocks[split]] + np.outer((2, -2), shift)
            position[weights[[split, spare]] if len(weights) else []] -= math.log(2)
            yield position, peak.occupied | (np.arange(len(blocks)) == spare)
        if len(held) > 1 and len(weights):
            yield peak.position, peak.occupied & (np.arange(len(blocks)) != held[0])

    def _climb(self, start: Floats, occupied: Flags) -> Peak | None:
        density, weights, idle = self.density, self.structure.weights, self.structure.blocks[~occupied]
        free, position = np.setdiff1d(np.arange(density.dim), idle), start.copy()
        units, level = np.diag(self.prior_sd)[free], np.zeros(len(free))
        position[idle] = self.empty.centers[self.empty.weights.argmax()]
        for _ in range(MOST_STEPS):
            if len(weights):  # their common level has a narrow prior of its own, which holds it at 0
                position[weights] = density.with_level(np.where(occupied, position[weights], -30)[None], None)[0]
                level = units[:, weights] @ np.exp(position[weights]) / density.level_sd
            prior, pointwise = density.pointwise(np.vstack((position, position + PROBE * units)), slice(None))
            gradients = (pointwise[1:] - pointwise[0]) / PROBE
            if not np.isfinite(gradients).all():
                return None
            information = gradients @ gradients.T + np.outer(level, level) + np.eye(len(free))
            step = np.linalg.solve(information, gradients.sum(axis=1) + (prior[1:] - prior[0]) / PROBE) @ units
            prior, pointwise = density.pointwise(tried := position + np.outer(STEPS, step), slice(None))
            heights = np.fmax(prior + pointwise.sum(axis=1), -np.inf)
            if not heights.max() > heights[0] + 0.02:
                break
            position = tried[heights.argmax()]
        values, vectors = np.linalg.eigh(information)
        factor = units.T @ (vectors / np.sqrt(np.maximum(values, 1)))
        log_mass = self._log_mass(position, factor, free, idle)
        return Peak(log_mass, heights[0], position, occupied, factor) if np.isfinite(log_mass) else None

    def _log_mass(self, position: Floats, factor: Floats, free: Ints, idle: Ints) -> float:
        noise = self.rng.standard_normal((DRAWS, len(free)))
        drawn = position + noise @ factor.T
        log_proposal = -(np.square(noise) + math.log(2 * math.pi)).sum(axis=1) / 2 - np.linalg.slogdet(factor[free])[1]
        empty = Reference([np.arange(idle.shape[1])[None]], [self.empty])
        for block in idle:
            drawn[:, block] = empty.draw(DRAWS, self.rng)
            log_proposal += empty.log_density(drawn[:, block].copy())
        return float(np.logaddexp.reduce(np.add(*self.density(drawn)) - log_proposal) - math.log(DRAWS))
