"""The figures of a diagnosis and a calibration."""

import math
from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.figure import FigureBase
from scipy import stats

from gestaltzoo.comparisons.calibration import Calibration
from gestaltzoo.comparisons.diagnostics import Diagnosis, ess_name, mean_ranks
from gestaltzoo.comparisons.replicates import STATISTICS, statistics
from gestaltzoo.displays.types import Floats
from gestaltzoo.reports.drawing import draw_display
from gestaltzoo.reports.panels import COLORS, Panel, panels

FAINT = {"color": COLORS[0], "alpha": 0.35, "linewidth": 0.8}


@panels.register
def _diagnosis(result: Diagnosis) -> Iterator[Panel]:
    if result.quantities is not None and result.convergence is not None:
        worst = np.argsort(-result.convergence["r_hat"].to_numpy())[:4]
        yield _ranks(result.quantities.isel(quantity=worst))
    if result.stages is not None:
        yield schedule(result.stages)
    if result.points is not None and result.replicates is not None:
        yield _predictive(result.points, result.replicates)


def _excess(ranks: Floats) -> tuple[Floats, Floats]:
    """A grid from 0 to 1, and on it the ranks' distribution function less the uniform one."""
    grid = np.linspace(0, 1, 101)
    return grid, np.searchsorted(np.sort(ranks), grid) / len(ranks) - grid


def _ranks(quantities: xr.DataArray) -> Panel:
    def draw(figure: FigureBase) -> None:
        row = figure.subplots(1, quantities.sizes["quantity"], sharey=True, squeeze=False)[0]
        for axes, quantity in zip(row, quantities.transpose("quantity", ...), strict=True):
            for chain in mean_ranks(quantity):
                axes.plot(*_excess(chain), **FAINT)
            axes.set(title=quantity["quantity"].item(), xlabel="rank among all draws", ylim=(-0.4, 0.4))
        row[0].set_ylabel("excess over uniform")

    return Panel(
        "Rank plots, a line for each chain, for the quantities with the largest R-hat. Flat is good.", draw, 2.4
    )


def schedule(stages: xr.Dataset) -> Panel:
    def draw(figure: FigureBase) -> None:
        titles = {"beta": "way to the posterior", ess_name(stages): "relative ESS", "accept_rate": "acceptance"}
        titles = {name: title for name, title in titles.items() if name in stages and stages.sizes["stage"] > 1}
        *row, last = figure.subplots(1, len(titles) + 1, squeeze=False)[0]
        for axes, (name, title) in zip(row, titles.items(), strict=True):
            axes.plot(np.arange(1, stages.sizes["stage"] + 1), stages[name].T, marker=".", markersize=3, **FAINT)
            axes.set(title=title, xlabel="stage", ylim=(-0.03, 1.03))
            axes.locator_params("x", integer=True, nbins=5)
        finals = stages["log_marginal_likelihood"].to_numpy()[:, -1]
        last.plot(finals - np.logaddexp.reduce(finals) + math.log(len(finals)), ".")
        last.axhline(0, color="#999999", linewidth=0.8)
        last.set(title="log evidence less pooled", xlabel="chain")

    return Panel("Each chain's evidence, and its stages on the way to the posterior if it had several.", draw, 2.4)


def _predictive(points: Floats, replicates: Floats) -> Panel:
    def draw(figure: FigureBase) -> None:
        top, bottom = figure.subplots(2, 4, height_ratios=(3, 2))
        draw_display(top[0], points, title="the display")
        for axes, replicate in zip(top[1:], replicates, strict=False):
            draw_display(axes, replicate, np.zeros(len(points), dtype=np.int64), title="drawn from the posterior")
            axes.set(xlim=top[0].get_xlim(), ylim=top[0].get_ylim())
        drawn = np.array([statistics(each) for each in replicates]).T
        for axes, name, seen, values in zip(bottom, STATISTICS, statistics(points), drawn, strict=True):
            axes.hist(values, 24, range=tuple(np.quantile(values, [0, 0.99])), alpha=0.6)
            axes.axvline(seen, color="#333333")
            axes.set(xlabel=name, yticks=[])

    return Panel("Posterior predictive check. Each line is the display's own value among 400 replicates.", draw, 3.8)


@panels.register
def _calibration(result: Calibration) -> Iterator[Panel]:
    rows = -(-len(result.ranks) // 4)

    def draw(figure: FigureBase) -> None:
        band = stats.kstwo.isf(result.threshold, result.settings["runs"])
        for place, (name, ranks) in enumerate(result.ranks.items(), start=1):
            axes = figure.add_subplot(rows, 4, place, title=name, xlabel="rank of the truth")
            axes.axhspan(-band, band, color="#e6e9ed")
            axes.plot(*_excess(ranks))

    caption = "The ranks' distribution function less the uniform one. A line that leaves the band fails."
    yield Panel(caption, draw, 2.0 * rows)
