"""Contours: dots strung along a smooth curve (after Froyen 2014, section 3.4.1).

A dot is a point on the axis of `axis`, with noise across it. The unit of length is the display's spacing, so the same
prior suits any size of display, and the cost of a contour's length is the same however many contours share it.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from gestaltzoo.displays.dots import canonical_order, center_and_size
from gestaltzoo.displays.neighbors import spacing
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import ScoredClass, Tensor
from gestaltzoo.models.curves.axis import Curve
from gestaltzoo.models.curves.laplace import N_PRIOR, FittedAxis, fit_axis, gathered, unpack
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import Moments, Scorer

if TYPE_CHECKING:
    from gestaltzoo.models.curves.published import PublishedContour


@dataclass(frozen=True, kw_only=True)
class Contour(Curve):
    """Dots along a smooth curve. What is left out follows the display.

    Parameters
    ----------
    mean, spread
        Where a contour's midpoint is expected, (x, y), and its sd. By default they cover the display.
    unit
        The spacing of dots along a contour. By default, the median distance from a dot to its nearest neighbour.
    length
        The mean of a contour's half-length past its least, in spacings. A larger one bridges wider gaps.
    bend, wiggle
        How far a contour is expected to turn, in radians, and to stray from a circular arc, for its length.
    noise, nu
        The expected sd of dots across the curve, in spacings, and that guess's degrees of freedom. `noise` is the
        spatial scale: detail smaller than it is taken for noise.
    """

    length: float = 1.3
    bend: float = 1.6
    wiggle: float = 0.27
    noise: float = 0.08
    nu: float = 8.0

    cost = 20.0
    least_reach = 2.2
    bend_length = 4.0
    smoothness = 1.0
    n_wiggles = 9

    @staticmethod
    def published(**constants: float) -> "PublishedContour":
        """The score of Froyen (2014, Eq. 5.11), with the constants of section 3.4.1. It is not an evidence."""
        from gestaltzoo.models.curves.published import PublishedContour

        return PublishedContour(**constants)

    @property
    def growing(self) -> tuple[ScoredClass, ...]:
        return (self,)

    def resolve(self, points: Floats) -> Self:
        center, size = center_and_size(points)
        unit = self.unit or spacing(points)
        spread = self.spread or float(np.hypot(0.7 * size, unit))
        return replace(self, mean=self.mean or (center[0], center[1]), spread=spread, unit=unit)

    def prior(self) -> dict[str, Tensor]:
        import pymc as pm

        axis = self._declare_axis()
        return axis | {"sd": pm.Deterministic("sd", axis["sd"] * pm.modelcontext(None)["unit"], dims="object")}

    def logp(self, dots: Tensor, /, sd: Tensor, **axis: Tensor) -> Tensor:
        return self._on_axis(dots, sd, axis)

    def random(self, rng: np.random.Generator, /, sd: Floats, **axis: Floats) -> Floats:
        return self._draw_on_axis(rng, sd, axis)

    def scorer(self, points: Floats) -> Scorer:
        """The constants are the prior and the log of the unit of area. A dot's statistics are its x and y."""
        mean, _, unit = self._placement()
        constants = np.append(self._constants(), 2 * np.log(unit))
        return Scorer(_score, points - points[0], constants, True, np.ascontiguousarray((points - mean).T / unit))

    def _fit(self, points: Floats) -> FittedAxis:
        scorer = self.scorer(points[canonical_order(points)])
        return _fit(np.arange(len(points)), scorer.statistics, scorer.constants)

    def sketch(self, points: Floats) -> list[Floats]:
        return [self._trace(self._fit(points), 100)]


@jit()
def _fit(members: Ints, statistics: Floats, constants: Floats) -> FittedAxis:
    return fit_axis(gathered(members, statistics, 0), np.ones(len(members)), unpack(constants))


@jit()
def _score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    return float(_fit(members, statistics, constants).log_evidence - len(members) * constants[N_PRIOR])
