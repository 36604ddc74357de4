"""Froyen (2014), Figs. 3.6 and 3.7: the greedy tree on displays of contours."""

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.dots import Stimulus, dotted_contour
from gestaltzoo.displays.stimuli.specimens import dotted
from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.priors.processes import DirichletProcess
from gestaltzoo.observers.agreement import agreement
from gestaltzoo.reports.drawing import draw_counts, draw_display, draw_tree
from gestaltzoo.reports.panels import Panel
from gestaltzoo.reports.studies._curves import CONTOUR_PRIORS, CONTOURS, PUBLISHED, REDRAWN, for_each
from gestaltzoo.reports.study import Setup, Study

SIMPLE, COMPLEX, LONG = ("bend", "corner", "gap", "three"), ("cross", "arcs", "sine"), "line"
JITTER = 0.05

type Trees = dict[str, list[tuple[Stimulus, Tree]]]


def _stimulus(name: str, rng: np.random.Generator) -> Stimulus:
    if name == "bend":
        dots, labels = dotted_contour([0, 0, 15, 15, 0, 0])
    elif name == "three":  # two runs that meet at a corner, and a third apart from them
        run = np.column_stack((np.arange(6.0), np.zeros(6)))
        dots, labels = np.vstack((run, run[:, ::-1] + (6, 0.7), run + np.array((12, -3)))), np.repeat([0, 1, 2], 6)
    else:
        dots, labels = dotted(name, 0)
    return rng.normal(dots, JITTER), labels


def _same(labels: Ints, truth: Ints) -> bool:
    """Allowing for one dot, since a corner's own belongs to either side."""
    rows = np.arange(len(truth))
    return labels.max() == truth.max() and any(agreement(labels[rows != i], truth[rows != i]) == 1 for i in rows)


def _right(own: Trees, name: str) -> float:
    return float(np.mean([_same(tree.labels, truth) for (_, truth), tree in own[name]]))


def run(setup: Setup) -> Study:
    rng, repeats = np.random.default_rng(setup.seed), 1 if setup.quick else 20
    stimuli = {name: [_stimulus(name, rng) for _ in range(repeats)] for name in (*SIMPLE, *COMPLEX, LONG)}
    found: dict[str, Trees] = {
        score: {
            name: [(each, Tree.build(Problem.of(each[0], objects), DirichletProcess(alpha))) for each in own]
            for name, own in stimuli.items()
        }
        for score, (objects, alpha) in CONTOURS.items()
    }

    def intuitive(names: tuple[str, ...], own: Trees) -> tuple[str, object]:
        shares = [_right(own, name) for name in names]
        return "Right on " + ", ".join(f"{x:.0%} ({name})" for name, x in zip(names, shares, strict=True)) + ".", min(
            shares
        ) >= 0.8

    def abutting(own: Trees) -> tuple[str, object]:
        share = np.mean([_same(tree.slice(2), truth // 2) for (_, truth), tree in own["three"]])
        return f"On {share:.0%} of the displays.", share >= 0.8

    def broken(own: Trees) -> tuple[str, object]:
        counts = [tree.labels.max() + 1 for _, tree in own[LONG]]
        return f"A line of 40 dots is {np.mean(counts):.1f} contours on average.", np.median(counts) > 1

    def trees(figure: FigureBase) -> None:
        for (left, middle, right), name in zip(figure.subplots(2, 3), ("bend", "three"), strict=True):
            (dots, _), tree = found[PUBLISHED][name][0]
            draw_display(left, dots, tree.labels, title=name)
            draw_tree(middle, tree, tree.labels)
            draw_counts(right, {"slices": tree.slice_probabilities}, "contours in the slice")

    def groupings(figure: FigureBase) -> None:
        shown = (*SIMPLE[1:3], *COMPLEX, LONG)
        for row, (score, own) in zip(figure.subplots(2, len(shown)), found.items(), strict=True):
            for axes, name in zip(row, shown, strict=True):
                (dots, _), tree = own[name][0]
                draw_display(axes, dots, tree.labels, title=f"{name}\n{score}")
                axes.set_axis_off()

    rows = [(name, *(f"{_right(own, name):.0%}" for own in found.values())) for name in stimuli]
    return Study(
        title="Contours from the greedy tree (Froyen 2014, Figs. 3.6 and 3.7)",
        summary=f'{REDRAWN} "Intuitive" here means the contours that made the display, at least 80% of the time.',
        claims=[
            *for_each("Fig. 3.6: simple displays are grouped intuitively.", found, lambda own: intuitive(SIMPLE, own)),
            *for_each("Fig. 3.6D: one level up from three segments, the two that abut are joined.", found, abutting),
            *for_each(
                "Fig. 3.7: more complex displays are grouped intuitively.", found, lambda own: intuitive(COMPLEX, own)
            ),
            *for_each("Fig. 3.7B: a long contour is broken up, which is a shortcoming.", found, broken),
        ],
        panels=[
            Panel(
                "By the published score: the best grouping, the tree, and the slices' posterior (Fig. 3.6).", trees, 4
            ),
            Panel("The best grouping in the greedy tree (Fig. 3.7).", groupings, 3.4),
        ],
        details=[Table("How often the grouping is right, to within one dot.", ("display", *found), rows)],
        method=[
            f"Each display is drawn {repeats} times, with dots 1 apart and jitter of sd {JITTER}. Both scores use the "
            "dissertation's purely greedy tree over Delaunay neighbours; `gz.group` by default searches further.",
            CONTOUR_PRIORS,
        ],
    )
