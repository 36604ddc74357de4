"""Froyen (2014), Figs. 3.15 and 3.16: structural scale, and spatial scale."""

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.shapes import with_limbs
from gestaltzoo.inference.outlines.parts import Parts
from gestaltzoo.inference.results.tables import counted, listed
from gestaltzoo.models.curves.part import Part
from gestaltzoo.observers.agreement import agreement
from gestaltzoo.reports.figures.curves import draw_outline_field, draw_parts
from gestaltzoo.reports.panels import Panel
from gestaltzoo.reports.studies._curves import OURS, PART_PRIORS, PARTS, REDRAWN, for_each, parts_of
from gestaltzoo.reports.study import Claim, Setup, Study

SCALES = (1, 2, 4, 8, 16)
LEVELS = (1, 2, 3)


def _width(found: Parts, k: int) -> float:
    """The sd of each point's own part's field, averaged over the points."""
    assert isinstance(found.objects, Part)
    labels = found.level(k)
    return float(
        np.array([found.objects.envelope(found.points[labels == part]).sd for part in range(k)])[labels].mean()
    )


def _fewer(own: list[Parts]) -> tuple[str, object]:
    counts = np.array([len(each.skeleton) for each in own])
    return f"From fine to coarse, there are {listed(counts, 0)} parts.", (np.diff(counts) <= 0).all() and counts[
        -1
    ] < counts[0]


def _other_tree(own: list[Parts]) -> tuple[str, object]:
    kept = np.array([agreement(each.level(3), own[0].level(3)) for each in own[1:]])
    return f"The three-part level agrees with the finest scale's at {listed(kept, 2)}.", kept.min() < 0.7


def run(setup: Setup) -> Study:
    points, _ = with_limbs(2)
    scales = SCALES[::4] if setup.quick else SCALES
    found = {name: [parts_of(points, objects, scale) for scale in scales] for name, objects in PARTS.items()}
    finest = found[OURS][0]
    widths = np.array([_width(finest, k) for k in LEVELS])

    def fields(figure: FigureBase) -> None:
        for axes, k in zip(figure.subplots(1, len(LEVELS)), LEVELS, strict=True):
            draw_outline_field(axes, finest, finest.level(k), points, counted(k, "part"))
            axes.plot(*points.T, "k.", markersize=1.5)

    def by_scale(figure: FigureBase) -> None:
        for row, (name, own) in zip(figure.subplots(2, len(scales)), found.items(), strict=True):
            for axes, each, scale in zip(row, own, scales, strict=True):
                draw_parts(axes, each, each.labels, f"{name}\nscale {scale}", ribs=False)

    return Study(
        title="Structural and spatial scale (Froyen 2014, Figs. 3.15 and 3.16)",
        summary=f"{REDRAWN} Structural scale is a level of one tree, and spatial scale is a part's expected noise.",
        claims=[
            Claim(
                "Fig. 3.15: fields narrow down the hierarchy. (Zoo's class; the published score has no field.)",
                f"With 1, 2 and 3 parts, their mean sd is {listed(widths, 2)}.",
                bool((np.diff(widths) < 0).all()),
            ),
            *for_each("Fig. 3.16A: a coarser spatial scale gives fewer parts.", found, _fewer),
            *for_each(
                "Fig. 3.16C: it changes the tree itself, so the fine scale's three parts are lost.", found, _other_tree
            ),
        ],
        panels=[
            Panel("The predictive field at three levels of the hierarchy (Fig. 3.15).", fields, 2.6),
            Panel("The most probable parts at each spatial scale (Fig. 3.16).", by_scale, 3.2),
        ],
        method=[
            "The dissertation does not state its three scales. Ours multiply the expected sd of the noise by 1 to 16. "
            "Parts count as lost when the adjusted Rand index falls below 0.7.",
            PART_PRIORS,
        ],
    )
