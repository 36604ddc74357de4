import numpy as np
import pytest
from scipy import ndimage, stats
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import gestaltzoo as gz
from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.stimuli.dots import two_clusters
from gestaltzoo.observers.code import code_groups
from gestaltzoo.observers.observer import Observer
from gestaltzoo.observers.regression import regress_counts
from gestaltzoo.observers.staircase import Staircase


@pytest.mark.parametrize("spread", [0.5, 1.0])
def test_code_matches_a_fine_grid(spread):
    axis = np.linspace(-7, 7, 701)
    grid, counts = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2), set()
    for seed in range(8):
        dots = np.round(two_clusters(seed * 0.9, 0.9, 10, diameter=0.3, random_seed=seed)[0] / 0.02) * 0.02
        sds = spread * np.sort(cdist(dots, dots))[:, 1]
        field = np.exp(-cdist(grid, dots, "sqeuclidean") / (2 * sds**2)).sum(axis=1).reshape(701, 701)
        expected = ndimage.label(field >= 1 - 1e-9, np.ones((3, 3)))[0][tuple(np.rint((dots.T + 7) / 0.02).astype(int))]
        assert code_groups(dots, spread).tolist() == renumber(expected).tolist()
        counts.add(len(set(expected)))
    assert len(counts) > 1


def test_code_takes_awkward_displays():
    assert code_groups([(1, 1)]).tolist() == [0]
    assert code_groups([(0, 0), (0, 0), (1, 0), (9, 0), (10, 0)]).tolist() == [0, 0, 0, 1, 1]
    assert code_groups([(0, 0), (1e-6, 0), (1, 1), (1, 1 + 1e-6)]).tolist() == [0, 0, 1, 1]


def test_observer_matches_its_posterior():
    dots, rng = two_clusters(2, 1, 10, random_seed=4)[0], np.random.default_rng(0)
    for method in ("bic", "exact"):
        expected = gz.count(dots, gz.Circular(), 2, method=method).probabilities
        assert Observer("circular", method).p_k(dots, 2) == pytest.approx(expected)
    p = Observer("circular", "bic").p_k(dots, 2)[1]
    twos = sum(Observer("circular", "bic").respond(dots, "count", 2, rng) == 2 for _ in range(400))
    assert 0.05 < p < 0.95
    assert stats.binomtest(twos, 400, p).pvalue > 0.001


def test_staircase_leaves_the_least_expected_entropy():
    stairs = Staircase(np.linspace(0, 10, 11))
    for level, yes in [(5, True), (2, False), (3.5, True)]:
        stairs.update(level, yes)
    expected = []
    for level in stairs.levels:
        span = 0.98 - stairs.floors
        middle = stairs.thresholds - stairs.widths * stats.norm.ppf((0.5 - stairs.floors) / span)
        yes = stairs.floors + span * stats.norm.cdf(level, middle, stairs.widths)
        expected.append(sum(p @ stairs.posterior * stats.entropy(p * stairs.posterior) for p in (yes, 1 - yes)))
    assert stairs.level() == stairs.levels[np.argmin(expected)]


def test_staircase_finds_the_threshold_above_a_floor():
    rng, zs = np.random.default_rng(0), []
    truth = 4 + stats.norm.ppf(0.25 / 0.73)
    for _ in range(20):
        stairs = Staircase(np.linspace(0, 10, 41))
        for _ in range(200):
            stairs.update(level := stairs.level(), rng.random() < 0.25 + 0.73 * stats.norm.cdf(level - 4))
        zs.append((stairs.threshold - truth) / stairs.se)
        assert stairs.se < 1
    assert abs(np.mean(zs)) < 4 / np.sqrt(20)
    assert 0.4 < np.std(zs) < 1.6


def test_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.uniform(2, 12, 500)
    counts = np.digitize(x + rng.normal(0, 2, 500), (5, 8)) + 1
    ours, theirs = (
        regress_counts(x, counts),
        LogisticRegression(alpha=0, tol=1e-10, max_iter=999).fit(x[:, None], counts),
    )
    assert ours.probabilities(x) == pytest.approx(theirs.predict_proba(x[:, None]), abs=1e-4)
    gain = stats.entropy(np.bincount(counts)) - log_loss(counts, theirs.predict_proba(x[:, None]))
    assert ours.likelihood_ratio == pytest.approx(2 * 500 * gain)
    assert np.log(ours.p_value) == pytest.approx(-ours.likelihood_ratio / 2)
