"""Elliptical Gaussian clusters (Froyen 2014, section 2.5).

    Σ ~ InverseWishart(nu, scale·I)
    μ | Σ ~ N(mean, Σ/kappa)
    dot | μ, Σ ~ N(μ, Σ)

The PyMC model uses Bartlett's decomposition, which holds for any real nu > 1 where `pm.Wishart` needs an integer:
Σ⁻¹ = UᵀU with U = [[a, b], [0, c]], scale·a² ~ χ²(nu), scale·c² ~ χ²(nu - 1) and √scale·b ~ N(0, 1).

For n dots with mean x̄ and scatter S, let A = (S + kappa·n/(kappa + n)·(x̄ - mean)(x̄ - mean)ᵀ)/scale. Then

    p(dots) = (2π·scale)⁻ⁿ · kappa/(kappa + n) · Γ(nu + n - 1)/Γ(nu - 1) · |I + A|^-(nu + n)/2
"""

import math

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.clusters.gaussian import NU, Gaussian, spread
from gestaltzoo.models.contract import Tensor
from gestaltzoo.models.jit import inlined, jit
from gestaltzoo.models.scores import Moments, Score


class Elliptical(Gaussian):
    """Gaussian clusters of any shape: `Elliptical(mean, kappa, nu, scale)`. What is left out follows the display."""

    def prior(self) -> dict[str, Tensor]:
        import pymc as pm
        import pytensor.tensor as pt

        from gestaltzoo.models.clusters.transforms import RootTransform

        mean, kappa, nu, scale = self._hyperparameters()
        root = RootTransform()
        a = pt.sqrt(pm.ChiSquared("bartlett_x", nu, dims="object", default_transform=root) / scale)
        b = pm.Normal("bartlett_xy", dims="object") / pt.sqrt(scale)
        c = pt.sqrt(pm.ChiSquared("bartlett_y", nu - 1, dims="object", default_transform=root) / scale)
        offset = pm.Normal("offset", dims=("object", "axis")) / pt.sqrt(kappa)
        dy = offset[:, 1] / c
        dx = (offset[:, 0] - b * dy) / a
        center = pm.Deterministic("center", mean + pt.stack([dx, dy], axis=-1), dims=("object", "axis"))
        pm.Deterministic("sd", pt.stack([pt.sqrt(b**2 + c**2) / (a * c), 1 / c], axis=-1), dims=("object", "axis"))
        pm.Deterministic("correlation", -b / pt.sqrt(b**2 + c**2), dims="object")
        return {"center": center, "a": a, "b": b, "c": c}

    def logp(self, dots: Tensor, /, center: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
        import pytensor.tensor as pt

        dx, dy = dots[..., 0] - center[..., 0], dots[..., 1] - center[..., 1]
        return pt.log(a * c / (2 * np.pi)) - ((a * dx + b * dy) ** 2 + (c * dy) ** 2) / 2

    def random(self, rng: np.random.Generator, /, center: Floats, a: Floats, b: Floats, c: Floats) -> Floats:
        dy = rng.standard_normal(len(center)) / c
        dx = (rng.standard_normal(len(center)) - b * dy) / a
        return center + np.column_stack((dx, dy))

    def _closed_form(self, counts: Floats) -> tuple[Score, Floats]:
        return _score, np.cumsum(np.log(self.nu + counts - 2))


@inlined
def log_marginal(moments: Moments, constants: Floats) -> float:
    """The closed form, from a group's moments and a scorer's constants."""
    n, nu = moments[0], constants[NU]
    xx, xy, yy = spread(moments, constants)
    determinant = 1 + xx + yy + max(xx * yy - xy * xy, 0.0)  # rounding can leave |A| below 0 for dots in a row
    return float(constants[NU + int(n)] - (nu + n) / 2 * math.log(determinant))


@jit(_nrt=False)
def _score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    return log_marginal(moments, constants)
