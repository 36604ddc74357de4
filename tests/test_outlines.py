import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageOps

import gestaltzoo as gz
from gestaltzoo.displays.circles import inscribed_circles, roughness
from gestaltzoo.displays.plane import as_complex

TEE = np.array([[-3, 1], [3.4, 1], [3.4, 0], [0.5, 0], [0.5, -4], [-0.5, -4], [-0.5, 0], [-3, 0]], dtype=float)
TURNS = np.linspace(0, 2 * np.pi, 120, endpoint=False)
CIRCLE = np.column_stack((np.cos(TURNS), np.sin(TURNS)))


def groups(points, labels):
    """The parts as sets of points, whatever their order."""
    return {frozenset(map(tuple, points[labels == label].round(5) + 0.0)) for label in set(labels)}


@pytest.mark.parametrize(
    ("written", "undo"),
    [
        (TEE[::-1], 1),
        (np.vstack((TEE, TEE[:1])), 1),
        (np.roll(TEE, 3, axis=0), 1),
        (np.insert(TEE, 1, [[-2.9, 1], [-2.9, 1], [-2.5, 1], [1, 1]], axis=0), 1),
        (TEE * [1, -1], [1, -1]),
        (TEE * 300, 1 / 300),
    ],
    ids=["clockwise", "closed", "start", "uneven", "y down", "pixels"],
)
def test_however_an_outline_is_written_it_has_the_same_parts(written, undo):
    plain, other = gz.parts(TEE), gz.parts(written)
    assert groups(other.points * undo, other.labels) == groups(plain.points, plain.labels)
    assert other.complexity == pytest.approx(plain.complexity, rel=0.002)  # rounding breaks ties between circles


def test_points_are_evenly_spaced_and_keep_their_order():
    ring = shapely.LinearRing(TEE)
    places = shapely.line_locate_point(ring, shapely.points(gz.outline(TEE, 50).points[1:]))
    assert np.diff(places) == pytest.approx(ring.length / 50)
    assert gz.outline(CIRCLE).points == pytest.approx(CIRCLE)


@pytest.mark.parametrize(
    "hidden",
    [{"occluded": (110, 20)}, {"occluded": (TURNS[20] > TURNS) | (TURNS[110] <= TURNS)}],
    ids=["rows", "flags"],
)
def test_hidden_rows_are_not_used(hidden):
    spoiled = CIRCLE.copy()
    spoiled[:20] *= 3
    shape = gz.outline(spoiled, **hidden)
    assert shape.gaps == (119,)
    assert shape.points == pytest.approx(gz.outline(CIRCLE[20:110], closed=False).points)


def test_an_occluder_may_hide_several_stretches():
    shape = gz.outline(CIRCLE, occluder=[(-0.3, -2), (0.3, -2), (0.3, 2), (-0.3, 2)])
    assert len(shape.gaps) == 2
    assert np.abs(shape.points[:, 0]).min() == pytest.approx(0.3)
    assert np.abs(shape.closed()[0]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0, 0], [1, 1], [1, 0], [0, 1]], {}, "crosses itself"),
        (np.vstack((CIRCLE, CIRCLE + 3)), {}, "crosses itself"),
        ([[0, 0], [1, 1], [2, 2]], {}, "in a row"),
        ([[0, 0], [1, 1], [0, 0]], {}, "at least 3"),
        (TEE, {"occluded": np.ones(8, bool)}, "at least 3"),
        (TEE, {"occluded": (2, 30)}, "occluded must be"),
        (TEE, {"occluder": CIRCLE + 50}, "hides none"),
        (np.vstack((TEE, TEE[:1])), {"closed": False}, "outline is whole"),
        (TEE, {"n": 3}, "at least 8"),
        (TEE, {"n": 10**6}, "at most"),
    ],
)
def test_bad_outlines_are_named(points, options, message):
    with pytest.raises(gz.InputError, match=message):
        gz.outline(points, **options)


def test_circles_of_a_box_lie_on_its_spine():
    box = gz.outline([[0, 0], [12, 0], [12, 2], [0, 2]])
    circles, sides = inscribed_circles(box), np.abs(box.points[:, 0] - 6) < 2
    assert circles[sides] == pytest.approx(box.points[sides] * [1, 0] @ np.eye(2, 3) + [0, 1, 0], abs=0.05)
    assert np.exp(circles[:, 2]).min() > 0.5  # Blum's circles shrink to nothing in the corners


def test_roughness_recovers_the_noise():
    ring = as_complex(np.random.default_rng(0).normal(gz.outline(CIRCLE, 1000).points * 300, 0.03))
    assert roughness(ring, np.arange(1000)) == pytest.approx(0.03, rel=0.15)


def picture(mode="L", ground=255, ink=0, zoom=1):
    drawn = Image.new(mode, (200 * zoom, 160 * zoom), ground)
    ImageDraw.Draw(drawn).polygon([(zoom * (100 + 20 * x), zoom * (50 - 20 * y)) for x, y in TEE], ink)
    return drawn


def spotted():
    drawn = picture()
    ImageDraw.Draw(drawn).ellipse((95, 35, 105, 45), 255)
    ImageDraw.Draw(drawn).point((5, 5), 0)
    return drawn


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("dark.png", picture),
        ("light.bmp", lambda: ImageOps.invert(picture())),
        ("bits.gif", lambda: picture().convert("1")),
        ("grey.jpg", lambda: picture(zoom=4).resize((200, 160), Image.LANCZOS)),
        ("clear.png", lambda: picture("RGBA", (0, 0, 0, 0), (0, 0, 0, 255))),
        ("colour.png", lambda: picture("RGB", (0, 130, 0), (255, 0, 0))),
        ("deep.tif", lambda: picture("I;16", 900, 40_000)),
        ("hole and speck.PNG", spotted),
    ],
)
def test_silhouettes_are_read(name, make, tmp_path):
    make().save(tmp_path / name)
    shape = gz.read_outline(tmp_path / name)
    assert shapely.distance(shapely.LinearRing(TEE * 20 + [100, 109]), shapely.points(shape.points)).max() < 1.5
    assert gz.parts(shape).labels.max() + 1 == 2


def test_bad_pictures_are_named(tmp_path):
    two = picture()
    ImageDraw.Draw(two).ellipse((10, 100, 50, 140), 0)
    two.save(tmp_path / "two.png")
    Image.new("L", (20, 20), 255).save(tmp_path / "blank.png")
    (tmp_path / "text.png").write_text("x,y")
    for name, message in (
        ("two", "2 separate blobs"),
        ("blank", "blank"),
        ("text", "Cannot read"),
        ("no", "Cannot read"),
    ):
        with pytest.raises(gz.InputError, match=message):
            gz.read_outline(tmp_path / f"{name}.png")
