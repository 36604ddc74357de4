"""Froyen (2014), Table 2.1 and Fig. 2.3, as the recovery of simulated observers."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.designs import DESIGNS
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.observers.fitting import fit
from gestaltzoo.observers.observer import Observer
from gestaltzoo.observers.simulation import simulate
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.studies._counting import NO_PEOPLE, PRIORS, SHAPES
from gestaltzoo.reports.study import Claim, Setup, Study

EXPERIMENTS = {"two-clusters": "experiment 1", "three-clusters": "experiment 2"}
BASELINES = ("code1", "code2")
MOST_LAPSE = 0.2

type Task = tuple[str, tuple[str, ...], int]
"""A design, the routes by which participants are simulated and fitted, and which set of displays they see."""


def _session(setup: Setup, task: Task) -> xr.Dataset:
    """Ten simulated participants of each kind answer one set of displays."""
    design, routes, repeat = task
    rng, k_max = np.random.default_rng((setup.seed, list(EXPERIMENTS).index(design), repeat)), DESIGNS[design].k_max
    displays = simulate(design, 12 if setup.quick else None, random_seed=rng).displays
    kinds, tables = [f"{shape}:{route}" for route in routes for shape in SHAPES], []
    for kind in kinds:
        p_k = np.array([Observer.of(kind).p_k(dots, k_max) for dots in displays.values()])
        for person, lapse in enumerate(np.linspace(0, MOST_LAPSE, 10)):
            counts = rng.multinomial(1, (1 - lapse) * p_k + lapse / k_max).argmax(axis=1) + 1
            name = f"simulated {kind} {repeat}.{person}"
            tables.append(pd.DataFrame({"participant": name, "display": list(displays), "count": counts}))
    observers = [*kinds, *(BASELINES if repeat == 0 else ())]
    return fit(
        displays, pd.concat(tables), observers, k_max=k_max, hierarchical=False, progressbar=False, cores=1
    ).table


def _factors(tables: list[xr.Dataset], shape: str, made_by: str, fitted_by: str) -> Floats:
    """The log Bayes factors, elliptical over circular, of one kind of participant."""
    rivals = [f"{each}:{fitted_by}" for each in SHAPES]
    rows = [
        table["log_evidence"].sel(participant=name, observer=rivals).to_numpy()
        for table in tables
        for name in table["participant"].to_numpy()
        if f"{shape}:{made_by}" in name and rivals[0] in table["observer"]
    ]
    return np.asarray(-np.diff(rows)[:, 0])


def run(setup: Setup) -> Study:
    repeats = 1 if setup.quick else 10
    tasks: list[Task] = [("two-clusters", ("bic", "exact"), 0), ("three-clusters", ("bic",), 0)]
    tasks += [("two-clusters", ("bic",), repeat) for repeat in range(1, repeats)]
    tables = in_parallel(partial(_session, setup), tasks, setup.cores, "Simulating and fitting", setup.progressbar)
    first, second = [tables[0], *tables[2:]], [tables[1]]
    cases = {
        ("experiment 1", made_by, fitted_by): [_factors(first, shape, made_by, fitted_by) for shape in SHAPES]
        for made_by, fitted_by in (("bic", "bic"), ("exact", "exact"), ("bic", "exact"), ("exact", "bic"))
    } | {("experiment 2", "bic", "bic"): [_factors(second, shape, "bic", "bic") for shape in SHAPES]}
    right = {case: np.concatenate((elliptical > 0, circular < 0)) for case, (elliptical, circular) in cases.items()}
    names = [*(f"{shape}:bic" for shape in SHAPES), *BASELINES]
    scores = [table["score"].sel(observer=names).to_numpy()[:20] for table in tables[:2]]

    def factors(figure: FigureBase) -> None:
        axes, rng = figure.subplots(), np.random.default_rng(0)
        for place, both in enumerate(cases.values()):
            for values, color in zip(both, COLORS, strict=False):
                axes.scatter(place + rng.uniform(-0.15, 0.15, len(values)), values, 8, color=color)
        axes.legend([f"simulated {shape}" for shape in SHAPES])
        axes.axhline(0, color="#999999", linewidth=0.8)
        axes.set_xticks(range(len(cases)), ["{}\nmade by {}\nfitted by {}".format(*case) for case in cases])
        axes.set(ylabel="log Bayes factor, elliptical / circular")

    def correct(figure: FigureBase) -> None:
        for axes, values, title in zip(figure.subplots(1, 2), scores, EXPERIMENTS.values(), strict=True):
            errors = 1.96 * values.std(axis=0, ddof=1) / np.sqrt(len(values))
            axes.bar([*SHAPES, "CODE 1", "CODE 2"], values.mean(axis=0), yerr=errors, color=COLORS[:4])
            axes.set(title=title, ylabel="proportion correct", ylim=(0, 1))

    def tally(*chosen: tuple[str, str]) -> tuple[str, bool]:
        each = [right["experiment 1", *routes] for routes in chosen]
        told = [
            f"{hits.sum()} of {len(hits)} made by {made} and fitted by {fitted}"
            for hits, (made, fitted) in zip(each, chosen, strict=True)
        ]
        return "; ".join(told) + ".", all(hits.mean() >= 0.95 for hits in each)

    def against(column: int) -> str:
        told = [f"{x[:, column].mean():.2f} against {x[:, :2].mean():.2f}" for x in scores]
        return (
            f"People's responses are missing. On simulated ones, it scores {' and '.join(told)} in the two experiments."
        )

    rows = [
        (
            *case,
            *(f"{np.median(x):.0f} ({x.min():.0f} to {x.max():.0f})" for x in both),
            f"{right[case].sum()} of {len(right[case])}",
        )
        for case, both in cases.items()
    ]
    header = ("displays", "made by", "fitted by", "simulated elliptical", "simulated circular", "recovered")
    return Study(
        title="Telling circular observers from elliptical ones (Froyen 2014, Table 2.1 and Fig. 2.3)",
        summary=f"{NO_PEOPLE} The study asks whether `fit` could tell the two kinds of participant apart.",
        claims=[
            Claim(
                "(Ours.) 600 trials recover the observer 95% of the time.", *tally(("bic", "bic"), ("exact", "exact"))
            ),
            Claim("(Ours.) They do so when the route is mistaken.", *tally(("bic", "exact"), ("exact", "bic"))),
            Claim("Twelve of sixteen people are elliptical.", "People's responses are missing.", None),
            Claim("CODE 1 hardly ever gives people's count.", against(2), None),
            Claim("CODE 2 comes close to the Bayesian observers.", against(3), None),
        ],
        panels=[
            Panel("Each point is one simulated participant.", factors, 3.2),
            Panel(
                "The mean probability of the count given by 20 simulated BIC participants, with 95% intervals.",
                correct,
                2.8,
            ),
        ],
        details=[Table("Log Bayes factors, elliptical over circular: median and range.", header, rows, 3)],
        method=[
            f"Ten participants of each kind, with lapse rates from 0 to {MOST_LAPSE}, answer each set of displays: ten "
            "sets of 600 for BIC in experiment 1, and one set otherwise (1,000 displays in experiment 2). Distances "
            "are drawn evenly from 0 to 10 sd in place of a staircase. `fit` integrates over the lapse rate, which the "
            "dissertation's Bayes factor lacks, so no single trial can dominate and ours are the smaller.",
            PRIORS,
        ],
    )
