"""A normalised distribution fitted to particles, from which moves are proposed and chains can start."""

from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tempered import mixture
from gestaltzoo.inference.tempered.mixture import Mixture

FITTED_POINTS = 4096
MOST_COMPONENTS = 16
JUMP = 2.0  # the step that draws a block afresh

type Layout = list[Ints]
"""The coordinates of a particle, split into blocks. Each entry is (copies, d): blocks that can swap places."""


class Proposal(NamedTuple):
    """Independent blocks, each from a mixture of t distributions.

    Exchangeable blocks share one mixture, so the proposal has every relabelling of whatever it has learnt.
    """

    layout: Layout
    mixtures: list[Mixture]

    @classmethod
    def fit(
        cls,
        layout: Layout,
        particles: Floats,
        rng: np.random.Generator,
        start: "Proposal | None" = None,
        most: int = MOST_COMPONENTS,
        rounds: int = 1,
    ) -> "Proposal":
        """Fit equally weighted particles (n, dim), with as many components, up to `most`, as they can support."""
        mixtures = []
        for i, blocks in enumerate(layout):
            dim = blocks.shape[1]
            points = particles[:, blocks].reshape(-1, dim)
            points = points[rng.permutation(len(points))[: max(FITTED_POINTS, 256 * most, 8 * dim**2)]]
            size = int(np.clip(len(points) // (3 * dim**2 + 100), 1, most))
            fitted = mixture.fit(points, size, start.mixtures[i] if start else None, rng)
            for _ in range(rounds - 1):
                fitted = mixture.fit(points, size, fitted, rng)
            mixtures.append(fitted)
        return cls(layout, mixtures)

    @classmethod
    def blend(cls, proposals: list["Proposal"], shares: list[float]) -> "Proposal":
        """The proposal whose blocks come from each of `proposals` in the given share."""
        by_block = zip(*(proposal.mixtures for proposal in proposals), strict=True)
        return cls(proposals[0].layout, [mixture.blend(list(mixtures), shares) for mixtures in by_block])

    def widened(self, by: float) -> "Proposal":
        """The same, with every component `by` times as wide."""
        wider = [each._replace(factors=each.factors * by, whiteners=each.whiteners / by) for each in self.mixtures]
        return Proposal(self.layout, wider)

    @property
    def blocks(self) -> list[tuple[Mixture, Ints]]:
        """Each block's mixture and columns."""
        return [(each, columns) for each, blocks in zip(self.mixtures, self.layout, strict=True) for columns in blocks]

    def log_density(self, particles: Floats) -> Floats:
        """The log density (n,) of particles (n, dim)."""
        return self._evaluate(particles, np.empty((len(self.blocks), 0)))[0]

    def locate(self, particles: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """The log density (n,), and a draw (blocks, n) of the component that each block came from."""
        return self._evaluate(particles, rng.random((len(self.blocks), len(particles))))

    def _evaluate(self, particles: Floats, chances: Floats) -> tuple[Floats, Ints]:
        total, components = np.zeros(len(particles)), np.empty(chances.shape, dtype=np.int64)
        for (each, columns), chance, component in zip(self.blocks, chances, components, strict=True):
            total += mixture.log_density(each, particles, columns, chance, component)
        return total, components

    def propose(
        self, particles: Floats, components: Ints, steps: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Ints]:
        """New particles and components, after a step (blocks, n) of each block. See `mixture.propose`."""
        particles, components = particles.copy(), components.copy()
        for (each, columns), component, step in zip(self.blocks, components, steps, strict=True):
            mixture.propose(each, particles, columns, component, step, rng)
        return particles, components

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        """`n` independent particles."""
        shape = (len(self.blocks), n)
        blank = np.empty((n, sum(blocks.size for blocks in self.layout)))
        return self.propose(blank, np.empty(shape, dtype=np.int64), np.full(shape, JUMP), rng)[0]
