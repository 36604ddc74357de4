"""Where the chains start.

From the prior, a mixture passes through sudden changes of state, as when one broad component gives way to two
narrow ones, and tempering crosses those badly. Chains that start from a proposal fitted to the posterior never
meet them. That start is safe only if the proposal holds every mode, so it is used in three cases: a mixture, whose
modes are searched for and whose relabellings the proposal has by construction; a model that guesses its own modes;
and a posterior that is one lump. Every other model starts from its prior.
"""

import math

import numpy as np

from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.running.progress import Tick
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.guided import by_object, guided_proposal
from gestaltzoo.inference.tempered.modes import proposal_of_modes
from gestaltzoo.inference.tempered.pilot import Effort, run_pilot, settle
from gestaltzoo.inference.tempered.proposal import Proposal
from gestaltzoo.inference.tempered.search import search
from gestaltzoo.inference.tempered.structure import Structure, find_structure
from gestaltzoo.inference.tempered.tempering import Path, Plan

PRIOR_DRAWS = 2048
MOST_UNLIKE = 4  # components with different priors, whose every order the chains can be trusted to visit
ORDERS_DOUBT = (
    "These components have different priors, as sticks do, and the chains miss their rarer orders. The evidence can be "
    "about 0.1 nats low, whatever its standard error; sorting the weights cures that."
)
HASTY = Effort(most_moves=1, seeds=128, kept_share=0.4)
ROUGH = Effort(most_moves=2)
FINE = Effort(most_moves=6, kept_share=0.7, memory=0.1, refit=False)
THOROUGH = Effort(most_moves=32, memory=0.15)


def make_plan(density: Density, rng: np.random.Generator, tick: Tick) -> Plan:
    """Explore a model, and fix the run that its chains will follow."""
    drawn = density.draw_prior(PRIOR_DRAWS, rng)
    usable = drawn[np.isfinite(density(drawn)[0])]
    structure = find_structure(density, usable[:64])
    layout = structure.layout if structure else by_object(density) or [np.arange(density.dim)[None]]
    prior = Proposal.fit(layout, usable, rng, most=3)
    # Only chains that start from the prior itself can do without its normalising constant.
    normalised = _is_normalised(density, prior, rng)
    low, typical, high = np.quantile(usable, [0.16, 0.5, 0.84], axis=0)
    prior_sd = (high - low) / 2
    guide = guided_proposal(density, layout, typical, prior_sd) if normalised else None
    if guide or (structure and normalised):
        return _plan_from_modes(density, structure, prior, prior_sd, guide, rng, tick)

    pilot = run_pilot(Path(density), layout, THOROUGH, rng, tick)
    lump = Proposal.fit(layout, pilot.positions, rng, most=1, rounds=3)
    if normalised and _covers(Path(density, lump), pilot.positions):
        start = Proposal.blend([lump, pilot.proposal(rng), prior], [0.6, 0.35, 0.05])
        return run_pilot(Path(density, start), layout, Effort(most_moves=8), rng, tick).plan._replace(
            at_least=pilot.log_evidence
        )
    doubts = ["This mixture's prior is not normalised, so its modes could not be searched for."] if structure else []
    if len(usable) < 0.99 * len(drawn):
        doubts.append("The prior is so vague that its draws overflow; use a narrower one.")
    if any(stage.moves_per_snapshot == THOROUGH.most_moves for stage in pilot.plan.stages):
        doubts.append("The particles barely moved at some temperatures; try a non-centred form of the model.")
    return pilot.plan._replace(at_least=pilot.log_evidence, doubts=tuple(doubts))


def _plan_from_modes(
    density: Density,
    structure: Structure | None,
    prior: Proposal,
    prior_sd: Floats,
    guide: Proposal | None,
    rng: np.random.Generator,
    tick: Tick,
) -> Plan:
    """Start from the modes that the model guesses, or else from those that a search of the mixture finds."""
    layout = prior.layout
    first = run_pilot(Path(density), layout, HASTY, rng, tick)
    if guide:
        modes, positions, seen = guide, first.positions, -np.inf
    else:
        assert structure
        archive = search(density, structure, first.history, rng, tick)
        modes, positions, seen = proposal_of_modes(archive, structure, first.positions, prior_sd, rng)
    around = Proposal.fit(layout, positions, rng, most=6, rounds=2).widened(1.3)
    visited = Proposal.fit(layout, first.history, rng, most=4)
    start = wide = Proposal.blend([modes, around, visited, prior], [0.8, 0.12, 0.04, 0.04])
    pilot = first
    for effort in (ROUGH, ROUGH._replace(refit=False))[0 if guide is None else 1 if structure else 2 :]:
        pilot = run_pilot(Path(density, start), layout, effort, rng, tick)
        start = Proposal.blend([wide, settle(density, layout, pilot.positions, rng)], [0.5, 0.5])
    plan = run_pilot(Path(density, start), layout, FINE, rng, tick).plan
    unlike = structure is not None and not structure.exchangeable and len(structure.components) > MOST_UNLIKE
    return plan._replace(
        at_least=max(first.log_evidence, pilot.log_evidence, seen),
        doubts=(ORDERS_DOUBT,) * (unlike and density.hints.mixture != "ranked"),
    )


def _covers(path: Path, positions: Floats) -> bool:
    """Whether the path's start is a good importance sampler for the posterior that `positions` came from."""
    log_ratio = path.evaluate(positions).log_ratio
    weights = np.exp(log_ratio - log_ratio.max())
    return bool(weights.mean() < 4 * np.median(weights))


def _is_normalised(density: Density, prior: Proposal, rng: np.random.Generator) -> bool:
    """Whether the prior's density integrates to 1, as far as importance sampling can tell."""
    positions = prior.draw(4 * PRIOR_DRAWS, rng)
    ratios = np.exp(density(positions)[0] - prior.log_density(positions))
    return bool(abs(ratios.mean() - 1) < min(5 * ratios.std() / math.sqrt(len(ratios)) + 0.02, 0.4))
