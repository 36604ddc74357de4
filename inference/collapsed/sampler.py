"""The posterior over groupings and its evidence, for any object class and any size of display."""

import math
from functools import partial

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above, whole_number
from gestaltzoo.displays.labels import group_sizes
from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.collapsed.chain import SPLIT_MERGES, advance
from gestaltzoo.inference.collapsed.path import PLANS, payments, schedule, spread_order, subsidy
from gestaltzoo.inference.collapsed.sample import Sample
from gestaltzoo.inference.limits import QUICK_EXACT, SAMPLING_LIMIT
from gestaltzoo.inference.montecarlo import (
    Estimate,
    effective_share,
    pool_chains,
    resample,
    reweight,
    run_chains,
    until_precise,
)
from gestaltzoo.inference.results.evidence import Evidence
from gestaltzoo.inference.results.result import recorded
from gestaltzoo.inference.running.progress import Tick, progress
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.scores import Scorer

RUN_LENGTH = 125


def estimate(
    scorer: Scorer,
    prior: GroupingPrior,
    seed: int,
    progressbar: bool,
    cores: int | None,
    *,
    chains: int = 16,
    particles: int | None = None,
    draws: int = 500,
    target_se: float | None = None,
    rival: float = -math.inf,
) -> tuple[Evidence, Sample]:
    """Run independent chains, each of which meets the dots in a random order of its own.

    If the error comes out above `target_se`, they run once more, with more particles and the plan that did best.
    Precision is cheap on a small display, so by default that target is 0.025 nats up to 20 dots, and then N/800,
    kept between 0.1 and 0.2.
    """
    n = len(scorer.points)
    particles = (2048 if n <= QUICK_EXACT else 128 if n <= 400 else 48) if particles is None else particles
    target_se = (0.025 if n <= QUICK_EXACT else min(max(n / 800, 0.1), 0.2)) if target_se is None else target_se
    chains, draws = whole_number("chains", chains), whole_number("draws", draws)
    particles, target_se = whole_number("particles", particles), number_above("target_se", target_se, 0)
    if n > SAMPLING_LIMIT:
        raise InputError(f"The sampler over groupings takes at most {SAMPLING_LIMIT:,} dots; use method 'bhc'.")
    rng, plans = np.random.default_rng(seed), np.arange(chains) % len(PLANS)
    chain = partial(_run_chain, scorer, prior, subsidy(scorer, prior), draws)

    def attempt(n_particles: int) -> tuple[Estimate, Sample]:
        with progress("Sampling groupings", progressbar, chains * len(schedule(n))) as tick:
            tasks = list(zip(plans.tolist(), rng.spawn(chains), strict=True))
            runs = run_chains(lambda task: chain(n_particles, tick, *task), tasks, cores)
        run = Sample(*(np.stack(field) for field in zip(*runs, strict=True)))
        finals = run.log_marginal_likelihood[:, -1]
        # All are unbiased, so the plan whose logarithms come out highest is the least noisy.
        plans[:] = max(np.unique(plans), key=lambda plan: finals[plans == plan].mean())
        return pool_chains(finals), run

    (log_evidence, se, doubts), run, particles = until_precise(attempt, particles, target_se, rival)
    settings = recorded(random_seed=seed, chains=chains, particles=particles)
    return Evidence(
        log_evidence=log_evidence, se=se, method="smc", reliable=not doubts, notes=doubts, settings=settings
    ), run


def _run_chain(
    scorer: Scorer,
    prior: GroupingPrior,
    bonus: float,
    draws: int,
    n_particles: int,
    tick: Tick,
    plan: int,
    rng: np.random.Generator,
) -> Sample:
    n = len(scorer.points)

    def population(in_play: int) -> int:
        """Early stages are cheap and noisy, so they have more particles."""
        return int(n_particles * min(math.sqrt(n / in_play), 6))

    rows, particles = spread_order(scorer.points, rng), np.full((population(1), n), -1)
    stages, sizes, paid = [], schedule(n), np.zeros(n + 1)
    for before, after in zip([0, *sizes], sizes, strict=False):
        log_weights, _, accept_rate = advance(
            *scorer, prior.by_count, prior.by_size + paid, rows, particles, rng, before, after, 1, 1, SPLIT_MERGES
        )
        due = bonus * payments(n, after, plan)
        log_weights += (due - paid)[group_sizes(particles[:, :after])].sum(axis=1)
        weights, increment = reweight(log_weights[None], 1.0)
        particles, paid = particles[resample(weights, population(after), rng)], due
        stages.append((increment[0], effective_share(weights)[0], accept_rate))
        tick()
    # Each draw is a sweep further on than the last, in a few long runs, so that their order suits R-hat and ESS.
    walkers = particles[np.resize(rng.permutation(n_particles), draws)[np.arange(draws) // RUN_LENGTH]]
    _, log_joint, _ = advance(*scorer, *prior, rows, walkers, rng, n, n, RUN_LENGTH, 1, max(2 * SPLIT_MERGES, 600 // n))
    increments, shares, accept_rates = np.array(stages).T
    labels = walkers[:, np.argsort(rows)].astype(np.int16)
    return Sample(np.cumsum(increments), shares, accept_rates, np.array(sizes) / n, labels, log_joint)


def climb(scorer: Scorer, prior: GroupingPrior, starts: Ints) -> Ints:
    """The most probable grouping reached by greedy sweeps from each of `starts` (m, N)."""
    n, reached = len(scorer.points), np.array(starts, dtype=np.int64)
    _, log_joints, _ = advance(*scorer, *prior, np.arange(n), reached, np.random.default_rng(0), n, n, 1, -8, 0)
    return np.asarray(reached[log_joints.argmax()])
