"""How readily people see a set of dots as one group.

The Gaussian classes alone agree with people no better than average linkage does, because people also follow chains
of near dots and cut at gaps. So a group's log weight adds to the elliptical score a cost for each link of the group's
minimum spanning tree. With lengths in units of the display's RMS radius:

    log w = shape·log p(dots | Elliptical)
            - proximity·Σ log(0.4 + link/spacing) - contrast·Σ log((1 + rank)·(0.5 + link/local spacing))
            - cost - crowding·log(N/20) - clumping·log(1/(3·spacing))

`spacing` is the mean link of the whole display's tree. If one end of a link is the other's third nearest dot, and that
is its nearest, the link's rank is (3 + 1)/2. A dot's local spacing is its mean distance to its three nearest, and a
link's is the geometric mean of its ends'. A grouping's probability is proportional to the product of its groups'
weights. This describes people; it is no density of dots, and has no PyMC model.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.clusters.elliptical import log_marginal as elliptical_log_marginal
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.jit import jit
from gestaltzoo.models.priors.contract import log_rising
from gestaltzoo.models.scores import Moments, Scorer, moments_of
from gestaltzoo.observers.axes import standardized

SHAPE = Elliptical(mean=(0, 0), kappa=0.001, nu=2, scale=0.1)
N_TERMS = 6
TINY = 1e-6  # RMS radii: the spacing of dots that coincide


class Settings(NamedTuple):
    """The weights of the six terms of log w; and the log odds of one group, whole + evenness·log(1/unevenness)."""

    shape: float
    proximity: float
    contrast: float
    cost: float
    crowding: float
    clumping: float
    whole: float
    evenness: float


def unevenness(points: Floats) -> float:
    """How much longer the links of a display's spanning tree are than their ends' distances to their nearest dots.

    It is the RMS log of that ratio, plus 0.02. Where no link stands out as a gap, people often see one group.
    """
    distances, spacing = _distances(points)
    ratios = np.log(np.maximum(_over_local(distances, spacing, 1), 1))
    ends = minimum_spanning_tree(distances + TINY * (1 + ratios / 100)).nonzero()  # the ratios only settle ties
    return math.sqrt(np.square(ratios[ends]).sum() / max(len(points) - 1, 1)) + 0.02


def _distances(points: Floats) -> tuple[Floats, float]:
    """Between the dots (N, N), and the mean link of their minimum spanning tree, in RMS radii."""
    condensed = pdist(standardized(points))
    spacing = linkage(condensed, "single")[:, 2].mean() if len(points) > 1 else 0.0
    return squareform(condensed), max(float(spacing), TINY)


def _over_local(distances: Floats, spacing: float, neighbors: int) -> Floats:
    """Distances over the geometric mean of each end's mean distance to its nearest `neighbors`."""
    nearest = np.sort(distances)[:, 1 : 1 + neighbors]
    local = np.maximum(nearest.sum(axis=1) / max(nearest.shape[1], 1), spacing / 10)
    return np.asarray(distances / np.sqrt(local[:, None] * local))


def _contrasts(distances: Floats, spacing: float) -> Floats:
    """(N, N): how long each possible link is for its neighbourhood."""
    nearer = np.array([np.searchsorted(np.sort(row), row - TINY / 100) for row in distances])
    ranks = np.maximum(nearer + nearer.T, 2) / 2
    return np.asarray(np.log((1 + ranks) * (0.5 + _over_local(distances, spacing, 3))))


@dataclass(frozen=True)
class Salience(ScoredClass):
    """The weights above as a score, so that the engines can sum and sample groupings. It is for `alpha` = 1."""

    settings: Settings

    cost = 0.5
    linked = True
    explains = "people's groupings"

    def with_terms(self, terms: Floats) -> Self:
        return replace(self, settings=Settings(*terms.tolist(), *self.settings[N_TERMS:]))

    def scorer(self, points: Floats) -> Scorer:
        """The constants are the settings, N, two terms of the display's, and then tables: see `_terms`.

        Links of one length, as in a lattice, are ranked by contrast, so that the order of the dots never matters.
        """
        n, (distances, spacing) = len(points), _distances(points)
        far, contrasts = np.log(0.4 + distances / spacing).ravel(), _contrasts(distances, spacing).ravel()
        by_length = np.argsort(far)
        links = by_length[np.lexsort((contrasts[by_length], np.cumsum(np.diff(far[by_length], prepend=0) > 1e-9)))]
        gaussian = SHAPE.scorer(standardized(points))
        constants = (
            self.settings[:N_TERMS], [n, math.log(n / 20), -math.log(3 * spacing)], log_rising(1, n),
            np.argsort(links), far[links], contrasts[links], gaussian.constants,
        )  # fmt: skip
        return Scorer(_score, gaussian.points, np.concatenate(constants), True)


@jit()
def _terms(moments: Moments, members: Ints, constants: Floats) -> tuple[float, float, float, float, float, float]:
    """What each setting multiplies. The tables are each link's rank, and the two costs by rank.

    The tree is Prim's: `rest` holds the dots that it has yet to reach, and `nearest` the best link to each.
    """
    n = int(constants[N_TERMS])
    ranks = constants[N_TERMS + 4 + n :]
    rest, nearest = np.empty(len(members), np.uint64), np.empty(len(members), np.int64)
    for i, row in enumerate(members):
        rest[i], nearest[i] = row, n * n
    proximity = contrast = 0.0
    for left in range(len(members) - 1, 0, -1):
        from_newest, best = ranks[int(rest[left]) * n :], n * n << 16
        for i in range(left):
            nearest[i] = min(nearest[i], int(from_newest[rest[i]]))
            best = min(best, nearest[i] << 16 | i)
        proximity, contrast = proximity + ranks[n * n + (best >> 16)], contrast + ranks[2 * n * n + (best >> 16)]
        best &= 0xFFFF
        rest[best], rest[left - 1], nearest[best] = rest[left - 1], rest[best], nearest[left - 1]
    shape = elliptical_log_marginal(moments, ranks[3 * n * n :])
    return shape, -proximity, -contrast, -1.0, -constants[N_TERMS + 1], -constants[N_TERMS + 2]


@jit()
def _score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
    total = -constants[N_TERMS + 2 + len(members)]  # the Dirichlet process's Γ(n), which the engines put back
    for i, term in enumerate(_terms(moments, members, constants)):
        total += constants[i] * term
    return float(total)


@jit()
def summed_terms(points: Floats, constants: Floats, groupings: Ints) -> Floats:
    """(groupings, 6): the terms of log w, summed over each grouping's groups. The first two are a scorer's."""
    totals = np.zeros((len(groupings), N_TERMS))
    for row, labels in enumerate(groupings):
        for label in range(labels.max() + 1):
            members = np.flatnonzero(labels == label)
            for i, term in enumerate(_terms(moments_of(points, members), members, constants)):
                totals[row, i] += term
    return totals
