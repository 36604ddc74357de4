"""What the Gaussian object classes share: their arguments, and the prior on the centre."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.dots import center_and_size
from gestaltzoo.displays.plane import as_position
from gestaltzoo.displays.types import Floats
from gestaltzoo.models.contract import ConjugatePrior, ObjectClass, Tensor
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import Moments, Score, Scorer

DEFAULT_SCALE = 0.03  # times the display's squared RMS radius
NU = 4  # its place in a scorer's constants. The term for a count of n is n places further on.


@dataclass(frozen=True)
class Gaussian(ObjectClass):
    """A Gaussian cluster with covariance Σ, whose centre is μ | Σ ~ N(mean, Σ/kappa).

    Parameters
    ----------
    mean
        Where centres are expected, (x, y). By default the display's centroid.
    kappa
        How many dots' worth of weight `mean` has.
    nu
        The degrees of freedom of the prior on Σ, greater than 1.
    scale
        The scale of the prior on Σ, in squared units. By default 0.03 times the display's squared RMS radius.
    """

    mean: tuple[float, float] | None = None
    kappa: float = 0.0001
    nu: float = 3.0
    scale: float | None = None

    cost = 0.03
    circular: ClassVar[bool] = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "kappa", number_above("kappa", self.kappa, 0))
        object.__setattr__(self, "nu", number_above("nu", self.nu, 1))
        if self.scale is not None:
            object.__setattr__(self, "scale", number_above("scale", self.scale, 0))
        if self.mean is not None:
            object.__setattr__(self, "mean", as_position("mean", self.mean))

    def resolve(self, points: Floats) -> Self:
        if self.mean is not None and self.scale is not None:
            return self
        center, size = center_and_size(points)
        return replace(self, mean=self.mean or (center[0], center[1]), scale=self.scale or DEFAULT_SCALE * size**2)

    def placement(self) -> tuple[Floats, float]:
        """`mean` and `scale`, which must be known by now."""
        if self.mean is None or self.scale is None:
            raise InputError("mean and scale follow a display: give both, or call resolve(points) first.")
        return np.array(self.mean), self.scale

    @property
    def conjugate_prior(self) -> ConjugatePrior | None:
        mean, scale = self.placement()
        return ConjugatePrior(self.circular, mean, self.kappa, self.nu, scale)

    def rescaled(self, factor: float) -> Self:
        return replace(self, scale=self.placement()[1] * factor)

    def sketch(self, points: Floats) -> list[Floats]:
        """The ellipse that lies 2 sd from the centre, at the inverse of the posterior mean precision."""
        mean, scale = self.placement()
        n, centroid = len(points), points.mean(axis=0)
        offsets = np.vstack((points - centroid, (centroid - mean) * math.sqrt(self.kappa * n / (self.kappa + n))))
        variances, axes = np.linalg.eigh((scale * np.eye(2) + offsets.T @ offsets) / (self.nu + n))
        radii = 2 * np.sqrt(np.full(2, variances.mean()) if self.circular else np.abs(variances))
        turn = np.linspace(0, 2 * np.pi, 91)
        center = centroid + self.kappa / (self.kappa + n) * (mean - centroid)
        return [center + (np.column_stack((np.cos(turn), np.sin(turn))) * radii) @ axes.T]

    def _hyperparameters(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """mean, kappa, nu and scale as data of the current PyMC model."""
        import pymc as pm

        mean, scale = self.placement()
        return (
            pm.Data("mean", mean, dims="axis"),
            pm.Data("kappa", np.float64(self.kappa)),
            pm.Data("nu", np.float64(self.nu)),
            pm.Data("scale", np.float64(scale)),
        )

    def _size(self) -> tuple[Tensor, Tensor, Tensor]:
        """Declare σ² ~ InverseGamma(nu, scale). Returns `mean`, N(0, 1/kappa) offsets from it, and σ."""
        import pymc as pm

        from gestaltzoo.models.clusters.transforms import RootTransform

        mean, kappa, nu, scale = self._hyperparameters()
        precision = pm.Gamma("relative_precision", nu, 1.0, dims="object", default_transform=RootTransform())
        offset = pm.Normal("offset", dims=("object", "axis")) / pm.math.sqrt(kappa)
        return mean, offset, pm.Deterministic("sd", pm.math.sqrt(scale / precision), dims="object")

    def log_marginal(self, points: Floats) -> float:
        return self.scorer(points).of(np.arange(len(points)))

    def scorer(self, points: Floats) -> Scorer:
        """The constants are the prior, and then for n = 1..N the part of the score that depends on the count alone."""
        mean, scale = self.placement()
        counts = np.arange(1.0, len(points) + 1)
        score, log_gamma_ratio = self._closed_form(counts)
        by_count = log_gamma_ratio - counts * math.log(2 * math.pi * scale) - np.log1p(counts / self.kappa)
        constants = np.concatenate((mean - points[0], [self.kappa, 1 / scale, self.nu], by_count))
        return Scorer(score, points - points[0], constants, False)

    @abstractmethod
    def _closed_form(self, counts: Floats) -> tuple[Score, Floats]:
        """The compiled score, and the log of its ratio of gamma functions for counts 1..N."""


@jit(inline="always")
def spread(moments: Moments, constants: Floats) -> tuple[float, float, float]:
    """A = (S + kappa·n/(kappa + n)·(x̄ - mean)(x̄ - mean)ᵀ)/scale, as (xx, xy, yy)."""
    n, x, y, xx, xy, yy = moments
    dx, dy, pull, per_scale = x - constants[0], y - constants[1], constants[2] * n / (constants[2] + n), constants[3]
    return (xx + pull * dx * dx) * per_scale, (xy + pull * dx * dy) * per_scale, (yy + pull * dy * dy) * per_scale
