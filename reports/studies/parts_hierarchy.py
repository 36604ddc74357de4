"""Froyen (2014), Figs. 3.8 to 3.10: the parts of shapes, their hierarchy, and complexity."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.shapes import with_limbs
from gestaltzoo.displays.stimuli.specimens import PART_COUNTS, silhouette
from gestaltzoo.inference.outlines.parts import Parts
from gestaltzoo.inference.results.tables import counted, listed
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.observers.agreement import agreement
from gestaltzoo.reports.figures.curves import draw_parts
from gestaltzoo.reports.panels import Panel
from gestaltzoo.reports.studies._curves import PART_PRIORS, PARTS, REDRAWN, for_each, parts_of
from gestaltzoo.reports.study import Setup, Study

LIGATURES = ("leaf", "dumbbell")
PRICKLES = (0.12, 0.03)  # the sd of the noise on the body, and on its limb


class Found(NamedTuple):
    by_limbs: list[Parts]
    ligatures: list[Parts]
    prickly: list[Parts]

    @classmethod
    def by(cls, objects: ScoredClass, setup: Setup) -> "Found":
        noisy = [
            with_limbs(1, PRICKLES, np.random.default_rng((setup.seed, i))) for i in range(1 if setup.quick else 10)
        ]
        return cls(
            [parts_of(with_limbs(n)[0], objects) for n in range(5)],
            [parts_of(silhouette(name).points, objects) for name in LIGATURES],
            [parts_of(points, objects) for points, _ in noisy],
        )


def _hierarchy(own: Found) -> tuple[str, object]:
    found, truth = own.by_limbs[2], with_limbs(2)[1]
    best, upper = agreement(found.labels, truth), max(agreement(found.level(2), truth == limb) for limb in (1, 2))
    told = f"{counted(len(found.skeleton), 'part')}, which agree with the pieces at {best:.2f}."
    return f"{told} The level above agrees with one limb against the rest at {upper:.2f}.", len(
        found.skeleton
    ) == 3 and min(best, upper) > 0.7


def _ligatures(own: Found) -> tuple[str, object]:
    counts = [len(each.skeleton) for each in own.ligatures]
    return "They have {} and {} parts.".format(*counts), counts == [PART_COUNTS[name] for name in LIGATURES]


def _prickly(own: Found) -> tuple[str, object]:
    counts = np.array([len(each.skeleton) for each in own.prickly])
    told = (
        f"{(counts == 2).sum()} of {len(counts)} noisy two-part shapes have 2 parts; the mean is {counts.mean():.1f}."
    )
    return told, (counts == 2).mean() >= 0.8


def _complexity(own: Found) -> tuple[str, object]:
    lengths = np.array([each.complexity for each in own.by_limbs])
    return f"With 0 to 4 limbs it is {listed(lengths, 0)} nats.", (np.diff(lengths) > 0).all()


def run(setup: Setup) -> Study:
    found = {name: Found.by(objects, setup) for name, objects in PARTS.items()}

    def levels(figure: FigureBase) -> None:
        for row, (name, own) in zip(figure.subplots(2, 6), found.items(), strict=True):
            for k, axes in enumerate(row[:3], start=1):
                draw_parts(axes, own.by_limbs[2], own.by_limbs[2].level(k), f"{name}\nlevel {k}", ribs=False)
            for axes, each, title in zip(row[3:], [*own.ligatures, own.prickly[0]], (*LIGATURES, "noisy"), strict=True):
                draw_parts(axes, each, each.labels, f"{title}\n{counted(len(each.skeleton), 'part')}", ribs=False)

    def complexity(figure: FigureBase) -> None:
        for row, (name, own) in zip(figure.subplots(2, 5), found.items(), strict=True):
            for axes, each in zip(row, own.by_limbs, strict=True):
                draw_parts(axes, each, each.labels, f"{name}\n{each.complexity:.0f} nats", ribs=False)

    return Study(
        title="The parts of shapes (Froyen 2014, Figs. 3.8 to 3.10)",
        summary=f"{REDRAWN} Agreement is the adjusted Rand index with a shape's true pieces; above 0.7 passes.",
        claims=[
            *for_each("Fig. 3.8: a body with two limbs has three parts, in an intuitive hierarchy.", found, _hierarchy),
            *for_each("Fig. 3.9A, B: a leaf on a stem has 2 parts, and a dumbbell 3.", found, _ligatures),
            *for_each("Fig. 3.9C: parts survive noise that differs from part to part.", found, _prickly),
            *for_each("Fig. 3.10: description length rises with the number of parts.", found, _complexity),
        ],
        panels=[
            Panel(
                "Three levels of one shape's hierarchy (Fig. 3.8), and the best parts of three more (Fig. 3.9).",
                levels,
                3.4,
            ),
            Panel(
                "The best parts and the description length (Fig. 3.10). The two rows' nats are not comparable.",
                complexity,
            ),
        ],
        method=[
            f"The noisy shapes have an sd of {PRICKLES[0]} on a body 3 wide, and {PRICKLES[1]} on its limb.",
            PART_PRIORS,
        ],
    )
