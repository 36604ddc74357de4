"""The papers' experiments as designs: what is shown on each trial, and in which condition."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.stimuli import dots as stimuli
from gestaltzoo.displays.stimuli.dots import Stimulus

type Trial = tuple[Stimulus, dict[str, float]]

SIGMAS, N_DOTS = (0.4, 0.8, 1.2), (10, 20)  # Froyen (2014), experiment 1
WIDEST = 10.0  # sds between two clusters
THRESHOLD = 1.6  # experiment 2 was fitted to each person's; this one is 4 sd
SEPARATIONS, DENSITIES, DIAMETERS = (1.52, 2.61, 3.7, 4.79), (0.63, 1.26, 1.89), (1.74, 2.4)  # Cohen et al. (2008)
RATIOS = (0.8, 0.85, 0.9, 0.95, 1.0, 1.05, 1.1, 1.15, 1.2, 1.25)
TURNS = (-90, -60, -30, 0, 30, 60, 90)
NOISES = (0.0, 0.02, 0.04, 0.07, 0.1)
WIDTHS, LENGTHS = (1.0, 1.75, 2.5), (1.0, 2.0, 3.5, 5.0)


class Design(NamedTuple):
    """`make` is given a trial's number, from 0, and goes through the conditions in turn."""

    make: Callable[[int, np.random.Generator], Trial]
    trials: int
    task: str
    k_max: int
    description: str


def _condition(trial: int, **levels: tuple[float, ...]) -> dict[str, float]:
    every = list(product(*levels.values()))
    return dict(zip(levels, every[trial % len(every)], strict=True))


def _two_clusters(trial: int, rng: np.random.Generator) -> Trial:
    given = _condition(trial, sigma=SIGMAS, n_dots=N_DOTS)
    distance = given["sigma"] * rng.uniform(0, WIDEST)
    dots = stimuli.two_clusters(distance, given["sigma"], int(given["n_dots"]), random_seed=rng)
    return dots, given | {"distance": distance}


def _three_clusters(trial: int, rng: np.random.Generator) -> Trial:
    sides = stimuli.triangle_sides(THRESHOLD, rng)
    given = dict(zip(("d1", "d2", "d3"), sides.tolist(), strict=True))
    return stimuli.three_clusters(sides.tolist(), random_seed=rng), given | {
        "modality": float(stimuli.modality(sides, 0.4))
    }


def _ellipse_and_disc(trial: int, rng: np.random.Generator) -> Trial:
    given = _condition(trial, mirrored=(0, 1), separation=SEPARATIONS, density=DENSITIES, diameter=DIAMETERS)
    tilt = rng.uniform(-90, 90)
    dots = stimuli.ellipse_and_discs(
        given["separation"], given["density"], given["diameter"], angle=tilt, mirrored=bool(given["mirrored"]),
        random_seed=rng,
    )  # fmt: skip
    return dots, given | {"tilt": tilt}


def _lattice(trial: int, rng: np.random.Generator) -> Trial:
    given = _condition(trial, size=(2, 5), ratio=RATIOS)
    return stimuli.lattice(int(given["size"]), given["ratio"]), given


def _six_dots(trial: int, rng: np.random.Generator) -> Trial:
    given = _condition(trial, turn_2=TURNS, turn_3=TURNS, turn_4=TURNS)
    return stimuli.dotted_contour([0, *given.values()]), given


def _segment_pair(trial: int, rng: np.random.Generator) -> Trial:
    given = _condition(trial, distance=tuple(range(1, 9)), turn=tuple(range(-90, 91, 15)))
    return stimuli.segment_pair(given["distance"], given["turn"]), given


def _protruding_part(trial: int, rng: np.random.Generator) -> Trial:
    from gestaltzoo.displays.stimuli.shapes import protruding_part

    given = _condition(trial, width=WIDTHS, length=LENGTHS)
    return protruding_part(given["width"], given["length"], random_seed=rng), given


def _occluded_shape(trial: int, rng: np.random.Generator) -> Trial:
    from gestaltzoo.displays.stimuli.shapes import occluded_tube

    given = _condition(trial, noise=NOISES)
    visible = occluded_tube(given["noise"], rng).points
    return (visible, np.zeros(len(visible), dtype=np.int64)), given


DESIGNS = {
    "two-clusters": Design(
        _two_clusters, 600, "count", 2,
        "Froyen's (2014) experiment 1, with distances drawn evenly from 0 to 10 sd in place of a staircase.",
    ),
    "three-clusters": Design(
        _three_clusters, 1000, "count", 3, "Froyen's (2014) experiment 2, for a participant whose threshold is 4 sd."
    ),
    "ellipse-and-disc": Design(
        _ellipse_and_disc, 960, "orientation", 0,
        "Cohen, Singh and Maloney's (2008) 24 conditions, in both hands. The ellipse lies at `tilt` degrees.",
    ),
    "lattices": Design(_lattice, 20, "grouping", 0, "Lattices whose rows are `ratio` times as far apart as columns."),
    "six-dots": Design(_six_dots, 343, "count", 2, "Six dots in a path that turns at its third, fourth and fifth."),
    "segment-pairs": Design(_segment_pair, 104, "count", 2, "Two runs of five dots, at a distance and an angle."),
    "protruding-parts": Design(_protruding_part, 240, "grouping", 0, "Outlines of a body with one part."),
    "occluded-shapes": Design(
        _occluded_shape, 20, "grouping", 0, "Outlines of a noisy tube, hidden from the last point to the first."
    ),
}  # fmt: skip
