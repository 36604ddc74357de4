"""The figures of an evidence, a count and a grouping."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.results.grouping import SAVED_WHOLE, Grouping
from gestaltzoo.inference.results.tables import with_error
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.reports.drawing import draw_counts, draw_display, draw_field, draw_together, draw_tree, matched
from gestaltzoo.reports.figures.checks import schedule
from gestaltzoo.reports.panels import Panel, panels


@panels.register
def _evidence(result: Evidence) -> Iterator[Panel]:
    if problem := result.problem:
        labels = None if isinstance(result.hypothesis, int) else result.hypothesis
        labels = np.zeros(problem.n, dtype=np.int64) if labels is None and result.hypothesis == 1 else labels
        caption = f"The display. Its log evidence is {with_error(result.log_evidence, result.se)} nats."
        yield Panel(caption, lambda figure: draw_display(figure.subplots(), problem.points, labels, problem.objects))
    if result.idata is not None:
        yield schedule(result.idata["sample_stats"].to_dataset())


@panels.register
def _count(result: Count) -> Iterator[Panel]:
    def draw(figure: FigureBase) -> None:
        left, middle, right = figure.subplots(1, 3)
        if problem := result.evidences[0].problem:
            draw_display(left, problem.points)
        ks = np.arange(1, len(result.evidences) + 1)
        middle.errorbar(ks, result.log_evidences, 2 * np.nan_to_num(result.errors), fmt="o-")
        middle.set(xlabel="components", ylabel="log evidence (nats)", xticks=ks)
        draw_counts(right, {result.method: result.probabilities}, "components", 0)

    yield Panel(f"The evidence for each number of components by {result.route}, ± 2 se, and its posterior.", draw, 3)


@panels.register
def _grouping(result: Grouping) -> Iterator[Panel]:
    def groups(figure: FigureBase) -> None:
        left, middle, right = figure.subplots(1, 3, width_ratios=(3, 3, 2))
        draw_display(left, result.points, result.labels, result.objects, "most probable")
        draw_display(middle, result.points, matched(result.consensus, result.labels), result.objects, "consensus")
        draw_counts(right, {result.method: result.probabilities})

    def field(figure: FigureBase) -> None:
        left, right = figure.subplots(1, 2)
        figure.colorbar(draw_together(left, result.together, seriation(result), "who goes with whom"), shrink=0.8)
        if not isinstance(result.objects, ObjectClass):
            right.remove()
        else:
            given = result.labels if result.objects.cost > 1 else None
            figure.colorbar(draw_field(right, result, given, "log density of one more dot"), shrink=0.8)

    yield Panel("The most probable grouping found, the one that agrees best with the posterior, and p(K).", groups, 3.2)
    if result.tree and result.problem.n > 1:
        yield dendrogram(result.tree)
    if result.problem.n <= SAVED_WHOLE:
        yield Panel("The probability that two dots share a group, and the posterior predictive field.", field)


def seriation(result: Grouping) -> np.ndarray:
    """An order of the dots that keeps each group together, with its firmest members first."""
    same = result.labels[:, None] == result.labels
    return np.lexsort((-(result.together * same).sum(axis=1), result.labels))


def dendrogram(tree: Tree) -> Panel:
    def draw(figure: FigureBase) -> None:
        left, right = figure.subplots(1, 2, width_ratios=(3, 1))
        draw_tree(left, tree, tree.labels)
        draw_counts(right, {"slices": tree.slice_probabilities}, "groups in the slice")

    caption = (
        "The greedy tree, with its merges' probabilities and its best grouping in colour; and the posterior over the "
        "slices, the groupings met while merging."
    )
    return Panel(caption, draw)
