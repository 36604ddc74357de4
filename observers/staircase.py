"""The Psi staircase (Kontsevich and Tyler 1999), with a free lower asymptote.

    p(yes | x) = floor + (1 - lapse - floor)·Φ((x - threshold)/width + shift)

`shift` puts p = 0.5 at the threshold, whatever the floor. The floor is free because an observer can see two clusters
in a few dots that came from one.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, ndtr, ndtri

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.types import Floats

LAPSE = 0.02
FLOORS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4)
N_THRESHOLDS = 121
N_WIDTHS = 9


class Staircase:
    """Picks each trial's level, out of `levels`, to leave the least expected entropy in the posterior.

    The prior is uniform on a grid: thresholds across the range of `levels`, widths from 1/50 to 1/2 of that range in
    equal ratios, and floors from 0 to 0.4. Call `level`, show the trial, and give its answer to `update`.
    """

    def __init__(self, levels: ArrayLike) -> None:
        self.levels = np.unique([number_above("A level", level, -np.inf) for level in np.ravel(levels).tolist()])
        if len(self.levels) < 2:
            raise InputError("A staircase needs at least two different levels.")
        thresholds = np.linspace(self.levels[0], self.levels[-1], N_THRESHOLDS)
        widths = np.ptp(self.levels) * np.geomspace(0.02, 0.5, N_WIDTHS)
        self.thresholds, self.widths, self.floors = (axis.ravel() for axis in np.meshgrid(thresholds, widths, FLOORS))
        self.posterior = np.full(len(self.thresholds), 1 / len(self.thresholds))
        self._yes = self._curves(self.levels[:, None])
        self._noise = _entropy(self._yes)

    def _curves(self, level: Floats | float) -> Floats:
        span = 1 - LAPSE - self.floors
        shift = ndtri((0.5 - self.floors) / span)
        return np.asarray(self.floors + span * ndtr((level - self.thresholds) / self.widths + shift))

    def level(self) -> float:
        """The level whose answer holds most information about the curve."""
        return float(self.levels[np.argmax(_entropy(self._yes @ self.posterior) - self._noise @ self.posterior)])

    def update(self, level: float, yes: bool) -> None:
        """Take in one answer."""
        if yes not in (False, True):
            raise InputError(f"An answer must be True or False, not {yes!r}.")
        known = np.flatnonzero(self.levels == number_above("level", level, -np.inf))
        chance = self._yes[known[0]] if len(known) else self._curves(level)
        self.posterior *= chance if yes else 1 - chance
        self.posterior /= self.posterior.sum()

    @property
    def threshold(self) -> float:
        """The posterior mean of the level at which half the answers are yes."""
        return float(self.posterior @ self.thresholds)

    @property
    def se(self) -> float:
        """The threshold's posterior sd, with the variance of rounding it to the grid."""
        step = np.ptp(self.levels) / (N_THRESHOLDS - 1)
        return float(np.sqrt(self.posterior @ (self.thresholds - self.threshold) ** 2 + step**2 / 12))

    @property
    def floor(self) -> float:
        """The posterior mean of the lower asymptote."""
        return float(self.posterior @ self.floors)


def _entropy(p: Floats) -> Floats:
    return np.asarray(entr(p) + entr(1 - p))
