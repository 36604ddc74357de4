import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

import gestaltzoo as gz
from gestaltzoo.displays.stimuli import dots as stimuli
from gestaltzoo.displays.stimuli import shapes
from gestaltzoo.displays.stimuli.designs import DESIGNS
from gestaltzoo.observers.axes import principal_axis, wrapped
from gestaltzoo.observers.simulation import simulate


def test_dots_never_overlap_unless_allowed_to():
    closest = {
        diameter: min(
            pdist(stimuli.two_clusters(0, 0.4, 20, diameter=diameter, random_seed=i)[0]).min() for i in range(50)
        )
        for diameter in (0.2, 0)
    }
    assert closest[0.2] >= 0.2 > closest[0]


def test_clusters_have_the_stated_spread_and_distances():
    dots, sources = stimuli.three_clusters([3, 4, 5], 0.5, 1500, diameter=0, random_seed=0)
    centers = np.array([dots[sources == k].mean(axis=0) for k in range(3)])
    assert np.sort(pdist(centers)) == pytest.approx([3, 4, 5], abs=4 * 0.5 * np.sqrt(2 / 500))
    assert (dots - centers[sources]).std() == pytest.approx(0.5, abs=4 * 0.5 / np.sqrt(6000))
    dots, sources = stimuli.two_clusters(7, 0.5, 1000, diameter=0, random_seed=0)
    assert np.linalg.norm(dots[sources == 0].mean(0) - dots[sources == 1].mean(0)) == pytest.approx(7, abs=0.13)


def test_modality_is_twice_the_centres_spread_in_sds():
    corners = np.array([(0, 0), (3, 0), (0, 4)])
    assert stimuli.modality([3, 4, 5], 0.4) == pytest.approx(2 * np.sqrt(corners.var(axis=0).sum()) / 0.4)


def test_ellipse_and_disc_have_the_published_geometry():
    dots, sources = stimuli.ellipse_and_discs(4.79, 1.89, 2.4, random_seed=0)
    assert np.bincount(sources).tolist() == [71, 9]
    dots, sources = stimuli.ellipse_and_discs(4.79, 200, 2.4, random_seed=0)
    assert np.square(dots[sources == 0] / (5.45, 2.18)).sum(axis=1).max() == pytest.approx(1, abs=0.002)
    assert dots[sources == 0].std(axis=0) == pytest.approx([10.9 / 4, 4.36 / 4], rel=0.03)
    assert np.linalg.norm(dots[sources == 1] - (3.27, 4.79), axis=1).max() == pytest.approx(1.2, abs=0.005)


def test_design_records_the_tilt_and_the_hand():
    made = simulate("ellipse-and-disc", 96, random_seed=0)
    pulls = wrapped(np.array([principal_axis(dots) for dots in made.displays.values()]) - made.conditions["tilt"])
    far, mirrored = made.conditions["separation"] > 4, made.conditions["mirrored"] == 1
    assert np.median(pulls[far & mirrored]) < -4
    assert np.median(pulls[far & ~mirrored]) > 4
    assert len(set(zip(*(made.conditions[name] for name in ("separation", "density", "diameter")), strict=True))) == 24


def test_regular_displays():
    assert stimuli.lattice(2, 1.5, 2)[0].tolist() == [[0, 0], [2, 0], [0, 3], [2, 3]]
    assert stimuli.dotted_contour([0, 90])[0] == pytest.approx(np.array([(0, 0), (1, 0), (2, 0), (2, 1)]))
    assert stimuli.segment_pair(3, 90, 2)[0] == pytest.approx(np.array([(-1, 0), (0, 0), (0, 3), (0, 4)]))


@pytest.mark.parametrize("n_limbs", range(5))
def test_shapes_are_simple_and_show_every_piece(n_limbs):
    points, sources = shapes.with_limbs(n_limbs)
    assert shapely.LinearRing(points).is_simple
    assert shapely.LinearRing(points).is_ccw
    assert set(sources) == set(range(n_limbs + 1))


def test_part_protrudes_by_its_length():
    points, sources = shapes.protruding_part(1.5, 4, random_seed=0)
    assert np.ptp(points[sources == 1], axis=0) == pytest.approx([1.5, 4], abs=0.36)  # the step between points


def test_noise_leaves_the_inducers_alone():
    smooth, rough = shapes.occluded_tube(0), shapes.occluded_tube(0.1, 0)
    assert rough.gaps == (len(rough) - 1,)
    assert np.array_equal(smooth.points[[0, 1, 2, -3, -2, -1]], rough.points[[0, 1, 2, -3, -2, -1]])
    assert np.linalg.norm(smooth.points - rough.points, axis=1).max() > 0.1


@pytest.mark.parametrize("design", DESIGNS)
def test_simulated_displays_read_back_and_repeat(design, tmp_path):
    made = simulate(design, 5, random_seed=3)
    made.to_frame().to_csv(tmp_path / "displays.csv", index=False)
    longer = simulate(design, 7, random_seed=3)
    for name, display in gz.read_many(tmp_path / "displays.csv").items():
        assert np.array_equal(display.points, made.displays[name].points)
        assert np.array_equal(display.points, longer.displays[name].points)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: stimuli.two_clusters(0, 0.001, 5), "do not fit"),
        (lambda: stimuli.two_clusters(-1, 1, 5), "negative"),
        (lambda: stimuli.three_clusters([1, 1, 3]), "triangle"),
        (lambda: shapes.with_limbs(5), "at most 4"),
        (lambda: simulate("two-clusters", 2, lapse=5), "share"),
        (lambda: simulate("two-clusters", 2, "huber"), "observer of counts"),
        (lambda: simulate("two-clusters", 2).responses, "no observer"),
    ],
)
def test_bad_settings_are_named(call, cause):
    with pytest.raises(gz.InputError, match=cause):
        call()
