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
from gestaltzoo.inference.collapsed.route import draws_of
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.models.priors.processes import DirichletProcess
from gestaltzoo.observers.salience import N_TERMS, Salience, Settings, summed_terms, unevenness

START = Settings(shape=0, proximity=4, contrast=0, cost=4, crowding=0, clumping=0, whole=0, evenness=0)
DRAWS = (25,) * 8 + (100,) * 4  # from each chain, in each step; the long steps are averaged
CHAINS, PARTICLES = 4, 48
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
    steps = [np.array(START[:N_TERMS], dtype=np.float64)]
    with progress("Tuning perceive", progressbar, len(DRAWS)) as tick:
        for draws in DRAWS:
            gradient, curvature = np.zeros(N_TERMS), RIDGE * np.eye(N_TERMS)
            for each, target in zip(used, targets, strict=True):
                together, slopes = _together(Salience(START).with_terms(steps[-1]), each.points, draws, as_seed(rng))
                weight = 1 / (len(target) * target.mean() * (1 - target.mean()))
                gradient += weight * slopes @ (target - together)
                curvature += weight * slopes @ slopes.T
            steps.append(steps[-1] + np.linalg.solve(curvature, gradient))
            tick()
    terms = np.mean(steps[-DRAWS.count(DRAWS[-1]) :], axis=0)
    return Settings(*terms.tolist(), *_one_group([each for each in judged if each.one_allowed]))


def _together(model: Salience, points: Floats, draws: int, seed: int) -> tuple[Floats, Floats]:
    """Each pair's probability of sharing a group, and its gradient (6, pairs)."""
    run = Run(seed, False, 1, {"chains": CHAINS, "particles": PARTICLES, "draws": draws})
    scorer, drawn = model.scorer(points), draws_of(Problem(points, model), DirichletProcess(1), run)
    terms, shared = summed_terms(scorer.points, scorer.constants, drawn), pairs(drawn)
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
