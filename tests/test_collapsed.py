"""SMC over groupings."""

import brute
import numpy as np
import pytest
from classes import FIXED, GAUSSIANS, KnownSpread
from scipy import stats

import gestaltzoo as gz
from gestaltzoo.displays.labels import renumber
from gestaltzoo.inference.collapsed.chain import Chains
from gestaltzoo.inference.collapsed.resampling import threshold
from gestaltzoo.inference.groupings.scores import Scores
from gestaltzoo.inference.groupings.sweeps import gibbs_sweep

SMC = {"method": "smc", "progressbar": False}


@pytest.mark.parametrize("objects", [GAUSSIANS[1], FIXED[0]], ids=repr)
@pytest.mark.parametrize(("k", "n", "separation"), [(2, 6, 4), (3, 6, 3)])
def test_matches_the_exact_posterior(objects, k, n, separation):
    dots, _ = gz.blobs(k, n, separation, random_seed=0)
    exact, sampled = (gz.group(dots, objects, method=method, random_seed=0) for method in ("exact", "smc"))
    assert sampled.reliable
    assert abs(sampled.log_evidence - exact.log_evidence) < 4 * sampled.se < 0.15
    assert abs(sampled.probabilities - exact.probabilities).sum() / 2 < 0.03
    assert sampled.together == pytest.approx(exact.together, abs=0.04)
    assert list(sampled.labels) == list(exact.labels)


def test_one_run_gives_every_k():
    dots, _ = gz.blobs(4, 5, 6, random_seed=0)
    sampled, exact = gz.count(dots, k_max=4, random_seed=0), gz.count(dots, k_max=4, method="exact")
    assert (sampled.method, sampled.sampler, sampled.by_chain.shape) == ("smc", "collapsed", (16, 4))
    assert (abs(sampled.log_evidences - exact.log_evidences) <= 4 * sampled.errors + 1e-9).all()
    assert (abs(sampled.p_k - exact.p_k) <= 4 * sampled.p_k_se + 1e-4).all()


def test_errors_cover_the_truth_with_few_particles():
    rng, scores = np.random.default_rng(0), {"evidence": [], "p_k": [], "together": []}
    for case in range(100):
        dots, _ = gz.blobs(2 + case % 2, 7 - 2 * (case % 2), rng.uniform(2, 5), random_seed=rng)
        exact, sampled = gz.group(dots, method="exact"), gz.group(dots, particles=16, random_seed=rng, **SMC)
        k, pair = exact.probabilities.argmax(), abs(exact.together - 0.5).argmin()
        scores["evidence"].append((sampled.log_evidence - exact.log_evidence) / sampled.se)
        scores["p_k"].append((sampled.p_k - exact.p_k)[k] / sampled.p_k_se[k])
        scores["together"].append((sampled.together - exact.together).flat[pair] / sampled.together_se.flat[pair])
    for z in map(np.abs, scores.values()):
        assert stats.binomtest(int((z < 2).sum()), len(z), 0.95, alternative="less").pvalue > 0.001
        assert np.median(z) > 0.25  # nor are the errors far too wide


@pytest.mark.parametrize("ends", [[14], [5, 8, 11, 14]], ids=["filter alone", "with sweeps"])
def test_each_stratum_is_unbiased(ends):
    dots, _ = gz.blobs(2, 7, 3, random_seed=1)
    exact, rng = gz.group(dots, FIXED[1], 2.0, method="exact"), np.random.default_rng(0)
    table, orders = exact.prior.table(14), rng.permuted(np.tile(np.arange(14), (4000, 1)), axis=1)
    found = Chains.run(exact.problem.scores, table, orders, np.array(ends), np.full((14, 7), 30.0), rng)
    shares = np.exp(found.log_sums[:, -1] + table.by_count - exact.log_evidence)[:, 1:7]
    assert (abs(shares.mean(axis=0) - exact.probabilities[:6]) <= 4 * stats.sem(shares) + 1e-9).all()
    assert (stats.sem(shares) < 0.02 * exact.probabilities[:6]).all()


def test_a_sweep_leaves_the_posterior_alone():
    rng = np.random.default_rng(0)
    dots = rng.normal(size=(5, 2)) * 0.8 + [3, 1]
    truth, scores = brute.Posterior(dots, FIXED[1], 2.0), Scores.by(FIXED[1].scorer(dots))
    before = truth.labels[rng.choice(52, 30_000, p=truth.weights)]
    after = gibbs_sweep(scores, gz.DirichletProcess(2.0).table(5), before, rng)
    places = {tuple(labels): i for i, labels in enumerate(truth.labels)}
    counts = np.bincount([places[tuple(renumber(labels))] for labels in after], minlength=52)
    assert stats.chisquare(counts, truth.weights * 30_000).pvalue > 0.001
    assert (after != before).any(axis=1).mean() > 0.5


def test_large_display_stays_above_the_trees_bound():
    dots, labels = gz.blobs(3, 40, 7, random_seed=0)
    first, second = (gz.group(dots, random_seed=seed) for seed in (0, 1))
    assert first.method == "smc"
    assert abs(first.log_evidence - second.log_evidence) < 4 * np.hypot(first.se, second.se) < 1
    assert first.log_evidence >= gz.group(dots, method="bhc").log_evidence
    assert list(first.labels) == list(labels)


def test_many_clusters():
    """They are so far apart that the tree holds nearly the whole posterior, so its bound is the evidence."""
    dots, _ = gz.blobs(15, 12, 14, random_seed=0)
    sampled, bound = gz.group(dots, random_seed=0), gz.group(dots, method="bhc").log_evidence
    assert sampled.reliable
    assert abs(sampled.log_evidence - bound) < 4 * sampled.se + 0.2 < 1


@pytest.mark.xdist_group("elliptical")
def test_the_two_samplers_agree_and_say_which_ran():
    dots, _ = gz.blobs(2, 60, 4, random_seed=0)
    tempered, collapsed = (gz.evidence(dots, k=2, collapsed=each, random_seed=0, **SMC) for each in (False, True))
    assert abs(tempered.log_evidence - collapsed.log_evidence) < 4 * np.hypot(tempered.se, collapsed.se) < 0.5
    assert [each.to_dict()["sampler"] for each in (tempered, collapsed)] == ["tempered", "collapsed"]
    assert "SMC on the PyMC model" in repr(tempered)
    assert "SMC over groupings" in repr(collapsed)


def test_no_grouping_has_a_probability_above_one():
    turns = np.linspace(0, 4 * np.pi, 56)
    spiral = (1 + turns)[:, None] * np.column_stack((np.cos(turns), np.sin(turns)))
    found = gz.group(spiral, gz.Contour(), particles=8, draws=4, random_seed=0, **SMC)
    assert found.log_evidence >= gz.group(spiral, gz.Contour()).log_evidence
    assert max(map(found.log_probability, (found.labels, *found.draws))) <= 0


def test_a_probability_with_a_large_error_is_not_reliable():
    dots, _ = gz.blobs(2, 10, 3, random_seed=0)
    few, many = (gz.group(dots, FIXED[1], draws=draws, random_seed=0, **SMC) for draws in (1, 250))
    assert few.se == many.se
    assert (few.reliable, many.reliable) == (False, True)
    assert many.together_se.max() < 0.1 < few.together_se.max()


def test_auto_takes_the_quicker_sum_and_cores_change_nothing():
    assert gz.count(gz.blobs(2, 5, 4, random_seed=0)[0]).method == "exact"
    dots, _ = gz.blobs(3, 40, 4, random_seed=0)
    assert gz.group(dots[::6]).sampler == "collapsed"
    one, two = (gz.group(dots, random_seed=3, cores=cores) for cores in (1, 2))
    assert one.log_evidence == two.log_evidence
    assert np.array_equal(one.draws, two.draws)


def test_a_score_that_forbids_some_groups():
    class Narrow(KnownSpread):
        def log_marginal(self, points):
            return super().log_marginal(points) if np.ptp(points[:, 0]) < 5 else -np.inf

    dots, _ = gz.blobs(2, 5, 8, random_seed=0)
    exact, sampled = gz.count(dots, Narrow(), 3), gz.count(dots, Narrow(), 3, collapsed=True, random_seed=0, **SMC)
    assert sampled.log_evidences[0] == -np.inf
    assert (abs(sampled.log_evidences[1:] - exact.log_evidences[1:]) < 4 * sampled.errors[1:]).all()


def test_a_hypothesis_on_the_number_of_groups_past_the_exact_limit():
    dots, _ = gz.blobs(3, 12, 5, random_seed=0)
    named, whole = gz.compare_hypotheses(dots, {"two": 2, "three": 3}, random_seed=0), gz.group(dots, random_seed=1)
    errors = np.hypot(named.se, whole.se + (whole.p_k_se / whole.p_k).sel(k=[2, 3]).to_numpy())
    assert (abs(named.log_joints - np.log(whole.probabilities[1:3]) - whole.log_evidence) < 4 * errors).all()


@pytest.mark.parametrize("budget", [7, 8, 8 + 1e-9, 9])
def test_copies_of_equal_weight_fill_a_budget(budget):
    priorities = np.array([0.25] * 8 + [1e-30] * 8)
    assert np.minimum(priorities / threshold(priorities, budget), 1).sum() == pytest.approx(min(budget, 8), abs=0.5)


def test_no_chain_dies_out_on_a_large_display():
    dots, _ = gz.blobs(4, 750, 7, random_seed=0)
    evidence = gz.evidence(dots, k=4, collapsed=True, random_seed=0, **SMC)
    assert evidence.reliable
    assert evidence.se < 0.15
