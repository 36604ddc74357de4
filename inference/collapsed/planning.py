"""How many particles each number of groups gets, and when. Pilot runs decide, and are then thrown away.

Any plan leaves the estimate unbiased, since the filter gives every stratum some chance. Keeping a run because its own
error looked small would not.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.collapsed.chain import Chains
from gestaltzoo.inference.collapsed.resampling import FEWEST
from gestaltzoo.inference.montecarlo import FAR_BEHIND, LARGEST_SE, pool_chains

PILOT_CHAINS = 6
FEWEST_PARTICLES = 16  # with fewer, the chains too often miss the same groupings, and agree
SUMMABLE = 24  # dots
EARLY, DECAY = 40, 0.75  # past so many dots, the particles fall as this power of the dots in play
STEP = 5  # the most that the particles grow from one pilot to the next, or to the run
LEAST_GROWTH = 1.5  # from the last pilot to the run
QUOTABLE_SE = 0.2  # nats
RATE = 0.65  # a chain's sd falls as this power of its particles: plain Monte Carlo has 1/2, and the filter alone 1
UNPLANNED = 0.3  # the share of the particles for whichever stratum leads at the moment
UNSETTLED = 3.0  # nats from the median chain to the best, past which a stratum's estimate says little
OVERHEAD = 0.025  # microseconds for each child, besides its score
SCORED = 0.2  # the share of the children whose score is not that of a group already met
USUAL_EFFORT, MOST_EFFORT = 1e3, 4e4  # microseconds a dot: for the error that is wished, and for one fit to quote


class Plan(NamedTuple):
    """Each stratum's share (N, J + 1) of `particles` at each dot's turn. Column 0 is for unplanned strata."""

    shares: Floats
    particles: int

    @classmethod
    def of(cls, n_dots: int, needs: dict[int, tuple[float, Ints]], particles: int) -> "Plan":
        """From each j's part in the answer, and the sizes of a typical grouping that has j groups.

        That grouping has fewer until each group has shown a dot, so the strata below are needed while that is in doubt.
        Early turns get more particles, since that is when the posterior changes fastest.
        """
        shares, turns = np.zeros((n_dots, max(needs) + 1)), np.arange(n_dots)[:, None]
        shares[:, 0] = UNPLANNED
        for count, (part, sizes) in needs.items():
            unseen = ((1 - turns / n_dots) ** sizes).sum(axis=1, keepdims=True)
            needed = np.arange(count - 1, -1, -1) <= unseen + 3 * np.sqrt(unseen) + 0.7
            np.maximum(shares[:, 1 : count + 1], needed * math.sqrt(part), out=shares[:, 1 : count + 1])
        return cls(shares * (EARLY / np.maximum(turns, EARLY)) ** DECAY, particles)

    @property
    def budgets(self) -> Floats:
        """A planned stratum never has so few that it could die out."""
        return np.asarray(np.maximum(self.shares * self.particles, (self.shares > 0) * FEWEST))

    def microseconds(self, cost: float) -> float:
        """Roughly what one chain takes, with a score of this `cost`."""
        children = self.budgets.sum(axis=0) @ np.arange(1, self.shares.shape[1] + 1)
        return float(children * (OVERHEAD + SCORED * cost))


class Survey:
    """What some chains say of each stratum, for `targets` (T, N + 1), each of which is a prior's log V."""

    def __init__(self, sums: Floats, targets: Floats, bounds: Floats) -> None:
        """`sums` (chains, J + 1) are the chains' estimates for each stratum, and `bounds` are known lower bounds."""
        width = sums.shape[1]
        self.sums, self.targets = sums, targets[:, :width]
        sums, targets = np.sort(sums, axis=0), self.targets
        best = np.maximum(sums[-1], bounds[:width])
        with np.errstate(invalid="ignore"):
            self.spreads = np.nan_to_num(best - sums[len(sums) // 2], posinf=UNSETTLED / 2)
        self.hopes = best + 2 * self.spreads  # a noisy stratum's estimates are nearly all too low
        self.log_evidences = np.logaddexp.reduce(targets + best, axis=1)
        self.rivals = self.log_evidences > self.log_evidences.max() - FAR_BEHIND
        self.scaled = targets - np.where(np.isfinite(self.log_evidences), self.log_evidences, np.inf)[:, None]
        self.parts = np.exp(np.minimum(self.scaled + self.hopes, 0))
        """(T, J + 1): the most that each stratum may hold of each target's evidence."""

    @property
    def errors(self) -> Floats:
        """(T,): the standard error of each target's evidence, or more if some chains fall far short.

        Those have missed a mode, and where that is common, there may be modes that every chain has missed.
        """
        by_chain = np.logaddexp.reduce(self.sums + self.targets[:, None], axis=2)
        with np.errstate(invalid="ignore"):
            scatter = (
                np.fmin(by_chain.std(axis=1), UNSETTLED) * np.isfinite(self.log_evidences) / math.sqrt(len(self.sums))
            )
        return np.asarray(np.maximum([pool_chains(each).se for each in by_chain], scatter / 2))

    def reaches(self, count: int) -> bool:
        """Whether the evidence may go on past this number of groups: if that holds any, or more than one fewer does."""
        if count >= len(self.hopes):
            return not np.isfinite(self.log_evidences).any()
        below, top = (self.hopes + self.targets.max(axis=0))[count - 1 : count + 1]
        return bool(top > below or self.parts[:, count].max() > 0.01 or not np.isfinite(self.log_evidences).any())

    @property
    def unsettled(self) -> Ints:
        """The strata that a few chains alone speak for, and that would lead if they rose as far again."""
        shares = self.scaled[self.rivals].max(axis=0, initial=-np.inf) + self.hopes - self.spreads
        shares -= math.log(len(self.sums))
        return np.flatnonzero((self.spreads > UNSETTLED) & (shares > 0))


def make_plan(
    run: Callable[[Plan, int], Chains], targets: Floats, bounds: Floats, cost: float, *, chains: int,
    particles: int | None, target_se: float | None,
) -> Plan:  # fmt: skip
    """Run pilots, with more strata or more particles each time, until one is near enough to size the run by.

    Given `particles` alone, the run has that many. Otherwise it aims at `target_se`, with no fewer.
    """
    n, by_count = len(bounds) - 1, targets.max(axis=0)
    allowed, likeliest = int(np.flatnonzero(by_count > -np.inf)[-1]), int((bounds + by_count).argmax())
    most = min(allowed, max(6, likeliest + 3 + likeliest // 4))
    size = min(_first_size(n, len(targets)), max(particles // 3, FEWEST) if particles else n + 128)
    sizes, needs = dict[int, Ints](), dict[int, tuple[float, Ints]]()
    joints = targets + bounds  # greedy merges can lose about this much, so only a count further behind is passed over
    worth_a_look = (joints >= joints.max(axis=1, keepdims=True) - 10 - n / 5).any(axis=0) | (
        np.arange(n + 1) >= likeliest
    )
    sizing = bool(target_se or not particles)
    while True:
        needs |= {j: (1.0, np.full(j, n // j)) for j in range(1, most + 1) if j not in sizes and worth_a_look[j]}
        pilot = run(Plan.of(n, needs, size), PILOT_CHAINS if sizing else PILOT_CHAINS // 2)
        survey = Survey(pilot.log_sums[:, -1], targets, bounds)
        sizes |= {j: own for j, (_, own) in needs.items()} | _typical_sizes(pilot)
        needs = {j: (part, sizes[j]) for j, part in enumerate(survey.parts.max(axis=0)) if part > 1e-4 and j in sizes}
        if most < allowed and survey.reaches(most):
            most = min(most + 3 + most // 2, allowed)
            continue
        if not needs:
            raise InputError("No grouping that was tried has a likelihood above zero; check the object class's score.")
        plan = Plan.of(n, needs, size)
        if not sizing:
            return plan._replace(particles=max(particles or 0, FEWEST_PARTICLES))
        factor = _growth(survey, math.sqrt(PILOT_CHAINS / chains), target_se, chains * plan.microseconds(cost), n)
        if factor <= STEP:
            return plan._replace(
                particles=math.ceil(max(size * max(factor, LEAST_GROWTH), particles or 0, FEWEST_PARTICLES))
            )
        size = math.ceil(size * min(max(factor / 3, 2), STEP))


def _first_size(n_dots: int, n_targets: int) -> int:
    """The first pilot's particles. Where the run stands in for the exact sum, its error should not matter."""
    return 128 if n_dots <= SUMMABLE else min(max(n_dots // 4, FEWEST_PARTICLES, 32 // n_targets), 64)


def _growth(survey: Survey, pooling: float, target_se: float | None, microseconds: float, n_dots: int) -> float:
    """By what factor the pilot's particles must grow. At the present size, the run would take `microseconds`.

    The usual error is pursued while that is quick, and on a small display for as long as on 300 dots. One that is fit
    to quote is pursued for much longer, as is a `target_se`. An evidence that is far behind its rivals needs only
    to be reliable.
    """
    errors, wished = survey.errors * pooling, target_se or usual_se(n_dots)
    fit = target_se or min(3 * wished, QUOTABLE_SE)
    shortfall = (errors / np.where(survey.rivals, fit, max(fit, 0.8 * LARGEST_SE))).max()
    needed = math.inf if len(survey.unsettled) and fit <= LARGEST_SE else shortfall ** (1 / RATE)
    return float(
        max(
            min((errors.max() / wished) ** (1 / RATE), USUAL_EFFORT * max(n_dots, 300) / microseconds),
            min(needed, MOST_EFFORT * n_dots / microseconds),
        )
    )


def usual_se(n_dots: int) -> float:
    """The error that is aimed at by default: 0.03 nats at 30 dots, and 0.12 at 300. Precision is cheap on few dots."""
    return min(0.03 * (n_dots / 30) ** 0.6, QUOTABLE_SE)


def _typical_sizes(chains: Chains) -> dict[int, Ints]:
    """For each number of groups, the sizes in the heaviest particle."""
    rows = np.lexsort((chains.log_weights, chains.counts))
    heaviest = rows[np.flatnonzero(np.diff(chains.counts[rows], append=-1))]
    return {int(chains.counts[row]): np.bincount(chains.labels[row]) for row in heaviest}
