"""The curved axis that contours and parts share: a circular arc, and a polynomial wiggle across it.

In complex numbers, an arc with midpoint c, heading φ and curvature κ gives the plane the coordinates w = u + iv:

    point = c + exp(iφ)·(exp(iκw) - 1)/(iκ),    |κu| < π

u runs along the arc and v across it. The map is one to one, with Jacobian exp(-2κv), so a density of (u, v) is a
normalised density of points, however the axis bends. With t = u/reach,

    t ~ exp(-t⁴), a flat-topped taper, cut off where the arc would close on itself
    v | t ~ N(Σ wiggleₖ·Qₖ(t), σ²),    k = 3, 4, ...

The Qₖ are those of `basis`, and wiggleₖ is about that wiggle's RMS size. With lengths in the class's unit,

    c ~ N(mean, spread²·I)
    φ ~ Uniform over half a turn
    reach - its least value ~ Gamma(2, mean `length`)
    σ² ~ ScaledInverseχ²(nu, noise²)
    κ ~ N(0, (σ/noise · bend/(reach + bend_length))²)
    wiggleₖ ~ N(0, (σ/noise · wiggle·reach/k/(1 + (k·smoothness/reach)²))² + (σ/4)²)

`length` plays the part of λ₁ in Froyen (2014, section 3.3.3), and `bend` and `wiggle` that of λ₂.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.polynomial.polynomial import polyval

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.dots import canonical_order
from gestaltzoo.displays.plane import as_complex, as_pairs, as_position
from gestaltzoo.displays.types import Floats
from gestaltzoo.models.contract import Guess, ObjectClass, Tensor
from gestaltzoo.models.curves.basis import MONOMIALS, TAPER_AREA, WIGGLE_FLOOR

if TYPE_CHECKING:
    from gestaltzoo.models.curves.laplace import FittedAxis

FIRST_HEADING = -1.0  # radians. The posterior is cut in two here, so it is an angle that few displays have.


@dataclass(frozen=True, kw_only=True)
class Curve(ObjectClass):
    """An object built on an axis. `mean`, `spread` and `unit` are in the display's units, and the rest in `unit`."""

    mean: tuple[float, float] | None = None
    spread: float | None = None
    unit: float | None = None
    length: float
    bend: float
    wiggle: float
    noise: float
    nu: float

    score_is = "laplace"
    linked = True
    least_reach: ClassVar[float]
    bend_length: ClassVar[float]
    smoothness: ClassVar[float]
    n_wiggles: ClassVar[int]

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.name not in ("mean", "shape") and not (value is None and each.default is None):
                object.__setattr__(self, each.name, number_above(each.name, value, 0))
        if self.mean is not None:
            object.__setattr__(self, "mean", as_position("mean", self.mean))

    def rescaled(self, factor: float) -> Self:
        return replace(self, noise=self.noise * math.sqrt(factor))

    def _placement(self) -> tuple[Floats, float, float]:
        """`mean`, `spread` and `unit`, which must be known by now."""
        if self.mean is None or self.spread is None or self.unit is None:
            raise InputError("mean, spread and unit follow a display: give all three, or call resolve(points) first.")
        return np.array(self.mean), self.spread, self.unit

    def _declare_axis(self, thickness: Tensor = None) -> dict[str, Tensor]:
        """The axis's priors. The parameters returned, all but `sd`, are in the display's units.

        Given a `thickness` in `unit`, the curvature levels off at 1/(thickness·σ).
        """
        import pymc as pm
        import pytensor.tensor as pt

        own = {name: getattr(self, name) for name in ("length", "bend", "wiggle", "noise", "nu")}
        given = dict(zip(("mean", "spread", "unit"), self._placement(), strict=True)) | own
        mean, spread, unit, length, bend, wiggle, noise, nu = (
            pm.Data(name, np.asarray(value, dtype=np.float64)) for name, value in given.items()
        )
        orders = np.arange(3, 3 + self.n_wiggles)
        model = pm.modelcontext(None)
        model.add_coord(by_order := f"{self.name}_order", orders)

        offset = pm.Normal("offset", dims=("object", "axis"))
        heading = pm.Uniform("heading", FIRST_HEADING, FIRST_HEADING + np.pi, dims="object", default_transform=None)
        reach = self.least_reach + length / 2 * pm.Gamma("extra_reach", 2.0, 1.0, dims="object")
        roughness = pm.Gamma("relative_precision", nu / 2, nu / 2, dims="object") ** -0.5
        turn = pm.Normal("turn", 0, roughness * bend / (reach + self.bend_length), dims="object")
        if thickness is not None:
            turn = turn / pt.sqrt(1 + (turn * thickness * noise * roughness) ** 2)
        sizes = wiggle * reach[:, None] / orders / (1 + (orders * self.smoothness / reach[:, None]) ** 2)
        sizes = roughness[:, None] * pt.sqrt(sizes**2 + (WIGGLE_FLOOR * noise) ** 2)
        wiggles = pm.Normal("wiggles", 0, sizes, dims=("object", by_order))
        monomials = MONOMIALS[: self.n_wiggles, : self.n_wiggles + 3]
        return {
            "center": pm.Deterministic("center", mean + spread * offset, dims=("object", "axis")),
            "heading": heading,
            "curvature": pm.Deterministic("curvature", pt.switch(pt.eq(turn, 0), 1e-12, turn) / unit, dims="object"),
            "reach": pm.Deterministic("reach", unit * reach, dims="object"),
            "polynomial": unit * (wiggles[:, :, None] * monomials).sum(axis=1),
            "sd": noise * roughness,
            "mass": pt.gammainc(0.25, pt.minimum((np.pi / (turn * reach)) ** 4, 50.0)),
        }

    def _on_axis(self, points: Tensor, sd: Tensor, axis: dict[str, Tensor]) -> Tensor:
        """The log density of points that lie about `sd` from the axis."""
        import pytensor.tensor as pt

        dx, dy = (points[..., i] - axis["center"][..., i] for i in range(2))
        k, cos, sin = axis["curvature"], pt.cos(axis["heading"]), pt.sin(axis["heading"])
        x, y = k * (cos * dx + sin * dy), k * (cos * dy - sin * dx)
        log_square = pt.log1p(x**2 + y**2 - 2 * y)
        t, wiggle = pt.arctan2(x, 1 - y) / (k * axis["reach"]), 0.0
        for power in reversed(range(self.n_wiggles + 3)):
            wiggle = wiggle * t + axis["polynomial"][..., power]
        normaliser = pt.log(math.sqrt(2 * math.pi) * TAPER_AREA * axis["reach"] * axis["mass"] * sd)
        return -(((log_square / (2 * k) + wiggle) / sd) ** 2) / 2 - t**4 - log_square - normaliser

    @staticmethod
    def _draw_on_axis(rng: np.random.Generator, sd: Floats, axis: dict[str, Floats]) -> Floats:
        from scipy.special import gammaincinv

        t = gammaincinv(0.25, axis["mass"] * rng.random(len(sd))) ** 0.25 * rng.choice((-1, 1), len(sd))
        w = t * axis["reach"] + 1j * rng.normal(polyval(t, axis["polynomial"].T, tensor=False), sd)
        return as_pairs(_bent(w, as_complex(axis["center"]), np.exp(1j * axis["heading"]), axis["curvature"]))

    def log_marginal(self, points: Floats) -> float:
        return self.scorer(points[canonical_order(points)]).of(np.arange(len(points)))

    def _constants(self) -> Floats:
        """The fields of `integrals.Prior`."""
        _, spread, unit = self._placement()
        shape = (self.least_reach, self.length, self.bend, self.bend_length, self.wiggle, self.smoothness)
        return np.array([spread / unit, *shape, self.noise, self.nu, self.n_wiggles])

    @abstractmethod
    def _fit(self, points: Floats) -> "FittedAxis":
        """The most probable axis of a group, in `unit` about `mean`."""

    def guesses(self, points: Floats) -> list[Guess]:
        fit, (_, spread, unit) = self._fit(points), self._placement()
        turns, heading = divmod(np.angle(fit.arc.direction) - FIRST_HEADING, np.pi)
        common = {"offset": as_pairs(np.array(fit.arc.center)) * unit / spread, "relative_precision": 1.0}
        common["extra_reach"] = (fit.reach - self.least_reach) * 2 / self.length
        # Half a turn gives the same curve with u and v negated. Near the end of the heading's range, both count.
        ways = [(heading, turns)] + [(heading + np.pi * np.sign(1 - heading), turns + 1)] * bool(np.sin(heading) < 0.3)
        slack = fit.reach / (len(points) + 3) ** 0.5 / 2
        steps = {
            "offset": as_pairs(np.array(fit.arc.direction)) * slack * unit / spread,
            "extra_reach": min(slack / (fit.reach - self.least_reach), 0.8),
            "relative_precision": (2 / (self.nu + len(points))) ** 0.5,
        }
        turned = [
            {
                "heading": FIRST_HEADING + angle,
                "turn": fit.arc.curvature * (-1) ** half_turns,
                "wiggles": fit.wiggles * (-1.0) ** (half_turns * np.arange(self.n_wiggles)),
            }
            for angle, half_turns in ways
        ]
        return [Guess(common | each, steps) for each in turned]

    def _trace(self, fit: "FittedAxis", n: int = 33) -> Floats:
        """A fitted axis as a line (n, 2), from its first point to its last."""
        (mean, _, unit), u = self._placement(), np.linspace(fit.along.min(), fit.along.max(), n)
        wiggle = polyval(u / fit.reach, fit.wiggles @ MONOMIALS[: self.n_wiggles])
        return mean + unit * as_pairs(_bent(u + 1j * wiggle, *fit.arc))


def _bent(w: Tensor, center: Tensor, direction: Tensor, curvature: Tensor) -> Tensor:
    return center + direction * np.expm1(1j * curvature * w) / (1j * curvature)
