"""Are people circular or elliptical, and does the full posterior or the greedy tree explain them better?"""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import FigureBase

from gestaltzoo.displays.dots import center_and_size
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.sweeps import log_joints
from gestaltzoo.inference.questions.groupings import group
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.observers.agreement import agreement
from gestaltzoo.observers.fitted import Fit
from gestaltzoo.observers.fitting import fit
from gestaltzoo.observers.lapses import log_bell
from gestaltzoo.observers.observer import CLASSES, Observer
from gestaltzoo.observers.tuning import Judged
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.studies._people import CREDIT, FOLDS, ONE_ALLOWED, folds, groupings, mean_and_se, standard_error
from gestaltzoo.reports.study import Claim, Setup, Study

MODELS = list(product(CLASSES, ("full", "tree")))
PRIORS = list(product((2.0, 5.0, 12.0), (0.015, 0.04, 0.1), (0.1, 0.4, 1.6)))
"""nu; a cluster's variance, in squared RMS radii; and alpha."""
LAPSES = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8])
KAPPA = 0.1
EXACT_DOTS = 15
SAMPLING = {"chains": 4, "particles": 32}

type Prior = tuple[float, float, float]


def _objects(shape: str, prior: Prior, points: Floats) -> ScoredClass:
    return CLASSES[shape](nu=prior[0], kappa=KAPPA, scale=prior[0] * prior[1] * center_and_size(points)[1] ** 2)


def _posterior(seed: int, model: tuple[str, str], prior: Prior, points: Floats, draws: int) -> Grouping:
    method = "bhc" if model[1] == "tree" else "exact" if len(points) <= EXACT_DOTS else "smc"
    options: dict[str, Any] = SAMPLING | {"draws": draws} if method == "smc" else {}
    objects = _objects(model[0], prior, points)
    return group(points, objects, prior[2], method=method, random_seed=seed, progressbar=False, cores=1, **options)


def _log_probabilities(posterior: Grouping, given: Ints) -> Floats:
    if posterior.tree:
        distinct, which = np.unique(given, axis=0, return_inverse=True)
        return np.array([posterior.tree.log_probability(labels) for labels in distinct])[which]
    problem = posterior.problem
    return (
        log_joints(problem.scores, posterior.prior.table(problem.n), given[:, problem.order]) - posterior.log_evidence
    )


def _on_grid(setup: Setup, priors: list[Prior], judged: Judged) -> Floats:
    """(models, priors, lapses): the mean log probability of a response, above that of a blind guess."""
    gains = np.empty((len(MODELS), len(priors), len(LAPSES)))
    for (i, model), (j, prior) in product(enumerate(MODELS), enumerate(priors)):
        log_p = _log_probabilities(_posterior(setup.seed, model, prior, judged.points, 1), judged.groupings)
        over_guess = log_p[:, None] + log_bell(len(judged.points))
        gains[i, j] = np.logaddexp(np.log1p(-LAPSES) + over_guess, np.log(LAPSES)).mean(axis=0)
    return gains


def _held_out(setup: Setup, task: tuple[Judged, list[Prior]]) -> list[tuple[float, float]]:
    """For each model: its consensus's agreement, and the share of the responses to which it gives any probability."""
    judged, priors = task
    found = [
        _posterior(setup.seed, model, prior, judged.points, 250) for model, prior in zip(MODELS, priors, strict=True)
    ]
    possible = [float(np.isfinite(_log_probabilities(each, judged.groupings)).mean()) for each in found]
    return list(zip([agreement(each.consensus, judged.groupings) for each in found], possible, strict=True))


class Findings:
    """Of one data set. `gains`, `agreements` and `possible` are (models, displays), for held-out displays."""

    def __init__(self, setup: Setup, name: str) -> None:
        displays, trials = groupings(setup, name)
        judged, priors = list(displays.values()), PRIORS[12:14] if setup.quick else PRIORS
        grid = np.array(in_parallel(partial(_on_grid, setup, priors), judged, setup.cores, name, setup.progressbar))
        flat, fold = grid.reshape(len(judged), len(MODELS), -1), folds(len(judged))
        chosen = np.array([flat[fold != each].mean(axis=0).argmax(axis=1) for each in range(FOLDS)])[fold]
        self.gains = np.take_along_axis(flat, chosen[:, :, None], axis=2)[:, :, 0].T
        tasks = [(each, [priors[i] for i in own]) for each, own in zip(judged, chosen // len(LAPSES), strict=True)]
        scored = in_parallel(partial(_held_out, setup), tasks, setup.cores, name, setup.progressbar)
        self.agreements, self.possible = np.array(scored).T
        self.priors = [priors[i] for i in flat.mean(axis=0).argmax(axis=1) // len(LAPSES)]

        table = pd.DataFrame({"participant": trials.participants, "display": trials.displays, "labels": trials.values})
        observers = {
            shape: Observer(
                partial(_objects, shape, prior), "smc", SAMPLING | {"chains": 16, "draws": 25, "alpha": prior[2]}
            )
            for (shape, route), prior in zip(MODELS, self.priors, strict=True)
            if route == "full"
        }
        self.people: Fit = fit(
            {key: each.points for key, each in displays.items()},
            table[table["display"].isin(list(displays))],
            observers,
            hierarchical=not setup.quick,
            random_seed=setup.seed,
            progressbar=setup.progressbar,
            cores=setup.cores,
        )

    def participants(self) -> str:
        winners = np.array(list(self.people.best.values()))[self.people.clear].tolist()
        tally = " and ".join(f"{winners.count(shape)} clearly {shape}" for shape in CLASSES)
        told = f"Of {len(self.people.best)} people, `fit` finds {tally}"
        if self.people.idata is None:
            return told + "."
        share = self.people.idata["posterior"]["share"].sel(observer="elliptical").to_numpy()
        return told + "; the elliptical share of the population is {:.2f} to {:.2f} (95%).".format(
            *np.quantile(share, (0.025, 0.975))
        )


def _winner(gain: Floats, first: str, second: str) -> str:
    return "not settled" if abs(gain.mean()) < 2 * standard_error(gain) else first if gain.mean() > 0 else second


def run(setup: Setup) -> Study:
    found = {name: Findings(setup, name) for name in ONE_ALLOWED}
    claims, answers = [], []
    for name, own in found.items():
        shape, route = own.gains[2] - own.gains[0], own.gains[2] - own.gains[3]
        shapes, routes = _winner(shape, "elliptical", "circular"), _winner(route, "the full posterior", "the tree")
        answers.append(f"On `{name}`, the better shape is {shapes}, and the better posterior is {routes}.")
        claims += [
            Claim(
                f"Elliptical objects explain `{name}` better than circular ones.",
                f"They gain {mean_and_se(shape, 2)} nats a response. {own.participants()}",
                shapes == "elliptical",
            ),
            Claim(
                f"The tree explains `{name}` at least as well as the full posterior.",
                f"With elliptical objects, the full posterior gains {mean_and_se(route, 2)} nats a response, and its "
                f"consensus {mean_and_se(own.agreements[2] - own.agreements[3])} in agreement. Only "
                f"{own.possible[3].mean():.0%} of the responses are in the tree.",
                routes != "the full posterior",
            ),
        ]

    def draw(figure: FigureBase) -> None:
        grid = figure.subplots(1, 3)
        for place, ((name, own), color) in enumerate(zip(found.items(), COLORS, strict=False)):
            jitter = place + np.linspace(-0.15, 0.15, own.gains.shape[1])
            grid[0].scatter(jitter, own.gains[2] - own.gains[0], 12, color=color)
            grid[1].scatter(jitter, own.gains[2] - own.gains[3], 12, color=color)
            factors = np.sort(own.people.log_bayes_factor().to_numpy())
            grid[2].plot(np.linspace(0, 1, len(factors)), factors, ".", color=color, label=name)
        for axes, title in zip(grid, ("elliptical - circular", "full - tree", "elliptical / circular"), strict=True):
            axes.axhline(0, color="#999999", linewidth=0.8)
            axes.set(title=title)
        for axes in grid[:2]:
            axes.set_xticks(range(len(found)), list(found))
            axes.set(ylabel="nats a response", xlim=(-0.5, 1.5))
        grid[2].set(xlabel="share of participants", ylabel="log Bayes factor")
        grid[2].legend()

    rows = [
        (name, *model, mean_and_se(own.gains[i], 2), mean_and_se(own.agreements[i]), *(f"{x:g}" for x in own.priors[i]))
        for name, own in found.items()
        for i, model in enumerate(MODELS)
    ]
    header = ("data", "objects", "posterior", "nats over guessing", "agreement", "nu", "variance", "alpha")
    return Study(
        title="Are people circular or elliptical, and do they keep to the tree?",
        summary=" ".join(answers) + " The claims are the dissertation's, carried over to free grouping.",
        claims=claims,
        panels=[
            Panel(
                "Each held-out display's difference in log probability, and each participant's Bayes factor.", draw, 3
            )
        ],
        details=[Table("Held out, ± se over displays; and the prior that is best on all displays.", header, rows, 3)],
        method=[
            "A response's probability is the posterior probability of that very grouping, mixed with a lapse that is "
            "uniform over all groupings. A response that the tree does not hold can only be a lapse, so the agreement "
            "of the consensus is the gentler test of the tree. In `lasso` the posterior is not conditioned on there "
            "being two groups or more.",
            f"Each model's prior and lapse rate are chosen for each data set on a grid, by {FOLDS}-fold "
            "cross-validation over displays: nu of 2, 5 or 12; a cluster's variance (scale/nu) of 0.015, 0.04 or 0.1 "
            f"squared RMS radii; alpha of 0.1, 0.4 or 1.6; and kappa = {KAPPA}. The full posterior is exact up to "
            f"{EXACT_DOTS} dots, and by SMC past that. Participants are compared by `fit`, with each shape's best "
            "prior over all displays.",
            "Those two priors may differ in how much a cluster's size can vary, so one participant's Bayes factor "
            "reflects their taste in size as well as in shape.",
            CREDIT,
            *(note for own in found.values() for note in own.people.notes),
        ],
    )
