"""The circle inside a shape that each point of its outline belongs to: a medial axis (Blum 1973) without its twigs.

Blum's axis sends a twig into every corner and bump. Here a point may take a larger circle that it does not touch, if
that circle is close, faces it, and is reached without passing a concavity. The corners of a box then belong to its
spine, while a knob keeps a circle of its own. Neighbouring points then pool their circles, but not across a concavity,
so that circles change most where people cut a shape (Hoffman and Richards 1984). Lengths are in RMS radii.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import center_and_size
from gestaltzoo.displays.outlines.outline import Outline
from gestaltzoo.displays.plane import Complexes, as_pairs, evenly, outward_normals
from gestaltzoo.displays.types import Floats, Ints

CANDIDATES = 480  # points of the outline whose Delaunay circles a point chooses among


class Rule(NamedTuple):
    """The first three are what a circle loses, against the log of its radius."""

    distance: float = 4.5
    """For each radius by which it misses the point."""
    obliqueness: float = 0.6
    """Times 1 - cos of its angle from the point's normal."""
    intrusion: float = 90.0
    """For each unit by which the outline cuts into the cone from the point to the circle."""
    pooling: float = 0.26
    """The length of outline over which circles are pooled."""
    concavity: float = 16.0
    """How many such lengths a concave turn of one radian counts as."""
    smoothing: float = 1.0
    """A noisy outline is first smoothed, by a Gaussian whose squared width is this times the noise's sd."""


RULE = Rule()


def inscribed_circles(shape: Outline, rule: Rule = RULE) -> Floats:
    """(N, 3): the centre's x and y and the log radius of each point's circle."""
    center, size = center_and_size(shape.points)
    ring, rows = shape.closed()
    ring = (ring - complex(*center)) / size
    noise, step = roughness(ring, rows), shape.step / size
    ring, noise = _smoothed(ring, math.sqrt(rule.smoothing * noise) / step, noise)
    normals = outward_normals(ring)
    centers, radii = maximal_circles(ring)
    chosen = np.array([_choose(ring, i, normals[i], centers, radii, noise, rule) for i in range(len(ring))])
    weights = _pooling(ring, normals, noise, rule)[rows]
    pooled = center + size * as_pairs(weights @ centers[chosen])
    return np.column_stack((pooled, weights @ np.log(size * radii[chosen])))


def roughness(ring: Complexes, rows: Ints) -> float:
    """The sd of independent noise on some rows of a ring, from fourth differences, which a smooth line hardly has."""
    fourth = np.diff(np.concatenate((ring[-2:], ring, ring[:2])), 4)
    return float(np.median(np.abs((fourth * outward_normals(ring).conj()).real[rows])) / (0.6745 * math.sqrt(70)))


def _smoothed(ring: Complexes, width: float, noise: float) -> tuple[Complexes, float]:
    """A ring blurred over about `width` points, with no shrinking (Tukey's twicing), and the noise that is left."""
    kept = np.exp(-2 * (width * np.sin(np.pi * np.fft.fftfreq(len(ring)))) ** 2)
    kept *= 2 - kept
    return np.fft.ifft(np.fft.fft(ring) * kept), noise * math.sqrt(np.mean(kept**2))


def maximal_circles(ring: Complexes) -> tuple[Complexes, Floats]:
    """The centres and radii of circles that fit inside a ring and touch it at least twice."""
    import shapely

    closed = np.append(ring, ring[0])
    dense = np.concatenate([evenly(closed[i : i + 2], -(-CANDIDATES // len(ring)) + 1)[1:] for i in range(len(ring))])
    a, b, c = dense[Delaunay(as_pairs(dense)).simplices].T
    b, c = b - a, c - a
    area = (b.conj() * c).imag
    solid = np.abs(area) > 1e-9 * np.abs(b * c)
    offsets = (np.abs(b) ** 2 * c - np.abs(c) ** 2 * b)[solid] / (2j * area[solid])
    inside = shapely.contains_xy(shapely.Polygon(as_pairs(ring)), as_pairs(a[solid] + offsets))
    if not inside.any():
        raise InputError("The outline is too thin for any circle to fit inside it.")
    return (a[solid] + offsets)[inside], np.abs(offsets[inside])


def _choose(
    ring: Complexes, row: int, normal: complex, centers: Complexes, radii: Floats, noise: float, rule: Rule
) -> int:
    towards = centers - ring[row]
    distances = np.abs(towards)
    miss, facing = np.maximum(distances / radii - 1, 0), -(towards * np.conj(normal)).real / distances
    merit = np.log(radii) - rule.distance * miss - rule.obliqueness * (1 - facing) * np.minimum(5 * miss, 1)
    hopeful = np.flatnonzero(merit >= merit[miss.argmin()])  # the circle that touches the point has no intrusion
    sin = np.minimum(radii / distances, 1)[hopeful, None]
    cos, seen = np.sqrt(1 - sin**2), (ring - ring[row]) * (distances / towards)[hopeful, None]
    in_cone = seen.real * cos + np.abs(seen.imag) * sin < distances[hopeful, None] * cos
    depths = np.max(seen.real * sin - np.abs(seen.imag) * cos, axis=1, where=in_cone, initial=0)
    return int(hopeful[np.argmax(merit[hopeful] - rule.intrusion * np.maximum(depths - noise, 0))])


def _pooling(ring: Complexes, normals: Complexes, noise: float, rule: Rule) -> Floats:
    """Weights (M, M), each row summing to 1."""
    smooth = (np.roll(ring, 1) + 2 * ring + np.roll(ring, -1)) / 4
    edges, step = np.roll(smooth, -1) - smooth, np.abs(np.roll(ring, -1) - ring).mean()
    sense = np.sign((edges * normals.conj()).imag.sum())
    # Gentle curves, and turns that noise could make, do not count.
    concave = np.maximum(-sense * np.angle(edges * np.roll(edges, 1).conj()) - 0.3 * step - 0.5 * noise / step, 0)
    costs = step / rule.pooling + rule.concavity * concave
    places = np.cumsum(costs) - costs / 2
    apart = np.abs(places[:, None] - places)
    weights = np.exp(-np.minimum(apart, costs.sum() - apart))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
