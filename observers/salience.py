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
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.clusters.elliptical import _score as elliptical_score
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.models.jit import jit
from gestaltzoo.models.memo import recall, remember, with_memo
from gestaltzoo.models.priors.contract import dirichlet_process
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
class Salience(ObjectClass):
    """The weights above as a score, so that the engines can sum and sample groupings. It is for `alpha` = 1."""

    settings: Settings

    cost = 0.5
    explains = "people's groupings"

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError("perceive describes people's groupings, and has no density of dots; use gz.group for that.")

    prior = logp = random = log_marginal = _refuse

    def with_terms(self, terms: Floats) -> Self:
        return replace(self, settings=Settings(*terms.tolist(), *self.settings[N_TERMS:]))

    def scorer(self, points: Floats) -> Scorer:
        """The constants are the settings, N, two terms of the display's, and then tables: see `_terms`."""
        n, (distances, spacing) = len(points), _distances(points)
        gaussian = SHAPE.scorer(standardized(points))
        constants = (
            self.settings[:N_TERMS], [n, math.log(n / 20), -math.log(3 * spacing)], dirichlet_process(n, 1).by_size,
            np.log(0.4 + distances / spacing).ravel(), _contrasts(distances, spacing).ravel(), gaussian.constants,
        )  # fmt: skip
        return Scorer(_score, gaussian.points, with_memo(np.concatenate(constants), n), True)


@jit()
def _terms(moments: Moments, members: Ints, constants: Floats) -> tuple[float, float, float, float, float, float]:
    """What each setting multiplies. The tree is Prim's; `rest` holds the dots that it has yet to reach."""
    n = int(constants[N_TERMS])
    far = N_TERMS + 4 + n
    contrasts, gaussian = far + n * n, far + 2 * n * n
    rest, nearest = members.copy(), np.full(len(members), -1)
    proximity = contrast = 0.0
    for left in range(len(members) - 1, 0, -1):
        newest, best = rest[left], 0
        for i in range(left):
            link = newest * n + rest[i]
            if nearest[i] < 0 or _shorter(constants, far, contrasts, link, nearest[i]):
                nearest[i] = link
            if _shorter(constants, far, contrasts, nearest[i], nearest[best]):
                best = i
        proximity += constants[far + nearest[best]]
        contrast += constants[contrasts + nearest[best]]
        rest[best], rest[left - 1], nearest[best] = rest[left - 1], rest[best], nearest[left - 1]
    shape = elliptical_score(moments, members, constants[gaussian:])
    return shape, -proximity, -contrast, -1.0, -constants[N_TERMS + 1], -constants[N_TERMS + 2]


@jit(inline="always")
def _shorter(constants: Floats, far: int, contrasts: int, a: int, b: int) -> bool:
    """Links of one length, as in a lattice, are ordered by contrast, so that the order of the dots never matters."""
    gap = constants[far + a] - constants[far + b]
    return bool(gap < -1e-9 or (gap < 1e-9 and constants[contrasts + a] < constants[contrasts + b]))


@jit()
def _score(moments: Moments, members: Ints, constants: Floats) -> float:
    known = recall(members, constants)
    if not math.isnan(known):
        return known
    total = -constants[N_TERMS + 3 + len(members)]  # the Dirichlet process's Γ(n), which the engines put back
    for i, term in enumerate(_terms(moments, members, constants)):
        total += constants[i] * term
    return remember(members, constants, total)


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
