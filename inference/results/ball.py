"""A credible ball: the groupings near an estimate that hold most of the posterior (Wade and Ghahramani 2018)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, number_above, one_of
from gestaltzoo.displays.labels import as_labels, renumber
from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.groupings.distances import Distances

UNITS = {"vi": "bits of variation of information", "binder": "of Binder's loss"}
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class CredibleBall:
    """The smallest ball round `center` that holds `level` of the posterior. `labels in ball` tests a grouping.

    Attributes
    ----------
    radius, mass
        The radius by `distance`, and the share of the draws inside, which is at least `level`.
    upper, lower
        (m, N): the vertical bounds. Of the draws inside with the fewest groups, and with the most, the farthest out.
    horizontal
        (m, N): the draws inside that are farthest out, whatever their number of groups.
    """

    center: Ints
    level: float
    distance: str
    radius: float
    mass: float
    upper: Ints
    lower: Ints
    horizontal: Ints

    @classmethod
    def around(cls, center: Ints, draws: Ints, level: float, distance: str) -> "CredibleBall":
        if (level := number_above("level", level, 0)) > 1:
            raise InputError(f"level must be a probability such as 0.95, not {level:g}.")
        gaps = getattr(Distances.between(center, draws), one_of("distance", distance, list(UNITS)))
        radius = float(np.sort(gaps)[math.ceil(level * len(gaps) - ROUNDING) - 1])
        inside, counts = gaps <= radius + ROUNDING, draws.max(axis=1)

        def farthest(among: np.ndarray) -> Ints:
            found = np.unique(draws[among & (gaps >= gaps[among].max() - ROUNDING)], axis=0)
            return np.unique([renumber(each) for each in found], axis=0)

        upper, lower = (farthest(inside & (counts == end(counts[inside]))) for end in (np.min, np.max))
        return cls(center, level, distance, radius, float(inside.mean()), upper, lower, farthest(inside))

    def __contains__(self, labels: ArrayLike) -> bool:
        gaps = Distances.between(self.center, as_labels(labels, len(self.center))[None])
        return bool(getattr(gaps, self.distance)[0] <= self.radius + ROUNDING)

    def __repr__(self) -> str:
        return (
            f"{self.mass:.1%} of the posterior lies within {self.radius:.3g} {UNITS[self.distance]} of the consensus, "
            f"which has {self.center.max() + 1} groups. The groupings inside have {self.upper.max() + 1} to "
            f"{self.lower.max() + 1}."
        )
