"""Froyen (2014), Fig. 2.2A: how far apart two clusters must be for an observer to count two."""

from functools import partial
from itertools import product

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.designs import N_DOTS, SIGMAS
from gestaltzoo.displays.stimuli.dots import DOT_DIAMETER
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.observers.observer import Observer
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.studies._counting import NO_PEOPLE, PRIORS, SHAPES, staircase
from gestaltzoo.reports.study import Claim, Setup, Study

PAPER, CONTROL, EXACT = "BIC", "BIC, dots may overlap", "exact"
VARIANTS = {
    PAPER: ("bic", DOT_DIAMETER, 10, 200),
    CONTROL: ("bic", 0.0, 10, 200),
    EXACT: ("exact", DOT_DIAMETER, 1, 100),
}
"""The route, the dots' diameter, the staircases in each condition, and the trials in each."""
CONDITIONS = list(product(SHAPES, N_DOTS, SIGMAS))


class Thresholds:
    """In sds. `each` and `errors` are (staircases, shape, N, sigma); the others pool the staircases."""

    def __init__(self, found: list[tuple[float, float, float]]) -> None:
        self.each, self.errors, floors = np.array(found).T.reshape(3, -1, len(SHAPES), len(N_DOTS), len(SIGMAS))
        self.mean, self.floor, runs = self.each.mean(axis=0), floors.mean(axis=0), len(self.each)
        spread = self.each.std(axis=0, ddof=1) if runs > 1 else 0
        self.se = np.maximum(spread, np.sqrt(np.square(self.errors).mean(axis=0))) / np.sqrt(runs)

    def drop(self) -> tuple[Floats, Floats]:
        """(shape, N): the threshold in sds at the smallest sigma, less that at the largest; and its error."""
        return self.mean[..., 0] - self.mean[..., -1], np.hypot(self.se[..., 0], self.se[..., -1])

    def rejections(self) -> Floats:
        """(shape, N): the share of single staircases on which the dissertation's t-test rejects scale invariance."""
        t = (self.each[..., 0] - self.each[..., -1]) / np.hypot(self.errors[..., 0], self.errors[..., -1])
        return np.asarray((np.abs(t) > 1.96).mean(axis=0))


def _one(setup: Setup, task: tuple[str, int, int]) -> tuple[float, float, float]:
    variant, repeat, condition = task
    (method, diameter, _, trials), (shape, n_dots, sigma) = VARIANTS[variant], CONDITIONS[condition]
    rng = np.random.default_rng((setup.seed, list(VARIANTS).index(variant), repeat, condition))
    stairs = staircase(Observer(shape, method), sigma, n_dots, 2 if setup.quick else trials, rng, diameter)
    return stairs.threshold, stairs.se, stairs.floor


def _drops(found: Thresholds, n: int) -> str:
    drop, se = found.drop()
    return " and ".join(f"{drop[i, n]:.2f} ± {se[i, n]:.2f} sd ({shape})" for i, shape in enumerate(SHAPES))


def _claims(found: dict[str, Thresholds]) -> list[Claim]:
    paper, control = found[PAPER], found[CONTROL]
    distances, errors = paper.mean * SIGMAS, paper.se * SIGMAS
    rises = np.diff(distances) / np.hypot(errors[..., 1:], errors[..., :-1])
    gaps, (drop, se), rejections = paper.mean[0] - paper.mean[1], paper.drop(), paper.rejections()

    def tested(n: int) -> str:
        return (
            f"From sigma 0.4 to 1.2 the threshold falls by {_drops(paper, n)}. The paper's test, on one staircase a "
            f"condition, rejects invariance in {rejections[0, n]:.0%} and {rejections[1, n]:.0%} of runs."
        )

    pooled, pooled_se = control.drop()[0].mean(), np.linalg.norm(control.drop()[1]) / drop.size
    return [
        Claim(
            "Thresholds rise with sigma.",
            f"The smallest of the 8 steps is {rises.min():.0f} se.",
            bool(rises.min() > 2),
        ),
        Claim(
            "They are lower for the circular observer.",
            f"{paper.mean[1].mean():.1f} sd against {paper.mean[0].mean():.1f}; lower in {(gaps > 0).sum()} of 6 "
            "conditions.",
            bool((gaps > 2 * np.hypot(*paper.se)).all()),
        ),
        Claim("With 20 dots, neither observer is scale-invariant.", tested(1), bool((drop[:, 1] > 2 * se[:, 1]).all())),
        Claim("With 10 dots, scale invariance cannot be rejected.", tested(0), bool((rejections[:, 0] < 0.5).all())),
        Claim(
            "(Ours.) The cause is the rule that dots may not overlap.",
            f"The fall averages {drop.mean():.2f} ± {np.linalg.norm(se) / se.size:.2f} sd with the rule, and "
            f"{pooled:.2f} ± {pooled_se:.2f} without it.",
            bool(abs(pooled) < 3 * pooled_se and drop.mean() > 3 * np.linalg.norm(se) / se.size),
        ),
        Claim("The observers' thresholds closely match people's.", NO_PEOPLE, None),
    ]


def run(setup: Setup) -> Study:
    found = {}
    for variant, (_, _, repeats, _) in VARIANTS.items():
        tasks = product([variant], range(1 if setup.quick else repeats), range(len(CONDITIONS)))
        found[variant] = Thresholds(in_parallel(partial(_one, setup), tasks, setup.cores, variant, setup.progressbar))

    def draw(figure: FigureBase) -> None:
        grid = figure.subplots(1, 4)
        grid[2].sharey(grid[1])
        views = [(PAPER, np.array(SIGMAS)), *((variant, np.ones(3)) for variant in VARIANTS)]
        for axes, (variant, unit) in zip(grid, views, strict=True):
            for i, n in np.ndindex(2, 2):
                axes.errorbar(
                    SIGMAS,
                    found[variant].mean[i, n] * unit,
                    2 * found[variant].se[i, n] * unit,
                    color=COLORS[i],
                    fmt=("o--", "s-")[n],
                    markersize=4,
                    label=f"{SHAPES[i]}, {N_DOTS[n]} dots",
                )
            axes.set(title=variant, xlabel="sigma (degrees)", xticks=SIGMAS, ylabel="threshold / sigma", ylim=(0, 8))
        grid[0].set(ylabel="threshold (degrees)")
        figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)

    rows = [
        (
            variant,
            SHAPES[i],
            str(N_DOTS[n]),
            *(f"{m:.2f} ± {s:.2f}" for m, s in zip(each.mean[i, n], each.se[i, n], strict=True)),
            f"{each.floor[i, n].mean():.2f}",
        )
        for variant, each in found.items()
        for i, n in np.ndindex(2, 2)
    ]
    header = ("route", "observer", "dots", *(f"sigma {sigma}" for sigma in SIGMAS), "lower asymptote")
    return Study(
        title="Counting two clusters: thresholds (Froyen 2014, Fig. 2.2A)",
        summary=(
            "Experiment 1, with the model as observer. The observers know no unit of length, so they are "
            "scale-invariant by construction, and any departure must come from the displays. Dots are 0.2 degrees wide "
            "and may not overlap, which swells a cluster of sigma 0.4 and thins its peak, but hardly touches one of "
            "1.2."
        ),
        claims=_claims(found),
        panels=[
            Panel("The distance at which half the answers are two, ± 2 se: in degrees, and then in sds.", draw, 3.3)
        ],
        details=[Table("Thresholds in sds, ± se.", header, rows, 2)],
        method=[
            "By BIC, each condition has 10 Psi staircases of 200 trials, where the dissertation had one. The exact "
            "observer has one of 100 trials. A staircase picks from 41 distances between 0 and 10 sd, and has a free "
            "lower asymptote, because with few dots BIC often sees two clusters in one. An error is the larger of the "
            "staircases' own and their spread.",
            PRIORS,
        ],
    )
