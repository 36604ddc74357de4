"""What must hold for any display. The examples are generated, and the same on every run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_saving import assert_round_trip

import gestaltzoo as gz

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=60)
CLASSES = st.sampled_from([gz.Circular(), gz.Elliptical(), gz.AspectRatio()])
ALPHAS = st.floats(0.01, 20)
# A coarse grid gives repeated dots, rows and exact ties. The others are in general position.
GRIDDED = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1, max_size=9).map(np.array)
SCATTERED = st.builds(
    lambda k, n, separation, seed: gz.blobs(k, n, separation, aspect=2, random_seed=seed)[0],
    st.integers(1, 3), st.integers(3, 4), st.floats(0, 12), st.integers(0, 2**32),
)  # fmt: skip
DISPLAYS = GRIDDED | SCATTERED


def moved(dots, data):
    """A shifted, turned, perhaps mirrored and rescaled copy, and what that adds to the log evidence."""
    factor = 10 ** data.draw(st.floats(-6, 6)) if np.ptp(dots, axis=0).any() else 1.0
    turned = dots @ [1, data.draw(st.sampled_from([1j, -1j]))] * np.exp(1j * data.draw(st.floats(0, 7)))
    placed = factor * (turned + data.draw(st.complex_numbers(max_magnitude=1e3)))
    return np.column_stack((placed.real, placed.imag)), -2 * len(dots) * np.log(factor)


@SEEDED
@given(DISPLAYS, CLASSES, ALPHAS, st.data())
def test_exact_posterior_ignores_position_angle_and_units(dots, objects, alpha, data):
    copy, shift = moved(dots, data)
    before, after = (gz.group(each, objects, alpha, method="exact") for each in (dots, copy))
    assert after.log_evidence == pytest.approx(before.log_evidence + shift, abs=1e-6)
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-7)
    assert after.together == pytest.approx(before.together, abs=1e-7)


@SEEDED
@given(SCATTERED, CLASSES, st.sampled_from(["bhc", "bic"]), st.data())
def test_approximations_do_too_barring_ties(dots, objects, method, data):
    copy, shift = moved(dots, data)
    before, after = (
        gz.count(each, objects, 2, method=method if objects.resolve(dots).conjugate_prior else "bhc")
        for each in (dots, copy)
    )
    assert after.log_evidences == pytest.approx(before.log_evidences + shift, abs=1e-3)


@SEEDED
@given(DISPLAYS, CLASSES, st.sampled_from(["exact", "bhc"]), st.randoms())
def test_the_order_of_rows_never_matters(dots, objects, method, random):
    order = random.sample(range(len(dots)), len(dots))
    before, after = (gz.group(each, objects, method=method) for each in (dots, dots[order]))
    assert (after.log_evidence, after.probabilities.tolist()) == (before.log_evidence, before.probabilities.tolist())
    if len(np.unique(dots, axis=0)) == len(dots):
        assert after.together == pytest.approx(before.together[np.ix_(order, order)])
        assert len(set(zip(after.consensus, before.consensus[order], strict=True))) == before.consensus.max() + 1


@SEEDED
@given(DISPLAYS, CLASSES, ALPHAS, st.sampled_from(["delaunay", "all"]))
def test_the_trees_bound_is_below_the_exact_evidence(dots, objects, alpha, neighbors):
    tree = gz.group(dots, objects, alpha, method="bhc", neighbors=neighbors).tree
    assert np.logaddexp.reduce(tree.slice_log_joints) - 1e-9 <= tree.log_evidence
    assert tree.log_evidence <= gz.group(dots, objects, alpha, method="exact").log_evidence + 1e-9
    k = min(len(dots), 3)
    assert (tree.component_evidences(k) <= gz.count(dots, objects, k).log_evidences + 1e-9).all()


@settings(SEEDED, max_examples=10)
@given(DISPLAYS, CLASSES, ALPHAS, st.sampled_from(["exact", "bhc"]))
def test_what_is_saved_loads_the_same(tmp_path_factory, dots, objects, alpha, method):
    result = gz.group(dots, objects, alpha, method=method)
    loaded = assert_round_trip(result, tmp_path_factory.mktemp("saved") / "result.nc")
    assert (loaded.objects, loaded.points.tolist()) == (result.objects, dots.tolist())
