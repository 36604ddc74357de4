"""Circular Gaussian clusters (Froyen 2014, section 2.5).

    σ² ~ InverseGamma(nu, scale)
    μ | σ² ~ N(mean, σ²/kappa·I)
    dot | μ, σ² ~ N(μ, σ²·I)

This is the elliptical prior conditioned on roundness, so with equal arguments the Bayes factor between the two
classes is about shape alone. For n dots with mean x̄ and scatter S, let
A = (S + kappa·n/(kappa + n)·(x̄ - mean)(x̄ - mean)ᵀ)/scale. Then

    p(dots) = (2π·scale)⁻ⁿ · kappa/(kappa + n) · Γ(nu + n)/Γ(nu) · (1 + tr A/2)^-(nu + n)
"""

import math

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.clusters.gaussian import NU, Gaussian, spread
from gestaltzoo.models.contract import Tensor
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import Moments, Score


class Circular(Gaussian):
    """Round Gaussian clusters: `Circular(mean, kappa, nu, scale)`. What is left out follows the display."""

    circular = True

    def prior(self) -> dict[str, Tensor]:
        import pymc as pm

        mean, offset, sd = self._size()
        center = pm.Deterministic("center", mean + offset * sd[:, None], dims=("object", "axis"))
        return {"center": center, "sd": sd}

    def logp(self, dots: Tensor, /, center: Tensor, sd: Tensor) -> Tensor:
        import pytensor.tensor as pt

        dx, dy = dots[..., 0] - center[..., 0], dots[..., 1] - center[..., 1]
        return -pt.log(2 * np.pi * sd**2) - (dx**2 + dy**2) / (2 * sd**2)

    def random(self, rng: np.random.Generator, /, center: Floats, sd: Floats) -> Floats:
        return rng.normal(center, sd[:, None])

    def _closed_form(self, counts: Floats) -> tuple[Score, Floats]:
        return _score, np.cumsum(np.log(self.nu + counts - 1))


@jit(_nrt=False)
def _score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    n, nu = moments[0], constants[NU]
    xx, _, yy = spread(moments, constants)
    return float(constants[NU + int(n)] - (nu + n) * math.log(1 + (xx + yy) / 2))
