import brute
import numpy as np
import pymc as pm
import pytest
from classes import FIXED, GAUSSIANS
from scipy import stats

import gestaltzoo as gz


@pytest.mark.parametrize("objects", [*FIXED, *GAUSSIANS, gz.Elliptical(nu=1.3, kappa=7)], ids=repr)
@pytest.mark.parametrize("n", [1, 2, 15])
def test_closed_form(objects, n):
    dots = np.random.default_rng(n).normal(size=(n, 2)) @ [[2, 1], [0, 0.5]]
    expected = brute.student_chain(dots, objects.resolve(dots))
    assert gz.evidence(dots, objects).log_evidence == pytest.approx(expected, abs=1e-9)


def test_given_grouping_is_the_sum_over_groups_under_the_whole_displays_prior():
    dots, labels = gz.blobs(3, 4, 6, random_seed=0)
    objects = gz.Elliptical().resolve(dots)
    expected = sum(brute.student_chain(dots[labels == label], objects) for label in range(3))
    assert gz.evidence(dots, labels=np.array(["c", "a", "b"])[labels]).log_evidence == pytest.approx(expected)


def test_bartlett_variables_give_an_inverse_wishart():
    model = gz.model([[0, 0]], gz.Elliptical(mean=(0, 0), nu=4.5, scale=2.0), k=1)
    sd, correlation = pm.draw([model["sd"], model["correlation"]], 1500, random_seed=0, mode="FAST_COMPILE")
    expected = stats.invwishart(4.5, 2 * np.eye(2)).rvs(20_000, random_state=0)
    assert stats.ks_2samp(sd[:, 0, 0] ** 2, expected[:, 0, 0]).pvalue > 0.001
    assert stats.ks_2samp(sd[:, 0, 1] ** 2, expected[:, 1, 1]).pvalue > 0.001
    assert stats.ks_2samp(correlation[:, 0] * sd[:, 0].prod(axis=1), expected[:, 0, 1]).pvalue > 0.001


def test_bayes_factor_of_a_round_cluster_ignores_its_size():
    ring = np.column_stack([f(np.arange(12) * np.pi / 6) for f in (np.cos, np.sin)])
    circular, elliptical = (kind(mean=(0, 0), kappa=0.1, nu=4, scale=1) for kind in (gz.Circular, gz.Elliptical))
    factors = [circular.log_marginal(ring * size) - elliptical.log_marginal(ring * size) for size in (0.01, 1, 100)]
    assert factors == pytest.approx([factors[0]] * 3, abs=1e-9)
    assert factors[0] > 0


@pytest.mark.parametrize("objects", GAUSSIANS, ids=repr)
@pytest.mark.parametrize("k", range(1, 6))
def test_defaults_count_blobs(objects, k):
    displays = [gz.blobs(k, 12, 8, random_seed=seed)[0] for seed in range(20)]
    assert sum(gz.count(dots, objects, method="bhc").k == k for dots in displays) >= 18


def test_count_looks_past_three_when_it_must():
    result = gz.count(gz.blobs(5, 12, 8, layout="row", random_seed=0)[0], random_seed=0)
    assert (result.k, len(result.p_k), result.method, result.reliable) == (5, 6, "smc", True)
    assert list(gz.count(gz.blobs(3, 6, 10, random_seed=0)[0]).p_k.k) == [1, 2, 3]
