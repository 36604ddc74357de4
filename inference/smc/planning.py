"""Where the chains start.

From the prior, a mixture passes through sudden changes of state, as when one broad component gives way to two
narrow ones, and tempering crosses those badly. Chains that start from a reference fitted to the posterior never
meet them. That start is safe only if the reference holds every mode, so it is used in two cases: a mixture, whose
modes are searched for and whose relabellings the reference has by construction; and a posterior that is one lump.
Every other model starts from its prior.
"""

import math

import numpy as np

from gestaltzoo.displays.dots import Floats
from gestaltzoo.inference.montecarlo import reweight
from gestaltzoo.inference.progress import Tick
from gestaltzoo.inference.smc import mixture
from gestaltzoo.inference.smc.density import Density
from gestaltzoo.inference.smc.pilot import SEEDS, Pilot, run_pilot, settle
from gestaltzoo.inference.smc.reference import Layout, Reference, find_layout
from gestaltzoo.inference.smc.search import search
from gestaltzoo.inference.smc.tempering import Path, Plan

PRIOR_DRAWS = 2048


def make_plan(density: Density, rng: np.random.Generator, tick: Tick) -> Plan:
    """Explore a model, and fix the run that its chains will follow."""
    drawn = density.draw_prior(PRIOR_DRAWS, rng)
    usable = drawn[np.isfinite(density(drawn)[0])]
    layout = find_layout(density, usable[:64])
    prior = Reference.fit(layout, usable, rng, most=4)
    # Only chains that start from the prior itself can do without its normalising constant.
    normalised = _is_normalised(density, prior, rng)
    if len(layout[0]) > 1 and normalised:
        return _plan_mixture(density, layout, prior, rng, tick)

    pilot = run_pilot(Path(density), layout, 32, rng, tick)
    lump = Reference.fit(layout, pilot.positions, rng, most=1, rounds=3)
    if normalised and _covers(Path(density, lump), pilot.positions):
        start = Reference.blend([lump, pilot.reference(rng), prior], [0.6, 0.35, 0.05])
        return run_pilot(Path(density, start), layout, 8, rng, tick).plan._replace(at_least=pilot.log_evidence)
    doubts = []
    if len(usable) < 0.99 * len(drawn):
        doubts.append("The prior is so vague that its draws overflow; use a narrower one.")
    if any(stage.moves_per_snapshot == 32 for stage in pilot.plan.stages):
        doubts.append("The particles barely moved at some temperatures; try a non-centred form of the model.")
    return pilot.plan._replace(at_least=pilot.log_evidence, doubts=tuple(doubts))


def _plan_mixture(density: Density, layout: Layout, prior: Reference, rng: np.random.Generator, tick: Tick) -> Plan:
    first = run_pilot(Path(density), layout, 1, rng, tick, SEEDS // 2)
    modes, at_least = _modes(density, layout, first, rng, tick)
    visited = Reference.fit(layout, first.history, rng, most=4)
    pilot = run_pilot(Path(density, Reference.blend([modes, visited, prior], [0.9, 0.05, 0.05])), layout, 4, rng, tick)
    start = Reference.blend([pilot.reference(rng), modes, visited, prior], [0.7, 0.2, 0.05, 0.05])
    plan = run_pilot(Path(density, start), layout, 4, rng, tick).plan
    return plan._replace(at_least=max(at_least, pilot.log_evidence))


def _modes(
    density: Density, layout: Layout, first: Pilot, rng: np.random.Generator, tick: Tick
) -> tuple[Reference, float]:
    """A reference over the modes that matter, and the log mass of the heaviest in one of its labellings."""
    k, apart = len(layout[0]), [columns[None] for blocks in layout for columns in blocks]
    references, log_masses, heaviest = [first.reference(rng)], [first.log_evidence], -math.inf
    for occupied, particles in search(density, layout[0], first.history, rng):
        labelled = settle(density, apart, particles, rng)
        _, (log_mass,) = reweight(Path(density, labelled).draw(1024, rng).gain[None], 1.0)
        components, rest = labelled.mixtures[:k], labelled.mixtures[k:]
        references.append(Reference(layout, [mixture.blend(components, [1 / k] * k), *rest]))
        log_masses.append(log_mass + math.log(math.perm(k, occupied)))
        heaviest = max(heaviest, log_mass)
        tick()
    shares = np.exp((np.array(log_masses) - max(log_masses)) / 2)  # flattened, since the masses are rough
    kept = np.flatnonzero(shares > 0.01)
    return Reference.blend([references[i] for i in kept], list(shares[kept] / shares[kept].sum())), heaviest


def _covers(path: Path, positions: Floats) -> bool:
    """Whether the path's start is a good importance sampler for the posterior that `positions` came from."""
    gain = path.evaluate(positions).gain
    weights = np.exp(gain - gain.max())
    return bool(weights.mean() < 4 * np.median(weights))


def _is_normalised(density: Density, prior: Reference, rng: np.random.Generator) -> bool:
    """Whether the prior's density integrates to 1, as far as importance sampling can tell."""
    positions = prior.draw(4 * PRIOR_DRAWS, rng)
    ratios = np.exp(density(positions)[0] - prior.log_density(positions))
    return bool(abs(ratios.mean() - 1) < min(5 * ratios.std() / math.sqrt(len(ratios)) + 0.02, 0.4))
