"""The three steps of tempered SMC, on several independent chains at once: reweight, resample and move.

The chains follow the path start^(1 - β) · posterior^β from β = 0 to 1, where `start` is the prior or a fitted
proposal. They are waste-free (Dau and Chopin 2022): a stage resamples a few seeds, moves them many times, and
keeps the states along the way as its particles.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Flags, Floats, Ints
from gestaltzoo.inference.montecarlo import relative_ess, resample, reweight
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.proposal import JUMP, Proposal

SNAPSHOTS = 8  # states kept from each seed's run of moves
LOCAL_SHARE = 0.5  # of the moves; the others draw one, two or all blocks afresh


class Particles(NamedTuple):
    """The particles of all chains, chain after chain."""

    positions: Floats
    """(n, dim)."""
    log_start: Floats
    """(n,): the log density at β = 0."""
    log_ratio: Floats
    """(n,): the log posterior, unnormalised, minus `log_start`. From the prior, this is the log likelihood."""

    def take(self, rows: Ints) -> "Particles":
        return Particles(*(field[rows] for field in self))

    @classmethod
    def interleave(cls, snapshots: list["Particles"]) -> "Particles":
        """The states of the same seeds at several times, seed after seed."""
        return cls(
            *(np.stack(field, axis=1).reshape(-1, *field[0].shape[1:]) for field in zip(*snapshots, strict=True))
        )


class Path(NamedTuple):
    """The distributions between a start and the posterior."""

    density: Density
    start: Proposal | None = None
    """None for the prior."""

    def evaluate(self, positions: Floats) -> Particles:
        prior, likelihood = self.density(positions)
        if self.start is None:
            return Particles(positions, prior, likelihood)
        log_start = self.start.log_density(positions)
        return Particles(positions, log_start, prior + likelihood - log_start)

    def draw(self, n: int, rng: np.random.Generator) -> Particles:
        """`n` independent particles from the start."""
        return self.evaluate(self.density.draw_prior(n, rng) if self.start is None else self.start.draw(n, rng))


class Walk:
    """Metropolis-Hastings moves at one temperature, for all seeds at once.

    Every proposal is reversible for the proposal, so the acceptance ratio is that of target / proposal. A local
    move shifts all blocks within their components; a jump draws some blocks afresh, and can change mode.
    """

    def __init__(self, path: Path, seeds: Particles, beta: float, proposal: Proposal, rng: np.random.Generator) -> None:
        self.path, self.particles, self.beta, self.proposal, self.rng = path, seeds, beta, proposal, rng
        log_proposal, self._components = proposal.locate(seeds.positions, rng)
        self._log_weight = seeds.log_start + beta * seeds.log_ratio - log_proposal

    def move(self, step: float) -> tuple[Flags, Flags]:
        """Move once, with local steps of about this size. Returns which seeds moved, and which tried a local move."""
        n_blocks, n = self._components.shape
        kind, size, chance = self.rng.random((3, n))
        local = kind < LOCAL_SHARE
        steps = np.tile(np.minimum(step * 4 ** (size - 0.5), 1.0) * local, (n_blocks, 1))
        steps[:, kind > (3 + LOCAL_SHARE) / 4] = JUMP
        for jumpers in (np.flatnonzero(~local), np.flatnonzero(~local & (size < 0.6))):
            steps[self.rng.integers(n_blocks, size=len(jumpers)), jumpers] = JUMP

        positions, components = self.proposal.propose(self.particles.positions, self._components, steps, self.rng)
        with np.errstate(invalid="ignore"):
            proposed = self.path.evaluate(positions)
            log_weight = self.beta * proposed.log_ratio
            if self.proposal is not self.path.start:
                log_weight += proposed.log_start - self.proposal.log_density(positions)
            moved = np.isfinite(log_weight) & (np.log1p(-chance) < log_weight - self._log_weight)
        stayed = np.flatnonzero(~moved)
        for new, old in zip((*proposed, log_weight), (*self.particles, self._log_weight), strict=True):
            new[stayed] = old[stayed]
        components[:, stayed] = self._components[:, stayed]
        self.particles, self._log_weight, self._components = proposed, log_weight, components
        return moved, local


class Stage(NamedTuple):
    """What the chains do at one temperature. A pilot run settles it beforehand."""

    beta: float
    proposal: Proposal
    step: float
    moves_per_snapshot: int


class Plan(NamedTuple):
    """A whole run, fixed in advance. Chains that follow it adapt nothing, so each one's evidence is unbiased."""

    path: Path
    stages: list[Stage]
    at_least: float = -np.inf
    """The most log evidence that any exploratory run saw. Chains that find much less have missed something."""
    doubts: tuple[str, ...] = ()


class StageReport(NamedTuple):
    """Each chain's state after a stage, all (chains,)."""

    beta: Floats
    log_marginal_likelihood: Floats
    relative_ess: Floats
    accept_rate: Floats


class Chains:
    """Independent chains that follow a plan, each with about `n_particles` particles."""

    def __init__(self, plan: Plan, n_chains: int, n_particles: int, rng: np.random.Generator) -> None:
        self.plan, self.rng, self.n_chains = plan, rng, n_chains
        self.n_seeds = -(-n_particles // SNAPSHOTS)
        self.particles = plan.path.draw(n_chains * self.n_seeds * SNAPSHOTS, rng)

    def run(self) -> Iterator[StageReport]:
        """Go through the stages, reporting after each."""
        beta, log_evidence = 0.0, np.zeros(self.n_chains)
        for stage in self.plan.stages:
            weights, increment = reweight(self.particles.log_ratio.reshape(self.n_chains, -1), stage.beta - beta)
            beta, log_evidence = stage.beta, log_evidence + increment
            seeds = self.particles.take(resample(weights, self.n_seeds, self.rng))
            walk = Walk(self.plan.path, seeds, beta, stage.proposal, self.rng)
            snapshots, moved = [], []
            for _ in range(SNAPSHOTS):
                moved += [walk.move(stage.step)[0] for _ in range(stage.moves_per_snapshot)]
                snapshots.append(walk.particles)
            self.particles = Particles.interleave(snapshots)
            accept_rate = np.mean(moved, axis=0).reshape(self.n_chains, -1).mean(axis=1)
            yield StageReport(np.full(self.n_chains, beta), log_evidence, relative_ess(weights), accept_rate)

    def draws(self, n: int) -> Floats:
        """`n` of each chain's particles, (chains, n, dim), evenly spread over its seeds."""
        by_chain = self.particles.positions.reshape(self.n_chains, self.n_seeds * SNAPSHOTS, -1)
        rows = np.linspace(by_chain.shape[1] - 1, 0, n).round().astype(np.int64)
        return by_chain[:, rows]
