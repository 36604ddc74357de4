import json

import numpy as np
import pytest
from brute import groupings
from scipy import stats
from typer.testing import CliRunner

import gestaltzoo as gz
from gestaltzoo.cli import app
from gestaltzoo.displays.reading import EXAMPLE
from gestaltzoo.displays.stimuli.dots import ellipse_and_discs, lattice
from gestaltzoo.observers.axes import principal_axis, robust_axis, subcluster_weight, wrapped
from gestaltzoo.observers.orientation import orient

DOTS, SOURCES = ellipse_and_discs(3.7, 1.26, 2.4, random_seed=0)


def leading(matrices):
    x, y = np.moveaxis(np.linalg.eigh(matrices)[1][..., 1], -1, 0)
    return wrapped(np.degrees(np.arctan2(y, x)))


@pytest.mark.parametrize("alpha", [0, 0.37, 1, 1.6])
def test_weighted_axis_and_its_inverse(alpha):
    weights = np.where(SOURCES, alpha, 1.0)
    angle = principal_axis(DOTS + 1e7, weights)
    assert angle == pytest.approx(leading(np.cov(DOTS.T, aweights=weights)), abs=1e-5)
    assert subcluster_weight(DOTS, SOURCES, angle + 180) == pytest.approx(alpha, abs=1e-3)


@pytest.mark.parametrize(("falloff", "top"), [("printed", 1.5), ("continuous", 2.25)])
@pytest.mark.parametrize("sd", ["weighted", "plain"])
def test_robust_axis_is_a_fixed_point_of_hubers_weights(falloff, top, sd):
    angle, weights, converged = robust_axis(DOTS, falloff=falloff, sd=sd)
    residuals, own = (
        DOTS @ [-np.sin(np.radians(angle)), np.cos(np.radians(angle))],
        weights if sd == "weighted" else None,
    )
    z = (residuals - np.average(residuals, weights=own)) / np.sqrt(np.cov(residuals, aweights=own, ddof=0))
    assert converged
    assert weights == pytest.approx(np.where(np.abs(z) <= 1.5, 1, top / z**2), abs=1e-6)
    assert angle == pytest.approx(leading(np.cov(DOTS.T, aweights=weights)))
    assert weights[SOURCES == 1].mean() < 0.7


@pytest.mark.parametrize("method", ["exact", "smc"])
def test_orient_matches_a_sum_over_all_groupings(method):
    dots = np.array([(0, 0), (1, 0.4), (2.1, 0.5), (3, 1.3), (4.2, 1.4), (1, 3.5), (1.5, 3.9)])
    objects = gz.Elliptical(mean=(2, 2), kappa=0.1, nu=3, scale=1)
    posterior = gz.group(dots, objects, 1.0)
    mean_scatter, weights = np.zeros((2, 2)), np.zeros(7)
    for labels in groupings(7):
        groups = [np.flatnonzero(labels == label) for label in set(labels)]
        largest = [rows for rows in groups if len(rows) == max(map(len, groups))]
        for main in largest:
            p = np.exp(posterior.log_probability(labels)) / len(largest)
            mean_scatter += p * len(main) * np.cov(dots[main].T, ddof=0)
            weights[main] += p
    found = orient(dots, objects, 1.0, method=method, random_seed=0, cores=1)
    assert found.angle == pytest.approx(leading(mean_scatter), abs=4 * found.se)
    assert 0 < found.se < 1
    assert found.weights == pytest.approx(weights, abs=4 * 0.5 / np.sqrt(1000))


def test_uncertainty_of_one_object_is_the_inverse_wisharts():
    dots = DOTS[:12]
    found = orient(dots, gz.Elliptical(mean=(5, 9), kappa=0.5, nu=3, scale=4), 1e-12, random_seed=0)
    offset = dots.mean(axis=0) - (5, 9)
    scale = 4 * np.eye(2) + 11 * np.cov(dots.T) + 0.5 * 12 / 12.5 * np.outer(offset, offset)
    expected = leading(stats.invwishart(15, scale).rvs(20_000, random_state=0))
    assert stats.ks_2samp(found.draws, expected).pvalue > 0.001
    assert found.sd == pytest.approx(stats.circstd(expected, 90, -90), rel=0.06)


def test_near_disc_counts_and_far_ones_do_not():
    near, sources = ellipse_and_discs(1.52, 1.89, 2.4, angle=88, random_seed=1)
    found = orient(near, random_seed=0, cores=1)
    assert abs(wrapped(found.angle - principal_axis(near))) < 1.5
    far, sources = ellipse_and_discs((6, 12), 1.89, 2.4, angle=88, random_seed=1)
    found = orient(far * 1e-3 + 50, random_seed=0, cores=1)
    assert found.weights[sources > 0].max() < 0.05
    assert abs(wrapped(found.angle - principal_axis(far[sources == 0]))) < 1


@pytest.mark.parametrize("dots", [[(1, 1)], [(1, 1)] * 3, lattice(3, 1)[0]])
def test_dots_with_no_direction_have_no_orientation(dots):
    found = orient(dots, random_seed=0)
    assert np.isnan([found.angle, found.principal_axis, found.robust_axis]).all()
    assert "no orientation" in repr(found)


def test_command_gives_the_python_answer_and_saves_it(tmp_path):
    arguments = ["--json", "--seed", "1", "--out", str(tmp_path / "o.nc"), "--report", str(tmp_path / "o.html")]
    printed = json.loads(CliRunner().invoke(app, ["orient", str(EXAMPLE), *arguments]).stdout)
    assert printed["angle"] == orient(gz.example(), random_seed=1).angle == gz.load(tmp_path / "o.nc").angle
    assert "main object" in (tmp_path / "o.html").read_text()
