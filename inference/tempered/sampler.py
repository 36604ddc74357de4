"""The evidence of a PyMC model, with a standard error."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pymc as pm

from gestaltzoo.displays.checks import number_above, whole_number
from gestaltzoo.displays.types import Floats, Seed
from gestaltzoo.inference.montecarlo import Estimate, as_seed, pool_chains, run_chains
from gestaltzoo.inference.results.evidence import Evidence
from gestaltzoo.inference.results.result import recorded
from gestaltzoo.inference.running.forecast import Rehearsal
from gestaltzoo.inference.running.progress import Tick, progress
from gestaltzoo.inference.tempered.density import Density, likelihood_terms
from gestaltzoo.inference.tempered.planning import make_plan
from gestaltzoo.inference.tempered.proposal import Proposal
from gestaltzoo.inference.tempered.tempering import Chains, Path, Plan, StageReport
from gestaltzoo.inference.tempered.trace import Trace

CHAINS_IN_BATCH = 8
PILOT_EVALUATIONS = (100_000, 500_000)  # roughly: without mixture weights, and with them
MOST_GROWTH = 8  # the factor by which the particles may grow to reach a target error
SHORTFALL = 1.0  # nats, beyond the error, by which the chains may fall short of an exploratory run


def smc(
    model: pm.Model | None = None,
    *,
    draws: int = 250,
    chains: int = 32,
    particles: int = 512,
    target_se: float | None = 0.08,
    potentials: str | None = None,
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
) -> Evidence:
    """Estimate the evidence of any continuous PyMC model with proper priors.

    Parameters
    ----------
    model
        By default, the model of the enclosing `with` block.
    draws
        Posterior draws kept from each chain.
    chains
        Independent chains. The evidence is the log of their mean, and its error comes from their spread.
    particles
        Particles in each chain, and at least `draws`.
    target_se
        If the error comes out above this many nats, the chains run once more with up to 8 times the particles.
        With None they never do.
    potentials
        What the model's `pm.Potential`s are part of: "likelihood", or "prior", which is then normalised.
    """
    model = pm.modelcontext(model) if model is None else model
    draws, chains = whole_number("draws", draws), whole_number("chains", chains)
    particles = max(whole_number("particles", particles, 16), draws)
    target = math.inf if target_se is None else number_above("target_se", target_se, 0)
    seed, terms = as_seed(random_seed), likelihood_terms(model, potentials)
    rng = np.random.default_rng(seed)

    def estimate(likelihood: list[str]) -> Evidence:
        with progress("SMC (a new kind of model compiles first)", progressbar) as tick:
            density = Density(model, likelihood, rng)
            with progress("Pilot runs", progressbar, rehearsal=_rehearsal(density)) as piloting:
                plan = make_plan(density, rng, piloting)
            attempt = partial(_follow, plan, chains, draws, rng, cores, tick)
            pooled, (positions, stages) = attempt(n := particles)
            if pooled.se > target:  # the first attempt only sizes the second: keeping the better would be a bias
                n = math.ceil(particles * min(2 * (pooled.se / target) ** 2, MOST_GROWTH))
                pooled, (positions, stages) = attempt(n)
        doubts = [*density.hints.doubts, *plan.doubts, *pooled.doubts]
        if plan.at_least > pooled.log_evidence + 3 * pooled.se + SHORTFALL:
            doubts.append("An exploratory run found more evidence than the chains did; use more particles.")
        start = "prior" if plan.path.start is None else "proposal"
        settings = recorded(random_seed=seed, chains=chains, particles=n, start=start, stages=len(plan.stages))
        return Evidence(
            log_evidence=pooled.log_evidence, se=pooled.se, method="smc", sampler="tempered", reliable=not doubts,
            notes=tuple(doubts), settings=settings, trace=Trace(density, positions, stages),
        )  # fmt: skip

    result = estimate(terms)
    if potentials != "prior" or not model.potentials:
        return result
    normaliser = estimate([potential.name for potential in model.potentials])
    return replace(
        result,
        log_evidence=result.log_evidence - normaliser.log_evidence,
        se=math.hypot(result.se, normaliser.se),
        reliable=result.reliable and normaliser.reliable,
        notes=result.notes + normaliser.notes,
    )


def compile_ahead(model: pm.Model, progressbar: bool) -> None:
    """Compile a model's density and the sampler's kernels now, so that a run can be timed without it."""
    rng = np.random.default_rng(0)
    with progress("Compiling the model", progressbar):
        density = Density(model, likelihood_terms(model, "likelihood"), rng)
        proposal = Proposal.fit([np.arange(density.dim)[None]], rng.random((256, density.dim)), rng, most=1)
        Path(density, proposal).draw(2, rng)


def _rehearsal(density: Density) -> Rehearsal:
    """The pilots' steps are not known ahead, but on a slow model their time goes on the density."""
    usual = PILOT_EVALUATIONS[any(variable.simplex for variable in density.variables)]
    return partial(density, np.zeros((256, density.dim))), usual / 256


def _follow(
    plan: Plan, chains: int, draws: int, rng: np.random.Generator, cores: int | None, tick: Tick, particles: int
) -> tuple[Estimate, tuple[Floats, StageReport]]:
    """Run the chains in batches. Returns their estimate, draws (chains, draws, dim) and reports (chains, stages)."""

    def run(task: tuple[int, np.random.Generator]) -> tuple[Floats, Floats]:
        batch, reports = Chains(plan, task[0], particles, task[1]), []
        for report in batch.run():
            reports.append(report)
            tick()
        return batch.draws(draws), np.array(reports)

    sizes = [min(CHAINS_IN_BATCH, chains - start) for start in range(0, chains, CHAINS_IN_BATCH)]
    tick(0, total=len(sizes) * len(plan.stages))
    positions, reports = zip(*run_chains(run, list(zip(sizes, rng.spawn(len(sizes)), strict=True)), cores), strict=True)
    stages = StageReport(*np.concatenate(reports, axis=2).transpose(1, 2, 0))
    if_independent = math.sqrt(max((1 / stages.relative_ess - 1).sum(), 0.0) / particles) / chains
    return pool_chains(stages.log_marginal_likelihood[:, -1], if_independent), (np.concatenate(positions), stages)
