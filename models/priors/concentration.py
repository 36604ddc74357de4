"""A prior on a process's concentration, alpha, which is integrated out on a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats
from gestaltzoo.models.contract import Tensor
from gestaltzoo.models.priors.contract import Hyperprior, describe

GRID = 2001


@dataclass(frozen=True, eq=False, repr=False)
class Concentration(Hyperprior[Floats]):
    """Values of alpha (G,), evenly spaced in their logarithm, with their log prior masses."""

    @classmethod
    def of(cls, alpha: Any) -> "Concentration | None":
        """From a frozen SciPy distribution, or a PyMC one such as `pm.Gamma.dist(2, 4)`. None for anything else."""
        if hasattr(alpha, "logpdf") and hasattr(alpha, "dist"):
            return cls._on_grid(alpha.logpdf, describe(alpha))
        if getattr(alpha, "owner", None) is not None and alpha.ndim == 0:
            import pymc as pm

            parameters = tuple(
                float(each.eval(mode="FAST_COMPILE")) for each in alpha.owner.op.dist_params(alpha.owner)
            )
            return cls._on_grid(
                lambda x: pm.logp(alpha, x).eval(mode="FAST_COMPILE"), f"{alpha.owner.op.name}{parameters}"
            )
        return alpha if isinstance(alpha, Concentration) else None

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

    def declare(self) -> Tensor:
        """alpha in the current PyMC model."""
        import pymc as pm

        logs, quantiles = np.log(self.values), np.cumsum(np.exp(self.log_masses)) - np.exp(self.log_masses) / 2
        return pm.Deterministic("alpha", pm.math.exp(_interpolate(pm.Uniform("alpha_quantile"), quantiles, logs)))


def _interpolate(quantile: Tensor, quantiles: Floats, values: Floats) -> Tensor:
    """The inverse distribution function, from a table that is even in the quantile."""
    import pytensor.tensor as pt

    table = pt.constant(np.interp((np.arange(GRID + 1) + 0.5) / (GRID + 1), quantiles, values))
    place = pt.clip(quantile * (GRID + 1) - 0.5, 0, GRID - 1e-9)
    below = pt.clip(pt.floor(place).astype("int64"), 0, GRID - 1)
    return table[below] + (place - below) * (table[below + 1] - table[below])
