"""Cohen, Singh and Maloney (2008), Fig. 10: the influence function of robust PCA."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.designs import DENSITIES, DIAMETERS
from gestaltzoo.displays.stimuli.dots import ellipse_and_discs
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.observers.axes import principal_axis, robust_axis
from gestaltzoo.reports.panels import Panel
from gestaltzoo.reports.study import Claim, Setup, Study

SEPARATIONS = np.array([0, 0.75, 1.52, 2.61, 3.7, 4.79, 6, 7, 8, 10, 12, 14])
NEAR = SEPARATIONS <= 7
BROKEN = 10.0  # degrees


class Case(NamedTuple):
    density: float = DENSITIES[1]
    diameter: float = DIAMETERS[0]
    falloff: str = "printed"
    sd: str = "weighted"
    k: float = 1.5
    trials: int = 1000
    copies: int = 1
    """How many displays are laid over each other."""


LOW, TRIPLED, HIGH = "density 0.63", "three times its dots", "density 1.89"
CASES = {
    LOW: Case(DENSITIES[0], trials=4000),
    "density 1.26": Case(),
    HIGH: Case(DENSITIES[2]),
    TRIPLED: Case(DENSITIES[0], copies=3),
    "large disc": Case(diameter=DIAMETERS[1]),
    "continuous weights": Case(falloff="continuous"),
    "plain sd": Case(sd="plain"),
    "k = 2": Case(k=2.0),
}


def _curve(setup: Setup, name: str) -> Floats:
    """(4, separations): the mean influence and its error, plain PCA's mean, and the share of fits that broke down."""
    case, rng = CASES[name], np.random.default_rng((setup.seed, list(CASES).index(name)))
    robust = partial(robust_axis, k=case.k, falloff=case.falloff, sd=case.sd)
    turns = np.empty((2, 3 if setup.quick else case.trials, len(SEPARATIONS)))
    for trial in range(turns.shape[1]):
        made = [ellipse_and_discs(0, case.density, case.diameter, random_seed=rng) for _ in range(case.copies)]
        dots, sources = map(np.concatenate, zip(*made, strict=True))
        alone = robust(dots[sources == 0]).angle, principal_axis(dots[sources == 0])
        for i, separation in enumerate(SEPARATIONS):
            moved = dots + np.outer(sources, (0, separation))
            turns[:, trial, i] = robust(moved).angle - alone[0], principal_axis(moved) - alone[1]
    se = turns[0].std(axis=0, ddof=1) / np.sqrt(turns.shape[1])
    return np.array([turns[0].mean(axis=0), se, turns[1].mean(axis=0), (np.abs(turns[0]) > 30).mean(axis=0)])


def _nearer_discs_weight(setup: Setup, places: tuple[float, ...], sd: str) -> float:
    rng, weights = np.random.default_rng(setup.seed), []
    for _ in range(3 if setup.quick else 300):
        dots, sources = ellipse_and_discs(places, DENSITIES[1], DIAMETERS[0], random_seed=rng)
        weights.append(robust_axis(dots, sd=sd).weights[sources == 1].mean())
    return float(np.mean(weights))


def _breakdown(curve: Floats) -> str:
    return f"{SEPARATIONS[curve[0] > BROKEN][0]:g}" if curve[0].max() > BROKEN else "never"


def _claims(found: dict[str, Floats], nearer: list[float]) -> list[Claim]:
    def fall(name: str) -> tuple[str, bool]:
        mean, se = found[name][:2, NEAR]
        peak = int(mean[:4].argmax())
        told = f"{mean[peak]:.1f} degrees at {SEPARATIONS[peak]:g}, and {mean[-1]:.1f} at {SEPARATIONS[NEAR][-1]:g}"
        return told, bool(mean[peak] - max(mean[0], mean[-1]) > 2 * np.hypot(se[peak], se[-1]))

    def largest_change(a: str, b: str) -> tuple[str, bool]:
        change, se = np.abs(found[a][0] - found[b][0])[NEAR], np.hypot(found[a][1], found[b][1])[NEAR]
        at = change.argmax()
        told = f"Out to 7, it moves by at most {change[at]:.2f} ± {se[at]:.2f} degrees, at {SEPARATIONS[at]:g}."
        return told, bool(change[at] < 0.5)

    small = [fall(name) for name in list(CASES)[:3]]
    return [
        Claim(
            "For the small disc, the influence rises and then falls.",
            f"At the middle density, {small[1][0]}.",
            all(held for _, held in small),
        ),
        Claim(
            "So it does for the large disc (the paper does not say which it used).",
            f"{fall('large disc')[0]}.",
            fall("large disc")[1],
        ),
        Claim("Tripling the density has almost no effect (under 0.5 degrees).", *largest_change(LOW, TRIPLED)),
        Claim(
            "Nor has going from 0.63 to 1.89, where rounding gives the disc 1 dot and then 4.",
            *largest_change(LOW, HIGH),
        ),
        Claim("The result is not sensitive to k (1.5 against 2).", *largest_change("density 1.26", "k = 2")),
        Claim(
            "For large separations the influence diminishes.",
            f"The axis swings round to the disc: the mean passes {BROKEN:g} degrees at a separation of "
            f"{_breakdown(found['density 1.26'])} for the small disc, and {_breakdown(found['large disc'])} for the "
            "large.",
            all(curve[0].max() < BROKEN for curve in found.values()),
        ),
        Claim(
            "A second, farther sub-cluster gives the nearer one weights near 1.",
            "One at 11 lifts the weight of one at 5.5 from {:.2f} to {:.2f} (plain sd: {:.2f} to {:.2f}).".format(
                *nearer
            ),
            max(nearer[1::2]) > 0.8,
        ),
    ]


def run(setup: Setup) -> Study:
    curves = in_parallel(partial(_curve, setup), CASES, setup.cores, "Robust PCA", setup.progressbar)
    found = dict(zip(CASES, curves, strict=True))

    nearer = [_nearer_discs_weight(setup, places, sd) for sd in ("weighted", "plain") for places in ((5.5,), (5.5, 11))]

    def draw(figure: FigureBase) -> None:
        left, middle, right = figure.subplots(1, 3)
        for i, (name, (mean, se, _, broken)) in enumerate(found.items()):
            style = {"color": f"C{i}", "marker": ".", "label": name}
            (left if i < 4 else middle).errorbar(SEPARATIONS[NEAR], mean[NEAR], 2 * se[NEAR], **style)
            right.plot(SEPARATIONS, broken, **style)
        left.plot(SEPARATIONS[NEAR], found["density 1.26"][2, NEAR], "k--", linewidth=0.8)
        left.set(title="small disc", ylabel="influence (degrees)", ylim=(-0.5, 6))
        middle.set(title="variants, at density 1.26")
        right.set(title="breakdown", ylabel="share of fits over 30 degrees off")
        figure.legend(*right.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        for axes in (left, middle, right):
            axes.set(xlabel="separation (degrees)")

    rows = [(name, *(f"{value:.1f}" for value in curve[0])) for name, curve in found.items()]
    return Study(
        title="Robust PCA's influence function (Cohen, Singh and Maloney 2008, Fig. 10)",
        summary=(
            "Huber's weights discount a sub-cluster only while the first, unweighted axis still lies along the "
            "ellipse. Once the disc is far enough to capture that axis, its dots have the smallest residuals, and it "
            "keeps it."
        ),
        claims=_claims(found, nearer),
        panels=[
            Panel("The mean turn that the disc gives the robust axis, ± 2 se. The dashed line is plain PCA.", draw, 3.4)
        ],
        details=[Table("Influence in degrees, by separation.", ("case", *(f"{x:g}" for x in SEPARATIONS)), rows)],
        method=[
            "There is no prior. Weights are 1 up to |z| = k = 1.5 and k/z² past it, as printed, with z from the "
            "weighted sd of the residuals. The paper does not say which sd, disc or density it used, so the variants "
            "are shown. Each display is fitted at every separation, and its influence is measured from the same fit to "
            "the ellipse alone, whose mean is 0 by symmetry. There are 4,000 displays at the lowest density, and 1,000 "
            "in each other case.",
            "Dot counts are rounded. At density 0.63 the ellipse has 24 dots and the small disc 1, and at 1.89 they "
            "have 71 and 4, so the disc's share grows by a third. Tripling the dots, to 72 and 3, changes the density "
            "alone.",
        ],
    )
