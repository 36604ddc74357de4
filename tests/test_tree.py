import itertools

import brute
import numpy as np
import pytest
from classes import FIXED, GAUSSIANS
from scipy.cluster import hierarchy
from scipy.spatial import Delaunay
from scipy.special import gammaln, logsumexp

import gestaltzoo as gz
from gestaltzoo.displays.labels import renumber


@pytest.mark.parametrize("objects", [*FIXED, *GAUSSIANS], ids=repr)
@pytest.mark.parametrize("neighbors", ["all", "delaunay"])
def test_merges_match_the_printed_algorithm(objects, neighbors):
    dots, _ = gz.blobs(3, 9, 4, aspect=3, random_seed=1)
    sides = {pair for corners in Delaunay(dots).simplices for pair in itertools.combinations(corners, 2)}
    merges, probabilities, log_p = brute.greedy_tree(dots, objects, 0.8, sides if neighbors == "delaunay" else None)
    tree = gz.group(dots, objects, 0.8, method="bhc", neighbors=neighbors).tree
    assert brute.node_sets(tree)[len(dots) :] == merges
    assert tree.merge_probabilities == pytest.approx(probabilities, abs=1e-9)
    assert tree.log_p_given_tree == pytest.approx(log_p, abs=1e-8)


def test_all_pairs_are_tried_once_neighbours_run_out():
    class Islands(gz.Elliptical):
        def neighbors(self, points):
            return np.array([[0, 5], [1, 2]])

    dots = np.sort(np.random.default_rng(0).normal(size=(7, 2)), axis=0)
    merges, _, _ = brute.greedy_tree(dots, Islands(), 0.5, {(0, 5), (1, 2)})
    assert brute.node_sets(gz.group(dots, Islands(), method="bhc").tree)[7:] == merges


@pytest.mark.parametrize("seed", range(6))
def test_tree_consistent_posterior_matches_enumeration(seed):
    dots, objects = gz.blobs(2, 4, 3, random_seed=seed)[0], FIXED[seed % 2]
    result = gz.group(dots, objects, 1.0, method="bhc")
    truth = brute.Posterior(dots, objects, 1.0, brute.consistent(result.tree))
    assert result.log_evidence == pytest.approx(truth.log_evidence, abs=1e-9)
    assert result.log_evidence < gz.group(dots, objects, 1.0, method="exact").log_evidence
    assert result.p_k.values == pytest.approx(truth.p_k, abs=1e-12)
    assert result.together == pytest.approx(truth.together, abs=1e-12)
    assert list(result.labels) == list(truth.best)

    slices = brute.Posterior(dots, objects, 1.0, result.tree.slices)
    assert result.tree.slice_log_joints == pytest.approx(slices.joints)
    assert result.tree.slice_probabilities == pytest.approx(slices.weights)

    score = brute.scores_of(dots, objects)
    three = [
        gammaln(4) - gammaln(3 - g.max()) + gammaln(3) - gammaln(11)
        + sum(gammaln((g == j).sum() + 1) + score(np.flatnonzero(g == j)) for j in set(g))
        for g in truth.labels if g.max() < 3
    ]  # fmt: skip
    assert gz.evidence(dots, objects, k=3, method="bhc", alpha=1.0).log_evidence == pytest.approx(logsumexp(three))


def test_cut_parts_every_improbable_merge_from_the_root():
    differed = 0
    for seed in range(30):
        tree = gz.group(gz.blobs(2, 8, 3, random_seed=seed)[0], FIXED[1], 1.0, method="bhc").tree
        sets, waiting, expected = brute.node_sets(tree), [30], np.empty(16, dtype=int)
        while waiting:
            node = waiting.pop()
            if node >= 16 and tree.merge_probabilities[node - 16] < 0.5:
                waiting += list(tree.children[node - 16])
            else:
                expected[list(sets[node])] = node
        assert list(tree.cut) == list(renumber(expected))
        differed += list(tree.cut) != list(tree.labels)
    assert differed > 0


def test_linkage_is_scipys():
    tree = gz.group(gz.blobs(3, 10, 5, random_seed=0)[0], method="bhc").tree
    assert hierarchy.is_valid_linkage(tree.linkage)
    for k in (1, 3, 7):
        assert list(renumber(hierarchy.fcluster(tree.linkage, k, "maxclust"))) == list(tree.slice(k))
