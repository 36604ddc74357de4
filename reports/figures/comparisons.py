"""The figures of a validation and of the two comparisons."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.comparisons.objects import ObjectComparison
from gestaltzoo.comparisons.overview import Comparison
from gestaltzoo.comparisons.posteriors import PosteriorComparison
from gestaltzoo.comparisons.validation import Routes, Validation
from gestaltzoo.inference.results.grouping import SAVED_WHOLE
from gestaltzoo.reports.drawing import draw_counts, draw_display, draw_together, matched
from gestaltzoo.reports.figures.groupings import dendrogram, seriation
from gestaltzoo.reports.panels import COLORS, Panel, panels

ROUTES = ("exact", "smc", "bic", "laplace", "bhc")


@panels.register
def _validation(result: Validation) -> Iterator[Panel]:
    def display(figure: FigureBase) -> None:
        row = figure.subplots(1, len(result.routes), squeeze=False)[0]
        for axes, (name, routes) in zip(row, result.routes.items(), strict=True):
            problem = routes.reference(1).problem
            draw_display(axes, result.points, routes.tree.labels, problem.objects if problem else None, name)

    yield Panel("The display, coloured by the greedy tree's best grouping under each object class.", display, 3)
    for name, routes in result.routes.items():
        yield _routes(name, routes)


def _routes(name: str, routes: Routes) -> Panel:
    def draw(figure: FigureBase) -> None:
        left, middle, right = figure.subplots(1, 3)
        for place, (method, count) in enumerate(routes.counts.items()):
            ks, errors = np.arange(1, len(count.evidences) + 1), 2 * np.nan_to_num(count.errors)
            gaps = count.log_evidences - np.array([routes.reference(k).log_evidence for k in ks.tolist()])
            style = {"color": COLORS[ROUTES.index(method)], "markersize": 4, "linewidth": 1, "capsize": 2}
            left.errorbar(ks + (place - 2) / 25, count.log_evidences, errors, fmt="o-", label=method, **style)
            middle.errorbar(ks + (place - 2) / 12, gaps, errors, fmt="o", **style)
        middle.axhline(0, color="#999999", linewidth=0.8, zorder=0)
        middle.set_yscale("symlog", linthresh=0.1)
        middle.margins(y=0.08)
        middle.yaxis.set_major_formatter("{x:g}")
        left.set(xlabel="components", ylabel="log evidence (nats)", xticks=ks)
        middle.set(xlabel="components", ylabel="error (nats)", xticks=ks)
        right.set_prop_cycle(color=[COLORS[ROUTES.index(method)] for method in routes.complete])
        draw_counts(right, {method: count.probabilities for method, count in routes.complete.items()}, "components", 0)
        right.legend().remove()
        figure.legend(*left.get_legend_handles_labels(), loc="outside right center")

    return Panel(f"{name.capitalize()} objects: the evidence by each route, ± 2 se; its error; and p(K).", draw, 2.8)


@panels.register
def _objects(result: ObjectComparison) -> Iterator[Panel]:
    found = result.evidence

    def draw(figure: FigureBase) -> None:
        left, middle, right = figure.subplots(1, 3)
        for name in result.evidences:
            own = found.sel(objects=name)
            left.errorbar(result.ks, own["log_evidence_by_k"], 2 * own["se_by_k"].fillna(0), fmt="o-", label=name)
            middle.errorbar(result.scales, own["log_evidence_by_scale"], 2 * own["se_by_scale"].fillna(0), fmt="o-")
        left.set(xlabel="components", ylabel="log evidence (nats)", xticks=result.ks)
        left.legend()
        middle.set(xlabel="multiple of the prior's scale", xscale="log")
        middle.set_xticks(result.scales, [f"{x:g}" if x >= 1 else f"1/{1 / x:g}" for x in result.scales])
        middle.minorticks_off()
        best, next_best, *_ = result.ranking
        gains = result.loo[best].pointwise - result.loo[next_best].pointwise
        reach = max(np.abs(gains).max(), 1e-3)
        dots = right.scatter(
            *result.points.T, c=gains, s=22, cmap="PuOr", vmin=-reach, vmax=reach, ec="#555555", lw=0.3
        )
        right.set_aspect("equal", "datalim")
        figure.colorbar(dots, label=f"{best} - {next_best} (nats)", shrink=0.9)

    caption = (
        "Each class's evidence, ± 2 se, by the number of components and by the prior's scale; and how much better the "
        "best class predicts each dot from the others."
    )
    yield Panel(caption, draw, 2.9)


@panels.register
def _posteriors(result: PosteriorComparison) -> Iterator[Panel]:
    full, consistent = result.full, result.consistent

    def groupings(figure: FigureBase) -> None:
        shown = [
            ("the tree's best", consistent.labels, result.tree.log_probability(consistent.labels) + result.log_share)
        ]
        shown += [("missed", *each) for each in zip(result.missed[:2], result.missed_log_probabilities, strict=False)]
        for axes, (name, labels, log) in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
            draw_display(
                axes, full.points, matched(labels, consistent.labels), full.objects, f"{name}, p = {np.exp(log):.2g}"
            )

    def pairs(figure: FigureBase) -> None:
        left, middle, right = figure.subplots(1, 3)
        draw_together(left, full.together, seriation(full), "full posterior")
        figure.colorbar(draw_together(middle, consistent.together, seriation(full), "tree-consistent"), shrink=0.8)
        draw_counts(right, {"full": full.probabilities, "tree": consistent.probabilities})

    caption = "The tree's best grouping and the best that it misses, each with its probability in the full posterior."
    yield Panel(caption, groupings, 2.9)
    if full.problem.n <= SAVED_WHOLE:
        yield Panel("The probability that two dots share a group, and p(K), under the two posteriors.", pairs, 2.9)
    if full.problem.n > 1:
        yield dendrogram(result.tree)


@panels.register
def _comparison(result: Comparison) -> Iterator[Panel]:
    for part in result.parts.values():
        yield from panels(part)
