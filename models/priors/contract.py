"""Priors on groupings. A grouping of N dots into j groups of sizes n₁..nⱼ has probability V(j)·Π w(nᵢ)."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints


class GroupingPrior(NamedTuple):
    """log V and log w, each indexed 0..N. Entry 0 of both is 0."""

    by_count: Floats
    by_size: Floats

    def log_probability(self, labels: Ints) -> float:
        """The log prior of a grouping whose labels are 0..j - 1."""
        sizes = np.bincount(labels)
        return float(self.by_count[len(sizes)] + self.by_size[sizes].sum())


def log_rising(start: float, n: int) -> Floats:
    """log Γ(start + i)/Γ(start) for i = 0..n."""
    return np.concatenate(([0.0], np.cumsum(np.log(start + np.arange(n)))))


def dirichlet_process(n_dots: int, alpha: float) -> GroupingPrior:
    """V(j) = alphaʲ·Γ(alpha)/Γ(N + alpha) and w(n) = Γ(n) (Froyen 2014, Eq. 3.6)."""
    by_count = np.arange(n_dots + 1) * math.log(alpha) - log_rising(alpha, n_dots)[-1]
    by_count[0] = 0.0
    return GroupingPrior(by_count, np.concatenate(([0.0], log_rising(1, n_dots - 1))))


def finite_mixture(n_dots: int, k: int) -> GroupingPrior:
    """`k` components with Dirichlet(1) weights, j of them occupied: V(j) = k!/(k - j)!·Γ(k)/Γ(N + k), w(n) = n!."""
    by_count = np.full(n_dots + 1, -np.inf)
    most = min(k, n_dots)
    by_count[0], by_count[1 : most + 1] = 0.0, np.cumsum(np.log(k - np.arange(most))) - log_rising(k, n_dots)[-1]
    return GroupingPrior(by_count, log_rising(1, n_dots))


def component_evidences(by_groups: Floats, n_dots: int) -> Floats:
    """log p(D | K components) for K = 1..J, from log Σ Π n!·p(group) over the groupings with j = 1..J groups."""
    return np.asarray(np.logaddexp.reduce(_by_count(n_dots, len(by_groups)) + by_groups, axis=1))


@lru_cache(maxsize=64)
def _by_count(n_dots: int, k_max: int) -> Floats:
    """log V(j) of K components, for K and j from 1 to `k_max`."""
    return np.array([finite_mixture(n_dots, k).by_count[1 : k_max + 1] for k in range(1, k_max + 1)])
