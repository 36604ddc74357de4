import brute
import numpy as np
import pytest
from classes import FIXED, GAUSSIANS
from scipy import stats

import gestaltzoo as gz
from gestaltzoo.displays.labels import renumber
from gestaltzoo.inference.exact.recursion import Recursion
from gestaltzoo.inference.groupings.scores import Scores

TIGHT = gz.Circular(kappa=0.01, nu=2000, scale=2.0)  # its weights span thousands of nats


@pytest.mark.parametrize("objects", [*FIXED, *GAUSSIANS, TIGHT], ids=repr)
@pytest.mark.parametrize(("n", "alpha"), [(1, 1.0), (2, 0.5), (3, 0.1), (5, 3.0), (8, 0.7)])
def test_posterior_matches_enumeration(objects, n, alpha):
    dots = np.random.default_rng(n).normal(size=(n, 2)) * [3, 1]
    truth, result = brute.Posterior(dots, objects, alpha), gz.group(dots, objects, alpha, method="exact")
    assert result.log_evidence == pytest.approx(truth.log_evidence, abs=1e-8)
    assert result.p_k.values == pytest.approx(truth.p_k, abs=1e-9)
    assert result.together == pytest.approx(truth.together, abs=1e-9)
    assert list(result.labels) == list(truth.best)
    assert (result.se, result.reliable) == (0, True)


@pytest.mark.parametrize("objects", [*FIXED, TIGHT], ids=repr)
def test_component_evidence_matches_enumeration(objects):
    dots = np.random.default_rng(0).normal(size=(6, 2)) * 3
    expected = [brute.k_component_evidence(dots, objects, k) for k in range(1, 5)]
    assert gz.count(dots, objects, 4, method="exact").log_evidence.values == pytest.approx(expected, abs=1e-8)
    assert [gz.evidence(dots, objects, k=k).log_evidence for k in range(1, 5)] == pytest.approx(expected, abs=1e-8)


def test_tight_prior_does_not_overflow_at_size():
    dots, labels = gz.blobs(4, 4, 300, random_seed=0)
    objects = gz.Circular(kappa=1e-5, nu=5000, scale=5000.0).resolve(dots)
    result = gz.group(dots, objects, method="exact")
    assert list(result.labels) == list(labels)
    assert result.log_evidence == pytest.approx(brute.log_joint(labels, brute.scores_of(dots, objects), 0.5), abs=0.01)


def test_draws_follow_the_posterior():
    dots = np.random.default_rng(1).normal(size=(4, 2))
    truth = brute.Posterior(dots, FIXED[1], 2.0)
    draws = Recursion(Scores.by(FIXED[1].scorer(dots)), gz.DirichletProcess(2.0).table(4)).draw(
        5000, np.random.default_rng(0)
    )
    draws = np.array([renumber(draw) for draw in draws])
    counts = [(draws == labels).all(axis=1).sum() for labels in truth.labels]
    assert stats.chisquare(counts, truth.weights * 5000).pvalue > 0.001
