"""Parts of a shape: circles of about one size, strung along an axis (after Froyen 2014, section 3.4.2).

A part explains each outline point's inscribed circle (see `displays.circles`). That is what makes it an account from
the inside: an axis that explains only rib lengths does as well by hugging one side. With lengths in RMS radii,

    τ² ~ ScaledInverseχ²(width_nu, width_noise²)
    μ | τ² ~ N(log `width`, (τ/width_noise)²)
    log radius | μ, τ² ~ N(μ, τ²)
    centre | radius: a point on the axis of `axis`, with noise σ·radius across it

The curvature levels off so that the arc's focus stays `CLEARANCE` such sds away. The density has a spike at the focus,
and the coinciding circles of a disc would otherwise have unbounded evidence there. The fast score leaves this out.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from gestaltzoo.displays.dots import canonical_order, center_and_size
from gestaltzoo.displays.outlines.circles import inscribed_circles
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import Guess, Tensor
from gestaltzoo.models.curves.axis import Curve
from gestaltzoo.models.curves.laplace import N_PRIOR, FittedAxis, fit_axis, gathered, unpack
from gestaltzoo.models.curves.ribs import Envelope
from gestaltzoo.models.curves.shaped import OnOutline
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import Moments, Scorer

if TYPE_CHECKING:
    from gestaltzoo.models.curves.published import PublishedPart

CLEARANCE = 5.0


@dataclass(frozen=True, kw_only=True)
class Part(OnOutline, Curve):
    """A part of an outline. What is left out follows the outline.

    Parameters
    ----------
    mean, spread, length, bend, wiggle
        The axis's prior, as for `Contour`.
    unit
        The unit of length. By default the outline's RMS radius.
    noise, nu
        The expected sd of circles' centres across the axis, in their radii, and that guess's degrees of freedom.
    width
        The expected radius, which may be off by a factor of e.
    width_noise, width_nu
        The expected sd of the log radius within a part, and that guess's degrees of freedom.
    """

    length: float = 0.6
    bend: float = 0.65
    wiggle: float = 0.14
    noise: float = 0.15
    nu: float = 8.0
    width: float = 0.17
    width_noise: float = 0.27
    width_nu: float = 45.0

    cost = 10.0
    explains = "inscribed circles"
    least_reach = 0.28
    bend_length = 0.27
    smoothness = 0.0
    n_wiggles = 2

    @staticmethod
    def published(**constants: float) -> "PublishedPart":
        """The score of Froyen (2014, Eq. 5.11), with the constants of section 3.4.2. It is not an evidence."""
        from gestaltzoo.models.curves.published import PublishedPart

        return PublishedPart(**constants)  # type: ignore[arg-type]

    def resolve(self, points: Floats) -> Self:
        if self.shape is not None and None not in (self.mean, self.spread, self.unit):
            return self
        shaped = self._with_shape(points)
        center, size = center_and_size(shaped.whole.points)
        mean = self.mean or (center[0], center[1])
        return replace(shaped, mean=mean, spread=self.spread or 0.8 * size, unit=self.unit or size)

    def rescaled(self, factor: float) -> Self:
        """The same class at a spatial scale √factor times as coarse."""
        return replace(super().rescaled(factor), width_noise=self.width_noise * math.sqrt(factor))

    @cached_property
    def _circles(self) -> Floats:
        return inscribed_circles(self.whole)

    def observed(self, points: Floats) -> Floats:
        """Each dot's circle (n, 3): its centre and log radius. Circles, as `random` draws them, stand as they are."""
        return points if points.shape[1] == 3 else self._circles[self.rows(points)]

    def prior(self) -> dict[str, Tensor]:
        import pymc as pm

        given = {"width": self.width * self._placement()[2], "width_noise": self.width_noise, "width_nu": self.width_nu}
        width, noise, nu = (pm.Data(name, np.float64(value)) for name, value in given.items())
        relative = pm.Data("relative_width", np.float64(self.width))
        unevenness = pm.Gamma("width_precision", nu / 2, nu / 2, dims="object") ** -0.5
        log_radius = pm.Normal("log_radius", pm.math.log(width), unevenness, dims="object")
        axis = self._declare_axis(CLEARANCE * pm.math.exp(log_radius - pm.math.log(width)) * relative)
        return axis | {"log_radius": log_radius, "log_radius_sd": noise * unevenness}

    def logp(self, dots: Tensor, /, sd: Tensor, log_radius: Tensor, log_radius_sd: Tensor, **axis: Tensor) -> Tensor:
        import pytensor.tensor as pt

        of_radius = -(((dots[..., 2] - log_radius) / log_radius_sd) ** 2) / 2 - pt.log(log_radius_sd)
        return self._on_axis(dots, sd * pt.exp(dots[..., 2]), axis) + of_radius - math.log(2 * math.pi) / 2

    def random(
        self, rng: np.random.Generator, /, sd: Floats, log_radius: Floats, log_radius_sd: Floats, **axis: Floats
    ) -> Floats:
        drawn = rng.normal(log_radius, log_radius_sd)
        return np.column_stack((self._draw_on_axis(rng, sd * np.exp(drawn), axis), drawn))

    def scorer(self, points: Floats) -> Scorer:
        """The constants are the prior, the log of the unit of area, and the radii's prior.

        A dot's statistics are its circle's centre, its log radius over `width`, and the square of that.
        """
        (mean, _, unit), circles = self._placement(), self.observed(points)
        excess = circles[:, 2] - math.log(unit * self.width)
        statistics = np.array([*((circles[:, :2] - mean) / unit).T, excess, excess**2])
        own = [2 * math.log(unit), math.log(self.width), self.width_noise**2, self.width_nu]
        return Scorer(_score, circles[:, :2] - circles[0, :2], np.append(self._constants(), own), True, statistics)

    def _fit(self, points: Floats) -> FittedAxis:
        scorer = self.scorer(points[canonical_order(points)])
        return _fit(np.arange(len(points)), scorer.statistics, scorer.constants)

    def guesses(self, points: Floats) -> list[Guess]:
        own = {"log_radius": self.observed(points)[:, 2].mean(), "width_precision": 1.0}
        return [Guess(values | own, steps) for values, steps in super().guesses(points)]

    def envelope(self, points: Floats) -> Envelope:
        """The axis and the widths that best explain the outline points (n, 2) of one part."""
        fit, radii = self._fit(points), np.exp(self.observed(points)[:, 2])
        in_order = points[np.argsort(self.rows(points))]
        axis, radius = self._trace(fit), float(np.median(radii))
        starts = [axis] + [0 * axis + axis.mean(axis=0)] * bool(np.linalg.norm(axis[-1] - axis[0]) < radius)  # a disc
        return min((Envelope.fit(each, radius, in_order, self._placement()[2]) for each in starts), key=lambda e: e.sd)

    def sketch(self, points: Floats) -> list[Floats]:
        return self.envelope(points).sketch(points)

    def log_field(self, points: Floats, where: Floats) -> Floats:
        if len(points):
            return self.envelope(points).log_density(where)
        mean, spread, unit = self._placement()
        variance = spread**2 + ((self.least_reach + self.length) * unit) ** 2 / 6 + (self.width * unit) ** 2
        return np.asarray(-np.square(where - mean).sum(axis=1) / (2 * variance) - math.log(2 * math.pi * variance))


@jit()
def _fit(members: Ints, statistics: Floats, constants: Floats) -> FittedAxis:
    weights = np.empty(len(members))
    for i, row in enumerate(members):
        weights[i] = math.exp(-statistics[2, row] - constants[N_PRIOR + 1])
    return fit_axis(gathered(members, statistics, 0), weights, unpack(constants))


@jit()
def _score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    fit, n, total, squares = _fit(members, statistics, constants), len(members), sums[2], sums[3]
    log_area, expected, variance, nu = constants[N_PRIOR : N_PRIOR + 4]
    scatter = (squares - total**2 / (n + variance)) / (nu * variance)
    of_radii = math.lgamma((nu + n) / 2) - math.lgamma(nu / 2) - (nu + n) / 2 * math.log1p(scatter)
    of_radii -= (n * math.log(math.pi * nu * variance) + math.log1p(n / variance)) / 2
    return float(fit.log_evidence + of_radii - total - n * (expected + log_area))
