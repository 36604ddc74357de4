"""Awkward displays and bad input, by every route."""

import numpy as np
import pandas as pd
import pytest
from classes import GAUSSIANS

import gestaltzoo as gz
from gestaltzoo.displays.labels import renumber

RNG = np.random.default_rng(0)
LATTICE = np.array([(x, y) for x in range(4) for y in range(4)], dtype=float)
SQUARE = RNG.random((30, 2))
AWKWARD = {
    "one": [[3, 4]],
    "two": [[0, 0], [1, 2]],
    "row": [[i, 2 * i] for i in range(5)],
    "upright row": [[7, i] for i in range(5)],
    "repeat": [[0, 0], [1, 1], [0, 0], [0, 1]],
    "two piles": [[0, 0]] * 5 + [[1, 1]] * 5,
    "one pile": [[0.1, 0.7]] * 3,
    "near repeat": [[0, 0], [1e-15, 0], [1, 0], [0, 1], [1, 1.5]],
}
QUICK = {"particles": 16, "chains": 8, "target_se": 10, "random_seed": 0}


def fast_answers(dots, objects):
    """Log evidences, then probabilities, by every route that needs no PyMC."""
    results = [gz.count(dots, objects, min(len(dots), 3), method=method) for method in ("bic", "laplace", "bhc")]
    results += [gz.group(dots, objects, method="bhc", neighbors=neighbors) for neighbors in ("delaunay", "all")]
    results.append(gz.group(dots, objects, method="smc", draws=20, **QUICK))
    if len(dots) <= 16:
        results += [gz.group(dots, objects, method="exact"), gz.count(dots, objects, min(len(dots), 3), method="exact")]
    return np.hstack([result.log_evidence for result in results]), np.hstack([result.p_k for result in results])


@pytest.mark.parametrize("objects", GAUSSIANS, ids=repr)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_displays(objects, name):
    dots = AWKWARD[name]
    assert np.isfinite(np.hstack(fast_answers(dots, objects))).all()
    tree, exact = (gz.group(dots, objects, method=method) for method in ("bhc", "exact"))
    assert len(tree.labels) == len(dots)
    assert tree.log_evidence <= exact.log_evidence + 1e-9


@pytest.mark.xdist_group("elliptical")
@pytest.mark.parametrize("name", ["one", "row", "two piles", "one pile"])
def test_awkward_displays_by_smc(name):
    dots = AWKWARD[name]
    sampled, exact = (
        gz.evidence(dots, k=min(len(dots), 2), method=method, random_seed=0) for method in ("smc", "exact")
    )
    assert abs(sampled.log_evidence - exact.log_evidence) < 4 * sampled.se < 0.3


def test_repeated_dot_joins_its_copy():
    assert sorted(gz.group(AWKWARD["repeat"], method="bhc").tree.children[0]) == [0, 2]


@pytest.mark.parametrize("objects", GAUSSIANS, ids=repr)
def test_lattice_in_any_order(objects):
    expected, labels = (
        np.hstack(fast_answers(LATTICE, objects)),
        gz.group(LATTICE, objects, 30, method="bhc").tree.slice(4),
    )
    for _ in range(20):
        order = RNG.permutation(16)
        assert np.array_equal(np.hstack(fast_answers(LATTICE[order], objects)), expected)
        assert list(gz.group(LATTICE[order], objects, 30, method="bhc").tree.slice(4)) == list(renumber(labels[order]))


@pytest.mark.parametrize("objects", GAUSSIANS, ids=repr)
@pytest.mark.parametrize("n", [14, 30])
@pytest.mark.parametrize(("shift", "factor"), [(1e7, 1), (0, 1e-6), (512, 800), (0, 1e60)])
def test_units_change_no_probability(objects, n, shift, factor):
    evidences, probabilities = fast_answers(SQUARE[:n], objects)
    moved_evidences, moved_probabilities = fast_answers(SQUARE[:n] * factor + shift, objects)
    assert moved_probabilities == pytest.approx(probabilities, abs=1e-5)
    assert moved_evidences == pytest.approx(evidences - 2 * n * np.log(factor), abs=1e-4)


@pytest.mark.xdist_group("elliptical")
@pytest.mark.parametrize(("shift", "factor"), [(1e7, 1), (0, 1e-6)])
def test_units_by_smc(shift, factor):
    sampled = gz.evidence(SQUARE[:12] * factor + shift, k=2, method="smc", random_seed=0)
    expected = gz.evidence(SQUARE[:12], k=2).log_evidence - 24 * np.log(factor)
    assert abs(sampled.log_evidence - expected) < 4 * sampled.se < 0.3


def test_any_kind_of_array():
    pixels = (SQUARE[:10] * 250).astype(np.uint8)
    expected = gz.group(pixels.astype(float)).log_evidence
    frame = pd.DataFrame({"Y": pixels[:, 1], "size": 3, "X": pixels[:, 0]})
    for dots in (
        pixels,
        pixels.astype(np.float32),
        pixels.tolist(),
        np.asfortranarray(pixels),
        frame,
        pd.DataFrame(pixels),
    ):
        assert gz.group(dots).log_evidence == expected


@pytest.mark.parametrize("n", [200, 2000])
def test_large_cluster_does_not_overflow(n):
    dots, _ = gz.blobs(1, n, 0, random_seed=0)
    result = gz.group(dots, method="bhc")
    assert result.labels.max() == 0
    assert 0 < gz.evidence(dots).log_evidence - result.log_evidence < 10
    assert gz.count(dots, k_max=3, method="bic").k == 1


def test_positive_evidence_is_explained():
    result = gz.evidence(RNG.normal(0, 0.01, (20, 2)))
    assert result.log_evidence > 0
    assert "density" in str(result)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gz.group([[0, 0], [1, np.nan]]), "row 1.*NaN"),
        (lambda: gz.count([[0, 0], [np.inf, 1]]), "infinite"),
        (lambda: gz.group([]), "no dots"),
        (lambda: gz.group(np.ones((5, 3))), r"two columns.*\(5, 3\)"),
        (lambda: gz.group(SQUARE.T), "transpose"),
        (lambda: gz.group([[0, 0], [1]]), "real numbers"),
        (lambda: gz.group(SQUARE + 1j), "complex"),
        (lambda: gz.group("dots.csv"), "gz.read"),
        (lambda: gz.group(pd.DataFrame({"display": [1, 2], "x": [0, 1], "y": [0, 1]})), "several displays"),
        (lambda: gz.evidence(SQUARE[:3], k=4), "more components than"),
        (lambda: gz.count(SQUARE[:3], k_max=4), "more components than"),
        (lambda: gz.model(SQUARE, k=0), "k must be"),
        (lambda: gz.evidence(SQUARE, k=2.5), "whole number"),
        (lambda: gz.evidence(SQUARE, labels=[0, 1]), "one label for each of the 30"),
        (lambda: gz.evidence(SQUARE[:2], labels=[0, np.nan]), "missing"),
        (lambda: gz.evidence(SQUARE[:2], k=2, labels=[0, 1]), "not both"),
        (lambda: gz.group(SQUARE, alpha=0), "alpha"),
        (lambda: gz.validate(SQUARE, alpha=-1), "alpha"),
        (lambda: gz.Elliptical(nu=1), "nu"),
        (lambda: gz.Circular(kappa=np.nan), "kappa"),
        (lambda: gz.Circular(scale=0), "scale"),
        (lambda: gz.Circular(mean=(1, 2, 3)), "mean"),
        (lambda: gz.group(SQUARE, gz.Elliptical), "object class"),
        (lambda: gz.group(SQUARE, method="bic"), "'auto', 'exact', 'smc', 'bhc'"),
        (lambda: gz.group(SQUARE, neighbors="near"), "'delaunay', 'all'"),
        (lambda: gz.count(SQUARE, method="bic", flor=False), "no option 'flor'"),
        (lambda: gz.evidence(SQUARE[:5], k=2, flor=False), "no option 'flor'"),
        (lambda: gz.group(RNG.random((40, 2)), method="exact"), "at most 24 dots.*smc"),
        (lambda: gz.evidence(RNG.random((40, 2)), k=2, method="exact"), "at most 24 dots.*smc"),
        (lambda: gz.group(RNG.random((30_000, 2)), method="bhc", neighbors="all"), "delaunay"),
        (lambda: gz.group(RNG.random((30_000, 2)), method="smc"), "bhc"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(gz.InputError, match=cause):
        call()


@pytest.mark.parametrize(
    ("n", "call", "options", "advice"),
    [
        (25, gz.group, {"method": "exact"}, "'smc'"),
        (20_001, gz.group, {"method": "smc"}, "'bhc'"),
        (20_001, gz.group, {"method": "bhc", "neighbors": "all"}, "delaunay"),
        (20_001, gz.evidence, {"method": "smc"}, "'laplace'"),
        (20_001, gz.validate, {}, "at most 20,000"),
        (500, gz.count, {"k_max": 101, "method": "bic"}, "at most 100 components"),
        (2_000_001, gz.evidence, {}, "at most 2,000,000"),
    ],
)
def test_past_a_limit(n, call, options, advice):
    with pytest.raises(gz.InputError, match=advice):
        call(np.arange(2.0 * n).reshape(n, 2), **options)
