"""Froyen (2014), Figs. 3.13 and 3.14: what the parts in view predict behind an occluder."""

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from gestaltzoo.displays.dots import center_and_size
from gestaltzoo.displays.outlines.outline import outline
from gestaltzoo.displays.plane import as_pairs
from gestaltzoo.displays.stimuli.designs import NOISES
from gestaltzoo.displays.stimuli.shapes import occluded_tube, with_limbs
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.outlines.completion import Completion, complete
from gestaltzoo.inference.outlines.parts import Parts
from gestaltzoo.inference.results.tables import counted, listed
from gestaltzoo.models.priors.processes import ALPHA
from gestaltzoo.reports.figures.curves import draw_outline_field
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.studies._curves import REDRAWN
from gestaltzoo.reports.study import Claim, Setup, Study

CLOSE = 0.05  # RMS radii


def _cases() -> dict[str, tuple[str, Floats, tuple[float, float, float, float]]]:
    """The claim, the whole shape, and the occluding rectangle."""
    disc = as_pairs(4 * np.exp(2j * np.pi * np.arange(360) / 360))
    return {
        "A": ("a circle behind a square goes on as a circle", disc, (0.5, 0.5, 5, 5)),
        "B": ("a shape of several parts is completed too", with_limbs(2)[0], (-1, -3, 3, -0.5)),
        "C": ("pieces on either side of an occluder are joined", with_limbs(0)[0], (-1.5, -3, 1.5, 3)),
        "D": ("a prediction is made where the inducers say too little", with_limbs(0)[0], (-4.8, 0.3, 4.8, 3)),
    }


def _miss(contour: Floats, whole: Floats) -> float:
    """The RMS distance from the true outline, in RMS radii."""
    distances = shapely.distance(shapely.LinearRing(whole), shapely.points(contour))
    return float(np.sqrt(np.mean(np.square(distances))) / center_and_size(whole)[1])


def _field_width(found: Parts) -> float:
    """Half the interquartile range of the predictive field, across the middle of the tube's hidden top."""
    heights = np.linspace(0, 3, 1201)
    mass = np.cumsum(found.predictive(np.column_stack((0 * heights, heights)), found.labels))
    return float(np.diff(np.interp((0.25, 0.75), mass / mass[-1], heights))[0] / 2)


def _draw(axes: Axes, found: Completion, whole: Floats, title: str) -> None:
    draw_outline_field(axes, found.parts, found.parts.labels, whole, title)
    axes.plot(*found.parts.points.T, "k.", markersize=1.5)
    for each in found.stretches:
        axes.plot(*each.bridge.T, color="#555555", linestyle="--", linewidth=0.8)
        axes.plot(*each.contour.T, color=COLORS[1], linewidth=1.2)


def run(setup: Setup) -> Study:
    cases, claims, completed = _cases(), [], {}
    for name, (claim, whole, box) in cases.items():
        hidden = outline(whole, occluder=shapely.get_coordinates(shapely.box(*box)))
        found = completed[name] = complete(hidden, progressbar=False)
        miss, local = _miss(found.contour, whole), _miss(np.vstack([each.bridge for each in found.stretches]), whole)
        told = f"The contour is {miss:.1%} of the RMS radius from the truth; from the inducers alone, {local:.1%}."
        count = len(found.parts.skeleton)
        held = miss < CLOSE and (name != "C" or count == 1)
        claims.append(Claim(f"Fig. 3.13{name}: {claim}.", f"{told} It has {counted(count, 'part')}.", held))

    rng, repeats = np.random.default_rng(setup.seed), 1 if setup.quick else 10
    tubes = [[complete(occluded_tube(noise, rng), progressbar=False) for _ in range(repeats)] for noise in NOISES]
    widths = np.array([[_field_width(each.parts) for each in own] for own in tubes])
    claims.append(
        Claim(
            "Fig. 3.14: with the same inducers, a noisier outline gives a wider field.",
            f"At noise {listed(np.array(NOISES), 2)}, its half-width is {listed(widths.mean(axis=1), 3)}.",
            bool((np.diff(widths.mean(axis=1)) > 0).all()),
        )
    )

    def shapes(figure: FigureBase) -> None:
        for axes, (name, found) in zip(figure.subplots(1, 4), completed.items(), strict=True):
            _draw(axes, found, cases[name][1], name)

    def noise(figure: FigureBase) -> None:
        left, middle, right = figure.subplots(1, 3)
        for axes, i in ((left, 0), (middle, -1)):
            _draw(axes, tubes[i][0], tubes[i][0].completed, f"noise {NOISES[i]}")
        right.errorbar(NOISES, widths.mean(axis=1), 2 * widths.std(axis=1) / np.sqrt(max(repeats - 1, 1)), fmt="o-")
        right.set(xlabel="sd of the outline's noise", ylabel="half-width of the field")

    return Study(
        title="Completion behind an occluder (Froyen 2014, Figs. 3.13 and 3.14)",
        summary=(
            f"{REDRAWN} The published score is no density of points, so only the zoo's `Part` is tested. A completion "
            f"passes within {CLOSE:.0%} of the shape's RMS radius."
        ),
        claims=claims,
        panels=[
            Panel(
                "The predictive field, the completed contour in orange, and the inducers' own guess, dashed.",
                shapes,
                2.3,
            ),
            Panel(
                "A tube with the same inducers at each level of noise, and the field's width in the gap, ± 2 se.",
                noise,
                2.3,
            ),
        ],
        method=[
            f"Nothing is tuned here: this is `gz.complete` with its defaults, `Part()` and alpha = {ALPHA}. Each level "
            f"of noise has {repeats} tubes, 3 wide. The half-width is half the interquartile range of the field across "
            "the middle of the gap."
        ],
    )
