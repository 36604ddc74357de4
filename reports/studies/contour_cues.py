"""Froyen (2014), Figs. 3.3 to 3.5: proximity in lattices, collinearity, and the association field."""

from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import FigureBase
from scipy.special import expit
from scipy.stats import spearmanr

from gestaltzoo.comparisons.named import compare_hypotheses, splits
from gestaltzoo.displays.stimuli.designs import RATIOS, TURNS
from gestaltzoo.displays.stimuli.dots import dotted_contour, lattice, segment_pair
from gestaltzoo.displays.types import Floats
from gestaltzoo.reports.panels import Panel
from gestaltzoo.reports.studies._curves import CONTOUR_PRIORS, CONTOURS, REDRAWN, for_each
from gestaltzoo.reports.study import Claim, Setup, Study

SIZES = (2, 5)
DISTANCES, ANGLES = np.linspace(1, 7, 19), np.linspace(0, 120, 17)


class Odds(NamedTuple):
    """Log posterior odds."""

    columns: Floats
    """(sizes, ratios): of columns against rows."""
    two: Floats
    """(stimuli,): of six dots' being two contours."""
    corner: Floats
    """The same for a turn of 90 degrees made at one dot, and made evenly."""
    one: Floats
    """(distances, angles): of two segments' being one contour."""


def _odds(score: str, bends: Floats) -> Odds:
    def odds(dots: Floats, first: Any, second: Any) -> float:
        found = compare_hypotheses(dots, {"first": first, "second": second}, *CONTOURS[score], progressbar=False)
        return float(found.log_joints[0] - found.log_joints[1])

    def columns(size: int, ratio: float) -> float:
        dots, rows = lattice(size, ratio)
        return odds(dots, np.arange(size**2) % size, rows)

    def two(turns: list[float]) -> float:
        return odds(dotted_contour(turns)[0], splits(6), 1)

    def one(distance: float, angle: float) -> float:
        dots, segments = segment_pair(distance, angle)
        return odds(dots, 1, segments)

    return Odds(
        np.array([[columns(size, ratio) for ratio in RATIOS] for size in SIZES]),
        np.array([two([0, *turns]) for turns in bends.tolist()]),
        np.array([two([0, 90, 0, 0]), two([22.5] * 4)]),
        np.array([[one(distance, angle) for angle in ANGLES] for distance in DISTANCES]),
    )


def _claims(found: dict[str, Odds], sharpest: Floats) -> list[Claim]:
    slopes = {name: np.polyfit(RATIOS, own.columns.T, 1)[0] for name, own in found.items()}

    def collinear(own: Odds) -> tuple[str, object]:
        rho, (corner, even) = spearmanr(sharpest, own.two).statistic, expit(own.corner)
        told = f"p(two) has rank correlation {rho:.2f} with the sharpest turn. It is {corner:.2f} for a right angle"
        return f"{told} and {even:.2f} for the same turn made evenly.", rho > 0.5 and corner > even

    def field(own: Odds) -> tuple[str, object]:
        rises = [np.diff(expit(own.one), axis=axis).max() for axis in (0, 1)]
        reach = [values[odds > 0].max(initial=0) for values, odds in ((DISTANCES, own.one[:, 0]), (ANGLES, own.one[0]))]
        told = "One contour wins out to a distance of {:.1f} and a turn of {:g} degrees.".format(*reach)
        return f"{told} The largest rise in its probability at any step is {max(*rises, 0):.3f}.", max(rises) < 0.01

    return [
        Claim(
            "Fig. 3.3, as printed: wider vertical spacing favours columns.",
            "It favours rows, by both scores: dots group along the shorter spacing. The text is presumably a slip."
            if all((each < 0).all() for each in slopes.values())
            else "The scores disagree; see the figure.",
            all((each > 0).all() for each in slopes.values()),
        ),
        *for_each(
            "Fig. 3.3: a 5 x 5 lattice is more sensitive to the ratio than a 2 x 2.",
            slopes,
            lambda own: (
                f"The log odds have slope {own[1]:.1f}, against {own[0]:.1f}.",
                own[1] < own[0] < 0,
            ),
        ),
        *for_each("Fig. 3.4: sharper turns make six dots two contours.", found, collinear),
        Claim(
            "Fig. 3.4: this predicts people (R² = 0.67).", "Feldman's (2001) stimuli and responses are missing.", None
        ),
        *for_each("Fig. 3.5: two segments are less often one contour as distance or angle grows.", found, field),
    ]


def run(setup: Setup) -> Study:
    bends = np.array(list(product(TURNS, repeat=3)))[:: 19 if setup.quick else 1]
    found, sharpest = {score: _odds(score, bends) for score in CONTOURS}, np.abs(bends).max(axis=1)

    def lattices(axes: Any, own: Odds) -> None:
        for size, odds in zip(SIZES, own.columns, strict=True):
            axes.plot(RATIOS, expit(odds), "o-", markersize=3, label=f"{size} x {size}")
        axes.set(xlabel="vertical / horizontal spacing", ylabel="p(columns)")
        axes.legend()

    def six_dots(axes: Any, own: Odds) -> None:
        total = np.abs(bends).sum(axis=1) + np.random.default_rng(0).uniform(-8, 8, len(bends))
        points = axes.scatter(total, expit(own.two), 9, sharpest)
        axes.legend(
            *points.legend_elements(fmt="{x:g}°"), title="sharpest turn", loc="center left", bbox_to_anchor=(1, 0.5)
        )
        axes.set(xlabel="total turning (degrees, jittered)", ylabel="p(two contours)", ylim=(-0.03, 1.03))

    def association(axes: Any, own: Odds) -> None:
        places = DISTANCES[:, None] * np.exp(1j * np.radians([*-ANGLES[:0:-1], *ANGLES]))
        both = expit(np.hstack((own.one[:, :0:-1], own.one)))
        mesh = axes.contourf(places.real, places.imag, both, np.linspace(0, 1, 11), cmap="Blues")
        axes.plot(np.arange(-4, 1), np.zeros(5), "k.")
        axes.set(aspect="equal")
        axes.figure.colorbar(mesh, label="p(one contour)")

    def side_by_side(draw: Any, figure: FigureBase) -> None:
        for axes, (name, own) in zip(figure.subplots(1, 2), found.items(), strict=True):
            draw(axes, own)
            axes.set(title=name)

    return Study(
        title="Proximity and good continuation (Froyen 2014, Figs. 3.3 to 3.5)",
        summary=f"Named hypotheses, by the dissertation's score and by the zoo's `Contour`. {REDRAWN}",
        claims=_claims(found, sharpest),
        panels=[
            Panel("Columns against rows in a lattice (Fig. 3.3).", partial(side_by_side, lattices), 2.6),
            Panel(
                "Any split of six dots into two runs, against one contour (Fig. 3.4).",
                partial(side_by_side, six_dots),
                2.6,
            ),
            Panel(
                "Where a second segment may start, pointing outwards (Fig. 3.5).",
                partial(side_by_side, association),
                3.2,
            ),
        ],
        method=[
            "Dots are 1 apart, as are a lattice's columns. The 343 paths of six dots turn at the third, fourth and "
            "fifth dot by -90 to 90 degrees in steps of 30. Segments have five dots each.",
            CONTOUR_PRIORS,
        ],
    )
