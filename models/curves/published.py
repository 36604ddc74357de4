"""The score that Froyen (2014, Eq. 5.11) gives a contour or a part:

    max over curves of  λ₁·exp(-λ₁F₁) · λ₂·exp(-λ₂F₂) · ∫ Π N(rib length | μ, σ²) dp(μ, σ²)

It is a density of rib lengths and not of dots, and it is maximised where an evidence integrates, so it has no PyMC
model and compares with nothing else. It depends on the unit of length, which the dissertation leaves unstated.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.dots import canonical_order, center_and_size
from gestaltzoo.displays.neighbors import spacing
from gestaltzoo.displays.outlines.circles import inscribed_circles
from gestaltzoo.displays.plane import Complexes, as_pairs, outward_normals
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.curves.integrals import Prior
from gestaltzoo.models.curves.laplace import fit_axis, gathered
from gestaltzoo.models.curves.ribs import with_ribs
from gestaltzoo.models.curves.shaped import OnOutline
from gestaltzoo.models.curves.spline import Constants, maximise, through, trace
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import Moments, Scorer

RMS_RADIUS = 4.0  # of an outline, in the unit of the published constants


@dataclass(frozen=True, kw_only=True)
class Published(ScoredClass):
    """`mu`, `kappa`, `nu` and `sigma` (a variance) are the prior on rib lengths, and `unit` is their unit of length."""

    mu: float = 0.0
    kappa: float
    nu: float
    sigma: float
    lambda1: float = 0.16
    lambda2: float = 0.05
    unit: float | None = None

    alpha: ClassVar[float]
    """The concentration that the dissertation uses with these constants."""

    cost = 500.0
    score_is = "published"
    linked = True
    explains = "rib lengths"

    def __post_init__(self) -> None:
        for name in (*Constants._fields, *["unit"] * (self.unit is not None)):
            object.__setattr__(self, name, number_above(name, getattr(self, name), -math.inf if name == "mu" else 0))

    @property
    def name(self) -> str:
        return super().name.replace("published", "published ")

    def rescaled(self, factor: float) -> Self:
        """The same class at a spatial scale √factor times as coarse."""
        return replace(self, sigma=self.sigma * factor)

    @abstractmethod
    def _insides(self, points: Floats) -> tuple[Floats, Floats]:
        """For each dot, its outward normal or zero (n, 2), and a place (n, 2) that its curve is likely to pass."""

    def scorer(self, points: Floats) -> Scorer:
        """The constants are β. A dot's statistics are its position, its normal and that place."""
        if self.unit is None:
            raise InputError("unit follows a display: give it, or call resolve(points) first.")
        (normals, places), origin = self._insides(points), points[0]
        statistics = np.hstack(((points - origin) / self.unit, normals, (places - origin) / self.unit)).T.copy()
        constants = np.array([getattr(self, name) for name in Constants._fields])
        return Scorer(_score, points - origin, constants, True, statistics)

    def log_marginal(self, points: Floats) -> float:
        """The score of a group (n, 2)."""
        return self.scorer(points[canonical_order(points)]).of(np.arange(len(points)))

    def control_points(self, points: Floats) -> Floats:
        """The control points (6, 2) of the best curve for a group (n, 2)."""
        points = points[canonical_order(points)]
        scorer = self.scorer(points)
        _, q = _fit(np.arange(len(points)), scorer.statistics, scorer.constants)
        return np.asarray(points[0] + as_pairs(q) * (self.unit or 1))

    def sketch(self, points: Floats) -> list[Floats]:
        return with_ribs(as_pairs(trace(self.control_points(points) @ np.array([1, 1j]), 60)), points)


@dataclass(frozen=True, kw_only=True)
class PublishedContour(Published):
    """The constants of section 3.4.1. By default the unit is the median distance from a dot to its nearest."""

    kappa: float = 1e4
    nu: float = 20.0
    sigma: float = 0.01

    alpha = 0.1

    def resolve(self, points: Floats) -> Self:
        return replace(self, unit=self.unit or spacing(points))

    def _insides(self, points: Floats) -> tuple[Floats, Floats]:
        return np.zeros_like(points), points


@dataclass(frozen=True, kw_only=True)
class PublishedPart(OnOutline, Published):
    """The constants of section 3.4.2. By default the unit is a quarter of the outline's RMS radius.

    The shape is explained from the inside: a rib that reaches a point from outside has a negative length.
    """

    kappa: float = 0.001
    nu: float = 10.0
    sigma: float = 0.001

    alpha = 0.001

    def resolve(self, points: Floats) -> Self:
        shaped = self._with_shape(points)
        return shaped if self.unit else replace(shaped, unit=center_and_size(shaped.whole.points)[1] / RMS_RADIUS)

    @cached_property
    def _normals_and_centers(self) -> Floats:
        ring, rows = self.whole.closed()
        return np.array([as_pairs(outward_normals(ring)[rows]), inscribed_circles(self.whole)[:, :2]])

    def _insides(self, points: Floats) -> tuple[Floats, Floats]:
        normals, centers = self._normals_and_centers[:, self.rows(points)]
        return normals, centers


@jit()
def _fit(members: Ints, statistics: Floats, constants: Floats) -> tuple[float, Complexes]:
    """The better of two starts along those places: one that follows them, and one that is nearly straight."""
    c = Constants(constants[0], constants[1], constants[2], constants[3], constants[4], constants[5])
    points, normals = gathered(members, statistics, 0), gathered(members, statistics, 2)
    places = gathered(members, statistics, 4)
    along = fit_axis(places, np.ones(len(places)), Prior(1e6, 0.5, 3.0, 2.0, 4.0, 0.2, 1.0, 0.2, 4.0, 2)).along
    close = maximise(through(places, along, 1e-3), points, normals, c)
    straight = maximise(through(places, along, 1.0), points, normals, c)
    return close if close[0] >= straight[0] else straight


@jit()
def _score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    return _fit(members, statistics, constants)[0]
