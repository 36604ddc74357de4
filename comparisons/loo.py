"""Leave-one-out densities, log p(dot | the other dots), and the ArviZ table that ranks models by their sum.

Whatever follows the display in a prior is frozen at its value for the whole display.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import logsumexp

from gestaltzoo.displays.types import Flags, Floats, Ints
from gestaltzoo.inference import engines
from gestaltzoo.inference.collapsed.route import draws_of
from gestaltzoo.inference.exact.recursion import leave_one_out as by_recursion
from gestaltzoo.inference.groupings.datatree import untied
from gestaltzoo.inference.groupings.predictive import log_conditionals, log_density, seats_of_groupings, seats_of_tree
from gestaltzoo.inference.montecarlo import relative_ess, run_chains
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.tables import Table, counted
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.priors.contract import GroupingPrior

if TYPE_CHECKING:
    import pandas as pd

GOOD_K = 0.7
MOST_REFITS = 16
REFITTING = {"chains": 8, "draws": 60, "target_se": 0.15}
FROZEN_NOTE = "Leave-one-out keeps each prior's centre and scale at their values for the whole display."


class LeaveOneOut(NamedTuple):
    """Each observation's log density given the others, (N,)."""

    pointwise: Floats
    method: str = "exact"
    pareto_k: Floats | None = None
    """ArviZ's check on importance sampling, where that was used. It is NaN for a dot that was refitted instead."""
    doubtful: int = 0
    """How many values failed that check and were not refitted."""


def loo_table(models: Mapping[str, LeaveOneOut]) -> pd.DataFrame:
    """`az.compare` of models on the same observations, unrounded. Its weights are for stacking, not probabilities."""
    import arviz as az
    import xarray as xr

    level = np.max([model.pointwise for model in models.values()], axis=0).mean()  # stacking exponentiates them
    given = {}
    for name, model in models.items():
        values, n = model.pointwise - level, len(model.pointwise)
        se = values.std(ddof=int(n > 1)) * n**0.5
        given[name] = az.ELPDDataLOO(
            elpd=values.sum(), se=se, p=np.nan, n_samples=0, n_data_points=n, scale="log",
            warning=bool(model.doubtful), good_k=GOOD_K, elpd_i=xr.DataArray(values, dims="observation"),
            pareto_k=xr.DataArray(np.arange(n) < model.doubtful, dims="observation").astype(float),
        )  # fmt: skip
    table: pd.DataFrame = az.compare(given, round_to="none").drop(columns="p")
    return table.assign(elpd=table["elpd"] + level * n)


def loo_section(models: Mapping[str, LeaveOneOut]) -> Table:
    """The same table, for printing."""
    rows = []
    for name, row in loo_table(models).iterrows():
        model = models[str(name)]
        worst = "" if model.pareto_k is None else f"{np.nanmax(model.pareto_k, initial=0):.2f}"
        numbers = (f"{row[column]:.2f}" for column in ("elpd", "se", "elpd_diff", "dse", "weight"))
        rows.append((str(name), model.method, *numbers, worst))
    title = "Leave-one-out prediction (az.compare). Stacking weights are not posterior probabilities."
    return Table(title, ("model", "route", "elpd", "se", "difference", "its se", "weight", "largest k"), rows, 2)


def loo_notes(models: Mapping[str, LeaveOneOut]) -> list[str]:
    doubts = [
        f"For {name}, {counted(model.doubtful, 'dot')} failed the Pareto-k check, so its elpd may be too high."
        for name, model in models.items()
        if model.doubtful
    ]
    return [*doubts, FROZEN_NOTE]


def leave_one_out(
    problem: Problem, prior: GroupingPrior, method: str, run: Run, draws: Ints | None = None
) -> LeaveOneOut:
    """Exact for one object, where the exact sum is the quicker, or where `method` asks for it.

    Otherwise it is Pareto-smoothed importance sampling on `draws` (m, N) of groupings, which SMC makes if there are
    none. The dots that fail its check are refitted, the worst first.
    """
    n, whole = problem.n, prior.table(problem.n)
    if whole.most_groups == 1:
        return LeaveOneOut(log_conditionals(problem, np.zeros((1, n), dtype=np.int64), prior)[0])
    if method == "exact" or engines.for_sums(problem) is engines.EXACT:
        with progress("Leaving out each dot", run.progressbar and n > 16) as tick:
            return LeaveOneOut(by_recursion(problem.scores, whole, prior.table(n - 1), tick)[problem.places])
    values, ks, failed = _importance_sampled(
        log_conditionals(problem, draws_of(problem, prior, run) if draws is None else draws, prior).T
    )
    suspects = sorted(np.flatnonzero(failed).tolist(), key=lambda row: values[row])
    refits = suspects[:MOST_REFITS]
    with progress("Refitting without single dots", run.progressbar and bool(refits), len(refits)) as tick:
        for row in refits:
            values[row], ks[row] = _refit(problem, prior, row, run), np.nan
            tick()
    return LeaveOneOut(values, "psis" + f", {len(refits)} refitted" * bool(refits), ks, len(suspects) - len(refits))


def _importance_sampled(by_dot: Floats) -> tuple[Floats, Floats, Flags]:
    """From log likelihoods (N, draws): the values, their Pareto k, and which of them cannot be trusted.

    Groupings give a dot's weight only a few values. If these are nearly equal they need no smoothing, and a tail
    fitted to them would mean nothing, so their k is given as 0.
    """
    values, ks = np.log(by_dot.shape[1]) - logsumexp(-by_dot, axis=1), np.zeros(len(by_dot))
    uneven = relative_ess(np.exp(by_dot.min(axis=1, keepdims=True) - by_dot)) <= 0.5
    if uneven.any():
        import arviz as az

        idata = az.from_dict({"log_likelihood": {"dots": untied(by_dot[uneven].T)[None]}})
        with warnings.catch_warnings(action="ignore"):  # its warning is about the dots that are about to be refitted
            found = az.loo(idata, pointwise=True, reff=1.0)
        values[uneven], ks[uneven] = found.elpd_i, found.pareto_k
    return values, ks, ~(ks <= GOOD_K)


def _without(problem: Problem, row: int) -> Problem:
    return replace(problem, points=np.delete(problem.points, row, axis=0))


def _refit(problem: Problem, prior: GroupingPrior, row: int, run: Run) -> float:
    rest, own = _without(problem, row), Run(run.stream(0, int(problem.places[row])), False, run.cores, REFITTING)
    seats = seats_of_groupings(draws_of(rest, prior, own), prior)
    return float(log_density(rest, seats, problem.points[row : row + 1])[0])


def tree_leave_one_out(problem: Problem, prior: GroupingPrior, neighbors: str, run: Run) -> LeaveOneOut:
    """The tree is built from all the dots, so it is built again without each."""
    if problem.n == 1:
        return LeaveOneOut(np.array([problem.scores.of(np.arange(1))]))
    with progress("Rebuilding the tree without each dot", run.progressbar and problem.n > 100, problem.n) as tick:

        def held_out(row: int) -> float:
            rest = _without(problem, row)
            seats = seats_of_tree(Tree.build(rest, prior, neighbors))
            tick()
            return float(log_density(rest, seats, problem.points[row : row + 1])[0])

        return LeaveOneOut(np.array(run_chains(held_out, range(problem.n), run.cores)), "rebuilt")
