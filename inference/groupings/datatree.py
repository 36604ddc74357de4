"""Draws of groupings as a DataTree for ArviZ."""

import numpy as np
import xarray as xr
from scipy.special import entr

from gestaltzoo.displays.labels import group_sizes, renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.predictive import log_conditionals
from gestaltzoo.inference.groupings.sweeps import distinct_rows, log_joints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.models.priors.contract import GroupingPrior

DRAWS = ("chain", "draw")
TIE_BREAK = 2.0**-30


def untied(log_likelihoods: Floats) -> Floats:
    """ArviZ cannot fit a tail to log likelihoods (draws, N) that are all equal, as those of far-apart groups are.

    So their last bits become the draw's number. Unlike noise, that leaves them easy to compress.
    """
    n = len(log_likelihoods)
    return np.asarray((np.floor(log_likelihoods / TIE_BREAK) + np.arange(n)[:, None] / 2 ** n.bit_length()) * TIE_BREAK)


def by_stage(stages: dict[str, Floats]) -> dict[str, tuple[tuple[str, str], Floats]]:
    """A sampler's record of its stages, as xarray takes it."""
    return {name: (("chain", "stage"), values) for name, values in stages.items()}


def as_datatree(
    problem: Problem, draws: Ints, prior: GroupingPrior, stages: dict[str, Floats], seed: int
) -> xr.DataTree:
    """From groupings (chains, draws, N). The posterior holds quantities that ignore labels, and the prior's own.

    The log likelihood is that of each dot given the other dots and their grouping, so `az.loo` leaves out one dot.
    """
    shape, flat = draws.shape[:2], draws.reshape(-1, problem.n)
    distinct, which = distinct_rows(flat)
    # One grouping must give the same bits in every chain, however it is labelled, or R-hat would rank the rounding.
    distinct = np.array([renumber(each) for each in distinct])
    sizes = np.sort(group_sizes(distinct))
    quantities = {
        "n_groups": np.count_nonzero(sizes, axis=1),
        "largest_group": sizes.max(axis=1),
        "entropy": entr(sizes / problem.n).sum(axis=1),
    }
    posterior = {name: values[which].reshape(shape) for name, values in quantities.items()}
    joints = log_joints(problem.scores, prior.table(problem.n), distinct[:, problem.order])
    posterior["log_joint"] = joints[which].reshape(shape)
    by_dot = untied(log_conditionals(problem, flat, prior))
    posterior |= prior.hyperparameters(problem.n, posterior["n_groups"], np.random.default_rng((seed, 1)))
    groups = {
        "posterior": xr.Dataset({name: (DRAWS, values) for name, values in posterior.items()}),
        "groupings": xr.Dataset({"labels": ((*DRAWS, "dot"), draws)}),
        "log_likelihood": xr.Dataset({"dots": ((*DRAWS, "dot"), by_dot.reshape(draws.shape))}),
        "observed_data": xr.Dataset({"dots": (("dot", "axis"), problem.points)}),
        "sample_stats": xr.Dataset({"lp": (DRAWS, posterior["log_joint"]), **by_stage(stages)}),
    }
    for dataset in groups.values():
        dataset.coords.update({dim: ["x", "y"] if dim == "axis" else np.arange(n) for dim, n in dataset.sizes.items()})
    return xr.DataTree.from_dict(groups)
