"""Draws of groupings as a DataTree for ArviZ."""

import numpy as np
import xarray as xr
from scipy.special import entr

from gestaltzoo.displays.labels import group_sizes
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.collapsed.sample import Sample
from gestaltzoo.inference.collapsed.summaries import log_joints
from gestaltzoo.inference.groupings.predictive import PriorOf, log_conditionals
from gestaltzoo.inference.problem import Problem

DRAWS = ("chain", "draw")
TIE_BREAK = 1e-9  # ArviZ cannot fit a tail to log likelihoods that are all equal, as those of far-apart groups are


def as_datatree(
    problem: Problem, draws: Ints, prior_of: PriorOf, sample: Sample | None = None, **others: Floats
) -> xr.DataTree:
    """From groupings (chains, draws, N). The posterior holds quantities that ignore labels, and any `others`.

    The log likelihood is that of each dot given the other dots and their grouping, so `az.loo` leaves out one dot.
    """
    shape, flat = draws.shape[:2], draws.reshape(-1, problem.n)
    distinct, which = np.unique(flat, axis=0, return_inverse=True)
    prior, sizes = prior_of(problem.n), group_sizes(distinct)
    quantities = {
        "n_groups": np.count_nonzero(sizes, axis=1),
        "largest_group": sizes.max(axis=1),
        "entropy": entr(sizes / problem.n).sum(axis=1),
    }
    posterior = {name: values[which].reshape(shape) for name, values in quantities.items()}
    joints = log_joints(problem.scorer, prior, distinct[:, problem.order])
    posterior["log_joint"] = joints[which].reshape(shape)
    by_dot = log_conditionals(problem, flat, prior_of) + TIE_BREAK * np.random.default_rng(0).random(flat.shape)
    groups = {
        "posterior": xr.Dataset({name: (DRAWS, values) for name, values in (posterior | others).items()}),
        "groupings": xr.Dataset({"labels": ((*DRAWS, "dot"), draws)}),
        "log_likelihood": xr.Dataset({"dots": ((*DRAWS, "dot"), by_dot.reshape(draws.shape))}),
        "observed_data": xr.Dataset({"dots": (("dot", "axis"), problem.points)}),
        "sample_stats": xr.Dataset({"lp": (DRAWS, posterior["log_joint"]), **(sample.stages if sample else {})}),
    }
    for dataset in groups.values():
        dataset.coords.update({dim: ["x", "y"] if dim == "axis" else np.arange(n) for dim, n in dataset.sizes.items()})
    return xr.DataTree.from_dict(groups)
