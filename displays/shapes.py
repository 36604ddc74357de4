"""Outlines with known parts. A shape is a union of pieces, each a path thickened by a radius."""

from collections.abc import Sequence

import numpy as np
import shapely

from gestaltzoo.displays.checks import InputError, number_above, one_of, whole_number
from gestaltzoo.displays.dots import Floats, as_points
from gestaltzoo.displays.stimuli import Random, Stimulus, at_least_zero

type Piece = tuple[Sequence[tuple[float, float]], float]

_BODY: Piece = ([(-4, 0), (4, 0)], 1.5)
_LIMBS: list[Piece] = [
    ([(-3, 0), (-3.6, -6)], 0.6),
    ([(3, 0), (3.6, -6)], 0.6),
    ([(4, 0), (7, 5.5)], 0.7),
    ([(-4, 0), (-8, 4)], 0.5),
]
SHAPES: dict[str, list[Piece]] = {
    "disc": [([(0, 0), (0, 0)], 4)],
    "tube": [_BODY],
    "tee": [([(-5, 0), (5, 0)], 1), ([(0, 0), (0, -7)], 1)],
    "dumbbell": [([(-5, 0), (5, 0)], 0.6), ([(-6, 0), (-6, 0)], 2.5), ([(6, 0), (6, 0)], 2.5)],
    "leaf": [([(-1, 0), (1, 0)], 2.5), ([(0, 0), (6, 0), (10, -1)], 0.4)],
    "one-limb": [_BODY, *_LIMBS[:1]],
    "two-limbs": [_BODY, *_LIMBS[:2]],
    "three-limbs": [_BODY, *_LIMBS[:3]],
    "four-limbs": [_BODY, *_LIMBS],
}


def shape(name: str, noise: float | Sequence[float] = 0.0, n: int = 120, random_seed: Random = None) -> Stimulus:
    """`n` evenly spaced points anticlockwise around one of `SHAPES`, and the piece that each lies on.

    `noise` is the sd of each point's displacement across the outline: one value, or one for each piece.
    """
    points, sources = _around(SHAPES[one_of("The shape", name, list(SHAPES))], n)
    sds = np.array([at_least_zero("noise", each) for each in np.ravel(noise).tolist()])
    if len(sds) not in (1, len(SHAPES[name])):
        raise InputError(f"noise must be one value, or one for each of the {len(SHAPES[name])} pieces.")
    along = np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)
    outward = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    offsets = np.random.default_rng(random_seed).normal(0, sds[sources % len(sds)])
    return points + offsets[:, None] * outward, sources


def protruding_part(width: float, length: float, n: int = 120, random_seed: Random = None) -> Stimulus:
    """A randomly bent body 4 wide (source 0), and a part of this `width` that stands out by `length` (source 1)."""
    radius, rng = number_above("width", width, 0) / 2, np.random.default_rng(random_seed)
    x, bend, place = np.linspace(-5, 5, 21), rng.uniform(-0.03, 0.03), rng.uniform(-1.5, 1.5)
    root = bend * place**2
    tip = root + 2 + number_above("length", length, 0) - radius
    return _around([(list(zip(x, bend * x**2, strict=True)), 2), ([(place, min(root, tip)), (place, tip)], radius)], n)


def occlude(points: Floats, center: tuple[float, float], side: float) -> tuple[Floats, Floats]:
    """Hide one stretch of an outline behind a square. Returns the visible points, from end to end, and the hidden."""
    points = as_points(points)
    hidden = (np.abs(points - center) < number_above("side", side, 0) / 2).all(axis=1)
    starts = np.flatnonzero(~hidden & np.roll(hidden, 1))
    if len(starts) != 1:
        raise InputError(f"The square must hide one stretch of the outline, and this one leaves {len(starts)} gaps.")
    points, hidden = np.roll(points, -starts[0], axis=0), np.roll(hidden, -starts[0])
    return points[~hidden], points[hidden]


def _around(pieces: Sequence[Piece], n: int) -> Stimulus:
    regions = [shapely.LineString(path).buffer(radius, quad_segs=32) for path, radius in pieces]
    whole = shapely.union_all(regions)
    assert isinstance(whole, shapely.Polygon)
    ring = whole.exterior if whole.exterior.is_ccw else whole.exterior.reverse()
    places = shapely.line_interpolate_point(ring, np.arange(whole_number("n", n, 8)) / n, normalized=True)
    sources = np.argmin([shapely.distance(region.boundary, places) for region in regions], axis=0)
    return shapely.get_coordinates(places), sources
