"""Cohen, Singh and Maloney (2008), Figs. 3, 7 and 8, with the Bayesian observer."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.designs import DENSITIES, DIAMETERS, SEPARATIONS
from gestaltzoo.displays.stimuli.dots import ellipse_and_discs
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.results.tables import Table, listed
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.observers.axes import principal_axis, subcluster_weight
from gestaltzoo.observers.orientation import orient
from gestaltzoo.reports.figures.observers import draw_orientation
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.study import Claim, Setup, Study

TWO_DISCS = (5.5, 11.0)
PLACES: tuple[float | tuple[float, float], ...] = (*SEPARATIONS, TWO_DISCS)
TRIALS = 40


def _trial(setup: Setup, task: tuple[int, ...]) -> tuple[float, ...]:
    """The setting and the plain axis, each less the axis of the ellipse's dots; the weight; each disc's membership."""
    rng, (density, place, diameter, _) = np.random.default_rng((setup.seed, *task)), task
    dots, sources = ellipse_and_discs(PLACES[place], DENSITIES[density], DIAMETERS[diameter], random_seed=rng)
    sampling: dict[str, Any] = (
        {"chains": 1, "particles": 1, "draws": 20} if setup.quick else {"chains": 4, "particles": 16}
    )
    found = orient(dots, method="smc", random_seed=rng, progressbar=False, cores=1, **sampling)
    alone, last = principal_axis(dots[sources == 0]), sources.max()
    weight = subcluster_weight(dots, sources > 0, found.angle)
    return (
        found.angle - alone,
        found.principal_axis - alone,
        weight,
        *(found.weights[sources == k].mean() for k in (1, last)),
    )


def _pooled(values: Floats) -> tuple[Floats, Floats]:
    """The mean and its error (density, place), over both discs and all trials."""
    return values.mean(axis=(2, 3)), values.std(axis=(2, 3), ddof=1) / np.sqrt(values[0, 0].size)


def _claims(settings: Floats, weights: Floats, near: Floats, far: Floats) -> list[Claim]:
    (weight, se), influence = _pooled(weights), _pooled(settings)[0][:, :4]
    by_size = weights[:, :4].mean(axis=(0, 1, 3))
    size_se = np.sqrt(weights[:, :4].var(axis=3).mean() * 2 / weights[:, :4, 0].size)
    near, far = (_pooled(each)[0][1:, 4] for each in (near, far))
    return [
        Claim(
            "Fig. 3, 7: the sub-cluster's influence rises with separation and then falls.",
            f"Averaged over densities it is {listed(influence.mean(axis=0), 2)} degrees.",
            bool(np.isin(influence.argmax(axis=1), (1, 2)).all()),
        ),
        Claim(
            "Fig. 8: at 1.52 and 2.61 degrees its weight is about 1 (0.8 to 1.25).",
            f"From {weight[:, :2].min():.2f} to {weight[:, :2].max():.2f}.",
            bool(((weight[:, :2] >= 0.8) & (weight[:, :2] <= 1.25)).all()),
        ),
        Claim(
            "At 3.7 degrees the weight falls with density.",
            f"{listed(weight[:, 2], 2)}.",
            bool((np.diff(weight[:, 2]) < 0).all() and weight[0, 2] - weight[2, 2] > 2 * np.hypot(se[0, 2], se[2, 2])),
        ),
        Claim(
            "At 4.79 degrees it is near 0 (below 0.2, or 0.45 at the lowest density).",
            f"{listed(weight[:, 3], 2)}.",
            bool((weight[:, 3] < (0.45, 0.2, 0.2)).all()),
        ),
        Claim(
            "The weight does not depend on the disc's size.",
            f"{by_size[0]:.2f} for the small disc and {by_size[1]:.2f} for the large; the difference has se "
            f"{size_se:.2f}.",
            bool(abs(by_size[0] - by_size[1]) < 2 * size_se),
        ),
        Claim(
            "Conjecture: an observer that segments ignores both of two outlying sub-clusters.",
            "At the two higher densities, the nearer disc's dots are in the main group with probability "
            f"{listed(near, 2)}, and the farther's {listed(far, 2)}. The weight recovered from the setting is "
            f"{listed(weight[1:, 4], 2)}.",
            bool(max(*near, *far, *weight[1:, 4]) < 0.2),
        ),
    ]


def run(setup: Setup) -> Study:
    shape = (len(DENSITIES), len(PLACES), len(DIAMETERS), 1 if setup.quick else TRIALS)
    found = in_parallel(
        partial(_trial, setup), product(*map(range, shape)), setup.cores, "Orienting", setup.progressbar
    )
    settings, plain, weights, near, far = np.array(found).T.reshape(5, *shape)

    def curves(values: Floats, label: str, dashed: Floats, figure: FigureBase) -> None:
        grid = figure.subplots(1, 2, sharey=True)
        for size, axes in enumerate(grid):
            for i, density in enumerate(DENSITIES):
                own = values[i, :4, size]
                errors = 2 * own.std(axis=1) / np.sqrt(max(own.shape[1] - 1, 1))
                axes.errorbar(
                    SEPARATIONS, own.mean(axis=1), errors, fmt="o-", color=COLORS[i], label=f"density {density}"
                )
                axes.plot(SEPARATIONS, dashed[i, :4, size].mean(axis=1), "--", color=COLORS[i], linewidth=0.8)
            axes.axhline(0, color="#999999", linewidth=0.8)
            axes.set(title=f"disc of {DIAMETERS[size]} degrees", xlabel="separation (degrees)", xticks=SEPARATIONS)
        grid[0].set(ylabel=label)
        grid[0].legend()

    def examples(figure: FigureBase) -> None:
        grid = figure.subplots(1, 4)
        for axes, place in zip(grid, PLACES[1:], strict=True):
            dots, _ = ellipse_and_discs(place, 0.63 if setup.quick else 1.26, 2.4, random_seed=setup.seed)
            draw_orientation(axes, orient(dots, random_seed=setup.seed, progressbar=False, cores=1))
            axes.set(title=f"separation {place}")
        figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)

    mean, se = _pooled(weights)
    rows = [
        (str(each), *(f"{m:.2f} ± {s:.2f}" for m, s in zip(mean[i], se[i], strict=True)))
        for i, each in enumerate(DENSITIES)
    ]
    return Study(
        title="The orientation of a cluster with a sub-cluster (Cohen, Singh and Maloney 2008, Figs. 3, 7 and 8)",
        summary=(
            "The paper's claims are about five people, whose settings were not published. Here `orient` sees the same "
            "24 conditions, and each claim is tested on its settings. Its prior was chosen with these claims in view, "
            "so their holding shows that one grouping model can give the whole pattern, not that it predicted it."
        ),
        claims=_claims(settings, weights, near, far),
        panels=[
            Panel(
                "The setting, ± 2 se (Figs. 3 and 7). Dashed lines are no segmentation, and 0 is full segmentation.",
                partial(curves, settings, "influence (degrees)", plain),
                3,
            ),
            Panel(
                "The weight on the sub-cluster that gives each setting, ± 2 se (Fig. 8).",
                partial(curves, weights, "weight", np.ones_like(weights)),
                3,
            ),
            Panel("Single displays. A dot is darker the more probably it is in the main group.", examples, 3),
        ],
        details=[Table("The weight with both discs pooled, ± se.", ("density", *map(str, PLACES)), rows)],
        method=[
            f"Each condition has {TRIALS} trials, as in the paper. Influence is measured from the principal axis of "
            "the ellipse's own dots, which has the same mean as the ellipse's axis and less noise. Each trial's weight "
            "is searched for between 0 and 2; the paper does not give its range. Groupings are sampled by 4 chains, "
            "a quarter of `orient`'s default.",
            "A larger disc has more dots, and so more evidence of being an object. The effect of its size is near the "
            "limit of what these trials can detect, and that claim fails with some seeds.",
            "The prior is `orient`'s default: elliptical objects with nu = 3, kappa = 0.015 and scale = 2 times the "
            "squared RMS radius, and alpha = 16. It was picked from five broad priors, on other random displays of "
            "these conditions.",
        ],
    )
