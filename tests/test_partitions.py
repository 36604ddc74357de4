"""The sampler over groupings."""

import brute
import numpy as np
import pytest
from classes import FIXED, GAUSSIANS
from scipy import stats

import gestaltzoo as gz
from gestaltzoo.displays.labels import renumber
from gestaltzoo.inference.collapsed.chain import advance
from gestaltzoo.models.priors.contract import dirichlet_process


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


def test_component_evidence():
    dots, _ = gz.blobs(4, 5, 6, random_seed=0)
    sampled = gz.count(dots, k_max=4, method="smc", collapsed=True, random_seed=0)
    assert (abs(sampled.log_evidences - gz.count(dots, k_max=4).log_evidences) <= 4 * sampled.errors + 1e-9).all()


@pytest.mark.parametrize("gibbs", [False, True])
def test_moves_leave_the_posterior_alone(gibbs):
    """Start from exact draws, and move. Gibbs sweeps would hide a wrong split-merge, so that runs alone too."""
    rng = np.random.default_rng(0)
    dots = rng.normal(size=(5, 2)) * 0.8 + [3, 1]
    truth, scorer, prior = brute.Posterior(dots, FIXED[1], 2.0), FIXED[1].scorer(dots), dirichlet_process(5, 2.0)
    particles = truth.labels[rng.choice(52, 30_000, p=truth.weights)]
    before = particles.copy()
    advance(*scorer, *prior, np.arange(5), particles, rng, 5, 5, 1, int(gibbs), 0 if gibbs else 12)
    places = {tuple(labels): i for i, labels in enumerate(truth.labels)}
    counts = np.bincount([places[tuple(renumber(labels))] for labels in particles], minlength=52)
    assert stats.chisquare(counts, truth.weights * 30_000).pvalue > 0.001
    assert (particles != before).any(axis=1).mean() > 0.5


def test_large_display_stays_above_the_trees_bound():
    dots, labels = gz.blobs(3, 40, 7, random_seed=0)
    first, second = (gz.group(dots, random_seed=seed) for seed in (0, 1))
    assert first.method == "smc"
    assert abs(first.log_evidence - second.log_evidence) < 4 * np.hypot(first.se, second.se) < 1
    assert first.log_evidence > gz.group(dots, method="bhc").log_evidence - 4 * first.se
    assert list(first.labels) == list(labels)


def test_many_clusters():
    """They are so far apart that the tree holds nearly the whole posterior, so its bound is the evidence."""
    dots, _ = gz.blobs(10, 20, 12, random_seed=0)
    sampled, bound = gz.group(dots, random_seed=0), gz.group(dots, method="bhc").log_evidence
    assert sampled.reliable
    assert abs(sampled.log_evidence - bound) < 4 * sampled.se + 0.2 < 1
