"""Leave-one-out densities, log p(dot | the other dots), and the ArviZ table that ranks models by their sum.

Whatever follows the display in a prior is frozen at its value for the whole display.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gestaltzoo.displays.types import Flags, Floats
from gestaltzoo.inference.exact.recursion import leave_one_out as by_recursion
from gestaltzoo.inference.groupings.predictive import (
    PriorOf,
    log_conditionals,
    log_density,
    seats_of_groupings,
    seats_of_tree,
)
from gestaltzoo.inference.montecarlo import effective_share, run_chains
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Evidence
from gestaltzoo.inference.results.tables import Table, counted
from gestaltzoo.inference.routes.group import full_method
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.priors.contract import finite_mixture

if TYPE_CHECKING:
    import pandas as pd

GOOD_K = 0.7
MOST_REFITS = 16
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


def leave_one_out(problem: Problem, parts: Sequence[tuple[Evidence, PriorOf]], run: Run) -> LeaveOneOut:
    """For a model that gives equal prior weight to each of `parts`: 1/p(dot | rest) is the posterior mean of theirs.

    It is exact where the recursion is quick, and for one object. Otherwise it is Pareto-smoothed importance sampling,
    and the dots that fail its check are refitted, the worst first.
    """
    log_evidences = np.array([evidence.log_evidence for evidence, _ in parts])
    weights = (log_evidences - np.logaddexp.reduce(log_evidences))[:, None]
    values, ks, failed = map(np.array, zip(*(_part(problem, *part, run) for part in parts), strict=True))
    shares = np.exp(weights - values - np.logaddexp.reduce(weights - values))
    ks[shares < 0.01] = np.nan
    suspects = sorted(zip(*np.nonzero(failed & (shares >= 0.01)), strict=True), key=lambda place: values[place])
    refits = suspects[:MOST_REFITS]
    with progress("Refitting without single dots", run.progressbar and bool(refits), len(refits)) as tick:
        for part, row in refits:
            values[part, row], ks[part, row] = _refit(problem, parts[part][1], int(row), run), np.nan
            tick()
    pointwise = -np.logaddexp.reduce(weights - values)
    if np.isnan(ks).all() and not refits:
        return LeaveOneOut(pointwise)
    method = "psis" + f", {len(refits)} refitted" * bool(refits)
    return LeaveOneOut(pointwise, method, np.fmax.reduce(ks), len({row for _, row in suspects[MOST_REFITS:]}))


def _part(problem: Problem, evidence: Evidence, prior_of: PriorOf, run: Run) -> tuple[Floats, Floats, Flags]:
    """The values, their Pareto k, and which of them cannot be trusted."""
    n, whole = problem.n, prior_of(problem.n)
    if n == 1 or whole.by_count[2] == -np.inf:
        (values,) = log_conditionals(problem, np.zeros((1, n), dtype=np.int64), partial(finite_mixture, k=1))
    elif full_method(problem) == "exact" or evidence.method == "exact":
        with progress("Leaving out each dot", run.progressbar and n > 16) as tick:
            values = by_recursion(problem.scorer, whole, prior_of(n - 1), tick)[problem.places]
    else:
        return _importance_sampled(evidence)
    return values, np.full(n, np.nan), np.zeros(n, dtype=bool)


def _importance_sampled(evidence: Evidence) -> tuple[Floats, Floats, Flags]:
    import arviz as az

    assert evidence.idata is not None
    with warnings.catch_warnings(action="ignore"):  # its warning is about the dots that are about to be refitted
        found = az.loo(evidence.idata, pointwise=True, reff=1.0)
    by_dot = evidence.idata["log_likelihood"]["dots"].to_numpy().reshape(-1, found.n_data_points).T
    # Groupings give a dot's weight only a few values. If these are nearly equal, a tail fitted to them means nothing.
    even = effective_share(np.exp(by_dot.min(axis=1, keepdims=True) - by_dot)) > 0.5
    ks = found.pareto_k.to_numpy()
    plain = np.log(by_dot.shape[1]) - np.logaddexp.reduce(-by_dot, axis=1)
    spurious = even & ~(ks <= GOOD_K)
    return np.where(even, plain, found.elpd_i), np.where(spurious, 0.0, ks), ~even & ~(ks <= GOOD_K)


def _without(problem: Problem, row: int) -> Problem:
    return replace(problem, points=np.delete(problem.points, row, axis=0))


def _refit(problem: Problem, prior_of: PriorOf, row: int, run: Run) -> float:
    from gestaltzoo.inference.collapsed.sampler import estimate

    rest, seed = _without(problem, row), run.stream(0, int(problem.places[row]))
    _, sample = estimate(rest.scorer, prior_of(rest.n), seed, False, run.cores, chains=8, draws=125, target_se=10)
    seats = seats_of_groupings(sample.labels.reshape(-1, rest.n)[:, rest.places], prior_of)
    return float(log_density(rest, seats, problem.points[row : row + 1])[0])


def tree_leave_one_out(problem: Problem, alpha: float, neighbors: str, run: Run) -> LeaveOneOut:
    """The tree is built from all the dots, so it is built again without each."""
    if problem.n == 1:
        return LeaveOneOut(np.array([problem.scorer.of(np.arange(1))]))
    with progress("Rebuilding the tree without each dot", run.progressbar and problem.n > 100, problem.n) as tick:

        def held_out(row: int) -> float:
            rest = _without(problem, row)
            seats = seats_of_tree(Tree.build(rest.points, rest.objects, alpha, neighbors))
            tick()
            return float(log_density(rest, seats, problem.points[row : row + 1])[0])

        return LeaveOneOut(np.array(run_chains(held_out, range(problem.n), run.cores)), "rebuilt")
