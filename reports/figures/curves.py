"""The figures of a shape's parts, a completion and named hypotheses."""

from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import FigureBase

from gestaltzoo.comparisons.named import Hypotheses
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.outlines.completion import Completion
from gestaltzoo.inference.outlines.parts import Parts
from gestaltzoo.inference.results.tables import counted, probability
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.reports.drawing import colors_of, draw_display, frame
from gestaltzoo.reports.figures.groupings import dendrogram
from gestaltzoo.reports.panels import COLORS, Panel, panels

MOST_LEVELS = 8
MOST_HYPOTHESES = 4


def draw_parts(axes: Axes, found: Parts, labels: Ints, title: str = "", ribs: bool = True) -> None:
    """An outline coloured by part, with each part's axis, and its ribs if asked for."""
    draw_display(axes, found.points, labels, found.objects if ribs else None, title)
    for axis, color in zip(found.axes(labels), colors_of(np.arange(labels.max() + 1)), strict=True):
        axes.plot(*axis.T, color="#222222" if ribs else color, linewidth=2, marker="o", markevery=[0, -1], markersize=2)
    tidy(axes, found.points)


def tidy(axes: Axes, points: Floats) -> None:
    """Frame a shape closely, with no scale."""
    x, y = frame(points, 0.15)
    axes.set(xlim=x, ylim=y)
    axes.set_axis_off()


def draw_outline_field(axes: Axes, found: Parts, labels: Ints, around: Floats, title: str = "") -> None:
    """The log density of one more point of an outline, down to 7 nats below its peak, framed `around` some points."""
    _draw_density(axes, lambda grid: found.predictive(grid, labels), around, title)


def _draw_density(axes: Axes, density: Callable[[Floats], Floats], around: Floats, title: str) -> None:
    x, y = frame(around, 0.3)
    grid = np.stack(np.meshgrid(*np.linspace((x[0], y[0]), (x[1], y[1]), 260).T), axis=-1)
    field = np.log(density(grid))
    axes.imshow(field, "Blues", vmin=field.max() - 7, origin="lower", extent=(*x, *y), interpolation="antialiased")
    axes.set(title=title, xlim=x, ylim=y)
    axes.set_axis_off()


def _matched(labels: Ints, coarser: Ints) -> Ints:
    """A level's labels, such that each part keeps the label it had one level up, and the smaller new one is last."""
    pairs, inverse, sizes = np.unique(
        np.column_stack((coarser, labels)), axis=0, return_inverse=True, return_counts=True
    )
    split = np.flatnonzero(np.bincount(pairs[:, 0])[pairs[:, 0]] > 1)
    pairs[split[sizes[split].argmin()], 0] = labels.max()
    return np.asarray(pairs[inverse.ravel(), 0])


@panels.register
def _parts(result: Parts) -> Iterator[Panel]:
    count, has_field = len(result.skeleton), isinstance(result.objects, ObjectClass)
    n_levels = min(max(count + 1, 4), MOST_LEVELS, result.problem.n)

    def skeleton(figure: FigureBase) -> None:
        left, middle, *right = figure.subplots(1, 2 + has_field, width_ratios=(3, 1.6, 3)[: 2 + has_field])
        draw_parts(left, result, result.labels, counted(count, "part"))
        middle.barh(np.arange(count), np.nan_to_num(result.salience), color=colors_of(np.arange(count)))
        middle.set(xlabel="salience (nats)", ylabel="part", yticks=np.arange(count), ylim=(max(count, 4) - 0.4, -0.6))
        for axes in right:
            draw_outline_field(axes, result, result.labels, result.points, "predictive field")

    def hierarchy(figure: FigureBase) -> None:
        labels = result.level(1)
        for k in range(1, n_levels + 1):
            labels = _matched(result.level(k), labels) if k > 1 else labels
            title = f"{counted(k, 'part')}: {probability(result.tree.slice_probabilities[k - 1])}"
            draw_parts(figure.add_subplot(-(-n_levels // 4), 4, k), result, labels, title, ribs=False)

    yield Panel("The most probable parts, each an axis with its ribs, and how much each stands out.", skeleton)
    yield Panel("The hierarchy, level by level, with each level's posterior.", hierarchy, 2.2 * -(-n_levels // 4))
    yield dendrogram(result.tree)


@panels.register
def _completion(result: Completion) -> Iterator[Panel]:
    def draw(figure: FigureBase) -> None:
        (left, middle, right), found = figure.subplots(1, 3), result.parts
        draw_display(left, found.points, result.labels, title="the parts in view")
        for label, (envelope, color) in enumerate(zip(result.envelopes, cycle(COLORS))):
            axis, *ribs = envelope.sketch(found.points[result.labels == label])
            left.add_collection(LineCollection(ribs, colors=color, linewidths=1, alpha=0.7))
            left.plot(*axis.T, color="#222222", linewidth=2)
        _draw_density(middle, result.field, result.completed, "their predictive field")
        draw_display(right, found.points, title="the most probable contour")
        for each in result.stretches:
            band = 2 * each.sd[:, None] * each.normals
            right.fill(
                *np.vstack((each.contour + band, (each.contour - band)[::-1])).T, color=COLORS[1], alpha=0.25, lw=0
            )
            right.plot(*each.bridge.T, color="#777777", linestyle="--", linewidth=1)
            right.plot(*each.contour.T, color=COLORS[1])
        for axes in (left, middle, right):
            tidy(axes, result.completed)

    yield Panel("The hidden contour, ± 2 sd. The dashed line is what the inducers alone suggest.", draw, 3.2)


@panels.register
def _hypotheses(result: Hypotheses) -> Iterator[Panel]:
    shown = np.sort(np.argsort(-result.log_joints)[:MOST_HYPOTHESES])

    def draw(figure: FigureBase) -> None:
        for axes, i in zip(figure.subplots(1, len(shown)), shown, strict=True):
            title = f"{result.names[i]}: {probability(result.probabilities[i])}"
            draw_display(axes, result.problem.points, result.labels[i], result.problem.objects, title)

    yield Panel("The most probable hypotheses, each shown by its best grouping.", draw, 3)
