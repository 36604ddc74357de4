"""The figures of stimuli, an orientation, a percept and fitted observers."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from gestaltzoo.observers.axes import wrapped
from gestaltzoo.observers.fitted import CLEAR, SCORES, Fit
from gestaltzoo.observers.orientation import Orientation
from gestaltzoo.observers.perception import Percept
from gestaltzoo.observers.simulation import Simulation
from gestaltzoo.reports.drawing import draw_counts, draw_display, draw_together, frame
from gestaltzoo.reports.panels import COLORS, Panel, panels

MOST_NAMED = 30


@panels.register
def _simulation(result: Simulation) -> Iterator[Panel]:
    def draw(figure: FigureBase) -> None:
        sources, grid = np.split(result.sources, np.cumsum(result.sizes)), figure.subplots(2, 4).ravel()
        shown = np.sort(np.random.default_rng(0).permutation(len(result.sizes))[: len(grid)])
        for axes, i in zip(grid, shown, strict=False):
            draw_display(axes, result.displays[str(i + 1)].points, sources[i], title=f"display {i + 1}")
        for axes in grid[len(shown) :]:
            axes.remove()

    yield Panel("Some of the displays, with each dot coloured by its source.", draw, 4.2)


def draw_orientation(axes: Axes, result: Orientation) -> None:
    """The dots shaded by weight, with the three axes."""
    x, y = result.points.T
    axes.scatter(x, y, c=result.weights, cmap="Greys", vmin=0, vmax=1, s=22, edgecolors="#333333", lw=0.5)
    x, y = frame(result.points)
    center = np.average(result.points, axis=0, weights=result.weights)
    named = {"main object": result.angle, "all dots": result.principal_axis, "Huber": result.robust_axis}
    for (name, angle), color, style in zip(named.items(), COLORS, ("-", "--", ":"), strict=False):
        if not math.isnan(angle):
            step = np.ptp(x) * np.array([math.cos(math.radians(angle)), math.sin(math.radians(angle))])
            axes.axline(tuple(center), tuple(center + step), color=color, linestyle=style, label=name)
    axes.set(xlim=x, ylim=y, aspect="equal")


@panels.register
def _orientation(result: Orientation) -> Iterator[Panel]:
    def draw(figure: FigureBase) -> None:
        left, right = figure.subplots(1, 2)
        draw_orientation(left, result)
        if left.lines:
            figure.legend(loc="outside lower left", ncols=3)
        middle = np.nan_to_num(result.angle)
        right.hist(middle + wrapped(result.draws - middle), np.linspace(middle - 90, middle + 90, 61), density=True)
        right.set(xlabel="orientation (degrees)", ylabel="posterior density")

    yield Panel("The dots, darker for more weight, with their axes; and the main object's orientation.", draw)


@panels.register
def _percept(result: Percept) -> Iterator[Panel]:
    def draw(figure: FigureBase) -> None:
        left, middle, right = figure.subplots(1, 3, width_ratios=(3, 3, 2))
        draw_display(left, result.points, result.consensus, title="consensus")
        order = np.argsort(result.consensus, kind="stable")
        figure.colorbar(draw_together(middle, result.together, order, "who goes with whom"), shrink=0.7)
        draw_counts(right, {"people": result.probabilities})

    yield Panel("The grouping expected to agree best with people's, and how the model expects them to vary.", draw, 3)


@panels.register
def _fit(result: Fit) -> Iterator[Panel]:
    people, names = result.participants, result.observers
    colors = [COLORS[i % len(COLORS)] for i in range(len(names))]

    def evidences(figure: FigureBase) -> None:
        axes, values = figure.subplots(), result.table["log_evidence"].to_numpy()
        axes.axhspan(-CLEAR, 0, color="#eeeeee")
        for i, name in enumerate(names):
            places = np.arange(len(people)) + 0.3 * (i / len(names) - 0.5)
            size = 30 if len(people) <= MOST_NAMED else 8
            axes.scatter(places, values[:, i] - values.max(axis=1), size, color=colors[i], label=name, clip_on=False)
        axes.set_yscale("symlog", linthresh=CLEAR)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="participant", ylabel="log Bayes factor against the best", xlim=(-1, len(people)))
        axes.set_ylim(top=0.5)
        if len(people) <= MOST_NAMED:
            axes.set_xticks(range(len(people)), [name[:24] for name in people], rotation=30, ha="right")
        figure.legend(axes.collections, names, loc="outside right upper")

    def summary(figure: FigureBase) -> None:
        grid = figure.subplots(1, 2 if result.idata is not None else 1, squeeze=False)[0]
        means, errors = result.mean_scores()
        grid[0].bar(range(len(names)), means, yerr=1.96 * np.nan_to_num(errors), color=colors)
        grid[0].set(ylabel=SCORES[result.task])
        if result.idata is not None:
            shares = result.idata["posterior"]["share"].to_numpy().reshape(-1, len(names))
            grid[1].violinplot(shares, range(len(names)), showmeans=True, showextrema=False)
            grid[1].set(ylabel="share of the population", ylim=(0, 1))
        for axes in grid:
            axes.set_xticks(range(len(names)), names)

    yield Panel(
        "Each participant's evidence for each observer. Within the grey band, an observer is not ruled out.", evidences
    )
    shares = "; and the hierarchical model's posterior" * (result.idata is not None)
    yield Panel(f"How well each observer matches, with 95% intervals over participants{shares}.", summary, 3)
