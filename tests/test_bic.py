import numpy as np
import pytest
from classes import GAUSSIANS
from scipy import stats
from sklearn.mixture import GaussianMixture

import gestaltzoo as gz


def log_likelihoods(result):
    return np.array([evidence.settings["log_likelihood"] for evidence in result.evidences])


@pytest.mark.parametrize(("objects", "kind"), [(GAUSSIANS[0], "spherical"), (GAUSSIANS[1], "full")])
def test_matches_scikit_learn_where_the_floor_is_idle(objects, kind):
    dots, _ = gz.blobs(3, 70, 4, aspect=1.5, random_seed=0)
    peers = [
        GaussianMixture(k, covariance_type=kind, n_init=5, tol=1e-9, reg_covar=0, max_iter=5000, random_state=0)
        for k in (1, 2, 3)
    ]
    expected = np.array([-peer.fit(dots).bic(dots) / 2 for peer in peers])
    result = gz.count(dots, objects, 3, method="bic")
    assert result.log_evidences[[0, 2]] == pytest.approx(expected[[0, 2]], abs=0.005)
    assert result.log_evidences[1] > expected[1] - 0.005
    assert not result.notes
    assert np.isnan(result.errors).all()
    assert not result.reliable


def test_floor_is_a_share_of_the_displays_covariance():
    dots = np.repeat([[0.0, 0.0], [4.0, 1.0], [1.0, 3.0]], 4, axis=0)
    covariance = np.cov(dots.T, bias=True)
    for objects, floor in zip(GAUSSIANS, [np.trace(covariance) / 2 * np.eye(2), covariance], strict=True):
        result = gz.evidence(dots, objects, k=3, method="bic")
        density = sum(stats.multivariate_normal(center, floor / 12).pdf(dots) for center in dots[::4]) / 3
        assert result.settings["log_likelihood"] == pytest.approx(np.log(density).sum(), abs=1e-4)
        assert result.settings["floor_binds"]
        with pytest.raises(gz.InputError, match="collapsed"):
            gz.evidence(dots, objects, k=3, method="bic", floor=False)


def test_floor_can_be_turned_off():
    dots, labels = gz.blobs(2, 8, 60, random_seed=0)
    groups = [dots[labels == label] for label in (0, 1)]
    expected = sum(stats.multivariate_normal(g.mean(axis=0), np.cov(g.T, bias=True)).logpdf(g).sum() for g in groups)
    free = gz.evidence(dots, k=2, method="bic", floor=False)
    assert free.settings["log_likelihood"] == pytest.approx(expected + 16 * np.log(0.5))
    assert free.log_evidence > gz.evidence(dots, k=2, method="bic").log_evidence
    assert gz.evidence(dots, labels=labels, method="bic", floor=False).log_evidence == pytest.approx(
        expected - 5 * np.log(8)
    )


def test_one_blob_is_mostly_one():
    assert (
        sum(gz.count(gz.blobs(1, 12, 0, random_seed=seed)[0], k_max=4, method="bic").k == 1 for seed in range(40)) > 24
    )


@pytest.mark.parametrize("seed", range(10))
def test_finds_parallel_rows(seed):
    dots = np.random.default_rng(seed).normal(size=(60, 2)) * [10, 0.1] + np.repeat([[0, 0], [0, 2]], 30, axis=0)
    assert gz.count(dots, k_max=3, method="bic").k == 2


def test_seed_plays_no_part():
    dots, _ = gz.blobs(3, 10, 2.5, random_seed=0)
    assert (
        len({tuple(gz.count(dots, k_max=3, method="bic", random_seed=seed).log_evidences) for seed in range(20)}) == 1
    )


def test_likelihood_rises_with_k():
    for seed in range(20):
        assert (
            np.diff(log_likelihoods(gz.count(gz.blobs(2, 15, 3, random_seed=seed)[0], k_max=5, method="bic"))) > -1e-6
        ).all()
