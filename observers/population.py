"""The hierarchical model across participants.

    share ~ Dirichlet(1)                               how common each observer is
    a participant's observer ~ Categorical(share)
    logit(a participant's lapse rate) ~ N(lapse_center, lapse_spread)
    log(a participant's noise) ~ N(noise_center, noise_spread)        for orientations

What belongs to one participant is summed out on the grid of `lapses`, so NUTS meets no funnel and no discrete choice.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.running.progress import progress, quiet_pymc
from gestaltzoo.models.contract import Tensor
from gestaltzoo.observers.lapses import Grid

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

CHAINS = 4
DRAWS = 1000
TUNE = 500


def population_model(
    log_likelihood: Floats, grid: Grid, participants: Sequence[str], observers: Sequence[str]
) -> pm.Model:
    """The PyMC model, given each participant's log likelihood (participants, observers, lapses, noises)."""
    import pymc as pm
    import pytensor.tensor as pt

    def cell_masses(name: str, center: float, inner_edges: Floats) -> Tensor:
        z = (inner_edges - pm.Normal(f"{name}_center", center, 1.5)) / pm.LogNormal(f"{name}_spread", -0.3, 0.5)
        return pt.diff(pt.concatenate([[0.0], pt.erfc(-z / np.sqrt(2)) / 2, [1.0]])) + 1e-14  # what rounding leaves

    peaks = log_likelihood.max(axis=(1, 2, 3))
    relative = log_likelihood - peaks[:, None, None, None]
    likelihood = np.where(relative > -200, np.exp(relative), 0.0)  # numbers near underflow are slow to multiply
    with pm.Model(coords={"participant": list(participants), "observer": list(observers)}) as model:
        share = pm.Dirichlet("share", np.ones(len(observers)), dims="observer")
        by_lapse = likelihood.ravel()
        if len(grid.noises) > 1:
            masses = cell_masses("noise", np.log(5), np.log(grid.noise_edges[1:-1]))
            by_lapse = pt.dot(likelihood.reshape(-1, len(grid.noises)), masses)
        masses = cell_masses("lapse", -2.5, logit(grid.lapse_edges[1:-1]))
        joint = share * pt.dot(by_lapse.reshape((-1, len(grid.lapses))), masses).reshape(likelihood.shape[:2])
        pm.Deterministic("uses", joint / joint.sum(axis=1, keepdims=True), dims=("participant", "observer"))
        pm.Deterministic("typical_lapse", pm.math.sigmoid(model["lapse_center"]))
        pm.Potential("responses", pt.log(joint.sum(axis=1)) + peaks, dims="participant")
    return model


def sample_population(model: pm.Model, seed: int, progressbar: bool) -> tuple[xr.DataTree, tuple[str, ...]]:
    """The posterior by NUTS, and the reasons, if any, to doubt it."""
    import arviz as az
    import pymc as pm

    with quiet_pymc(), progress("Sampling the hierarchical model", progressbar, CHAINS * (TUNE + DRAWS)) as tick:
        idata = pm.sample(
            DRAWS, tune=TUNE, chains=CHAINS, cores=1, target_accept=0.9, random_seed=seed, model=model,
            progressbar=False, compute_convergence_checks=False, callback=lambda **draw: tick(),
        )  # fmt: skip
    free = [variable.name for variable in model.free_RVs]
    r_hat = max(float(values.max()) for values in az.rhat(idata.posterior.to_dataset()[free]).data_vars.values())
    divergences = int(idata.sample_stats["diverging"].sum())
    doubt = (
        f"The hierarchical model sampled poorly (R-hat {r_hat:.3f}, {divergences} divergences), so do not quote its "
        "shares; each participant's own evidence does not depend on it."
    )
    return idata, (doubt,) if r_hat > 1.02 or divergences > CHAINS * DRAWS / 200 else ()
