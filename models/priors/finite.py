"""The mixture of finite mixtures (Miller and Harrison 2018).

    K ~ p(K)
    weights | K ~ Dirichlet(c, ..., c)

Some of the K components may hold no dot. With j of them occupied,

    V(j) = Σ p(K)·K!/(K - j)!·Γ(c·K)/Γ(c·K + N), over K >= j
    w(n) = Γ(c + n)/Γ(c)
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above, whole_number
from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import Tensor
from gestaltzoo.models.logs import log_total
from gestaltzoo.models.priors.contract import (
    GroupingPrior,
    Hyperprior,
    PriorTable,
    describe,
    drawn_by_count,
    log_rising,
    stick_weights,
)

MOST_COMPONENTS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Components(Hyperprior[Ints]):
    """Numbers of components (G,), ascending, with their log prior masses."""

    @classmethod
    def of(cls, k: Any) -> "Components":
        if isinstance(k, Components):
            return k
        values = np.arange(1, MOST_COMPONENTS + 1)
        if isinstance(k, Integral) and whole_number("k", k) <= MOST_COMPONENTS:
            return cls(np.array([int(k)]), np.zeros(1), str(k))
        log_masses: Any
        if k is None:
            log_masses, description = -values * math.log(2), "geom(0.5)"
        elif isinstance(k, range) and len(k):
            log_masses, description = np.where([int(each) in k for each in values], -math.log(len(k)), -np.inf), repr(k)
        elif hasattr(k, "logpmf") and hasattr(k, "dist"):
            log_masses, description = k.logpmf(values), describe(k)
        else:
            raise InputError(
                f"k must be a whole number up to {MOST_COMPONENTS:,}, a range, or a distribution such as "
                f"scipy.stats.geom(0.1), not {k!r}."
            )
        if not abs(total := log_total(log_masses)) < 1e-6:
            raise InputError(
                f"k's prior must have all its mass on 1 to {MOST_COMPONENTS:,}, and {description} does not."
            )
        held = log_masses > -np.inf
        return cls(values[held], log_masses[held] - total, description)


@dataclass(frozen=True)
class FiniteMixtures(GroupingPrior):
    """A finite but unknown number of objects, of similar sizes: `FiniteMixtures(k, concentration)`.

    Parameters
    ----------
    k
        The number of components: a value, a `range` of equally likely ones, or a prior such as
        `scipy.stats.poisson(1, loc=1)`. By default each number is half as likely as the one before.
    concentration
        That of the components' weights. A larger one makes groups more equal in size.
    """

    k: Any = None
    concentration: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", Components.of(self.k))
        object.__setattr__(self, "concentration", number_above("concentration", self.concentration, 0))

    @property
    def fixed_k(self) -> int | None:
        """The number of components, if it is known."""
        return int(self.k.values[0]) if len(self.k.values) == 1 else None

    def _log_joints(self, n_dots: int, most: int) -> Floats:
        """log p(K)·V(j | K) as (K, j), for j = 1..`most`."""
        ks = self.k.values
        rising = [math.lgamma(total + n_dots) - math.lgamma(total) for total in (self.concentration * ks).tolist()]
        with np.errstate(divide="ignore"):
            falling = np.cumsum(np.log(np.maximum(ks[:, None] - np.arange(most), 0)), axis=1)
        return np.asarray((self.k.log_masses - rising)[:, None] + falling)

    def table(self, n_dots: int) -> PriorTable:
        by_count, most = np.full(n_dots + 1, -np.inf), min(n_dots, self.k.values[-1])
        by_count[0], by_count[1 : most + 1] = 0.0, np.logaddexp.reduce(self._log_joints(n_dots, most))
        return PriorTable(by_count, log_rising(self.concentration, n_dots))

    def hyperparameters(self, n_dots: int, counts: Ints, rng: np.random.Generator) -> dict[str, Floats]:
        if self.fixed_k:
            return {}
        joints = self._log_joints(n_dots, int(counts.max()))
        return {"n_components": drawn_by_count(self.k.values, lambda count: joints[:, count - 1], counts, rng)}

    def weights(self, n_objects: int) -> Tensor:
        """A uniform variable picks K, and the objects past it have no weight. Any larger K counts as `n_objects`."""
        import pymc as pm
        import pytensor.tensor as pt

        masses = np.bincount(self.k.values, np.exp(self.k.log_masses), n_objects)[:n_objects]
        quantile = pm.Uniform("count_quantile", 0, 1, default_transform=None)
        used = quantile >= pm.Data("count_starts", np.cumsum(masses))
        pm.Deterministic("n_components", used.sum())
        pm.modelcontext(None).add_coord("stick", np.arange(n_objects - 1))
        # Each object takes a Beta(c, c·(objects after it)) share of what is left, and the last in use takes it all.
        after, concentration = used.sum() - np.arange(1, n_objects), pm.Data("concentration", self.concentration)
        shares = pm.Beta("break", concentration, concentration * pt.maximum(after, 1), dims="stick")
        return stick_weights(pt.cumprod(pt.switch(after > 0, 1 - shares, 0.0)))

    def truncation_error(self, n_dots: int, n_objects: int) -> float:
        return float(np.exp(self.k.log_masses[self.k.values > n_objects]).sum())

    def random(self, n_dots: int, rng: np.random.Generator) -> Ints:
        k = rng.choice(self.k.values, p=np.exp(self.k.log_masses))
        return renumber(rng.choice(k, n_dots, p=rng.dirichlet(np.full(k, self.concentration))))


@lru_cache(maxsize=32)
def by_components(n_dots: int, k_max: int) -> Floats:
    """log V(j) of exactly K components with Dirichlet(1) weights, as (K, j) for K and j from 1 to `k_max`."""
    return FiniteMixtures(range(1, k_max + 1))._log_joints(n_dots, k_max) + math.log(k_max)


def component_evidences(by_groups: Floats, n_dots: int) -> Floats:
    """log p(D | K components) for K = 1..J, from log Σ Π n!·p(group) over the groupings with j = 1..J groups."""
    return np.asarray(np.logaddexp.reduce(by_components(n_dots, len(by_groups)) + by_groups, axis=1))
