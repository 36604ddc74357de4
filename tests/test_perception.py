import numpy as np
import pytest
from brute import groupings
from scipy import stats
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import gestaltzoo as gz
from gestaltzoo.displays.stimuli.dots import lattice
from gestaltzoo.observers.agreement import agreement
from gestaltzoo.observers.perception import FITTED, perceive
from gestaltzoo.observers.tuning import Judged, pairs, tune_perception

DOTS = np.random.default_rng(0).random((6, 2)) * (30, 10)


def test_agreement_is_the_adjusted_rand_index():
    groupings = [*np.random.default_rng(0).integers(3, size=(5, 9)), np.zeros(9), np.arange(9)]
    for ours in groupings:
        assert agreement(ours, groupings) == pytest.approx(np.mean([adjusted_rand_score(ours, x) for x in groupings]))


def test_probabilities_follow_the_stated_formula():
    unit = (DOTS - DOTS.mean(axis=0)) / np.sqrt(DOTS.var(axis=0).sum())
    distances = cdist(unit, unit)
    links, ranks = minimum_spanning_tree(distances).data, distances.argsort().argsort()
    local = np.sort(distances)[:, 1:4].mean(axis=1)

    def log_weight(rows):
        i, j = np.array(rows)[np.array(minimum_spanning_tree(distances[np.ix_(rows, rows)]).nonzero())]
        return (
            FITTED.shape * gz.Elliptical((0, 0), 0.001, 2, 0.1).log_marginal(unit[rows])
            - FITTED.proximity * np.log(0.4 + distances[i, j] / links.mean()).sum()
            - FITTED.contrast * np.log(1 + (ranks[i, j] + ranks[j, i]) / 2).sum()
            - FITTED.contrast * np.log(0.5 + distances[i, j] / np.sqrt(local[i] * local[j])).sum()
            - FITTED.cost - FITTED.crowding * np.log(6 / 20) + FITTED.clumping * np.log(3 * links.mean())
        )  # fmt: skip

    labels = groupings(6)
    weights = np.exp([sum(log_weight(np.flatnonzero(each == label)) for label in set(each)) for each in labels])
    (i, j), nearest = minimum_spanning_tree(distances).nonzero(), np.sort(distances)[:, 1]
    uneven = np.sqrt(np.mean(np.log(links / np.sqrt(nearest[i] * nearest[j])) ** 2)) + 0.02
    whole = stats.logistic.cdf(FITTED.whole - FITTED.evenness * np.log(uneven))
    expected = (1 - whole) * weights / weights.sum() + whole * (labels.max(axis=1) == 0)
    found = perceive(DOTS)
    assert np.exp([found.log_probability(each) for each in labels]) == pytest.approx(expected)
    assert found.probabilities == pytest.approx(np.bincount(labels.max(axis=1), expected))
    assert found.together[np.triu_indices(6, 1)] == pytest.approx(expected @ pairs(labels))
    assert pairs(found.draws).mean(axis=0) == pytest.approx(expected @ pairs(labels), abs=4 * 0.5 / np.sqrt(4000))
    assert agreement(found.labels, labels[expected.argmax()]) == 1


@pytest.mark.parametrize("dots", [DOTS, lattice(3, 1)[0], [(0, 0), (1, 1), (0, 0), (0, 1)], [(2, 2)] * 3, [(0, 0)]])
def test_moving_or_reordering_a_display_changes_nothing(dots):
    dots = np.array(dots, dtype=float)
    order = np.random.default_rng(0).permutation(len(dots))
    moved = perceive((dots @ [[0.6, 0.8], [0.8, -0.6]] * 50 + 1000)[order])
    assert moved.together == pytest.approx(perceive(dots).together[np.ix_(order, order)], abs=1e-6)


def test_clear_clusters_are_seen_and_the_result_is_no_evidence(tmp_path):
    dots, truth = gz.blobs(3, 8, 14, random_seed=0)
    found = perceive(dots, random_seed=0, cores=1)
    assert isinstance(found, gz.Grouping)
    assert agreement(found.consensus, truth) == 1
    assert np.isnan(found.log_evidence)
    found.save(tmp_path / "p.nc")
    found.report(tmp_path / "p.html")
    assert gz.load(tmp_path / "p.nc").log_probability(truth) == pytest.approx(found.log_probability(truth), abs=1e-12)
    with pytest.raises(gz.InputError, match="no density"):
        found.predictive([(0, 0)])


def test_tuning_recovers_the_settings_of_simulated_participants():
    rng, truth = np.random.default_rng(0), FITTED._replace(proximity=6.0, cost=5.0, whole=-3.0, evenness=1.5)
    percepts = [perceive(rng.random((n, 2)) ** power, truth) for n in (12, 13, 14) for power in (1, 1, 2, 3)]
    judged = [Judged(each.points, each.draws.astype(int)) for each in percepts]
    tuned = tune_perception(judged, 0)

    def error(settings):
        return np.mean([np.abs(perceive(each.points, settings).together - each.together).mean() for each in percepts])

    assert error(tuned) < error(FITTED) / 2
    assert tuned.proximity + tuned.contrast == pytest.approx(truth.proximity + truth.contrast, rel=0.2)
