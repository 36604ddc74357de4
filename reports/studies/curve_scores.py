"""SMC, Laplace and the published score side by side, and where the published score changes a grouping."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.displays.stimuli.specimens import CONTOURS, PART_COUNTS, dotted, silhouette, wandering
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.outlines.parts import parts
from gestaltzoo.inference.questions.components import evidence
from gestaltzoo.inference.questions.groupings import group
from gestaltzoo.inference.results.tables import Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.models.contract import ObjectClass, ScoredClass, with_model
from gestaltzoo.models.curves.contour import Contour
from gestaltzoo.models.curves.part import Part
from gestaltzoo.models.curves.published import Published
from gestaltzoo.reports.drawing import draw_display
from gestaltzoo.reports.figures.curves import tidy
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.study import Claim, Setup, Study

SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 40)
REPEATS, DISPLAYS = 2, 20
NOISE = 0.03  # on a shape about 7 long


class Scores(NamedTuple):
    """One group, by each route. `published` is in its own unit."""

    n: int
    smc: float
    se: float
    reliable: bool
    laplace: float
    published: float


class Shown(NamedTuple):
    """One specimen: how often each score finds the plain number of groups, and the first display's groupings."""

    name: str
    plain: int
    counts: Ints
    """(displays, 3): by the zoo's class, by its greedy tree alone, and by the published score."""
    points: Floats
    found: list[tuple[Ints, ScoredClass]]


def _score(task: tuple[str, int, int]) -> Scores:
    kind, n, seed = task
    rng = np.random.default_rng(seed)
    if kind == "contour":
        dots = wandering(n, random_seed=rng)
        own: ObjectClass = Contour().resolve(dots)
        published: Published = Contour.published().resolve(dots)
    else:
        found = parts(silhouette(list(PART_COUNTS)[rng.integers(len(PART_COUNTS))], NOISE, rng), progressbar=False)
        large = np.flatnonzero(np.bincount(found.labels) >= min(n, int(np.bincount(found.labels).max())))
        dots = rng.permutation(found.points[found.labels == rng.choice(large)])[:n]
        own, published = with_model(found.objects), Part.published().resolve(found.points)
    sampled = evidence(dots, own, method="smc", draws=1, target_se=0.15, random_seed=seed, progressbar=False, cores=1)
    fast = (each.log_marginal(dots) for each in (own, published))
    return Scores(len(dots), sampled.log_evidence, sampled.se, sampled.reliable, *fast)


def _specimen(task: tuple[str, int, int]) -> Shown:
    name, displays, seed = task
    rng, counts, first = np.random.default_rng(seed), [], None
    own, paper = (Part(), Part.published()) if name in PART_COUNTS else (Contour(), Contour.published())
    routes: list[tuple[ScoredClass, float, str]] = [(own, 0.5, "auto"), (own, 0.5, "bhc"), (paper, paper.alpha, "bhc")]
    for _ in range(displays):
        if name in PART_COUNTS:
            dots, count = silhouette(name, NOISE, rng).points, PART_COUNTS[name]
        else:
            dots, truth = dotted(name, random_seed=rng)
            count = int(truth.max()) + 1
        found = [group(dots, objects, alpha, method=method, progressbar=False) for objects, alpha, method in routes]
        counts.append([each.labels.max() + 1 for each in found])
        first = first or (dots, [(each.labels, each.objects) for each in found[::2]])
    assert first
    return Shown(name, count, np.array(counts), *first)


def _errors(by_kind: dict[str, list[Scores]]) -> Panel:
    def draw(figure: FigureBase) -> None:
        left, right = figure.subplots(1, 2)
        for (kind, scores), color in zip(by_kind.items(), COLORS, strict=False):
            n, smc, se, _, laplace, published = np.array(scores).T
            left.errorbar(n, laplace - smc, 2 * se, fmt="o", color=color, markersize=4, label=kind)
            right.plot(n, published - smc, "o", color=color, markersize=4)
        for axes, label in (left, "Laplace"), (right, "published score"):
            axes.axhline(0, color="#999999", linewidth=0.8)
            axes.set(xlabel="dots in the group", ylabel=f"{label} minus SMC (nats)")
        left.legend()

    caption = (
        "Each fast score against SMC, ± 2 se. The published score is a density of other data, so its gap is not an "
        "error; what matters is that the gap is not proportional to the number of dots, so it does not cancel between "
        "groupings."
    )
    return Panel(caption, draw, 3.2)


def _gallery(shown: list[Shown], caption: str) -> Panel:
    def draw(figure: FigureBase) -> None:
        for column, each in zip(figure.subplots(2, len(shown), squeeze=False).T, shown, strict=True):
            for axes, (labels, objects), whose in zip(column, each.found, (each.name, "published"), strict=True):
                draw_display(axes, each.points, labels, objects, f"{whose}: {labels.max() + 1}")
                axes.collections[0].set(sizes=[7])
                tidy(axes, each.points)

    return Panel(caption, draw, 3.6)


def run(setup: Setup) -> Study:
    sizes, repeats, displays = ((3,), 1, 1) if setup.quick else (SIZES, REPEATS, DISPLAYS)
    kinds, names = (("contour",), ("gap", "tube")) if setup.quick else (("contour", "part"), (*CONTOURS, *PART_COUNTS))
    seeds = iter(np.random.default_rng(setup.seed).integers(2**32, size=1000).tolist())
    by_kind = {
        kind: in_parallel(
            _score, [(kind, n, next(seeds)) for n in sizes * repeats], setup.cores, "SMC on curves", setup.progressbar
        )
        for kind in kinds
    }
    tasks = [(name, displays, next(seeds)) for name in names]
    shown = in_parallel(_specimen, tasks, setup.cores, "Grouping the specimens", setup.progressbar)

    claims = []
    for kind, scores in by_kind.items():
        _, smc, se, reliable, laplace, _ = np.array(scores).T
        gaps = np.abs(laplace - smc)
        precise = f"largest se {se.max():.2f} nats; {reliable.sum():.0f} of {len(se)} runs reliable"
        close = f"median distance {np.median(gaps):.2f} nats, largest {gaps.max():.2f}"
        claims += [
            Claim(f"SMC gives a {kind}'s evidence to 0.3 nats", precise, bool(se.max() <= 0.3)),
            Claim(f"Laplace's score of a {kind} is typically within 1 nat", close, bool(np.median(gaps) <= 1)),
        ]
    right = {each.name: (each.counts == each.plain).mean(axis=0) for each in shown}
    changed = [name for name, shares in right.items() if shares[0] - shares[2] > 0.25]
    where = f"the number of groups differs on: {', '.join(changed)}" if changed else "no specimen changes"
    claims.append(Claim("The published score groups as a proper evidence does", where, not changed))
    rows = [
        (
            each.name,
            str(each.plain),
            *(f"{share:.0%}" for share in right[each.name]),
            f"{np.median(each.counts[:, 2]):g}",
        )
        for each in shown
    ]
    header = ("specimen", "groups", "zoo's class", "its greedy tree", "published", "published count")
    galleries = {"Contours": CONTOURS, "Parts": PART_COUNTS}
    return Study(
        title="Three scores of a curve",
        summary="The dissertation scores a curve by a maximum, and does not check it. The zoo's classes are proper "
        "models, whose Laplace scores are checked here against SMC. With the published score in their place, "
        f"{where}.",
        claims=claims,
        panels=[
            _errors(by_kind),
            *(
                _gallery([each for each in shown if each.name in kept], f"{title}: ours above, and published below.")
                for title, kept in galleries.items()
            ),
        ],
        details=[
            Table(f"How often each route finds the plain number of groups, in {displays} displays:", header, rows)
        ],
        method=[
            f"Groups have {', '.join(map(str, sizes))} dots, {repeats} of each size. A contour's dots are 1 apart "
            "along a wandering curve, with jitter 0.05. A part's are drawn from one part of a specimen shape with "
            f"noise {NOISE}.",
            "`Contour()` and `Part()` have their defaults, with alpha = 0.5. Those defaults were tuned on displays "
            "of these kinds. The published score has the dissertation's constants and alphas (0.1 and 0.001), with "
            "the dots' spacing, or a quarter of the outline's RMS radius, as its unit, and it uses the greedy tree.",
        ],
    )
