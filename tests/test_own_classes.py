"""What a user's own class may state beyond the four methods: a compiled score, statistics, and whole groups."""

import math
from dataclasses import dataclass

import numba
import numpy as np
import pymc as pm
import pytest
from classes import KnownSpread
from scipy import stats

import gestaltzoo as gz
from gestaltzoo.models.scores import Scorer

DOTS, LABELS = gz.blobs(2, 4, 4, random_seed=0)


@numba.njit
def known_spread(n, x, y, squares):
    spread = 16 + 1 / n
    return (
        -(n - 1) * math.log(2 * math.pi) - math.log(2 * math.pi * spread * n) - (squares + (x * x + y * y) / spread) / 2
    )


@numba.njit
def by_moments(moments, members, constants):
    return known_spread(moments[0], moments[1], moments[2], moments[3] + moments[5])


@numba.njit
def by_sums(moments, sums, members, statistics, constants):
    n = moments[0]
    return known_spread(n, sums[0] / n, sums[1] / n, sums[2] - (sums[0] ** 2 + sums[1] ** 2) / n)


class ByMoments(KnownSpread):
    def scorer(self, points):
        return Scorer(by_moments, points, np.empty(0), False)


class BySums(KnownSpread):
    def scorer(self, points):
        return Scorer(by_sums, points - points[0], np.empty(0), False, np.array([*points.T, (points**2).sum(axis=1)]))


@pytest.mark.parametrize("method", ["exact", "smc", "bhc"])
@pytest.mark.parametrize("wrap", [lambda each: each, lambda each: gz.AnyOf(gz.Clutter(), each)], ids=["alone", "any"])
def test_compiled_scores_give_what_the_plain_one_does(method, wrap):
    plain, *others = (
        gz.group(DOTS, wrap(kind()), method=method, random_seed=0) for kind in (KnownSpread, ByMoments, BySums)
    )
    for compiled in others:
        assert abs(compiled.log_evidence - plain.log_evidence) < 1e-9 + 4 * np.nan_to_num(plain.se)
        assert compiled.predictive([0, 1], LABELS) == pytest.approx(plain.predictive([0, 1], LABELS))


@dataclass(frozen=True)
class Jolted(gz.ObjectClass):
    """A group's dots share one jolt of sd 2, which is no variable of the model: so they depend on each other."""

    independent = False

    def prior(self):
        return {"center": pm.Normal("center", 0, 3, dims=("object", "axis"))}

    def logp(self, dots, center):
        n, mean = dots.shape[0], dots.mean(axis=0)
        distances = ((dots - mean) ** 2).sum() + ((mean - center) ** 2).sum() / (4 + 1 / n)
        return -n * math.log(2 * math.pi) - pm.math.log(1 + 4.0 * n) - distances / 2

    def random(self, rng, center):
        return rng.normal(center + rng.normal(0, 2, 2))

    def log_marginal(self, points):
        return stats.multivariate_normal(cov=np.eye(len(points)) + 13).logpdf(points.T).sum()


@pytest.mark.xdist_group("whole groups")
def test_a_class_may_state_a_whole_groups_density():
    sampled, fast = (gz.evidence(DOTS, Jolted(), labels=LABELS, method=m, random_seed=0) for m in ("smc", "exact"))
    assert abs(sampled.log_evidence - fast.log_evidence) < 4 * sampled.se < 0.1
    drawn = pm.draw(gz.model(DOTS, Jolted(), labels=LABELS)["dots"], 2000, random_seed=0)[..., 0]
    assert np.cov(drawn.T) == pytest.approx(13 * (LABELS[:, None] == LABELS) + np.eye(8), abs=4 * 14 * 1000**-0.5)
    assert gz.calibrate(Jolted(), 5, 40, alpha=1.0, random_seed=0, cores=1).passed
    assert gz.validate(DOTS, Jolted(), 2, random_seed=0).reliable
    with pytest.raises(gz.InputError, match="collapsed=True"):
        gz.model(DOTS, Jolted(), k=2)
