"""Adaptive pilot runs, which learn the temperatures, the proposals and the number of moves."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import Floats
from gestaltzoo.inference.montecarlo import effective_share, resample, reweight
from gestaltzoo.inference.progress import Tick
from gestaltzoo.inference.smc.density import Density
from gestaltzoo.inference.smc.reference import Layout, Reference
from gestaltzoo.inference.smc.tempering import SNAPSHOTS, Particles, Path, Plan, Stage, Walk

SEEDS = 384
KEPT_SHARE = 0.5  # the effective share of particles that a rise in β leaves
TARGET_ACCEPTANCE = 0.3
MOST_STAGES = 500


class Pilot(NamedTuple):
    """One adaptive run."""

    plan: Plan
    log_evidence: float
    """Slightly biased by the adaptation: a check, not a result."""
    positions: Floats
    """(n, dim): particles from the posterior."""
    history: Floats
    """(n, dim): particles from all along the path."""

    def reference(self, rng: np.random.Generator) -> Reference:
        """A reference fitted to the posterior."""
        last = self.plan.stages[-1].reference
        return Reference.fit(last.layout, self.positions, rng, last)


def run_pilot(path: Path, layout: Layout, most_moves: int, rng: np.random.Generator, tick: Tick, seeds: int = SEEDS) -> Pilot:
    """Temper one population along `path`, with at most `most_moves` moves between snapshots."""
    n_seeds = max(seeds, min(max(blocks.shape[1] for blocks in layout) ** 2, 4096))
    particles = path.draw(n_seeds * SNAPSHOTS, rng)
    beta, step, log_evidence = 0.0, 0.5, 0.0
    stages: list[Stage] = []
    history = []
    while beta < 1:
        if len(stages) == MOST_STAGES:
            raise InputError(f"Tempering reached only β = {beta:.2g} in {MOST_STAGES} stages; is the model proper?")
        rise = _next_rise(particles.gain, 1 - beta)
        weights, increment = reweight(particles.gain[None], rise)
        beta, log_evidence = 1.0 if rise == 1 - beta else beta + rise, log_evidence + increment[0]
        fitted = particles.positions[resample(weights, len(particles.gain), rng)]
        reference = Reference.fit(layout, fitted, rng, stages[-1].reference if stages else path.start)
        seeds = particles.take(resample(weights, n_seeds, rng))
        particles, step, moves = _move_until_mixed(Walk(path, seeds, beta, reference, rng), step, most_moves)
        stages.append(Stage(beta, reference, step, moves))
        history.append(particles.positions[SNAPSHOTS - 1 :: SNAPSHOTS])
        tick()
    return Pilot(Plan(path, stages), log_evidence, particles.positions, np.concatenate(history))


def _next_rise(gain: Floats, room: float) -> float:
    """The largest rise in β, up to `room`, that keeps enough of the particles."""
    possible = gain[np.isfinite(gain)]
    if len(possible) == 0:
        return room
    gaps = possible - possible.max()

    def surplus(log_rise: float) -> float:
        return float(effective_share(np.exp(math.exp(log_rise) * gaps))) - KEPT_SHARE

    return room if surplus(math.log(room)) >= 0 else math.exp(brentq(surplus, -720, math.log(room), xtol=0.01))


def _move_until_mixed(walk: Walk, step: float, most_moves: int) -> tuple[Particles, float, int]:
    """Move, tuning the step, until the seeds have forgotten their gain and have moved a whole step on average.

    Only moves that happened count, so stuck particles run to the limit rather than stopping early.
    """
    start_ranks = walk.particles.gain.argsort().argsort()
    states, travelled = [], 0.0
    for moves in range(1, most_moves + 1):
        for _ in range(SNAPSHOTS):
            moved, local = walk.move(step)
            travelled += np.mean(moved * local) * step**2
            step = min(step * math.exp(moved[local].mean() - TARGET_ACCEPTANCE), 1.0)
            states.append(walk.particles)
        if travelled > 1 and np.corrcoef(start_ranks, walk.particles.gain.argsort().argsort())[0, 1] < 0.25:
            break
    return Particles.interleave(states[moves - 1 :: moves]), step, moves


def settle(density: Density, layout: Layout, positions: Floats, rng: np.random.Generator) -> Reference:
    """One t distribution a block for the mode that `positions` lie near: fit and move until the fit stops improving."""
    path, step, best, idle = Path(density), 0.5, -np.inf, 0
    seeds, reference = path.evaluate(positions), Reference.fit(layout, positions, rng, most=1)
    for _ in range(30):
        walk = Walk(path, seeds, 1.0, reference.widened(1.2), rng)
        particles, step, _ = _move_until_mixed(walk, step, 1)
        seeds, reference = walk.particles, Reference.fit(layout, particles.positions, rng, reference, most=1)
        entropy = sum(np.log(mixture.factors[0].diagonal()).sum() for mixture in reference.mixtures)
        quality = np.median(particles.log_start + particles.gain) + entropy
        best, idle = max(best, quality), 0 if quality > best + 0.3 else idle + 1
        if idle == 2:
            break
    return reference
