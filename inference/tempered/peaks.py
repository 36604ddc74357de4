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

from gestaltzoo.displays.types import Flags, Floats
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.mixture import Mixture
from gestaltzoo.inference.tempered.proposal import Proposal
from gestaltzoo.inference.tempered.structure import Structure
from gestaltzoo.models.logs import log_total, normalised

PROBE = 1e-7  # the step of the finite differences, in prior sds
STEPS = np.array([0.0, 0.05, 0.2, 0.5, 1.0, 2.0])
MOST_STEPS = 40
DRAWS = 192
HOPELESS = 25.0  # nats behind the best peak, past which one has no offspring
MOST_SPLITS = 8  # of one peak
KEPT = 6


class Peak(NamedTuple):
    """A particle (dim,), the components (K,) that hold observations, and a root (dim, free) of its covariance.

    Its other components are idle: they have no weight, or lie where the prior put them.
    """

    log_mass: float
    """Of one order of its components. It is an unbiased estimate of at most the evidence."""
    log_likelihood: float
    position: Floats
    occupied: Flags
    factor: Floats


class Peaks:
    """The peaks found so far in a mixture. `empty` is the posterior of a component that holds nothing."""

    def __init__(
        self, density: Density, structure: Structure, empty: Mixture, prior_sd: Floats, rng: np.random.Generator
    ) -> None:
        self.density, self.structure, self.prior_sd, self.rng = density, structure, prior_sd, rng
        self.empty, self.found = Proposal([np.arange(structure.blocks.shape[1])[None]], [empty]), list[Peak]()

    def explore(self, starts: Floats, occupied: Flags) -> None:
        """Climb from particles (n, dim), and then from the offspring of the best peak of each size."""
        for start in zip(starts, occupied, strict=True):
            self._add(*start)
        parents: set[float] = set()
        for _ in range(2 * len(self.structure.blocks)):
            leaders = {peak.occupied.sum(): peak for peak in reversed(self.found)}.values()
            hopeful = [peak for peak in leaders if peak.log_mass > self.found[0].log_mass - HOPELESS]
            if not (fresh := [peak for peak in hopeful if peak.log_likelihood not in parents]):
                break
            parents.add((parent := max(fresh, key=lambda peak: peak.log_mass)).log_likelihood)
            for start in self._offspring(parent):
                self._add(*start)

    def _shares(self) -> Floats:
        """Of the best peaks. A proposal draws its blocks independently, so their masses count by a root."""
        root = max(int(self.found[0].occupied.sum()), 2)
        masses = np.array([peak.log_mass for peak in self.found[:KEPT]])
        return normalised(np.maximum(masses - masses[0], -20) / root)

    def components(self) -> Mixture:
        """The occupied components of the best peaks."""
        parts = [
            (share, peak.position[block], 1.2 * peak.factor[block] @ peak.factor[block].T)
            for share, peak in zip(self._shares(), self.found, strict=False)
            for block in self.structure.blocks[peak.occupied]
        ]
        weights, centers, scales = map(np.array, zip(*parts, strict=True))
        return Mixture.of(weights, centers, scales * (1 + 1e-9 * np.eye(centers.shape[1])))

    def draw(self, n: int) -> Floats:
        """Particles (n, dim) around the best peaks."""
        counts = self.rng.multinomial(n, self._shares())
        return np.vstack([self._around(peak, m)[0] for peak, m in zip(self.found, counts.tolist(), strict=False)])

    def _add(self, position: Floats, occupied: Flags) -> None:
        with np.errstate(all="ignore"):
            peak = self._climb(position, occupied)
        if peak and not any(
            abs(peak.log_likelihood - other.log_likelihood) < 0.3 and occupied.sum() == other.occupied.sum()
            for other in self.found
        ):
            self.found = sorted([*self.found, peak], key=lambda each: -each.log_mass)

    def _offspring(self, peak: Peak) -> Iterator[tuple[Floats, Flags]]:
        """Each heavy component split in two, with an empty one or else the lightest; and the lightest dropped."""
        blocks, weights = self.structure.blocks, self.structure.weights
        heaviness = peak.position[weights] if len(weights) else -np.arange(len(blocks))
        by_weight = np.argsort(np.where(peak.occupied, heaviness, -np.inf), kind="stable")
        held, spare = by_weight[peak.occupied[by_weight]], by_weight[0]
        for split in np.resize(held[held != spare][::-1], min(2 * len(held), MOST_SPLITS)):
            shift = peak.factor[blocks[split]] @ self.rng.standard_normal(peak.factor.shape[1])
            position = peak.position.copy()
            position[blocks[[split, spare]]] = peak.position[blocks[split]] + np.outer((2, -2), shift)
            position[weights[[split, spare]] if len(weights) else []] -= math.log(2)
            yield position, peak.occupied | (np.arange(len(blocks)) == spare)
        if len(held) > 1:
            position = peak.position.copy()
            position[blocks[held[0]]] = self.empty.draw(1, self.rng)[0]
            yield position, peak.occupied & (np.arange(len(blocks)) != held[0])

    def _climb(self, start: Floats, occupied: Flags) -> Peak | None:
        density, weights, idle = self.density, self.structure.weights, self.structure.blocks[~occupied]
        free, position = np.setdiff1d(np.arange(density.dim), idle), start.copy()
        units, level, eye = np.diag(self.prior_sd)[free], np.zeros(len(free)), np.eye(len(free))
        for _ in range(MOST_STEPS):
            if len(weights):  # their common level has a narrow prior of its own, which holds it at 0
                position[weights] = density.with_level(np.where(occupied, position[weights], -30)[None], None)[0]
                level = units[:, weights] @ np.exp(position[weights]) / density.level_sd
            prior, pointwise = density.pointwise(np.vstack((position, position + PROBE * units)), slice(None))
            gradients = (pointwise[1:] - pointwise[0]) / PROBE
            information = (gradients @ gradients.T + np.outer(level, level)) * (1 + 1e-10 * eye) + eye
            if not np.isfinite(information).all():
                return None
            step = np.linalg.solve(information, gradients.sum(axis=1) + (prior[1:] - prior[0]) / PROBE) @ units
            prior, pointwise = density.pointwise(tried := position + np.outer(STEPS, step), slice(None))
            heights = np.fmax(prior + pointwise.sum(axis=1), -np.inf)
            if not heights.max() > heights[0] + 0.02:
                break
            position = tried[heights.argmax()]
        values, vectors = np.linalg.eigh(information)
        factor = units.T @ (vectors / np.sqrt(np.maximum(values, 1)))
        peak = Peak(math.nan, pointwise[0].sum(), position, occupied, factor)
        drawn, log_proposal = self._around(peak, DRAWS)
        log_mass = log_total(np.add(*density(drawn)) - log_proposal) - math.log(DRAWS)
        return peak._replace(log_mass=log_mass) if np.isfinite(log_mass) else None

    def _around(self, peak: Peak, n: int) -> tuple[Floats, Floats]:
        """Particles from a peak's Gaussian, with its idle components drawn afresh; and their log density."""
        idle, noise = self.structure.blocks[~peak.occupied], self.rng.standard_normal((n, peak.factor.shape[1]))
        drawn, log_volume = peak.position + noise @ peak.factor.T, np.linalg.slogdet(np.delete(peak.factor, idle, 0))[1]
        log_density = -(np.square(noise) + math.log(2 * math.pi)).sum(axis=1) / 2 - log_volume
        for block in idle:
            drawn[:, block] = placed = self.empty.draw(n, self.rng)
            log_density += self.empty.log_density(placed)
        return drawn, log_density
