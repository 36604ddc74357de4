"""Families of outlines for experiments. A shape is a union of pieces, each a path thickened by a radius."""

from collections.abc import Sequence

import numpy as np
import shapely

from gestaltzoo.displays.checks import InputError, number_above, whole_number
from gestaltzoo.displays.outlines.outline import N_POINTS, Outline, outline
from gestaltzoo.displays.plane import as_complex, as_pairs, outward_normals
from gestaltzoo.displays.stimuli.dots import Stimulus, at_least_zero
from gestaltzoo.displays.types import Floats, Seed

type Piece = tuple[Sequence[tuple[float, float]], float]

BODY: Piece = ([(-4, 0), (4, 0)], 1.5)
LIMBS: list[Piece] = [
    ([(-2.5, 0), (-3, -6.5)], 0.6),
    ([(4, 0), (7, 5.5)], 0.7),
    ([(2.5, 0), (3, -6.5)], 0.6),
    ([(-4, 0), (-8, 4.5)], 0.55),
]


def with_limbs(n_limbs: int, noise: float | Sequence[float] = 0.0, random_seed: Seed = None) -> Stimulus:
    """Points anticlockwise around a body 11 long (source 0) that has 0 to 4 limbs, and the piece that each lies on.

    `noise` is the sd of each point's displacement across the outline: one value, or one for each piece.
    """
    sds = np.array([at_least_zero("noise", each) for each in np.ravel(noise).tolist()])
    if whole_number("n_limbs", n_limbs, 0) > len(LIMBS) or len(sds) not in (1, n_limbs + 1):
        raise InputError(f"A body has at most {len(LIMBS)} limbs, and noise is one value or one for each piece.")
    points, sources = _around([BODY, *LIMBS[:n_limbs]])
    return _roughened(points, sds[sources % len(sds)], random_seed), sources


def protruding_part(width: float, length: float, random_seed: Seed = None) -> Stimulus:
    """A randomly bent body 4 wide (source 0), and a part of this `width` that stands out by `length` (source 1)."""
    radius, rng = number_above("width", width, 0) / 2, np.random.default_rng(random_seed)
    x, bend, place = np.linspace(-5, 5, 21), rng.uniform(-0.03, 0.03), rng.uniform(-1.5, 1.5)
    root = bend * place**2
    tip = root + 2 + number_above("length", length, 0) - radius
    return _around([(list(zip(x, bend * x**2, strict=True)), 2), ([(place, min(root, tip)), (place, tip)], radius)])


def occluded_tube(noise: float, random_seed: Seed = None) -> Outline:
    """A tube with 3 units of its top hidden, after its last point. The inducers are the same whatever the noise."""
    points, _ = _around([BODY])
    along = np.where(points[:, 1] > 0, np.abs(points[:, 0]), np.inf)
    rough = _roughened(points, np.where(along > 2.6, at_least_zero("noise", noise), 0.0), random_seed)
    return outline(rough, None, occluded=along < 1.5)


def _roughened(points: Floats, sds: Floats, random_seed: Seed) -> Floats:
    return points + as_pairs(np.random.default_rng(random_seed).normal(0, sds) * outward_normals(as_complex(points)))


def _around(pieces: Sequence[Piece]) -> Stimulus:
    regions = [shapely.LineString(path).buffer(radius, quad_segs=32) for path, radius in pieces]
    ring = shapely.orient_polygons(shapely.union_all(regions)).boundary
    points = outline(shapely.get_coordinates(ring), N_POINTS).points
    return points, np.argmin([shapely.distance(each.boundary, shapely.points(points)) for each in regions], axis=0)
