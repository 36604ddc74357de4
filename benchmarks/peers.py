"""The programs that gestaltzoo is measured against."""

import math
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numba
import numpy as np

# Peers that no package registry has. These are single runs on one core of the machine that the targets were set on.
STATED_BHC = 1.55  # seconds for 300 dots: the fastest correct program found, in R and C
STATED_SWEEPS = {100: 0.49e-3, 1000: 2.1e-3}  # BNPmix (C++), seconds for one Gibbs sweep

MCLUST = """
suppressMessages(library(mclust))
displays <- split(read.csv(commandArgs(TRUE)[1], header = FALSE), ~V1)
fit <- function() for (dots in displays) mclustBIC(dots[-1], G = 1:3, modelNames = c("VII", "VVV"), verbose = FALSE)
fit()
cat(min(replicate(10, sum(system.time(fit())[1:2]))) / length(displays))
"""


def stock_smc(model: Any, seed: int) -> float:
    """The log evidence from a default call of `pm.sample_smc`, with the two chains that it runs at least."""
    import pymc as pm

    with warnings.catch_warnings(action="ignore"):
        idata = pm.sample_smc(
            model=model, chains=2, cores=1, random_seed=seed, progressbar=False, compute_convergence_checks=False
        )
    chains = [np.ravel(chain)[-1] for chain in idata.sample_stats["log_marginal_likelihood"].values.reshape(2, -1)]
    finals = [float(np.ravel(chain)[-1]) for chain in chains]
    return float(np.logaddexp.reduce(finals)) - math.log(2)


def scikit_learn_fits(dots: np.ndarray) -> list[Any]:
    """K = 1..3, circular and then elliptical, from 10 starts each."""
    from sklearn.mixture import GaussianMixture

    kinds = ("spherical", "full")
    return [
        GaussianMixture(k, covariance_type=kind, n_init=10, random_state=0).fit(dots)
        for kind in kinds
        for k in (1, 2, 3)
    ]


def mclust_seconds(displays: list[np.ndarray]) -> float | None:
    """mclust's CPU time for one display, or None if R or mclust is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        rows = [(i, *dot) for i, dots in enumerate(displays) for dot in dots]
        np.savetxt(Path(folder, "dots.csv"), rows, delimiter=",")
        Path(folder, "fit.R").write_text(MCLUST)
        done = subprocess.run(["Rscript", "fit.R", "dots.csv"], cwd=folder, capture_output=True, text=True)
    return None if done.returncode else float(done.stdout)


@numba.njit
def plain_subset_sum(weights: np.ndarray) -> float:
    """Z(S) = Σ f(T)·Z(S - T) over the T that hold S's first dot, as a plain loop."""
    totals = np.ones(len(weights))
    for subset in range(1, len(weights)):
        first = subset & -subset
        rest = part = subset ^ first
        total = weights[first] * totals[rest]
        while part:
            total += weights[part | first] * totals[rest ^ part]
            part = (part - 1) & rest
        totals[subset] = total
    return totals[-1]
