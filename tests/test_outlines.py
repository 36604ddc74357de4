import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageOps
from suggestions import advice

import gestaltzoo as gz
from gestaltzoo.displays.outlines.circles import inscribed_circles, roughness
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


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["turned.tif", "turned.png"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_picture_is_read_as_exif_turns_it(orientation, name, mode, tmp_path):
    upright, turn = picture(zoom=2).crop((30, 0, 400, 320)).convert(mode), Image.Transpose
    undo = [turn.FLIP_LEFT_RIGHT, turn.ROTATE_180, turn.FLIP_TOP_BOTTOM, turn.TRANSPOSE, turn.ROTATE_90]
    undo += [turn.TRANSVERSE, turn.ROTATE_270]
    exif = Image.Exif()
    exif[0x0112] = orientation
    (upright.transpose(undo[orientation - 2]) if orientation > 1 else upright).save(tmp_path / name, exif=exif)
    upright.save(tmp_path / "upright.png")
    assert np.array_equal(gz.read_outline(tmp_path / name).points, gz.read_outline(tmp_path / "upright.png").points)


def test_a_large_picture_keeps_its_own_pixels_as_units(tmp_path):
    picture(zoom=16).save(tmp_path / "large.png")
    found = shapely.points(gz.read_outline(tmp_path / "large.png").points)
    assert shapely.distance(shapely.LinearRing(TEE * 320 + [1600, 1759]), found).max() < 3


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side, tmp_path):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255\n")
    with pytest.raises(gz.InputError, match="at most 100,000,000 pixels"):
        gz.read_outline(tmp_path / "huge.pgm")


def cropped_l(mode, ground, ink):
    drawn = Image.new(mode, (90, 90), ink)
    drawn.paste(ground, (30, 30, 90, 90))
    return drawn


def test_a_silhouette_that_runs_off_its_picture(tmp_path):
    path = tmp_path / "l.png"
    cropped_l("L", 0, 255).save(path)
    found = advice(lambda **options: gz.read_outline(path, **options), ["parts", path], "picture's edge")
    cropped_l("RGBA", (0, 0, 0, 0), (0, 0, 0, 255)).save(path)
    disc = Image.new("L", (90, 90), 255)
    ImageDraw.Draw(disc).ellipse((0, 0, 89, 89), 0)
    disc.save(tmp_path / "disc.png")
    found += [gz.read_outline(path), gz.read_outline(tmp_path / "disc.png")]
    areas = [shapely.Polygon(each.points).area for each in found]
    assert areas == pytest.approx([4500, 3600, 4500, np.pi * 45**2], rel=0.02)


def test_an_outline_is_offered_only_the_options_that_give_one(tmp_path):
    path = tmp_path / "tee.csv"
    path.write_text("qq,x,y\n" + "".join(f"{i // 4},{x},{y}\n" for i, (x, y) in enumerate(TEE)))
    (found,) = advice(lambda **options: gz.read_outline(path, **options), ["parts", path], "into blocks")
    assert np.array_equal(found.points, gz.outline(TEE).points)
