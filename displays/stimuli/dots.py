"""Displays of dots with a known grouping. Each generator returns the dots (N, 2) and the source (N,) of each.

The papers' displays are in degrees of visual angle. Angles are in degrees, anticlockwise from the x axis.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gestaltzoo.displays.checks import InputError, number_above, one_of, whole_number
from gestaltzoo.displays.plane import as_pairs
from gestaltzoo.displays.types import Floats, Ints, Seed

type Stimulus = tuple[Floats, Ints]

DOT_DIAMETER = 0.2  # Froyen (2014), section 2.3.1
ELLIPSE = (10.9, 4.36)  # Cohen, Singh and Maloney (2008): the main cluster's length and width
DISC_OFFSET = 3.27  # from the ellipse's centre, along its length
MOST_TRIES = 10_000


def _turned(dots: ArrayLike, angle: float = 0.0) -> Floats:
    """Dots held as complex numbers (N,), turned about the origin, as (N, 2)."""
    return as_pairs(np.asarray(dots) * np.exp(1j * math.radians(number_above("angle", angle, -math.inf))))


def at_least_zero(name: str, value: float) -> float:
    if number_above(name, value, -math.inf) < 0:
        raise InputError(f"{name} must not be negative, but it is {value!r}.")
    return float(value)


def blobs(
    k: int,
    dots_each: int,
    separation: float,
    *,
    aspect: float = 1.0,
    layout: str = "ring",
    random_seed: Seed = None,
) -> Stimulus:
    """Draw `k` Gaussian clusters, and return their dots (k·dots_each, 2) and true labels.

    Parameters
    ----------
    k, dots_each
        The number of clusters, and of dots in each.
    separation
        The distance between neighbouring centres. The unit is the geometric mean of a cluster's two sds.
    aspect
        The ratio of a cluster's two sds. Each cluster lies at a random angle.
    layout
        Centres lie on a regular polygon ("ring") or in a "row".
    """
    k, dots_each = whole_number("k", k), whole_number("dots_each", dots_each)
    stretch = np.sqrt(number_above("aspect", aspect, 0))
    rng = np.random.default_rng(random_seed)
    if one_of("layout", layout, ("ring", "row")) == "row" or k == 1:
        centers = separation * (np.arange(k) - (k - 1) / 2 + 0j)
    else:
        centers = separation / (2 * np.sin(np.pi / k)) * np.exp(2j * np.pi * np.arange(k) / k)
    labels = np.repeat(np.arange(k), dots_each)
    along, across = rng.standard_normal((2, len(labels)))
    turns = np.exp(1j * rng.uniform(0, np.pi, k))
    return _turned(centers[labels] + turns[labels] * (along * stretch + 1j * across / stretch)), labels


def two_clusters(
    distance: float, sigma: float, n_dots: int, *, diameter: float = DOT_DIAMETER, random_seed: Seed = None
) -> Stimulus:
    """Froyen's (2014) experiment 1: two round clusters of sd `sigma`, `distance` apart, at a random angle.

    Each dot picks its cluster by a fair coin, and is placed again for as long as it overlaps another. With a
    `diameter` of 0, dots may fall anywhere.
    """
    half = at_least_zero("distance", distance) / 2
    return _clusters(np.array([-half, half + 0j]), sigma, n_dots, diameter, np.random.default_rng(random_seed))


def three_clusters(
    sides: Sequence[float],
    sigma: float = 0.4,
    n_dots: int = 30,
    *,
    diameter: float = DOT_DIAMETER,
    random_seed: Seed = None,
) -> Stimulus:
    """Froyen's (2014) experiment 2: like `two_clusters`, at the corners of a triangle with these three sides."""
    lengths = [number_above("A side", side, 0) for side in sides]
    if len(lengths) != 3 or 2 * max(lengths) > sum(lengths):
        raise InputError(f"sides must be the three sides of a triangle, not {lengths}.")
    a, b, c = lengths
    x = (a**2 + b**2 - c**2) / (2 * a)
    corners = np.array([0, a, x + 1j * math.sqrt(max(b**2 - x**2, 0))])
    return _clusters(corners - corners.mean(), sigma, n_dots, diameter, np.random.default_rng(random_seed))


def triangle_sides(threshold: float, random_seed: Seed = None) -> Floats:
    """Experiment 2's sides (3,): each N(threshold, threshold/1.96), drawn again until they make a triangle."""
    rng = np.random.default_rng(random_seed)
    while True:
        sides = rng.normal(number_above("threshold", threshold, 0), threshold / 1.96, 3)
        if 2 * sides.max() < sides.sum():  # which no negative side can meet
            return sides


def modality(sides: ArrayLike, sigma: float) -> Floats:
    """M = 2·SD(centres)/sigma for triangles' sides (..., 3). SD is the centres' RMS distance from their centroid."""
    return np.asarray(2 * np.sqrt(np.square(sides).sum(axis=-1)) / 3 / number_above("sigma", sigma, 0))


def _clusters(
    centers: NDArray[np.complex128], sigma: float, n_dots: int, diameter: float, rng: np.random.Generator
) -> Stimulus:
    sigma, diameter = number_above("sigma", sigma, 0), at_least_zero("diameter", diameter)
    labels = rng.integers(len(centers), size=whole_number("n_dots", n_dots))
    dots: list[complex] = []
    for center in centers[labels].tolist():
        for _ in range(MOST_TRIES):
            dot = center + complex(rng.normal(0, sigma), rng.normal(0, sigma))
            if all(abs(dot - other) >= diameter for other in dots):
                break
        else:
            raise InputError(f"{n_dots} dots of diameter {diameter:g} do not fit in clusters of sd {sigma:g}.")
        dots.append(dot)
    return _turned(dots, rng.uniform(0, 360)), labels


def ellipse_and_discs(
    separation: float | Sequence[float],
    density: float,
    diameter: float,
    *,
    angle: float = 0.0,
    mirrored: bool = False,
    random_seed: Seed = None,
) -> Stimulus:
    """Cohen, Singh and Maloney's (2008) display: dots spread evenly over an ellipse (source 0) and a disc (source 1).

    Parameters
    ----------
    separation
        From the ellipse's major axis to the disc's centre. Several values give several discs.
    density, diameter
        Dots a unit of area, which fixes the number of dots in each region; and the disc's diameter.
    angle, mirrored
        The ellipse's orientation. The disc pulls the principal axis anticlockwise, or if `mirrored`, clockwise.
    """
    density, diameter = number_above("density", density, 0), number_above("diameter", diameter, 0)
    heights = [number_above("separation", each, -math.inf) for each in np.ravel(separation).tolist()]
    rng = np.random.default_rng(random_seed)
    centers = np.array([0, *(DISC_OFFSET + 1j * height for height in heights)])
    radii = np.array([ELLIPSE, *[(diameter, diameter)] * len(heights)]) / 2
    labels = np.repeat(np.arange(len(radii)), np.maximum(np.rint(density * np.pi * radii.prod(axis=1)), 1).astype(int))
    unit = np.sqrt(rng.random(len(labels))) * np.exp(2j * np.pi * rng.random(len(labels)))
    dots = centers[labels] + unit.real * radii[labels, 0] + 1j * unit.imag * radii[labels, 1]
    return _turned(dots.conj() if mirrored else dots, angle), labels


def lattice(size: int, ratio: float, spacing: float = 1.0) -> Stimulus:
    """A `size` x `size` lattice with columns `spacing` apart, and rows `ratio` times that. Sources are rows."""
    size, ratio = whole_number("size", size, 2), number_above("ratio", ratio, 0)
    rows, columns = np.divmod(np.arange(size**2), size)
    return _turned(number_above("spacing", spacing, 0) * (columns + 1j * ratio * rows)), rows


def dotted_contour(turns: Sequence[float], spacing: float = 1.0) -> Stimulus:
    """Evenly spaced dots in order, whose path turns by each of `turns` at its inner dots. Four turns make six dots."""
    headings = np.radians(np.cumsum([0.0, *(number_above("A turn", turn, -math.inf) for turn in turns)]))
    dots = np.cumsum([0, *(number_above("spacing", spacing, 0) * np.exp(1j * headings))])
    return _turned(dots), np.zeros(len(dots), dtype=np.int64)


def segment_pair(distance: float, angle: float, dots_each: int = 5, spacing: float = 1.0) -> Stimulus:
    """A run of dots along the x axis, and a second that starts `distance` from its end and runs on at `angle`."""
    steps = number_above("spacing", spacing, 0) * np.arange(whole_number("dots_each", dots_each))
    second = _turned(number_above("distance", distance, 0) + steps, angle)
    return np.vstack((_turned(steps - steps[-1]), second)), np.repeat([0, 1], dots_each)
