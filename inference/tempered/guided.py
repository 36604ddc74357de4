"""A proposal built on a model's own guesses at its modes.

Tempering from the prior does not find a thin curve through many dots: a thick one explains them better at every
temperature but the last few. A zoo model therefore carries `guesses`, rough values of its variables. They decide only
where chains start. The density is still read from the graph alone, and the evidence is unbiased whatever they are.

One Gaussian at each mode is not enough. A curve's length and noise set the scale of its other variables, and chains
that start at the neck of that funnel come out a nat too low, with a small error. So a guess also names such soft
directions. They are covered by a lattice, with a Gaussian at each node that bends with the ridge (as in INLA: Rue,
Martino and Chopin 2009).
"""

import heapq
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.mixture import Mixture
from gestaltzoo.inference.tempered.newton import Peak, Surface, bends, climb, drift
from gestaltzoo.inference.tempered.proposal import Layout, Proposal
from gestaltzoo.models.logs import normalised

MOST_NODES = 200  # of one lattice
MOST_COMPONENTS = 128  # of one block's mixture
MOST_SOFT = 3  # directions of one block
DEPTH = 4.0  # nats below the best node, at which a lattice ends
FINE, COARSE = 0.85, 1.7  # sds between nodes, where the other variables' posterior changes shape and where it does not
OVERLAP = 0.5  # a node's sd, in spacings
LIGHTEST = 0.01  # of the heaviest guess's weight


class Patch(NamedTuple):
    """Gaussians over one block's coordinates: log masses (M,), and then the fields of a `Mixture`."""

    log_masses: Floats
    centers: Floats
    scales: Floats
    projections: Floats
    bends: Floats


def by_object(density: Density) -> Layout | None:
    """One block for each object of a model that guesses its modes, if it has no other variables."""
    counts = {columns.shape[:1] for columns, _ in density.variables}
    if len(counts) > 1 or counts == {()} or not len(density.guesses[0]):
        return None
    return list(np.hstack([columns.reshape(len(columns), -1) for columns, _ in density.variables])[:, None])


def guided_proposal(density: Density, layout: Layout, typical: Floats, prior_sd: Floats) -> Proposal | None:
    """Gaussians that cover the posterior near each guess, or None if the model has no guesses."""
    blocks = [(entry, columns) for entry, copies in enumerate(layout) for columns in copies]
    patches: dict[tuple[int, bytes], Patch] = {}
    found, surface = [], Surface(density, typical, prior_sd)
    for values, steps in zip(*density.guesses, strict=True):
        position = np.where(np.isnan(values), typical, values)
        explorers = [_Explorer(surface, columns, values, steps, prior_sd) for _, columns in blocks]
        for explorer in explorers:
            position = explorer.settle(position)
        keys = [(entry, values[columns].round(9).tobytes()) for entry, columns in blocks]
        for key, explorer in zip(keys, explorers, strict=True):
            patches[key] = patches.get(key) or explorer.cover(position)
        height = surface(position[None])[0]
        found.append((height + sum(np.logaddexp.reduce(patches[key].log_masses) for key in keys), keys))
    if not (found := [each for each in found if np.isfinite(each[0])]):
        return None
    shares, top = dict.fromkeys((key for _, keys in found for key in keys), 0.0), max(mass for mass, _ in found)
    for mass, keys in found:  # blocks are drawn independently, so each takes a root of its guess's mass
        shares |= {key: shares[key] + max(np.exp((mass - top) / len(blocks)), LIGHTEST) for key in keys}
    return Proposal(
        layout, [_mixed([(shares[key], patches[key]) for key in shares if key[0] == i]) for i in range(len(layout))]
    )


def _mixed(patches: list[tuple[float, Patch]]) -> Mixture:
    """The heaviest Gaussians, and the best of every patch."""
    within = [normalised(patch.log_masses) for _, patch in patches]
    weights = np.concatenate([share * each for (share, _), each in zip(patches, within, strict=True)])
    best = np.concatenate([each == each.max() for each in within])
    kept = np.argsort(-weights - best * weights.max())[: max(MOST_COMPONENTS, len(patches))]
    joined = Patch(*(np.concatenate(field)[kept] for field in zip(*(patch for _, patch in patches), strict=True)))
    scales = joined.scales * (1 + 1e-9 * np.eye(joined.scales.shape[1]))
    return Mixture.of(weights[kept] + 1e-12, joined.centers, scales)._replace(
        projections=joined.projections, bends=joined.bends
    )


class _Explorer:
    """Covers one block's posterior, with the other blocks held where they are."""

    def __init__(self, surface: Surface, columns: Ints, values: Floats, steps: Floats, prior_sd: Floats) -> None:
        self.surface, self.columns, self.prior_sd, density = surface, columns, prior_sd, surface.density
        self.widest = prior_sd * np.where(surface.flat, 1, 100)  # a flat prior has no curvature to bound it
        mine = np.isin(np.arange(density.dim), columns)
        weight = np.isin(
            np.arange(density.dim), [c for each in density.variables if each.simplex for c in each.columns]
        )
        self.movable = mine & (weight | ~np.isnan(values[mine & ~weight]).all())  # an empty object stays at its prior
        by_variable = [np.isin(np.arange(density.dim), each.columns) & mine for each in density.variables]
        self.steps = np.array([np.where(flags, steps, 0) for flags in by_variable if np.isfinite(steps[flags]).any()])
        self.steps = self.steps.reshape(-1, density.dim)[:MOST_SOFT]

    def settle(self, position: Floats) -> Floats:
        """Climb in all but the soft directions. Coordinates that the likelihood ignores are left alone."""
        likelihoods = self.surface.likelihood(
            np.vstack((position, position + np.diag(1e-3 * self.prior_sd)[self.movable]))
        )
        self.movable[self.movable] = likelihoods[1:] != likelihoods[0]
        directions = np.linalg.svd(self.steps[:, self.movable] / self.prior_sd[self.movable])[2][len(self.steps) :]
        factor = np.zeros((len(position), len(directions)))
        factor[self.movable] = 0.003 * self.prior_sd[self.movable, None] * directions.T
        self.peak = climb(self.surface, position, factor, self.widest)
        return self.peak.position

    def _moved(self, peak: Peak, step: Floats) -> tuple[float, Peak]:
        start = peak.position + drift(self.surface, peak, step[None])[0]
        reached = climb(self.surface, start, peak.factor, self.widest)
        return reached.log_mass(self.prior_sd), reached

    def cover(self, position: Floats) -> Patch:
        """The lattice, grown from its heaviest nodes. Its masses are relative to the density at `position`."""
        level = self.surface(position[None])[0]
        first = climb(self.surface, position, self.peak.factor, self.widest)
        top = first.log_mass(self.prior_sd)
        for step in self.steps:
            (forward, beside), (back, _) = self._moved(first, step), self._moved(first, -step)
            sd = float(np.clip(np.nan_to_num(2 * top - forward - back, nan=1.0), 1 / 4, 9)) ** -0.5
            stretches = np.linalg.svd(np.linalg.lstsq(first.factor, beside.factor)[0], compute_uv=False)
            step *= sd * (FINE if np.abs(np.log(stretches)).max(initial=0) * sd > 0.4 else COARSE)
        origin, units = (0,) * len(self.steps), np.eye(len(self.steps), dtype=int)
        nodes, heap = {origin: (top, first)}, [(-top, origin)]
        while heap and len(nodes) < MOST_NODES and -heap[0][0] > top - DEPTH:
            _, index = heapq.heappop(heap)
            for move in np.vstack((units, -units)):
                if (place := tuple((index + move).tolist())) not in nodes:
                    nodes[place] = mass, _ = self._moved(nodes[index][1], move @ self.steps)
                    if np.isfinite(mass):
                        top = max(top, mass)
                        heapq.heappush(heap, (-mass, place))
        masses, peaks = zip(*(each for each in nodes.values() if not each[0] < top - DEPTH - 2), strict=True)
        cell = np.log(np.linalg.norm(self.steps / self.prior_sd, axis=1) / np.sqrt(2 * np.pi)).sum()
        return Patch(np.array(masses) + cell - level, *map(np.array, zip(*map(self._shape, peaks), strict=True)))

    def _shape(self, peak: Peak) -> tuple[Floats, Floats, Floats, Floats]:
        """A node's centre, covariance, projections and bends."""
        drifts, k, columns = drift(self.surface, peak, self.steps), len(self.steps), self.columns
        factor = np.hstack((peak.factor, OVERLAP * drifts.T))[columns]
        scale = factor @ factor.T + np.diag((self.prior_sd * ~self.movable)[columns] ** 2)
        projections, curved = np.zeros((MOST_SOFT, len(columns))), np.zeros((MOST_SOFT, MOST_SOFT, len(columns)))
        relative = (self.steps / self.prior_sd)[:, columns]
        projections[:k] = relative / self.prior_sd[columns] / np.square(relative).sum(axis=1, keepdims=True)
        curved[:k, :k] = bends(self.surface, peak, drifts)[..., columns]
        return peak.position[columns], scale, projections, curved.reshape(-1, len(columns))
