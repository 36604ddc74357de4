"""The orientation of a display's main object, averaged over the posterior on groupings.

Cohen, Singh and Maloney (2008) found that people discount a sub-cluster by how likely it is to be an object of its
own, and called for a generative model that does so. Here the main object is the largest group of each grouping, and
a dot's weight is the probability that it belongs to that group. The estimate is the axis of that group's mean scatter
matrix, so a grouping whose main group is round, and has no axis to speak of, has little say.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import as_points, center_and_size
from gestaltzoo.displays.labels import group_sizes
from gestaltzoo.displays.types import Floats, Ints, Seed
from gestaltzoo.inference.questions.groupings import group
from gestaltzoo.inference.results.result import Result
from gestaltzoo.inference.results.tables import Section, Table, counted, probability
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.processes import as_prior
from gestaltzoo.observers.axes import major_axis, principal_axis, robust_axis, scatter, wrapped

ALPHA = 16.0
SAMPLING = {"draws": 125, "particles": 32}  # the evidence itself is not needed
SHOWN = 12


def orientation_prior(points: Floats) -> Elliptical:
    """Broad objects, so that a region filled evenly with dots stays whole. The prior for counting breaks it up."""
    return Elliptical(nu=3, kappa=0.015, scale=2 * center_and_size(points)[1] ** 2)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Orientation(Result):
    """Orientations are in degrees anticlockwise from the x axis, in (-90, 90].

    Attributes
    ----------
    angle
        The main group's principal axis, averaged over groupings. NaN if the dots have no longest direction.
    sd
        The circular sd of the main object's orientation: the doubt about its dots, and about its axis given them.
    grouping_sd
        The first of those alone.
    se
        The Monte Carlo error of `angle`.
    weights
        (N,): the probability that each dot belongs to the main group.
    draws
        The main object's orientation, from the posterior.
    principal_axis, robust_axis
        The axis of all the dots, and Huber's.
    """

    points: Floats
    angle: float
    sd: float
    grouping_sd: float
    se: float
    weights: Floats
    draws: Floats
    principal_axis: float
    robust_axis: float
    method: str

    dims: ClassVar = {"weights": ("dot",)}

    def record(self) -> dict[str, Any]:
        """The angle comes first, so that a tidy table has a row a display."""
        return {"angle": self.angle} | super().record()

    @property
    def verdict(self) -> str:
        if math.isnan(self.angle):
            return "The dots have no longest direction, so they have no orientation."
        held = f"{self.weights.sum():.1f} of the {counted(len(self.points), 'dot')}"
        return f"The main object lies at {self.angle:.1f}° (sd {self.sd:.1f}°), and holds on average {held}."

    def sections(self) -> list[Section]:
        def degrees(value: float) -> str:
            return f"{value:.2f}" if math.isfinite(value) else "none"

        rows = [
            (f"main object, by {self.method}", *map(degrees, (self.angle, self.sd, self.grouping_sd, self.se))),
            ("principal axis of all dots", degrees(self.principal_axis), "", "", ""),
            ("Huber's robust axis", degrees(self.robust_axis), "", "", ""),
        ]
        header = ("estimate", "angle", "sd", "sd from grouping", "Monte Carlo error")
        lightest = [
            (str(row), *(f"{x:.6g}" for x in self.points[row]), probability(self.weights[row]))
            for row in np.argsort(self.weights, kind="stable")[:SHOWN]
            if self.weights[row] < 0.5
        ]
        title = f"{counted(int((self.weights < 0.5).sum()), 'dot')} of weight below 0.5, lightest first:"
        return [
            Table("Orientation, in degrees anticlockwise from the x axis:", header, rows),
            *([Table(title, ("row (from 0)", "x", "y", "weight"), lightest)] if lightest else []),
        ]

    def _summary(self) -> dict[str, Any]:
        names = ("angle", "sd", "grouping_sd", "se", "weights", "principal_axis", "robust_axis", "method")
        return {name: getattr(self, name) for name in names}


def orient(
    dots: ArrayLike,
    objects: Elliptical | None = None,
    alpha: Any = None,
    *,
    prior: GroupingPrior | None = None,
    method: str = "auto",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **options: Any,
) -> Orientation:
    """The orientation of the main object, its uncertainty, and each dot's weight in it.

    By default, objects are `Elliptical(nu=3, kappa=0.015, scale=2R²)`, with R the display's RMS radius, and `alpha` is
    16. The other arguments are those of `group`.
    """
    points = as_points(dots)
    objects = orientation_prior(points) if objects is None else objects
    if not isinstance(objects, Elliptical):
        raise InputError(f"An orientation needs elliptical objects, not {objects!r}.")
    objects, options = objects.resolve(points), (SAMPLING if method in ("auto", "smc") else {}) | options
    prior = as_prior(prior, ALPHA if alpha is None and prior is None else alpha)
    found = group(
        points,
        objects,
        prior=prior,
        method=method,
        random_seed=random_seed,
        progressbar=progressbar,
        cores=cores,
        **options,
    )
    center, size = center_and_size(points)
    unit = (points - center) / size
    rng = np.random.default_rng((found.settings["random_seed"], 2))
    main = _main_groups(found.draws, rng)
    scatters = scatter(unit, main)
    axes = np.where(np.isnan(major_axis(scatters)), 0, scatters[:, 0, 0] - scatters[:, 1, 1] + 2j * scatters[:, 0, 1])
    angle, grouping_sd = _mean_and_sd(axes)
    across = (axes / axes.mean()).imag if not math.isnan(angle) else np.full(len(axes), np.nan)
    error = found.sample.error(lambda rows: across[rows].sum()) if found.sample else across.std() / len(across) ** 0.5
    se = math.degrees(error / 2)

    (mean, scale), counts = objects.placement(), main.sum(axis=1)
    offsets = (main @ unit / counts[:, None] - (mean - center) / size) / np.sqrt(1 / objects.kappa + 1 / counts)[
        :, None
    ]
    scales = scatters + offsets[:, :, None] * offsets[:, None] + scale / size**2 * np.eye(2)
    draws = _draw_axes(scales, objects.nu + counts, rng)

    notes = []
    if math.isnan(principal_axis(points)) and not se < 7:  # the dots are symmetric, and what the draws show is chance
        angle = se = math.nan
    elif grouping_sd > 25 or se > 2:
        notes.append("The groupings disagree about the main object, so its mean angle says little; see the draws.")
    if found.method == "bhc":
        notes.append("Only the groupings that are consistent with the greedy tree are averaged over.")
    return Orientation(
        points=points, angle=angle, sd=_mean_and_sd(np.exp(2j * np.radians(draws)))[1], grouping_sd=grouping_sd, se=se,
        weights=main.mean(axis=0), draws=draws, principal_axis=principal_axis(points),
        robust_axis=robust_axis(points).angle, method=found.method, notes=tuple(notes), settings=found.settings,
    )  # fmt: skip


def _main_groups(groupings: Ints, rng: np.random.Generator) -> Floats:
    """(draws, N): 1 for the dots of the group that has most. Of equal groups, each is as likely."""
    sizes = group_sizes(groupings)
    main = (sizes + rng.random(sizes.shape)).argmax(axis=1)
    return np.asarray(groupings == main[:, None], dtype=np.float64)


def _mean_and_sd(doubled: np.ndarray) -> tuple[float, float]:
    """Of orientations held as complex numbers at twice their angle, each weighted by its modulus."""
    length = min(abs(doubled.sum()) / max(np.abs(doubled).sum(), 1e-300), 1.0)
    if length < 1e-9:
        return math.nan, math.inf
    return float(wrapped(np.angle(doubled.mean(), deg=True) / 2)), math.degrees(math.sqrt(math.log(1 / length) / 2))


def _draw_axes(scales: Floats, dofs: Floats, rng: np.random.Generator) -> Floats:
    """The major axis of one Σ ~ InverseWishart(dof, scale) for each of `scales` (draws, 2, 2), after Bartlett."""
    factors = np.zeros_like(scales)
    factors[:, 0, 0], factors[:, 1, 1] = np.sqrt(rng.chisquare(dofs)), np.sqrt(rng.chisquare(dofs - 1))
    factors[:, 0, 1] = rng.standard_normal(len(dofs))
    roots = np.linalg.cholesky(scales) @ np.linalg.inv(factors)
    return major_axis(roots @ roots.transpose(0, 2, 1))
