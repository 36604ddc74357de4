"""The Dirichlet process's concentration, alpha: a value, or a prior that is integrated out on a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import Tensor
from gestaltzoo.models.logs import normalised
from gestaltzoo.models.priors.contract import GroupingPrior, dirichlet_process

GRID = 2001


@dataclass(frozen=True, eq=False)
class Concentration:
    """Values of alpha (G,), evenly spaced in their logarithm, with their log prior masses. A fixed alpha has G = 1."""

    values: Floats
    log_masses: Floats
    description: float | str

    @classmethod
    def of(cls, alpha: Any) -> "Concentration":
        """From a number, a frozen SciPy distribution, or a PyMC one such as `pm.Gamma.dist(2, 4)`."""
        if hasattr(alpha, "logpdf") and hasattr(alpha, "dist"):
            return cls._on_grid(alpha.logpdf, f"{alpha.dist.name}{alpha.args}{alpha.kwds or ''}")
        if getattr(alpha, "owner", None) is not None and alpha.ndim == 0:
            import pymc as pm

            parameters = tuple(
                float(each.eval(mode="FAST_COMPILE")) for each in alpha.owner.op.dist_params(alpha.owner)
            )
            return cls._on_grid(
                lambda x: pm.logp(alpha, x).eval(mode="FAST_COMPILE"), f"{alpha.owner.op.name}{parameters}"
            )
        value = number_above("alpha", alpha, 0)
        return cls(np.array([value]), np.zeros(1), value)

    @classmethod
    def _on_grid(cls, log_density: Callable[[Floats], Floats], description: str) -> "Concentration":
        low, high = -60.0, 20.0
        for _ in range(3):  # close in on where the mass is
            logs, step = np.linspace(low, high, GRID, retstep=True)
            log_masses = log_density(np.exp(logs)) + logs + np.log(step)
            held = logs[log_masses >= log_masses.max() - 60]
            low, high = held[0] - step, held[-1] + step
        total = np.logaddexp.reduce(log_masses)
        if not abs(total) < 0.01:
            raise InputError(f"alpha's prior must have all its mass between 1e-26 and 1e8, and {description} does not.")
        inside = np.isfinite(log_masses)
        return cls(np.exp(logs[inside]), log_masses[inside] - total, description)

    @property
    def is_fixed(self) -> bool:
        return len(self.values) == 1

    @property
    def typical(self) -> float:
        """The value, or the prior's median."""
        return float(self.values[np.searchsorted(np.cumsum(np.exp(self.log_masses)), 0.5)])

    def _log_joints(self, n_dots: int, counts: Ints) -> Floats:
        """log p(alpha)·alphaʲ·Γ(alpha)/Γ(N + alpha), as (counts, G)."""
        from scipy.special import betaln, gammaln

        return np.asarray(
            self.log_masses + betaln(self.values, n_dots) - gammaln(n_dots) + np.outer(counts, np.log(self.values))
        )

    def prior(self, n_dots: int) -> GroupingPrior:
        """The prior on groupings of `n_dots` dots."""
        prior = dirichlet_process(n_dots, self.typical)
        for count in range(1, 0 if self.is_fixed else n_dots + 1):
            prior.by_count[count] = np.logaddexp.reduce(self._log_joints(n_dots, np.array([count]))[0])
        return prior

    def draw(self, n_dots: int, counts: Ints, rng: np.random.Generator) -> Floats:
        """A draw of alpha from its posterior, for each grouping's number of groups."""
        drawn = np.empty(counts.shape)
        for count in np.unique(counts):
            (log_joints,) = self._log_joints(n_dots, np.array([count]))
            chances = normalised(log_joints)
            drawn[counts == count] = rng.choice(self.values, np.count_nonzero(counts == count), p=chances)
        return drawn

    def past_stick(self, n_dots: int, k: int) -> float:
        """A bound on the prior probability that any dot falls past the first `k` sticks."""
        return float(np.exp(self.log_masses) @ np.minimum(n_dots * (self.values / (1 + self.values)) ** k, 1))

    def declare(self) -> Tensor:
        """alpha in the current PyMC model."""
        import pymc as pm

        if self.is_fixed:
            return pm.Data("alpha", self.values[0])
        logs, quantiles = np.log(self.values), np.cumsum(np.exp(self.log_masses)) - np.exp(self.log_masses) / 2
        return pm.Deterministic("alpha", pm.math.exp(_interpolate(pm.Uniform("alpha_quantile"), quantiles, logs)))


def _interpolate(quantile: Tensor, quantiles: Floats, values: Floats) -> Tensor:
    """The inverse distribution function, from a table that is even in the quantile."""
    import pytensor.tensor as pt

    table = pt.constant(np.interp((np.arange(GRID + 1) + 0.5) / (GRID + 1), quantiles, values))
    place = pt.clip(quantile * (GRID + 1) - 0.5, 0, GRID - 1e-9)
    below = pt.clip(pt.floor(place).astype("int64"), 0, GRID - 1)
    return table[below] + (place - below) * (table[below + 1] - table[below])
