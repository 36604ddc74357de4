"""Where BIC, Laplace's method and the greedy tree can be trusted, and what Delaunay neighbours cost and save."""

import itertools
import time
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.colors import Normalize
from matplotlib.figure import FigureBase

from gestaltzoo.comparisons.verdicts import count_checks
from gestaltzoo.displays.stimuli.dots import blobs
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.questions.components import count
from gestaltzoo.inference.questions.groupings import group
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.clusters.circular import Circular
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.priors.processes import ALPHA
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.study import Claim, Setup, Study

SHAPES = {"circular": (Circular(), 1.0), "elliptical": (Elliptical(), 3.0)}  # the class, and the clusters' aspect ratio
ROUTES = {"bic": "BIC", "laplace": "Laplace", "bhc": "greedy tree"}
ALPHAS = (0.1, ALPHA, 2.0)
LIGHT: dict[str, Any] = {"chains": 8, "particles": 32, "draws": 1, "target_se": 0.3}
ROUGH: dict[str, Any] = LIGHT | {"particles": 16, "target_se": 1.0}  # for shares: only their medians are shown


def _measure(seed: int, cell: tuple[int, tuple[Any, ...]]) -> dict[str, Any]:
    number, (shape, n, separation, _) = cell
    (objects, aspect), rng = SHAPES[shape], np.random.default_rng((seed, number))
    dots, _ = blobs(2, n // 2, separation, aspect=aspect, random_seed=rng)
    quiet: dict[str, Any] = {"random_seed": rng, "progressbar": False, "cores": 1}
    reference = count(dots, objects, 3, **quiet, **LIGHT)
    counts = {reference.method: reference}
    counts |= {method: count(dots, objects, 3, method=method, **quiet) for method in ROUTES}
    checks = {check.method: check for check in count_checks(shape, counts)}
    totals = [group(dots, objects, alpha, **quiet, **ROUGH).log_evidence for alpha in ALPHAS]
    bounds = [
        [group(dots, objects, alpha, method="bhc", neighbors=each).log_evidence for alpha in ALPHAS]
        for each in ("delaunay", "all")
    ]
    return {
        "changes": [checks[method].changes for method in ROUTES],
        "shift": [checks[method].shift for method in ROUTES],
        "nats": [abs(counts[method].log_evidences - reference.log_evidences).mean() for method in ROUTES],
        "share": np.exp(np.minimum(np.subtract(bounds[0], totals), 0)),
        "lost": np.subtract(bounds[1], bounds[0]),
    }


def _grid(setup: Setup) -> xr.Dataset:
    coords: dict[str, Any] = {
        "shape": list(SHAPES),
        "dots": [8, 12, 16, 32, 64],
        "separation": [0, 2, 3, 4, 5, 6, 8, 12],
    }
    coords |= {"dots": [8, 12], "separation": [0, 8], "display": range(2)} if setup.quick else {"display": range(30)}
    cells = enumerate(itertools.product(*coords.values()))
    found = in_parallel(partial(_measure, setup.seed), cells, setup.cores, "Approximations", setup.progressbar)
    variables = {
        name: (
            (*coords, "alpha" if name in ("share", "lost") else "route"),
            np.reshape([each[name] for each in found], (*map(len, coords.values()), -1)),
        )
        for name in found[0]
    }
    return xr.Dataset(variables, {**coords, "route": list(ROUTES), "alpha": list(ALPHAS)})


def _costs(setup: Setup) -> xr.Dataset:
    """Pairs scored and CPU time on scattered dots, as in the dissertation's Fig. 5.1."""
    sizes, rng = [10, 30, 100] if setup.quick else [10, 30, 100, 300, 1000, 3000], np.random.default_rng(setup.seed)
    found = np.empty((3, len(sizes), 2, 5))
    for (i, n), repeat in itertools.product(enumerate(sizes), range(5)):
        problem = Problem.of(rng.random((n, 2)), None)
        edges = np.unique(np.sort(problem.objects.neighbors(problem.points[problem.order])), axis=0)
        found[2, i, :, repeat] = len(edges), n * (n - 1) / 2
        for j, neighbors in enumerate(("delaunay", "all")):
            start = time.process_time()
            tree = Tree.build(problem, neighbors=neighbors)
            found[:2, i, j, repeat] = tree.pairs_scored, time.process_time() - start
    pairs, seconds, first = ((("dots", "neighbors"), each) for each in np.median(found, axis=-1))
    return xr.Dataset(
        {"pairs": pairs, "seconds": seconds, "first": first}, {"dots": sizes, "neighbors": ["delaunay", "all"]}
    )


def _maps(values: xr.DataArray, titles: list[str], label: str, figure: FigureBase, **colors: Any) -> None:
    """A row of maps for each shape, from values (shape, dots, separation, one for each title)."""
    grid = figure.subplots(2, len(titles))
    for (row, shape), (column, title) in itertools.product(enumerate(SHAPES), enumerate(titles)):
        axes = grid[row, column]
        image = axes.imshow(values[row, :, :, column], origin="lower", aspect="auto", **colors)
        axes.set_xticks(range(values.sizes["separation"]), values["separation"].to_numpy())
        axes.set_yticks(range(values.sizes["dots"]), values["dots"].to_numpy())
        axes.set(title=f"{title}, {shape}", xlabel="separation (sd)", ylabel="dots")
        axes.label_outer()
    figure.colorbar(image, ax=grid, label=label, shrink=0.8, format="{x:g}")


def _neighbours(lost: xr.DataArray, costs: xr.Dataset, figure: FigureBase) -> None:
    left, middle, right = figure.subplots(1, 3)
    for axes, name, label in ((left, "pairs", "pairs scored"), (middle, "seconds", "CPU seconds")):
        axes.loglog(costs["dots"], costs[name], "o-", label=["Delaunay", "all pairs"])
        axes.set(xlabel="scattered dots", ylabel=label)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_major_formatter("{x:g}")
    left.legend()
    for sign, name in ((1, "lower"), (-1, "higher")):
        changed = 100 * (sign * lost > 0.01).mean(("shape", "separation", "display"))
        right.bar(
            np.arange(len(changed)) - 0.2 * sign, changed, 0.4, label=f"bound is {name}", color=COLORS[2 + (sign < 0)]
        )
    right.set_xticks(range(lost.sizes["dots"]), lost["dots"].to_numpy())
    right.set(xlabel="dots in two clusters", ylabel="% of displays, by Delaunay")
    right.margins(y=0.3)
    right.legend()


def run(setup: Setup) -> Study:
    grid, costs = _grid(setup), _costs(setup)
    changes, shares = 100 * grid["changes"].mean("display"), grid["share"].median("display")
    rates, worst = changes.mean(("shape", "dots", "separation")), changes.max(("shape", "dots", "separation"))
    usual, lost = grid["share"].sel(alpha=ALPHA), grid["lost"].sel(alpha=ALPHA)
    apart = usual.sel(separation=slice(8, None)).median().item()
    first, whole = (
        np.log(costs[name][-1] / costs[name][-3]) / np.log(costs["dots"][-1] / costs["dots"][-3])
        for name in ("first", "pairs")
    )
    by_route = [
        (shape, name, f"{own['changes'].mean():.0%}", f"{own['shift'].mean():.2f}", f"{own['nats'].median():.2f}")
        for shape, (route, name) in itertools.product(SHAPES, ROUTES.items())
        for own in [grid.sel(shape=shape, route=route)]
    ]
    wrong = (f"{name} {rates[i]:.0f}% ({worst[i]:.0f}%)" for i, name in enumerate(ROUTES.values()))
    return Study(
        title="Where the fast routes can be trusted",
        summary=(
            f"Over {usual.size:,} displays of two clusters, this is how often each route picks another K than the "
            f"reference, with the worst cell in brackets: {', '.join(wrong)}. At alpha = {ALPHA} the tree holds a "
            f"median {apart:.0%} of the posterior when the clusters are 8 sd or more apart, but "
            f"{shares.sel(alpha=ALPHA).min():.0%} in the worst cell."
        ),
        claims=[
            Claim(
                "Keeping to Delaunay neighbours makes the first round's pairs grow linearly (Fig. 5.1).",
                f"They grow as N^{first[0]:.2f}, against N^{first[1]:.2f} for all pairs. Over the whole tree they grow "
                f"as N^{whole[0]:.2f}, since a large group has many neighbours. The bound falls by at most "
                f"{lost.max():.2f} nats.",
                bool(first[0] < 1.2),
            )
        ],
        panels=[
            Panel(
                "How often each route picks another number of components than the reference.",
                partial(
                    _maps,
                    changes,
                    list(ROUTES.values()),
                    "% of displays with another K",
                    cmap="Reds",
                    norm=Normalize(0, max(worst.max().item(), 1)),
                ),
                4.2,
            ),
            Panel(
                "The median share of the posterior over groupings that the greedy tree holds.",
                partial(
                    _maps,
                    shares,
                    [f"alpha = {a:g}" for a in ALPHAS],
                    "share in the tree",
                    cmap="viridis",
                    norm=Normalize(0, 1),
                ),
                4.2,
            ),
            Panel(
                "What keeping to Delaunay neighbours saves, and how often it moves the bound by over 0.01 nats.",
                partial(_neighbours, lost, costs),
                2.8,
            ),
        ],
        details=[
            Table("", ("objects", "route", "another K", "mean shift in p(K)", "median error (nats)"), by_route, 2)
        ],
        method=[
            f"Each cell has {grid.sizes['display']} displays of two equal Gaussian clusters: round ones explained by "
            "`Circular()`, or ones of aspect ratio 3 at random angles explained by `Elliptical()`. Priors are the "
            "defaults, and K runs from 1 to 3. The reference is the exact sum up to 16 dots, and SMC over groupings "
            "for 32 and 64, with a standard error of about 0.3 nats for K and at most about 1 for the shares.",
            "A choice within 0.1 nats plus two standard errors of the reference's counts as a tie, as in `validate`. "
            "The shift is the total variation distance. BIC has no prior, so its distance from the evidence depends on "
            "the prior: these maps are for the default one.",
        ],
    )
