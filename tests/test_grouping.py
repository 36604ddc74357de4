"""What a Grouping works out from its posterior, against brute force."""

import arviz as az
import brute
import numpy as np
import pymc as pm
import pytest
from classes import KnownSpread
from scipy import integrate, stats
from scipy.special import logsumexp
from sklearn.metrics import adjusted_rand_score

import gestaltzoo as gz

DOTS, _ = gz.blobs(2, 3, 4, random_seed=3)
OBJECTS = gz.Elliptical(mean=(0, 0), kappa=0.2, nu=3, scale=1.5)
METHODS = ["exact", "smc", "bhc"]


def both(method, objects=OBJECTS, alpha=1.0):
    result = gz.group(DOTS, objects, alpha, method=method, random_seed=0)
    return result, brute.Posterior(DOTS, objects, alpha, result.tree and brute.consistent(result.tree))


@pytest.mark.parametrize("method", METHODS)
def test_draws_follow_the_posterior(method):
    result, truth = both(method)
    together = (result.draws[:, :, None] == result.draws[:, None, :]).mean(axis=0)
    assert np.abs(together - truth.together).max() < 4.5 * 0.5 / np.sqrt(len(result.draws))
    assert result.description_length == -result.log_evidence


@pytest.mark.parametrize("method", METHODS)
def test_consensus_has_the_best_expected_rand_index(method):
    result, truth = both(method, alpha=2.0)
    pairs = np.triu_indices(len(DOTS), 1)
    candidates = np.vstack((result.consensus, brute.groupings(len(DOTS))))
    ours, theirs = ((each[:, pairs[0]] == each[:, pairs[1]]).astype(float) for each in (candidates, truth.labels))
    chance = np.outer(ours.sum(1), theirs.sum(1)) / ours.shape[1]
    room = (ours.sum(1)[:, None] + theirs.sum(1)) / 2 - chance
    index = np.divide(ours @ theirs.T - chance, room, out=np.ones_like(room), where=room > 0)
    assert index[0, 3] == pytest.approx(adjusted_rand_score(result.consensus, truth.labels[3]))
    assert index[0] @ truth.weights > (index @ truth.weights).max() - 0.005


@pytest.mark.parametrize("method", ["exact", "bhc"])
def test_probability_of_one_grouping(method):
    result, truth = both(method)
    known = dict(zip(map(tuple, truth.labels), truth.weights, strict=True))
    for labels in brute.groupings(len(DOTS)):
        assert np.exp(result.log_probability(labels)) == pytest.approx(known.get(tuple(labels), 0.0), abs=1e-12)


@pytest.mark.parametrize("objects", [OBJECTS, KnownSpread()], ids=["compiled", "python"])
def test_predictive_is_a_ratio_of_evidences(objects):
    result, truth = both("exact", objects)
    where = np.array([[0.0, 0.0], [2.0, 1.0], [-9.0, 5.0]])
    ratios = [brute.Posterior(np.vstack((DOTS, dot)), objects, 1.0).log_evidence - truth.log_evidence for dot in where]
    weighted = sum(w * result.predictive(where, labels) for w, labels in zip(truth.weights, truth.labels, strict=True))
    assert np.log(weighted) == pytest.approx(ratios, abs=1e-9)
    assert np.log(result.predictive(where)) == pytest.approx(ratios, abs=0.1)


def test_predictive_of_the_tree_averages_its_prunings():
    result, truth = both("bhc")
    grid = np.random.default_rng(0).normal(0, 3, (2, 3, 2))
    weighted = sum(w * result.predictive(grid, labels) for w, labels in zip(truth.weights, truth.labels, strict=True))
    assert result.predictive(grid) == pytest.approx(weighted)
    with pytest.raises(gz.InputError, match="shape"):
        result.predictive([[1, 2, 3]])


@pytest.mark.parametrize("objects", [OBJECTS, KnownSpread()], ids=["compiled", "python"])
def test_log_likelihood_leaves_out_one_dot(objects):
    result, truth = both("exact", objects)
    ratios = np.exp(-result.idata.log_likelihood["dots"].values.reshape(-1, len(DOTS)))
    without = [brute.Posterior(np.delete(DOTS, i, 0), objects, 1.0).log_evidence for i in range(len(DOTS))]
    assert (abs(ratios.mean(axis=0) - np.exp(np.array(without) - truth.log_evidence)) < 4 * stats.sem(ratios)).all()


@pytest.mark.parametrize("method", METHODS)
def test_arviz_takes_the_posterior(method):
    result, truth = both(method)
    summary = az.summary(result.idata, round_to="none")
    assert (
        abs(summary.loc["log_joint", "mean"] - truth.weights @ truth.joints) < 4 * summary.loc["log_joint", "mcse_mean"]
    )
    assert summary["r_hat"].max() < 1.01
    assert az.loo(result.idata).n_data_points == len(DOTS)


@pytest.mark.parametrize("prior", [stats.gamma(2, scale=0.5), pm.Gamma.dist(2, 2)], ids=["scipy", "pymc"])
def test_alpha_with_a_prior_is_integrated_out(prior):
    alphas = np.geomspace(1e-4, 20, 161)
    joints = [gz.group(DOTS, OBJECTS, alpha).log_evidence for alpha in alphas] + stats.gamma(2, scale=0.5).logpdf(
        alphas
    )
    result = gz.group(DOTS, OBJECTS, prior)
    assert result.log_evidence == pytest.approx(np.log(integrate.trapezoid(np.exp(joints) * alphas, np.log(alphas))))
    drawn = result.idata.posterior["alpha"].values.ravel()
    assert abs(drawn.mean() - np.exp(logsumexp(joints, b=alphas**2) - logsumexp(joints, b=alphas))) < 4 * stats.sem(
        drawn
    )
    sampled = gz.group(DOTS, OBJECTS, prior, method="smc", random_seed=0)
    assert abs(sampled.log_evidence - result.log_evidence) < 4 * sampled.se
    assert -np.inf < gz.group(DOTS, OBJECTS, prior, method="bhc").log_evidence < result.log_evidence


@pytest.mark.xdist_group("elliptical")
def test_tree_rebuilt_by_smc_matches_bhc():
    fast = gz.group(DOTS, OBJECTS, method="bhc")
    rebuilt = gz.group(DOTS, OBJECTS, method="bhc", scores="smc", random_seed=0)
    assert rebuilt.reliable
    assert 0 < abs(rebuilt.log_evidence - fast.log_evidence) < 4 * rebuilt.se < 0.2
    assert rebuilt.tree.merge_probabilities == pytest.approx(fast.tree.merge_probabilities, abs=0.02)


def test_stick_breaking_model_matches_the_exact_sum():
    model = gz.model(DOTS, OBJECTS, alpha=0.3)
    sampled = gz.smc(model, random_seed=0)
    assert model.truncation_error < 0.005
    assert sampled.reliable
    assert abs(sampled.log_evidence - gz.group(DOTS, OBJECTS, 0.3).log_evidence) < 4 * sampled.se < 0.4


@pytest.mark.parametrize("method", METHODS)
def test_one_dot(method):
    result = gz.group([[1, 2]], method=method, random_seed=0)
    assert result.consensus.tolist() == [0]
    assert result.idata.log_likelihood["dots"].values == pytest.approx(result.log_evidence)
