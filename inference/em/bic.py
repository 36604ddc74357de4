"""The Schwarz approximation to the evidence of a Gaussian mixture (Froyen 2014, Eq. 5.3).

A mixture's likelihood is unbounded: a component can shrink onto a dot or a line. So no component's covariance may
fall below 1/N of the display's.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.checks import InputError, whole_number
from gestaltzoo.displays.dots import canonical_order, center_and_size
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.em.mixtures import COLLAPSED, expect, fit_mixtures

STARTS = 20
THINNEST = 1e-10  # the least ratio of the display's own two variances, which is 0 for dots in a row


class Maximum(NamedTuple):
    """A maximum-likelihood mixture."""

    log_evidence: float
    """log L - p/2·log N. It is half of what mclust calls BIC."""
    log_likelihood: float
    floor_binds: bool


class Frame:
    """The coordinates in which the display's covariance is the identity; for circular fits, its trace is 2."""

    def __init__(self, points: Floats, circular: bool, floor: bool) -> None:
        self.circular = circular
        self.floor = 1 / len(points) if floor else COLLAPSED
        self.center, self.size = center_and_size(points)
        self.whitener, self.log_area = np.eye(2) * math.sqrt(2), math.log(self.size**2 / 2)
        if not self.circular and (shape := (points[canonical_order(points)] - self.center) / self.size).any():
            (xx, xy), (_, yy) = (shape.T @ shape / len(shape)).tolist()
            angle, large = math.atan2(2 * xy, xx - yy) / 2, (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)
            short, long = math.sqrt(max(xx + yy - large, THINNEST * large)), math.sqrt(large)
            cos, sin = math.cos(angle), math.sin(angle)
            self.whitener = np.array([[-sin / short, cos / short], [cos / long, sin / long]])
            self.log_area = math.log(self.size**2 * short * long)

    def fit(self, points: Floats, k_max: int, starts: int = STARTS) -> list[Maximum]:
        """The best mixtures of 1..k_max components for some or all of the display's dots."""
        maxima, floored, _ = self._mixtures(points, k_max, starts)
        fits = []
        for k, (maximum, binds) in enumerate(zip(maxima.tolist(), floored.tolist(), strict=True), start=1):
            if maximum == -math.inf:
                raise InputError(f"With the floor off, every fit of {k} components collapsed; turn it on or lower K.")
            log_likelihood = maximum - len(points) * self.log_area
            n_parameters = k * (4 if self.circular else 6) - 1
            fits.append(Maximum(log_likelihood - n_parameters / 2 * math.log(len(points)), log_likelihood, bool(binds)))
        return fits

    def _mixtures(self, points: Floats, k_max: int, starts: int) -> tuple[Floats, Floats, Floats]:
        shape = (points - self.center) / self.size
        # Starts pick dots by their rank from the centre, so they follow any shift, turn, mirroring or reordering.
        shape = np.ascontiguousarray(shape[np.lexsort((*shape.T, np.hypot(*shape.T)))].T)
        chances = _chances(whole_number("starts", starts), k_max)
        return fit_mixtures(self.whitener, shape, k_max, self.circular, self.floor, chances)

    def shares(self, points: Floats, k: int) -> Floats:
        """Each component's share (k, N) of each dot, in the best mixture of `k`."""
        shares, whitened = np.empty((k, len(points))), self.whitener @ ((points - self.center) / self.size).T
        expect(whitened, len(points), self._mixtures(points, k, STARTS)[2], shares, np.empty((3, len(points))))
        return shares

    def fit_groups(self, points: Floats, labels: Ints) -> Maximum:
        """One Gaussian for each group of a given grouping."""
        fits = [self.fit(points[labels == label], 1)[0] for label in range(labels.max() + 1)]
        evidences, likelihoods, binds = zip(*fits, strict=True)
        return Maximum(math.fsum(evidences), math.fsum(likelihoods), any(binds))


@lru_cache(maxsize=32)
def _chances(starts: int, k_max: int) -> Floats:
    """The numbers in [0, 1) that pick each start's dots. They are fixed, so BIC is a function of the display alone."""
    return np.ascontiguousarray(np.random.default_rng(0).random((max(k_max, 3), starts)).T)
