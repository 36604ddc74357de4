"""Clutter: dots scattered over the whole field, with no structure of their own.

The field is an ellipse with a flat top and soft edges. With m a dot's distance from its centre, in its semi-axes,

    λ ~ Gamma(nu, nu)
    p(dot | λ) = 2√λ/(π^(3/2)·a·b) · exp(-λ·m⁴)

so for n dots

    p(dots) = (2/(π^(3/2)·a·b))ⁿ · nu^nu/Γ(nu) · Γ(nu + n/2)/(nu + Σm⁴)^(nu + n/2)
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.dots import canonical_order, center_and_size
from gestaltzoo.displays.plane import as_complex, as_pairs, as_position
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import ObjectClass, Tensor
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import Moments, Scorer

SEMI_AXIS = math.sqrt(2 * math.sqrt(math.pi))  # in sds
MARGIN, WIDEST_MARGIN = 15.0, 0.4  # in RMS radii, the first over N: doubt about where a flat field ends falls as 1/N


@dataclass(frozen=True, kw_only=True)
class Clutter(ObjectClass):
    """Dots that belong to nothing. Use it in `AnyOf`, as the background of other objects.

    Parameters
    ----------
    mean
        The field's centre, (x, y). By default the display's centroid.
    axes, angle
        The field's two semi-axes, and the direction of the first in radians. By default they are those of the
        display's covariance, with a margin that shrinks as the dots grow in number and show where the field ends.
    nu
        How firmly the field's size is known.
    """

    mean: tuple[float, float] | None = None
    axes: tuple[float, float] | None = None
    angle: float = 0.0
    nu: float = 100.0

    cost = 0.05

    def __post_init__(self) -> None:
        object.__setattr__(self, "nu", number_above("nu", self.nu, 0))
        object.__setattr__(self, "angle", number_above("angle", self.angle, -math.inf))
        if self.mean is not None:
            object.__setattr__(self, "mean", as_position("mean", self.mean))
        if self.axes is not None:
            object.__setattr__(self, "axes", tuple(number_above("axes", a, 0) for a in as_position("axes", self.axes)))

    def resolve(self, points: Floats) -> Self:
        center, size = center_and_size(points)
        placed = replace(self, mean=self.mean or (center[0], center[1]))
        if self.axes is not None:
            return placed
        stretch = np.mean(as_complex((points[canonical_order(points)] - center) / size) ** 2)
        sds = np.sqrt(np.maximum(1 + np.array([1, -1]) * abs(stretch), 0) / 2)
        a, b = SEMI_AXIS * size * (sds + min(MARGIN / len(points), WIDEST_MARGIN))
        return replace(placed, axes=(a, b), angle=float(np.angle(stretch)) / 2)

    def rescaled(self, factor: float) -> Self | None:
        return self.axes and replace(self, axes=(self.axes[0] * factor**0.5, self.axes[1] * factor**0.5))

    def _field(self) -> tuple[Floats, Floats]:
        if self.mean is None or self.axes is None:
            raise InputError("mean and axes follow a display: give both, or call resolve(points) first.")
        return np.array(self.mean), np.array(self.axes)

    def prior(self) -> dict[str, Tensor]:
        import pymc as pm

        mean, axes = (pm.Data(name, value) for name, value in zip(("mean", "axes"), self._field(), strict=True))
        nu, angle = pm.Data("nu", np.float64(self.nu)), pm.Data("angle", np.float64(self.angle))
        size = pm.Gamma("tightness", nu, nu, dims="object") ** -0.25
        ones = pm.math.ones_like(size)
        return {"center": ones[:, None] * mean, "angle": ones * angle, "a": size * axes[0], "b": size * axes[1]}

    def logp(self, dots: Tensor, /, center: Tensor, angle: Tensor, a: Tensor, b: Tensor) -> Tensor:
        import pytensor.tensor as pt

        dx, dy, cos, sin = dots[..., 0] - center[..., 0], dots[..., 1] - center[..., 1], pt.cos(angle), pt.sin(angle)
        square = ((cos * dx + sin * dy) / a) ** 2 + ((cos * dy - sin * dx) / b) ** 2
        return -pt.log(np.pi**1.5 * a * b / 2) - square**2

    def random(self, rng: np.random.Generator, /, center: Floats, angle: Floats, a: Floats, b: Floats) -> Floats:
        z = rng.gamma(0.5, size=len(a)) ** 0.25 * np.exp(2j * np.pi * rng.random(len(a)))
        return as_pairs(as_complex(center) + np.exp(1j * angle) * (a * z.real + 1j * b * z.imag))

    def log_marginal(self, points: Floats) -> float:
        return self.scorer(points).of(np.arange(len(points)))

    def scorer(self, points: Floats) -> Scorer:
        """A dot's statistic is its m⁴."""
        mean, (a, b) = self._field()
        z = as_complex(points - mean) * np.exp(-1j * self.angle)
        fourth = ((z.real / a) ** 2 + (z.imag / b) ** 2) ** 2
        constants = np.array([self.nu, math.log(2 / (math.pi**1.5 * a * b * math.sqrt(self.nu))), math.lgamma(self.nu)])
        return Scorer(_score, points - points[0], constants, False, fourth[None])


@jit()
def _score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    n, nu = moments[0], constants[0]
    shape = nu + n / 2
    return float(n * constants[1] + math.lgamma(shape) - constants[2] - shape * math.log1p(max(sums[0], 0.0) / nu))
