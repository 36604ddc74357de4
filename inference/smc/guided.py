"""A reference built on a model's own guesses at its modes.

Tempering from the prior does not find a thin curve through many dots: a thick one explains them better at every
temperature but the last few. A zoo model therefore carries `guesses`, rough values of its variables. They decide only
where chains start. The density is still read from the graph alone, and the evidence is unbiased whatever they are.
"""

import numpy as np

from gestaltzoo.displays.dots import Floats, Ints
from gestaltzoo.inference.smc.density import Density
from gestaltzoo.inference.smc.mixture import Mixture
from gestaltzoo.inference.smc.reference import Layout, Reference

ROUNDS = 10
PROBE = 0.4  # the step of the finite differences, in sds
CLIFF = 30.0  # nats: a larger fall, as off the edge of a prior's range, counts as this
LIGHTEST = 0.02  # of the heaviest mode's weight
STEPS = np.array([0.0, 0.03, 0.1, 0.3, 0.6, 1.0])


def guided_reference(density: Density, layout: Layout, prior_draws: Floats) -> Reference | None:
    """A t distribution around the mode nearest each guess, or None if the model has no guesses."""
    guesses = density.guesses()
    if not len(guesses):
        return None
    low, typical, high = np.quantile(prior_draws, [0.16, 0.5, 0.84], axis=0)
    blocks = [columns for copies in layout for columns in copies]
    modes = [_climb(density, np.where(np.isnan(each), typical, each), blocks, (high - low) / 2) for each in guesses]
    masses = np.array([mass for mass, _, _ in modes])
    if not np.isfinite(masses.max()):
        return None
    weights = np.maximum(np.exp((masses - masses.max()) / len(blocks)), LIGHTEST)
    mixtures, first = [], 0
    for copies in layout:
        centers = np.concatenate([position[copies] for _, position, _ in modes])
        factors = np.concatenate([each[first : first + len(copies)] for _, _, each in modes])
        mixtures.append(Mixture.of(np.repeat(weights, len(copies)), centers, factors @ factors.mT))
        first += len(copies)
    return Reference(layout, mixtures)


def _climb(
    density: Density, position: Floats, blocks: list[Ints], prior_sd: Floats
) -> tuple[float, Floats, list[Floats]]:
    """Newton's method, block by block. Returns the mode's rough log mass, its place and each block's scale factor."""
    factors, height = [np.diag(0.01 * prior_sd[columns]) for columns in blocks], -np.inf
    for _ in range(ROUNDS):
        for i, columns in enumerate(blocks):
            slope, curvature = _derivatives(density, position, columns, factors[i])
            relative = factors[i] / prior_sd[columns, None]  # no direction is left much wider than the prior
            values, vectors = np.linalg.eigh(curvature + relative.T @ relative / 4)
            whitener = vectors / np.sqrt(np.clip(np.abs(values), 1 / 16, 1e4))
            factors[i] = factors[i] @ whitener
            tried = _shifted(position, columns, np.outer(STEPS, factors[i] @ (whitener.T @ slope)))
            heights = np.add(*density(tried))
            position, height = tried[heights.argmax()], heights.max()
    return float(height + sum(np.linalg.slogdet(factor)[1] for factor in factors)), position, factors


def _derivatives(density: Density, position: Floats, columns: Ints, factor: Floats) -> tuple[Floats, Floats]:
    """The log posterior's gradient and negative Hessian in one block, along the columns of `factor`."""
    i, j = np.triu_indices(len(columns))
    steps = PROBE * (factor.T[i] + factor.T[j] * (i != j)[:, None])
    heights = np.add(*density(_shifted(position, columns, np.vstack((0 * steps[:1], steps, -steps)))))
    with np.errstate(invalid="ignore"):
        forward, back = np.nan_to_num(np.clip(heights[1:] - heights[0], -CLIFF, CLIFF)).reshape(2, -1)
    falls, curvature = -(forward + back) / PROBE**2, np.empty((len(columns), len(columns)))
    own = falls[i == j]
    curvature[i, j] = curvature[j, i] = np.where(i == j, falls, (falls - own[i] - own[j]) / 2)
    return (forward - back)[i == j] / (2 * PROBE), curvature


def _shifted(position: Floats, columns: Ints, steps: Floats) -> Floats:
    positions = np.tile(position, (len(steps), 1))
    positions[:, columns] += steps
    return positions
