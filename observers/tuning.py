"""Fitting the settings of `perceive` to people's groupings.

The six weights make the probability that two dots share a group match the share of people who put them together, by
Gauss-Newton steps on the squared difference. The model is log-linear, so that probability's gradient is its
covariance with the terms, which the sampler over groupings estimates. The two settings for seeing one group are a
logistic regression.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints, Seed
from gestaltzoo.inference.collapsed.chain import SPLIT_MERGES, advance
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.models.priors.contract import dirichlet_process
from gestaltzoo.observers.salience import N_TERMS, Salience, Settings, summed_terms, unevenness

START = Settings(shape=0, proximity=4, contrast=0, cost=4, crowding=0, clumping=0, whole=0, evenness=0)
SWEEPS = (15,) * 8 + (60,) * 4  # of each walker, in each step; the long steps are averaged
WALKERS = 4
RIDGE = 0.002


class Judged(NamedTuple):
    """A display (N, 2), and people's groupings of it (m, N), each numbered from 0."""

    points: Floats
    groupings: Ints
    one_allowed: bool = True
    """Whether people could answer that all the dots are one group."""

    @property
    def divided(self) -> Ints:
        """The groupings with two groups or more, and at least two dots a group on average."""
        counts = self.groupings.max(axis=1) + 1
        return np.asarray(self.groupings[(counts > 1) & (counts <= len(self.points) / 2)])


def pairs(groupings: Ints) -> Floats:
    """(m, N(N - 1)/2): 1 where a grouping has a pair of dots together."""
    first, second = np.triu_indices(groupings.shape[1], 1)
    return np.asarray(groupings[:, first] == groupings[:, second], dtype=np.float64)


def tune_perception(judged: Sequence[Judged], random_seed: Seed = None, progressbar: bool = True) -> Settings:
    """The settings of `perceive` that suit these people."""
    used, rng = [each for each in judged if len(each.divided)], np.random.default_rng(random_seed)
    if len(used) < N_TERMS:
        raise InputError(f"Tuning needs at least {N_TERMS} displays that someone divided into groups, not {len(used)}.")
    targets = [pairs(each.divided).mean(axis=0) for each in used]
    walkers = [np.zeros((WALKERS, len(each.points)), dtype=np.int64) for each in used]
    steps = [np.array(START[:N_TERMS], dtype=np.float64)]
    with progress("Tuning perceive", progressbar, len(SWEEPS)) as tick:
        for sweeps in SWEEPS:
            gradient, curvature = np.zeros(N_TERMS), RIDGE * np.eye(N_TERMS)
            for each, target, own in zip(used, targets, walkers, strict=True):
                together, slopes = _together(Salience(START).with_terms(steps[-1]), each.points, own, sweeps, rng)
                weight = 1 / (len(target) * target.mean() * (1 - target.mean()))
                gradient += weight * slopes @ (target - together)
                curvature += weight * slopes @ slopes.T
            steps.append(steps[-1] + np.linalg.solve(curvature, gradient))
            tick()
    terms = np.mean(steps[-SWEEPS.count(SWEEPS[-1]) :], axis=0)
    return Settings(*terms.tolist(), *_one_group([each for each in judged if each.one_allowed]))


def _together(
    model: Salience, points: Floats, walkers: Ints, sweeps: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each pair's probability of sharing a group, and its gradient (6, pairs). The walkers carry on between calls."""
    n, scorer, draws = len(points), model.scorer(points), []
    arguments = (*scorer, *dirichlet_process(n, 1), np.arange(n), walkers, rng, n, n)
    advance(*arguments, 1, 4, 6 * SPLIT_MERGES)
    for _ in range(sweeps):
        advance(*arguments, 1, 1, SPLIT_MERGES)
        draws.append(walkers.copy())
    terms, shared = summed_terms(scorer.points, scorer.constants, np.vstack(draws)), pairs(np.vstack(draws))
    return shared.mean(axis=0), (terms - terms.mean(axis=0)).T @ shared / len(shared)


def _one_group(judged: Sequence[Judged]) -> list[float]:
    """`whole` and `evenness`. If nobody could answer "one group", it gets no weight of its own."""
    ones = np.array([(each.groupings.max(axis=1) == 0).sum() for each in judged])
    if not ones.any():
        return [-30.0, 0.0]
    others = np.array([len(each.divided) for each in judged])
    design = np.array([(1, -np.log(unevenness(each.points))) for each in judged])

    def loss(free: Floats) -> float:
        return float(RIDGE * free @ free - ones @ log_expit(design @ free) - others @ log_expit(-design @ free))

    return list(minimize(loss, np.zeros(2)).x.tolist())
