"""Gaussian clusters with a prior on their aspect ratio, between circular and elliptical (Froyen 2014, appendix 5.2).

    σ² ~ InverseGamma(nu, scale)
    cosh(log aspect) - 1 ~ Exponential(rate = roundness), and the angle is uniform
    Σ = σ²·R(angle)·diag(aspect, 1/aspect)·R(angle)ᵀ
    μ | Σ ~ N(mean, Σ/kappa)
    dot | μ, Σ ~ N(μ, Σ)

`aspect` is the ratio of the two sds. As `roundness` grows, the class becomes `Circular`. It is not conjugate, but
given τ = scale/σ² the shape integrates out. With A as in `Circular`, c = roundness, and b² = c² + c·τ·tr A + τ²·|A|,

    p(dots) = (2π·scale)⁻ⁿ · kappa/(kappa + n) · 1/Γ(nu) · ∫ τ^(nu + n) · exp(c - b - τ) · c/b · d log τ

The integrand is log-concave, and the trapezoid rule about its peak is accurate to 1e-9.
"""

import math
from dataclasses import dataclass

import numpy as np

from gestaltzoo.displays.checks import number_above
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.clusters.gaussian import NU, Gaussian, spread
from gestaltzoo.models.contract import Tensor
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import Moments, Score, Scorer


@dataclass(frozen=True)
class AspectRatio(Gaussian):
    """Gaussian clusters whose elongation has a prior: `AspectRatio(mean, kappa, nu, scale, roundness)`.

    The prior's median aspect ratio is 2.3 at the default `roundness` of 2, 1.4 at 12, and 7 at 0.27. The PyMC model's
    posterior holds each object's `aspect` and `angle`.
    """

    roundness: float = 2.0

    cost = 0.6

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "roundness", number_above("roundness", self.roundness, 0))

    @property
    def name(self) -> str:
        return "aspect-ratio"

    @property
    def conjugate_prior(self) -> None:
        return None

    def prior(self) -> dict[str, Tensor]:
        import pymc as pm
        import pytensor.tensor as pt

        mean, offset, sd = self._size()
        # Half a standard normal pair's squared length is exponential, and its direction is twice the angle.
        shape = pm.Normal("shape", dims=("object", "axis")) / pt.sqrt(4 * pm.Data("roundness", self.roundness))
        u, v = shape[:, 0], shape[:, 1]
        w = pt.sqrt(1 + u**2 + v**2)  # Σ^½ = σ·[[w + u, v], [v, w - u]]
        dx, dy = offset[:, 0], offset[:, 1]
        stretched = pt.stack([(w + u) * dx + v * dy, v * dx + (w - u) * dy], axis=-1)
        center = pm.Deterministic("center", mean + stretched * sd[:, None], dims=("object", "axis"))
        pm.Deterministic("aspect", (w + pt.sqrt(u**2 + v**2)) ** 2, dims="object")
        pm.Deterministic("angle", pt.arctan2(v, u) / 2, dims="object")
        return {"center": center, "sd": sd, "u": u, "v": v}

    def logp(self, dots: Tensor, /, center: Tensor, sd: Tensor, u: Tensor, v: Tensor) -> Tensor:
        import pytensor.tensor as pt

        dx, dy, w = dots[..., 0] - center[..., 0], dots[..., 1] - center[..., 1], pt.sqrt(1 + u**2 + v**2)
        distance = ((w - u) * dx - v * dy) ** 2 + ((w + u) * dy - v * dx) ** 2
        return -pt.log(2 * np.pi * sd**2) - distance / (2 * sd**2)

    def random(self, rng: np.random.Generator, /, center: Floats, sd: Floats, u: Floats, v: Floats) -> Floats:
        (dx, dy), w = sd * rng.standard_normal((2, len(center))), np.sqrt(1 + u**2 + v**2)
        return np.asarray(center + np.column_stack(((w + u) * dx + v * dy, v * dx + (w - u) * dy)))

    def scorer(self, points: Floats) -> Scorer:
        scorer = super().scorer(points)
        return scorer._replace(constants=np.append(scorer.constants, self.roundness))

    def _closed_form(self, counts: Floats) -> tuple[Score, Floats]:
        return _score, np.full(len(counts), -math.lgamma(self.nu))


@jit()
def _score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    n, nu, c = moments[0], constants[NU], constants[-1]
    xx, xy, yy = spread(moments, constants)
    power, trace, determinant = nu + n, (xx + yy) / c, max(xx * yy - xy * xy, 0.0) / c**2

    peak, curvature = power / (1 + (xx + yy) / 2), power  # τ for a round cluster, which is near or below the peak
    for _ in range(50):  # Newton's method in log τ, on the log of the slope that the terms after τ^power add
        squared = 1 + peak * (trace + peak * determinant)
        first, second = (
            peak * (trace / 2 + peak * determinant) / squared,
            peak * (trace / 2 + 2 * peak * determinant) / squared,
        )
        b = c * math.sqrt(squared)
        slope, curvature = peak + (b + 1) * first, peak + b * (second - first**2) + second - 2 * first**2
        step = math.log(power / slope) * slope / curvature
        peak *= math.exp(min(max(step, -3.0), 3.0))
        if abs(step) < 0.01:
            break

    spacing, total, top = min(0.75 / math.sqrt(curvature), 0.3), 0.0, 0.0
    for direction in (1, -1):
        place, factor, tau = 0, math.exp(direction * spacing), peak
        while True:
            excess = tau * (trace + tau * determinant)
            b = math.sqrt(1 + excess)
            height = power * spacing * place - tau - c * excess / (1 + b)
            top = height if place == 0 else top
            term = math.exp(height - top) / b
            total += term if place or direction > 0 else 0.0
            if not term > 1e-11 * total:
                break
            place, tau = place + direction, tau * factor
    return float(constants[NU + int(n)] + power * math.log(peak) + top + math.log(total * spacing))
