"""What several figures draw: a grouped display, a field, a tree and a matrix of who goes with whom."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from scipy.optimize import linear_sum_assignment

from gestaltzoo.displays.dots import center_and_size
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.reports.panels import COLORS

MOST_SKETCHED = 60
MOST_MERGES = 60


def colors_of(labels: Ints) -> Floats:
    """RGBA rows, one for each label."""
    return np.asarray(to_rgba_array(COLORS)[labels % len(COLORS)])


def matched(labels: Ints, reference: Ints) -> Ints:
    """The same grouping, renumbered so that groups take the colours of those that they overlap in another."""
    overlaps = np.zeros((labels.max() + 1, max(labels.max(), reference.max()) + 1))
    np.add.at(overlaps, (labels, reference), 1)
    return np.asarray(linear_sum_assignment(overlaps, maximize=True)[1][labels])


def frame(points: Floats, margin: float = 0.5) -> Floats:
    """Limits (2, 2) for x and y: the dots, with a margin in RMS radii."""
    pad = margin * center_and_size(points)[1]
    return np.column_stack((points.min(axis=0) - pad, points.max(axis=0) + pad))


def draw_display(
    axes: Axes, points: Floats, labels: Ints | None = None, objects: ScoredClass | None = None, title: str = ""
) -> None:
    """The dots, coloured by group, with the object that best explains each group."""
    colors = "#333333" if labels is None else colors_of(labels)
    axes.scatter(points[:, 0], points[:, 1], c=colors, s=min(22, max(3000 / len(points), 1)), linewidths=0, zorder=3)
    if labels is not None and objects is not None:
        for label in np.argsort(-np.bincount(labels))[: min(MOST_SKETCHED, len(np.unique(labels)))]:
            lines = objects.sketch(points[labels == label])
            axes.add_collection(LineCollection(lines, colors=colors_of(np.array([label])), linewidths=1, alpha=0.7))
    x, y = frame(points)
    axes.set(xlim=x, ylim=y, aspect="equal", title=title)
    axes.locator_params(nbins=5)


def draw_field(axes: Axes, grouping: Grouping, labels: Ints | None = None, title: str = "") -> AxesImage:
    """The log density of one more dot, down to 7 nats below its peak, under the dots."""
    n_seats = 200 if labels is None else int(labels.max()) + 2
    side, (x, y) = min(max(int((2e6 / grouping.objects.cost / n_seats) ** 0.5), 30), 120), frame(grouping.points)
    grid = np.stack(np.meshgrid(np.linspace(x[0], x[1], side), np.linspace(y[0], y[1], side)), axis=-1)
    field = np.log(np.maximum(grouping.predictive(grid, labels), 1e-300))
    image = axes.imshow(field, "Blues", vmin=field.max() - 7, origin="lower", extent=(*x, *y), interpolation="bicubic")
    draw_display(axes, grouping.points, title=title)
    return image


def draw_tree(axes: Axes, tree: Tree, labels: Ints) -> None:
    """The last merges, each at the height of its turn. Those inside a group of `labels` have its colour."""
    n, first = tree.n_dots, max(tree.n_dots - 1 - MOST_MERGES, 0)
    shown = tree.children[first:]
    places = np.argsort(tree.leaves)
    tips = sorted(shown[shown < n + first].tolist(), key=lambda node: places[tree.members(node)[0]])
    spots = {node: (float(i), 0.0) for i, node in enumerate(tips)}
    for turn, (a, b) in enumerate(shown.tolist(), start=1):
        (left, low), (right, high), node = spots[a], spots[b], n + first + turn - 1
        spots[node], inside = ((left + right) / 2, turn), np.unique(labels[tree.members(node)])
        color = colors_of(inside)[0] if len(inside) == 1 else "#999999"
        axes.plot([left, left, right, right], [low, turn, turn, high], color=color, linewidth=1.2)
        if n <= 24 or len(inside) > 1 or (len(shown) - turn < 20 and tree.merge_probabilities[node - n] < 0.95):
            box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
            axes.text(
                *spots[node], f"{tree.merge_probabilities[node - n]:.2f}", ha="center", va="center", size=7, bbox=box
            )
    axes.set_xticks(range(len(tips)), [str(tip) if tip < n else f"({tree.sizes[tip]})" for tip in tips], size=6)
    axes.tick_params(axis="x", labelrotation=90 * (len(tips) > 30), length=0)
    axes.set(xlabel="row" + ", or (dots in a branch)" * bool(first), yticks=[], ylim=(0, len(shown) + 1))
    axes.spines["left"].set_visible(False)


def draw_together(axes: Axes, together: Floats, order: Ints, title: str) -> AxesImage:
    """The probability that two dots share a group, with rows and columns in this order."""
    axes.set(title=title, xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    return axes.imshow(together[np.ix_(order, order)], "Blues", vmin=0, vmax=1, interpolation="nearest")


def draw_counts(axes: Axes, series: dict[str, Floats], label: str = "number of groups", least: float = 0.002) -> None:
    """Bars of p(K) for K = 1, 2, ..., side by side, over the K that any of them gives weight to."""
    held = np.flatnonzero(np.max(list(series.values()), axis=0) >= least)
    ks, width = np.arange(held[0], held[-1] + 1), 0.8 / len(series)
    for i, (name, probabilities) in enumerate(series.items()):
        axes.bar(ks + 0.6 + (i + 0.5) * width, probabilities[ks], width, label=name)
    axes.set(xlabel=label, ylabel="probability")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if len(series) > 1:
        axes.legend()
