"""Small displays whose contours or parts are plain to see, for trying a class and for testing it."""

import numpy as np

from gestaltzoo.displays.checks import one_of
from gestaltzoo.displays.outlines.outline import Outline, outline
from gestaltzoo.displays.plane import Complexes, arc_lengths, as_complex, as_pairs, evenly
from gestaltzoo.displays.types import Floats, Ints, Seed

PART_COUNTS = {"tube": 1, "tee": 2, "dumbbell": 3, "leaf": 2, "animal": 4}


def _spaced(line: Complexes) -> Complexes:
    return evenly(line, round(arc_lengths(line)[-1]) + 1)


def _contours() -> dict[str, list[Complexes]]:
    run, x, turn = np.arange(6.0) + 0j, np.linspace(0, 24, 400), np.exp(1j * np.linspace(0, 2.2, 400))
    return {
        "corner": [np.arange(8.0) + 0j, 1j * np.arange(1.0, 8)],
        "gap": [run, run + 11],
        "cross": [np.arange(-4.5, 5) + 0j, np.arange(-4.5, 5) * np.exp(1.2j)],
        "line": [np.arange(40.0) + 0j],
        "sine": [_spaced(x + 2j * np.sin(np.pi * x / 8))],
        "arcs": [_spaced(6 * turn), _spaced(8 * turn)],
    }


CONTOURS = tuple(_contours())


def dotted(name: str, jitter: float = 0.05, random_seed: Seed = None) -> tuple[Floats, Ints]:
    """Dots 1 apart and their labels: "corner", "gap", "cross", "line", "sine" or "arcs"."""
    lines = _contours()[one_of("name", name, CONTOURS)]
    dots = as_pairs(np.concatenate(lines))
    labels = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    return np.random.default_rng(random_seed).normal(dots, jitter), labels


def wandering(n_dots: int, turn: float = 0.15, jitter: float = 0.05, random_seed: Seed = None) -> Floats:
    """One contour of dots 1 apart, about the origin. Its turn at each dot drifts, with an sd of `turn` radians."""
    rng = np.random.default_rng(random_seed)
    steps, turns = np.arange(n_dots), rng.normal(0, turn / np.sqrt(2), 3)
    bends = turns[0] * min(1, 15 / n_dots) + turns[1] * np.cos(steps / 4) + turns[2] * np.sin(steps / 4)
    line = np.cumsum(np.exp(1j * (rng.uniform(0, 2 * np.pi) + np.cumsum(bends))))
    return rng.normal(as_pairs(line - line.mean()), jitter)


def in_clutter(
    n_contour: int = 15, n_clutter: int = 30, side: float = 22.0, apart: float = 0.0, random_seed: Seed = None
) -> tuple[Floats, Ints]:
    """A `wandering` contour (label 0) in a square of clutter (label 1), whose dots are at least `apart` from all."""
    rng = np.random.default_rng(random_seed)
    dots = as_complex(wandering(n_contour, random_seed=rng))
    for _ in range(n_clutter):
        tried = as_complex(rng.uniform(-side / 2, side / 2, (500, 2)))
        dots = np.append(dots, tried[np.minimum(np.abs(tried[:, None] - dots).min(axis=1), apart).argmax()])
    return as_pairs(dots), np.repeat([0, 1], [n_contour, n_clutter])


def silhouette(name: str, noise: float = 0.0, random_seed: Seed = None) -> Outline:
    """A "tube", "tee", "dumbbell", "leaf" or "animal", about 7 units long, whose points have this sd of noise."""
    import shapely

    def limb(radius: float, *bones: tuple[float, float]) -> shapely.Geometry:
        return (shapely.LineString(bones) if len(bones) > 1 else shapely.Point(bones[0])).buffer(radius)

    pieces = {
        "tube": [limb(0.6, (0, 0), (3, 0.3), (6, 0))],
        "tee": [limb(0.5, (-3, 0), (3, 0)), limb(0.5, (0, 0), (0, -4))],
        "dumbbell": [limb(1.2, (-3, 0)), limb(1.2, (3, 0)), limb(0.35, (-3, 0), (3, 0))],
        "leaf": [shapely.intersection(limb(2.6, (0, 1.5)), limb(2.6, (0, -1.5))), limb(0.2, (0, 0), (3, 0), (5, 0.5))],
        "animal": [
            limb(1.0, (-2.2, 0), (2.2, 0)),
            *(limb(0.33, (x, 0), (1.1 * x, -3.5)) for x in (-1.6, 1.6)),
            limb(0.38, (2.2, 0), (4, 3)),
        ],
    }[one_of("name", name, list(PART_COUNTS))]
    even = outline(shapely.get_coordinates(shapely.union_all(pieces).boundary), name=name)
    return outline(np.random.default_rng(random_seed).normal(even.points, noise), name=name) if noise else even
