"""Adaptive pilot runs, which learn the temperatures, the proposals and the number of moves."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.montecarlo import relative_ess, resample, reweight
from gestaltzoo.inference.running.progress import Tick
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.proposal import Layout, Proposal
from gestaltzoo.inference.tempered.tempering import SNAPSHOTS, Particles, Path, Plan, Stage, Walk

TARGET_ACCEPTANCE = 0.3
MOST_STAGES = 500


class Effort(NamedTuple):
    """How hard a pilot works."""

    most_moves: int
    """Between snapshots."""
    seeds: int = 384
    kept_share: float = 0.5
    """The effective share of particles that a rise in β leaves."""
    memory: float = 0.25
    """The rank correlation with their starting log ratio at which particles count as mixed."""
    refit: bool = True
    """Whether to fit a proposal at each stage, or to propose from the path's start throughout."""


class Pilot(NamedTuple):
    """One adaptive run."""

    plan: Plan
    log_evidence: float
    """Slightly biased by the adaptation: a check, not a result."""
    positions: Floats
    """(n, dim): particles from the posterior."""
    history: Floats
    """(n, dim): particles from all along the path."""

    def proposal(self, rng: np.random.Generator) -> Proposal:
        """A proposal fitted to the posterior."""
        last = self.plan.stages[-1].proposal
        return Proposal.fit(last.layout, self.positions, rng, last)


def run_pilot(path: Path, layout: Layout, effort: Effort, rng: np.random.Generator, tick: Tick) -> Pilot:
    """Temper one population along `path`."""
    n_seeds = max(effort.seeds, min(max(blocks.shape[1] for blocks in layout) ** 2, 4096))
    particles = path.draw(n_seeds * SNAPSHOTS, rng)
    beta, step, log_evidence = 0.0, 0.5, 0.0
    stages: list[Stage] = []
    history, proposal = [], path.start
    while beta < 1:
        if len(stages) == MOST_STAGES:
            raise InputError(f"Tempering reached only β = {beta:.2g} in {MOST_STAGES} stages; is the model proper?")
        rise = _next_rise(particles.log_ratio, 1 - beta, effort.kept_share)
        weights, increment = reweight(particles.log_ratio[None], rise)
        beta, log_evidence = 1.0 if rise == 1 - beta else beta + rise, log_evidence + increment[0]
        if effort.refit or proposal is None:
            proposal = Proposal.fit(layout, particles.positions[resample(weights, weights.size, rng)], rng, proposal)
        seeds = particles.take(resample(weights, n_seeds, rng))
        particles, step, moves = _move_until_mixed(Walk(path, seeds, beta, proposal, rng), step, effort)
        stages.append(Stage(beta, proposal, step, moves))
        history.append(particles.positions[SNAPSHOTS - 1 :: SNAPSHOTS])
        tick()
    return Pilot(Plan(path, stages), log_evidence, particles.positions, np.concatenate(history))


def _next_rise(log_ratio: Floats, room: float, kept_share: float) -> float:
    """The largest rise in β, up to `room`, that keeps enough of the particles."""
    possible = log_ratio[np.isfinite(log_ratio)]
    if len(possible) == 0:
        return room
    gaps = possible - possible.max()

    def surplus(log_rise: float) -> float:
        return float(relative_ess(np.exp(math.exp(log_rise) * gaps))) - kept_share

    return room if surplus(math.log(room)) >= 0 else math.exp(brentq(surplus, -720, math.log(room), xtol=0.01))


def _move_until_mixed(walk: Walk, step: float, effort: Effort) -> tuple[Particles, float, int]:
    """Move, tuning the step, until the seeds have forgotten their log ratio and have moved a whole step on average.

    Only moves that happened count, so stuck particles run to the limit rather than stopping early.
    """
    start_ranks = walk.particles.log_ratio.argsort().argsort()
    states: list[Particles] = []
    travelled = 0.0
    while len(states) < SNAPSHOTS * effort.most_moves:
        for _ in range(SNAPSHOTS):
            step, distance = _move_and_tune(walk, step)
            travelled += distance
            states.append(walk.particles)
        if (
            travelled > 1
            and np.corrcoef(start_ranks, walk.particles.log_ratio.argsort().argsort())[0, 1] < effort.memory
        ):
            break
    moves = len(states) // SNAPSHOTS
    return Particles.interleave(states[moves - 1 :: moves]), step, moves


def _move_and_tune(walk: Walk, step: float) -> tuple[float, float]:
    """Move once. Returns a better step, and the mean squared length of the local steps that were taken."""
    moved, local = walk.move(step)
    return min(step * math.exp(moved[local].mean() - TARGET_ACCEPTANCE), 1.0), float(np.mean(moved * local) * step**2)


def settle(density: Density, layout: Layout, positions: Floats, rng: np.random.Generator) -> Proposal:
    """A fine fit to the posterior: particles from a pilot spread out, by fitting and moving in turn."""
    path, step = Path(density), 0.5
    particles, proposal = path.evaluate(positions), Proposal.fit(layout, positions, rng, most=24, rounds=2)
    for _ in range(2):
        walk = Walk(path, particles, 1.0, proposal.widened(1.1), rng)
        for _ in range(5):
            step, _ = _move_and_tune(walk, step)
        particles = walk.particles
        proposal = Proposal.fit(layout, particles.positions, rng, proposal, most=24)
    return proposal
