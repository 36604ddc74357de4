"""Whether a model is a mixture. The zoo's own say so; for any other, it is found by experiment on the density."""

from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.proposal import Layout


class Structure(NamedTuple):
    """Where a mixture's parts lie in a particle."""

    components: Ints
    """(K, d): each component's own coordinates."""
    weights: Ints
    """(K,): the coordinates of a simplex of weights; empty if the weights take another form."""
    rest: Ints
    """All other coordinates."""
    exchangeable: bool
    """Whether components can swap places, with their weights, and leave the density as it was."""

    @property
    def blocks(self) -> Ints:
        """Each component's weight, if it has one, and then its own coordinates."""
        return np.column_stack((self.weights, self.components)) if len(self.weights) else self.components

    @property
    def layout(self) -> Layout:
        blocks = [self.blocks] if self.exchangeable else [block[None] for block in self.blocks]
        return [*blocks, self.rest[None]] if len(self.rest) else blocks


def find_structure(density: Density, particles: Floats) -> Structure | None:
    """Try each length that variables' first axes have as a number of components, on particles from the prior."""
    if density.n_objects:
        mixture = density.hints.mixture
        return mixture and _as_mixture(density, density.n_objects)._replace(exchangeable=mixture == "exchangeable")
    for k in sorted({len(columns) for columns, _ in density.variables if columns.ndim} - {0, 1}):
        found = _as_mixture(density, k)
        if found.components.size and _is_mixture(density, particles, found.components):
            return found._replace(exchangeable=_is_exchangeable(density, particles, found.blocks))
    return None


def _as_mixture(density: Density, k: int) -> Structure:
    """The variables whose first axis has this length, taken as so many components."""
    along = [variable for variable in density.variables if variable.columns.shape[:1] == (k,)]
    own = np.hstack(
        [np.empty((k, 0), np.int64), *(columns.reshape(k, -1) for columns, simplex in along if not simplex)]
    )
    weights = next((columns for columns, simplex in along if simplex), np.empty(0, dtype=np.int64))
    return Structure(own, weights, np.setdiff1d(np.arange(density.dim), [*own.flat, *weights]), True)


def _is_mixture(density: Density, particles: Floats, components: Ints) -> bool:
    """Whether each observation's density is an average over the components, in which every one of them counts."""
    alone = []
    for columns in components:
        copies = particles.copy()
        copies[:, components] = particles[:, None, columns]
        alone.append(density.pointwise(copies, slice(200))[1])
    mixed, low, high = density.pointwise(particles, slice(200))[1], np.min(alone, axis=0), np.max(alone, axis=0)
    clear = np.isfinite(low) & (high - low > 1e-3)
    slack = 1e-7 * (1 + np.abs(mixed))
    between = (mixed >= low - slack) & (mixed <= high + slack)
    just_one = (np.abs(np.array(alone) - mixed) <= 1e-7 * slack).any(
        axis=0
    )  # as in a hierarchical model, or under a given grouping
    return bool(clear.any() and between[clear].all() and just_one[clear].mean() < 0.9)


def _is_exchangeable(density: Density, particles: Floats, blocks: Ints) -> bool:
    original = np.array(density(particles))
    for permuted in (np.roll(blocks, 1, axis=0), blocks[[1, 0, *range(2, len(blocks))]]):  # these generate all others
        moved = particles.copy()
        moved[:, blocks] = particles[:, permuted]
        if not np.allclose(density(moved), original, rtol=1e-7, atol=1e-7):
            return False
    return True
