"""Froyen (2014), Figs. 3.11 and 3.12: how a part's salience grows with its length and protrusion."""

from functools import partial
from itertools import product

import numpy as np
from matplotlib.figure import FigureBase
from scipy.special import expit
from scipy.stats import spearmanr

from gestaltzoo.displays.stimuli.designs import LENGTHS, WIDTHS
from gestaltzoo.displays.stimuli.shapes import protruding_part
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.reports.drawing import draw_display
from gestaltzoo.reports.figures.curves import tidy
from gestaltzoo.reports.panels import Panel
from gestaltzoo.reports.studies._curves import PART_PRIORS, PARTS, REDRAWN, for_each, parts_of
from gestaltzoo.reports.study import Claim, Setup, Study

MATCH = 0.5  # the Jaccard index above which a node of the hierarchy is the test part
PROTRUSIONS = 2 * np.array(LENGTHS) / np.array(WIDTHS)[:, None] - 1 + np.pi / 2  # perimeter over base, with a round tip


def _shape(setup: Setup, task: tuple[str, int, int, int]) -> tuple[float, float]:
    """The log odds of the tree's two-part slice against one part, and the test part's probability (Eq. 3.11)."""
    score, width, length, repeat = task
    points, sources = protruding_part(WIDTHS[width], LENGTHS[length], np.random.default_rng((setup.seed, repeat)))
    found = parts_of(points, PARTS[score])
    (one, two), (salience, match) = found.tree.slice_log_joints[:2], found.salience_of(sources == 1)
    return two - one, float(expit(salience)) if match > MATCH else 0.0


def _rises(axis: int, sign: int, own: Floats) -> tuple[str, object]:
    steps = sign * np.diff(own[..., 0].mean(axis=2), axis=axis)
    return f"It rises on {(steps > 0).sum()} of {steps.size} steps, by {steps.min():.1f} to {steps.max():.1f} nats.", (
        steps > 0
    ).all()


def _probability(own: Floats) -> tuple[str, object]:
    means = own[..., 1].mean(axis=2).ravel()
    if means.min() > 0.995:
        return "It is already 1.00 for the slightest part, so it has no room to rise.", False
    rho = spearmanr(PROTRUSIONS.ravel(), means).statistic if np.ptp(means) else 0.0
    return f"It runs from {means.min():.2f} to {means.max():.2f}, with rank correlation {rho:.2f}.", rho > 0.5


def run(setup: Setup) -> Study:
    shape = (len(WIDTHS), len(LENGTHS), 1 if setup.quick else 20)
    tasks = list(product(PARTS, *map(range, shape)))
    scored = in_parallel(partial(_shape, setup), tasks, setup.cores, "Finding parts", setup.progressbar)
    found = dict(zip(PARTS, np.reshape(scored, (len(PARTS), *shape, 2)), strict=True))

    def stimuli(figure: FigureBase) -> None:
        for axes, (width, length) in zip(figure.subplots(1, 4), product(WIDTHS[::2], LENGTHS[::3]), strict=True):
            points, sources = protruding_part(width, length, setup.seed)
            draw_display(axes, points, sources, title=f"width {width:g}, length {length:g}")
            tidy(axes, points)

    def curves(figure: FigureBase) -> None:
        for (top, bottom), (name, own) in zip(figure.subplots(2, 2).T, found.items(), strict=True):
            means, errors = own.mean(axis=2), 2 * own.std(axis=2) / np.sqrt(max(shape[2] - 1, 1))
            for i, width in enumerate(WIDTHS):
                top.errorbar(LENGTHS, means[i, :, 0], errors[i, :, 0], fmt="o-", label=f"width {width:g}")
                bottom.errorbar(PROTRUSIONS[i], means[i, :, 1], errors[i, :, 1], fmt="o")
            top.set(title=name, xlabel="length of the part", ylabel="log odds of 2 parts against 1")
            bottom.set(xlabel="protrusion", ylabel="p(test part)", ylim=(-0.05, 1.05))
        figure.legend(*top.get_legend_handles_labels(), loc="outside lower center", ncols=3)

    return Study(
        title="Part salience (Froyen 2014, Figs. 3.11 and 3.12)",
        summary=f"{REDRAWN} Protrusion is a part's perimeter over the width of its base.",
        claims=[
            *for_each("Fig. 3.11: salience rises with a part's length.", found, partial(_rises, 1, 1)),
            *for_each(
                "Fig. 3.11: it rises with protrusion, as the base narrows at a fixed length.",
                found,
                partial(_rises, 0, -1),
            ),
            *for_each("Fig. 3.12: the test part's probability rises with protrusion.", found, _probability),
            Claim(
                "Fig. 3.12: it predicts people's accuracy (R² = 0.41).",
                "Cohen and Singh's (2007) shapes and responses are missing.",
                None,
            ),
        ],
        panels=[
            Panel("The extremes of the 12 levels, with the test part in orange.", stimuli, 1.8),
            Panel("Salience (Fig. 3.11) and the test part's probability (Fig. 3.12), ± 2 se.", curves, 4.6),
        ],
        method=[
            f"Each of 3 base widths and 4 lengths is put on the same {shape[2]} randomly bent bodies. The test part is "
            f"in the hierarchy if a node matches its points with a Jaccard index above {MATCH}; if none does, its "
            "probability is 0.",
            PART_PRIORS,
        ],
    )
