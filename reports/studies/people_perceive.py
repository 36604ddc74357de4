"""`perceive` against people's groupings, cross-validated by display, beside common clustering methods."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from matplotlib.figure import FigureBase
from scipy.cluster.hierarchy import fcluster, linkage

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.consensus import consensus
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.observers.agreement import agreement
from gestaltzoo.observers.axes import standardized
from gestaltzoo.observers.code import code_groups
from gestaltzoo.observers.perception import FITTED, perceive
from gestaltzoo.observers.salience import Settings
from gestaltzoo.observers.tuning import Judged, tune_perception
from gestaltzoo.reports.drawing import draw_display
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.studies._people import CREDIT, FOLDS, ONE_ALLOWED, folds, groupings, mean_and_se, standard_error
from gestaltzoo.reports.study import Claim, Setup, Study

TARGETS = {"lasso": 0.60, "colours": 0.47}
OURS, PERSON, CEILING = "perceive", "one person against the others", "half the people against the rest"

type Peer = Callable[[Floats], list[Ints]]
"""A method's grouping of standardized dots at each value of its setting."""


def _peers() -> Iterator[tuple[str, Peer]]:
    def average(points: Floats) -> list[Ints]:
        merges = linkage(points, "average")
        by_height = [fcluster(merges, height, "distance") for height in np.arange(0.5, 1.8, 0.1)]
        return [*by_height, *(fcluster(merges, k, "maxclust") for k in range(2, 8))]

    yield "average linkage", average
    yield "CODE", lambda points: [code_groups(points, spread) for spread in (0.5, 0.6, 0.7, 0.8, 1.0)]
    if find_spec("sklearn") is None:
        return
    cluster, mixture = import_module("sklearn.cluster"), import_module("sklearn.mixture")

    def density(points: Floats) -> list[Ints]:
        found = [cluster.HDBSCAN(size, near, copy=True).fit_predict(points) for size in (2, 3, 4) for near in (1, 2, 3)]
        return [np.where(labels < 0, -1 - np.arange(len(points)), labels) for labels in found]

    def by_bic(points: Floats, shape: str) -> Ints:
        fits = [mixture.GaussianMixture(k, covariance_type=shape, random_state=0).fit(points) for k in range(1, 7)]
        return np.asarray(min(fits, key=lambda each: each.bic(points)).predict(points))

    yield (
        "k-means",
        lambda points: [cluster.KMeans(k, n_init=5, random_state=0).fit_predict(points) for k in range(2, 7)],
    )
    yield "HDBSCAN", density
    yield "Gaussian mixture, K by BIC", lambda points: [by_bic(points, shape) for shape in ("full", "spherical")]


def _others(judged: list[Judged], rng: np.random.Generator) -> dict[str, Floats]:
    """Each peer's agreement on each display, at the setting that is best on these very displays; and people's own."""
    found = {}
    for name, peer in _peers():
        scores = np.array([[agreement(x, each.groupings) for x in peer(standardized(each.points))] for each in judged])
        found[name] = scores[:, scores.mean(axis=0).argmax()]
    halves = [np.array_split(rng.permutation(each.groupings), 2) for each in judged]
    found[PERSON] = np.array([np.mean([agreement(one, rest) for one in some]) for some, rest in halves])
    found[CEILING] = np.array([agreement(consensus(some, some[0]), rest) for some, rest in halves])
    return found


def _fold(setup: Setup, judged: list[Judged], fold: int) -> tuple[Settings, dict[int, Ints]]:
    """The settings from the other folds, and their consensus on this one's displays. The last holds nothing out."""
    held, rng = folds(len(judged)) == fold, np.random.default_rng((setup.seed, fold))
    settings = tune_perception([each for each, out in zip(judged, held, strict=True) if not out], rng, False)
    see = partial(perceive, settings=settings, random_seed=rng, progressbar=False, cores=1)
    return settings, {i: see(judged[i].points).consensus for i in np.flatnonzero(held).tolist()}


def run(setup: Setup) -> Study:
    sets = {name: list(groupings(setup, name)[0].values()) for name in ONE_ALLOWED}
    judged, source = (
        [each for own in sets.values() for each in own],
        np.repeat(list(sets), list(map(len, sets.values()))),
    )
    fits = in_parallel(partial(_fold, setup, judged), range(FOLDS + 1), setup.cores, "Tuning", setup.progressbar)
    seen = {i: labels for _, own in fits for i, labels in own.items()}
    ours = np.array([agreement(seen[i], each.groupings) for i, each in enumerate(judged)])
    rng = np.random.default_rng(setup.seed)
    scores = {name: {OURS: ours[source == name]} | _others(own, rng) for name, own in sets.items()}
    methods = list(scores["lasso"])

    claims = []
    for name, own in scores.items():
        rival = max(methods[1:-2], key=lambda method: own[method].mean())
        lead, beaten = own[OURS] - own[rival], f"The best is {rival}, at {own[rival].mean():.3f}."
        claims += [
            Claim(
                f"On `{name}`, perceive beats every peer.",
                f"{beaten} Our lead is {mean_and_se(lead)}.",
                bool(lead.mean() > 0),
            ),
            Claim(
                f"It reaches {TARGETS[name]:.2f} there.",
                f"{mean_and_se(own[OURS])}.",
                bool(own[OURS].mean() >= TARGETS[name]),
            ),
        ]

    def bars(figure: FigureBase) -> None:
        colors = [COLORS[0], *["#bbbbbb"] * (len(methods) - 3), COLORS[1], COLORS[1]]
        for axes, (name, own) in zip(figure.subplots(1, 2, sharey=True), scores.items(), strict=True):
            errors = [standard_error(values) for values in own.values()]
            axes.barh(methods, [values.mean() for values in own.values()], xerr=errors, color=colors)
            axes.set(title=name, xlabel="agreement with people", ylim=(len(methods) - 0.5, -0.5))

    def examples(figure: FigureBase) -> None:
        theirs = [consensus(each.groupings, each.groupings[0]) for each in judged]
        best = np.array([agreement(labels, each.groupings) for labels, each in zip(theirs, judged, strict=True)])
        shown = np.argsort(best - ours, kind="stable")[np.linspace(0, len(judged) - 1, 5).astype(int)]
        for (top, bottom), i in zip(
            figure.subplots(2, 5, subplot_kw={"xticks": [], "yticks": []}).T, shown, strict=True
        ):
            draw_display(top, judged[i].points, seen[i], title=f"perceive {ours[i]:.2f}")
            draw_display(bottom, judged[i].points, theirs[i], title=f"people {best[i]:.2f}")
            top.set_axis_off()
            bottom.set_axis_off()

    by_fold = np.array([settings for settings, _ in fits])
    settings = [
        (
            name,
            f"{FITTED[i]:.2f}",
            f"{by_fold[-1, i]:.2f}",
            f"{by_fold[:-1, i].min():.2f} to {by_fold[:-1, i].max():.2f}",
        )
        for i, name in enumerate(Settings._fields)
    ]
    return Study(
        title="How well `perceive` agrees with people",
        summary=(
            "Agreement is the adjusted Rand index between one grouping and each person's, averaged within a display "
            "and then over displays. `perceive` has one set of settings for both data sets, fitted without the display "
            "that it is scored on. Each peer has the advantage of the setting that is best on the very displays it is "
            "scored on."
        ),
        claims=claims,
        panels=[
            Panel("Agreement with people, ± 1 se over displays.", bars, 2.8),
            Panel(
                "Held-out displays, from the model's best to its worst, above people's own consensus.", examples, 3.4
            ),
        ],
        details=[
            Table(
                "Agreement, ± se over displays.",
                ("method", *sets),
                [(m, *(mean_and_se(own[m]) for own in scores.values())) for m in methods],
            ),
            Table("The settings.", ("setting", "shipped", "fitted to all displays", "range over folds"), settings),
        ],
        method=[
            f"The {len(judged)} displays are dealt into {FOLDS} folds, and `tune_perception` fits all eight settings "
            "on the other folds. The model's terms and fixed constants were picked from some forty candidates with "
            "all these displays in view, so the figures may still be a little high for new ones. k-means, HDBSCAN and "
            "the mixture are scikit-learn's, and are left out where it is not installed. HDBSCAN's noise points count "
            "as groups of one.",
            "Near ties in the consensus move our figures by about 0.005 from seed to seed. CODE is among the peers "
            "because it is the dissertation's baseline.",
            CREDIT,
        ],
    )
