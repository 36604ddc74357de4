import json

import numpy as np
import pytest
import shapely
from typer.testing import CliRunner

import gestaltzoo as gz
from gestaltzoo.cli import app
from gestaltzoo.displays.stimuli.specimens import PART_COUNTS

TURNS = np.linspace(0, 2 * np.pi, 120, endpoint=False)
CIRCLE = np.column_stack((np.cos(TURNS), np.sin(TURNS)))


def box(x, y, width, height):
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def with_limb(length):
    body = shapely.LineString([(-3, 0), (3, 0)]).buffer(1) | shapely.LineString([(0, 0), (0, length)]).buffer(0.4)
    return gz.outline(shapely.get_coordinates(body.boundary))


@pytest.mark.parametrize(("name", "count"), PART_COUNTS.items())
@pytest.mark.parametrize("noise", [0, 0.03])
def test_plain_shapes_have_their_parts(name, count, noise):
    found = gz.group(gz.silhouette(name, noise, random_seed=0), gz.Part())
    assert found.labels.max() + 1 == found.consensus.max() + 1 == count


@pytest.mark.parametrize("name", ["tube", "tee", "dumbbell"])
def test_published_parts(name):
    assert gz.parts(gz.silhouette(name), gz.Part.published()).labels.max() + 1 == PART_COUNTS[name]


def test_a_discs_evidence_is_bounded():
    """Its circles coincide, and would sit on the spike at an arc's focus if the curvature were free."""
    disc = CIRCLE[::6]
    sampled = gz.smc(gz.model(disc, gz.Part()), chains=16, target_se=0.2, random_seed=0)
    assert sampled.reliable
    assert sampled.log_evidence == pytest.approx(gz.Part().resolve(disc).log_marginal(disc), abs=0.5)


def test_skeleton_of_a_tee_is_its_two_bones():
    bones = shapely.MultiLineString([[(-3, 0), (3, 0)], [(0, 0), (0, -4)]])
    skeleton = shapely.MultiLineString(gz.parts(gz.silhouette("tee")).skeleton)
    assert shapely.distance(bones, shapely.points(shapely.get_coordinates(skeleton))).max() < 0.1
    assert skeleton.length == pytest.approx(9.5, abs=0.6)


def test_salience_is_the_odds_of_two_levels_and_grows_with_a_limb():
    saliences = []
    for length in 2, 3, 4:
        found = gz.parts(with_limb(length))
        salience, match = found.salience_of(found.points[:, 1] > 1.01)
        odds = gz.compare_hypotheses(found.points, {"one": 1, "two": found.level(2)}, found.objects).log_joints
        assert salience == pytest.approx(odds[1] - odds[0]) == found.salience[0]
        assert match > 0.7
        saliences.append(salience)
    assert 0 < saliences[0] < saliences[1] < saliences[2]


def test_complexity_grows_with_parts_and_coarse_scales_overlook_them():
    tube, tee, animal = (gz.parts(gz.silhouette(name)).complexity for name in ("tube", "tee", "animal"))
    assert 0 < tube < tee < animal
    counts = [gz.parts(gz.silhouette("animal"), spatial_scale=scale).labels.max() + 1 for scale in (1, 4, 16)]
    assert counts[0] > counts[1] > counts[2]


@pytest.mark.parametrize("name", ["tube", "animal"])
def test_field_is_a_density(name):
    found = gz.parts(gz.silhouette(name, 0.03, random_seed=0))
    grid = np.stack(np.meshgrid(np.arange(-5, 8, 0.04), np.arange(-6, 5, 0.04)), axis=-1)
    assert found.predictive(grid, found.labels).sum() * 0.04**2 == pytest.approx(1, abs=0.03)


def test_a_circle_is_completed_as_a_circle():
    found = gz.complete(gz.outline(CIRCLE, occluded=(0, 40)))
    assert np.linalg.norm(found.contour, axis=1) == pytest.approx(1, abs=0.01)
    assert shapely.Polygon(found.completed).area == pytest.approx(np.pi, rel=0.01)
    on, inside = found.field([[0, 1], [0, 0.8]])
    assert on > 100 * inside


def test_half_a_circle_may_be_the_end_of_something_longer():
    little, much = (gz.complete(gz.outline(CIRCLE, occluded=(0, stop))) for stop in (40, 70))
    assert much.sd.max() > 5 * little.sd.max()
    assert (np.abs(np.linalg.norm(much.contour, axis=1) - 1) <= 2 * much.sd + 0.002).all()


def test_parts_complete_a_junction_better_than_the_inducers():
    whole = gz.silhouette("tee")
    (found,) = gz.complete(gz.outline(whole, occluder=box(0, -1.5, 1.5, 1.5))).stretches
    ours, local = (
        shapely.distance(shapely.LinearRing(whole.points), shapely.points(each))
        for each in (found.contour, found.bridge)
    )
    assert ours.mean() < local.mean() / 2


def test_a_tube_that_is_cut_through_is_not_pinched():
    tube = shapely.LineString([(-4, 0), (4, 0)]).buffer(0.7)
    found = gz.complete(gz.outline(shapely.get_coordinates(tube.boundary), occluder=box(-2, -3, 4, 6)))
    assert np.abs(found.contour[:, 1]) == pytest.approx(0.7, abs=0.02)


def test_a_rougher_outline_is_completed_with_more_doubt():
    shapes = [gz.outline(gz.silhouette("tube", noise, 0), occluder=box(2, 0.3, 2, 2)) for noise in (0, 0.04, 0.08)]
    doubts = [gz.complete(shape).sd.mean() for shape in shapes]
    assert doubts[0] < doubts[1] < doubts[2]


def test_results_save_and_draw(tmp_path):
    found = gz.complete(gz.outline(gz.silhouette("leaf"), occluded=(10, 22)))
    found.save(tmp_path / "leaf.nc")
    loaded = gz.load(tmp_path / "leaf.nc")
    assert loaded.to_dict() == found.to_dict()
    assert loaded.field(found.contour) == pytest.approx(found.field(found.contour))
    assert loaded.plot().axes
    assert loaded.parts.plot().axes


def test_commands(tmp_path):
    np.savetxt(tmp_path / "arc.csv", CIRCLE[30:], delimiter=",", header="x,y", comments="")
    np.savetxt(tmp_path / "tee.csv", gz.silhouette("tee").points, delimiter=",")

    def run(*arguments):
        return CliRunner().invoke(app, [str(tmp_path / each) if each.endswith(".csv") else each for each in arguments])

    assert np.linalg.norm(json.loads(run("complete", "arc.csv", "--json").stdout)["contour"], axis=1) == pytest.approx(
        1, abs=0.01
    )
    assert "2 parts" in run("parts", "tee.csv").stdout
    assert "2 parts in view" in run("complete", "tee.csv", "--occluded", "5", "12").stdout
    assert run("complete", "tee.csv", "--occluded", "5", "500").exit_code == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gz.complete(gz.outline(CIRCLE)), "Nothing is hidden"),
        (lambda: gz.complete(gz.outline(CIRCLE, closed=False), gz.Part.published()), "must be gz.Part"),
        (lambda: gz.parts(CIRCLE, gz.Contour()), "use gz.group"),
        (lambda: gz.group(gz.example(), gz.Part()), "crosses itself"),
        (lambda: gz.group(2 * CIRCLE, gz.Part().resolve(CIRCLE)), "their own outline"),
        (lambda: gz.compare_objects(CIRCLE, [gz.Part(), gz.Contour()]), "cannot be compared"),
        (lambda: gz.parts(CIRCLE).salience_of([500]), "row numbers"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(gz.InputError, match=message):
        call()
