"""From the groupings that a search found to a proposal that holds them all."""

import numpy as np
from scipy.special import digamma, polygamma

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tempered import mixture
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.mixture import Mixture
from gestaltzoo.inference.tempered.peaks import Peaks
from gestaltzoo.inference.tempered.proposal import Proposal
from gestaltzoo.inference.tempered.search import Archive
from gestaltzoo.inference.tempered.structure import Structure

PARTICLES = 2048
MOST_GROUPS = 48
FEW_OBSERVATIONS = 30  # up to which groupings alone find every mode
STARTS = 8  # for `peaks`: this many of the heaviest groupings, and as many of the most even


def proposal_of_modes(
    archive: Archive, structure: Structure, posterior: Floats, prior_sd: Floats, rng: np.random.Generator
) -> tuple[Proposal, Floats, float]:
    """A proposal with a component for each group that matters, particles (n, dim) around the modes, and the most log
    evidence seen on the way.

    `posterior` (n, dim) is a rough sample, which supplies the coordinates that belong to no component.
    """
    library, density, k = archive.library, archive.library.density, archive.k
    # The proposal draws its blocks independently, so a mode's share is a product of as many factors as it has
    # groups. Light modes need this much more than their mass to be drawn in proportion to it.
    groups = archive.groups(archive.draw(PARTICLES, 1 / max(archive.labels[0].max() + 1, 2), rng))
    distinct, which, counts = np.unique(
        groups.reshape(PARTICLES * k, -1), axis=0, return_inverse=True, return_counts=True
    )
    which, sizes = which.reshape(PARTICLES, k), distinct.sum(axis=1).astype(np.float64)
    which = np.take_along_axis(which, np.argsort(-sizes[which], axis=1), axis=1)  # the largest group first
    kept = np.argsort(-counts * (sizes > 0))[: min(MOST_GROUPS, np.count_nonzero(sizes))]
    occupied = library.posteriors(distinct[kept], rng, steps=50)._replace(weights=counts[kept] / counts[kept].sum())

    particles = posterior[rng.integers(len(posterior), size=PARTICLES)]
    unoccupied = density.draw_prior(PARTICLES, rng)[:, structure.components]
    unoccupied = np.where(np.isfinite(unoccupied), unoccupied, particles[:, structure.components])
    near = np.zeros((len(distinct), 8), dtype=np.int64)
    near[sizes > 0] = library.draw(distinct[sizes > 0], 8, rng)
    placed = library.candidates[near[which, rng.integers(8, size=which.shape)]]
    particles[:, structure.components] = np.where(sizes[which, None] > 0, placed, unoccupied)
    empty = mixture.fit(unoccupied[:, 0], 3, None, rng)
    if len(structure.weights):
        particles[:, structure.weights] = density.with_level(np.log(rng.gamma(sizes[which] + 1)), rng)
        total = groups.shape[2] + k
        occupied, empty = (
            _with_weight(occupied, sizes[kept], total),
            _with_weight(empty, np.zeros(len(empty.weights)), total),
        )

    empty_share, seen = max(float(np.mean(sizes[which] == 0)), 0.02), -np.inf
    peaks = Peaks(density, structure, empty, prior_sd, rng)
    if groups.shape[2] > FEW_OBSERVATIONS:
        _, firsts = np.unique(which, axis=0, return_index=True)
        even = firsts[np.argsort(-np.log1p(sizes[which[firsts]]).sum(axis=1))]
        starts = np.union1d(even[:STARTS], np.arange(STARTS))
        peaks.explore(particles[starts], sizes[which[starts]] > 0)
    if peaks.found:
        occupied, seen = mixture.blend([occupied, peaks.components()], [0.4, 0.6]), peaks.found[0].log_mass
        empty_share = (empty_share + max(np.mean(~peaks.found[0].occupied), 0.02)) / 2
        particles[: PARTICLES // 2] = peaks.draw(PARTICLES // 2)
    pooled = mixture.blend([occupied, empty], [1 - empty_share, empty_share])
    if structure.exchangeable:
        mixtures = [pooled]
    else:
        particles = _arrange(density, structure, particles, rng)
        mixtures = [_reweighted(pooled, particles, block, rng) for block in structure.blocks]
    if len(structure.rest):
        mixtures += Proposal.fit([structure.rest[None]], particles, rng, most=6).widened(1.2).mixtures
    return Proposal(structure.layout, mixtures), particles, seen


def _with_weight(components: Mixture, sizes: Floats, total: int) -> Mixture:
    """Put a coordinate in front for the log weight, which given a group's size is about log Gamma(size + 1)/total."""
    scales = np.pad(components.scales, ((0, 0), (1, 0), (1, 0)))
    scales[:, 0, 0] = polygamma(1, sizes + 1)
    return Mixture.of(
        components.weights, np.column_stack((digamma(sizes + 1) - np.log(total), components.centers)), scales
    )


def _arrange(density: Density, structure: Structure, particles: Floats, rng: np.random.Generator) -> Floats:
    """Where order matters, as in stick-breaking: Metropolis moves that swap components or redraw the rest."""
    n, blocks, rows = len(particles), structure.blocks, np.arange(len(particles))[:, None]
    current = density(particles)
    for turn in range(10 * len(blocks)):
        proposed = particles.copy()
        if turn % 2 and len(structure.rest):
            proposed[:, structure.rest] = density.draw_prior(n, rng)[:, structure.rest]
        else:
            a, b = blocks[rng.integers(len(blocks), size=(2, n))]
            proposed[rows, a], proposed[rows, b] = particles[rows, b], particles[rows, a]
        reached = density(proposed)
        with np.errstate(invalid="ignore"):  # a draw from the prior cancels the prior's part of the ratio
            log_ratio = reached[1] - current[1] + (0 if turn % 2 and len(structure.rest) else reached[0] - current[0])
        moved = log_ratio > -rng.standard_exponential(n)
        particles[moved] = proposed[moved]
        current = np.where(moved, reached[0], current[0]), np.where(moved, reached[1], current[1])
    return particles


def _reweighted(pooled: Mixture, particles: Floats, block: Ints, rng: np.random.Generator) -> Mixture:
    """The same components, weighted by how often they are found in one block."""
    found = np.empty(len(particles), dtype=np.int64)
    mixture.log_density(pooled, particles, block, rng.random(len(particles)), found)
    shares = np.bincount(found, minlength=len(pooled.weights)) / len(found)
    return pooled._replace(weights=0.95 * shares + 0.05 * pooled.weights)
