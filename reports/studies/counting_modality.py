"""Froyen (2014), Fig. 2.2B: counts of three clusters, regressed on the modality parameter."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.dots import modality, three_clusters, triangle_sides
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.observers.observer import Observer
from gestaltzoo.observers.regression import CountRegression, regress_counts
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.studies._counting import NO_PEOPLE, PRIORS, SHAPES, staircase
from gestaltzoo.reports.study import Claim, Setup, Study

SIGMA = 0.4
PUBLISHED = {"elliptical": 857, "circular": 907}  # likelihood ratios, section 2.5.1
SAMPLING = {"collapsed": True, "chains": 8, "particles": 24, "target_se": 1.0}
TRIALS = {"bic": 1000, "smc": 200}


class Session(NamedTuple):
    threshold: float
    modality: Floats
    counts: Floats
    regression: CountRegression


def _session(setup: Setup, task: tuple[str, str]) -> Session:
    method, shape = task
    rng = np.random.default_rng((setup.seed, list(TRIALS).index(method), SHAPES.index(shape)))
    observer = Observer(shape, method, SAMPLING if method == "smc" else {})
    threshold = SIGMA * staircase(observer, SIGMA, 20, 2 if setup.quick else 100, rng).threshold
    sides = np.array([triangle_sides(threshold, rng) for _ in range(40 if setup.quick else TRIALS[method])])
    counts = np.array([observer.respond(three_clusters(each, random_seed=rng)[0], "count", 3, rng) for each in sides])
    return Session(threshold, modality(sides, SIGMA), counts, regress_counts(modality(sides, SIGMA), counts))


def run(setup: Setup) -> Study:
    tasks = [(method, shape) for method in list(TRIALS)[: 1 if setup.quick else None] for shape in SHAPES]
    sessions = in_parallel(partial(_session, setup), tasks, setup.cores, "Experiment 2", setup.progressbar)
    found = dict(zip(tasks, sessions, strict=True))

    def draw(figure: FigureBase) -> None:
        grid = figure.subplots(1, len(found), sharey=True)
        for axes, ((method, shape), (_, ms, counts, regression)) in zip(grid, found.items(), strict=True):
            x, bins = np.linspace(ms.min(), ms.max(), 100), np.array_split(np.argsort(ms), 8)
            for k, curve in zip(regression.counts.astype(int), regression.probabilities(x).T, strict=True):
                axes.plot(x, curve, color=COLORS[k - 1], label=f"answers {k}")
                shares = [(counts[rows] == k).mean() for rows in bins]
                axes.scatter([ms[rows].mean() for rows in bins], shares, 12, color=COLORS[k - 1])
            axes.set(title=f"{shape}, {method.upper()}", xlabel="modality M")
        grid[0].set(ylabel="share of answers")
        figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)

    fits = [found["bic", shape].regression for shape in SHAPES]
    ratios = "; ".join(
        f"{shape} {fit.likelihood_ratio:.0f} (published {PUBLISHED[shape]})"
        for shape, fit in zip(SHAPES, fits, strict=True)
    )
    slopes = "; ".join(
        f"{shape} {' and '.join(f'{x:.2f}' for x in fit.slopes[1:])}" for shape, fit in zip(SHAPES, fits, strict=True)
    )
    rows = [
        (
            shape,
            method.upper(),
            str(len(each.counts)),
            f"{each.threshold / SIGMA:.2f}",
            f"{each.regression.likelihood_ratio:.0f}",
            *(f"{(each.counts == k).mean():.2f}" for k in (1, 2, 3)),
        )
        for (method, shape), each in found.items()
    ]
    header = ("observer", "route", "trials", "threshold (sd)", "likelihood ratio", "answers 1", "2", "3")
    return Study(
        title="Counting three clusters: the modality parameter (Froyen 2014, Fig. 2.2B)",
        summary="Experiment 2, with the model as observer: 30 dots from three clusters at the corners of a triangle.",
        claims=[
            Claim(
                "M predicts both observers' counts (p < 0.001).",
                f"Likelihood ratios on 2 degrees of freedom: {ratios}.",
                all(fit.p_value < 0.001 for fit in fits),
            ),
            Claim(
                "Higher counts grow more likely as M rises.",
                f"Slopes of the log odds of 2 and of 3 against 1: {slopes}.",
                all(len(fit.slopes) == 3 and (np.diff(fit.slopes) > 0).all() for fit in fits),
            ),
            Claim("The observers' curves are close to people's.", NO_PEOPLE, None),
        ],
        panels=[Panel("The multinomial regression, and the answers in eight bins of equal size.", draw, 3)],
        details=[Table("Each observer's session.", header, rows, 2)],
        method=[
            "As for a participant, one staircase of 100 trials (sigma 0.4, 20 dots) gives the threshold t, and the "
            "triangle's sides are drawn from N(t, t/1.96) until they make a triangle. M is twice the centres' RMS "
            "distance from their centroid, over sigma; the dissertation does not say which sd it takes, and the choice "
            "changes only the axis's unit. Thirty dots are past the exact sum, so the full Bayesian observer uses SMC "
            "over groupings, with 8 chains of 24 particles.",
            PRIORS,
        ],
    )
