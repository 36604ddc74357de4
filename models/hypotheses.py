"""Grouping hypotheses as PyMC models, written once for every object class."""

import itertools
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import ObjectClass, Tensor
from gestaltzoo.models.priors.concentration import Concentration

TRUNCATION_ERROR = 0.005
MOST_STICKS = 60


def labelled_model(points: Floats, objects: ObjectClass, labels: Ints) -> pm.Model:
    """Dot i comes from object `labels[i]` (Froyen 2014, Eq. 3.3). With all labels 0, this is one object."""
    n_objects = int(labels.max()) + 1
    with _empty_model(points, n_objects) as model:
        owner = 0 if n_objects == 1 else pm.Data("labels", labels, dims="dot")
        parameters = {name: value[owner] for name, value in objects.prior().items()}
        core_ndims = [value.ndim - (n_objects > 1) for value in parameters.values()]

        def logp(dots: Tensor, *values: Tensor) -> Tensor:
            return objects.logp(dots, **dict(zip(parameters, values, strict=True)))

        def random(*values: Floats, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
            by_dot = map(_one_row_a_dot, values, core_ndims, [size] * len(values))
            return objects.random(rng, **dict(zip(parameters, by_dot, strict=True))).reshape(*size, -1)

        _observe(objects.observed(points), list(parameters.values()), core_ndims, logp, random)
    return model


def mixture_model(points: Floats, objects: ObjectClass, k: int) -> pm.Model:
    """Each dot comes from one of `k` objects, chosen by Dirichlet(1) weights (Froyen 2014, Eq. 5.1)."""
    with _empty_model(points, k) as model:
        weights = pm.Dirichlet("weights", pt.ones(model.dim_lengths["object"]), dims="object")
        _observe_mixture(points, objects, weights)
    return model


def stick_breaking_model(
    points: Floats, objects: ObjectClass, alpha: Concentration, truncation: int | None
) -> pm.Model:
    """The Dirichlet-process mixture (Sethuraman 1994), cut off at `truncation` objects.

    The last break takes the rest of the stick. The objects are alike, so they can take the weights in order of size;
    that leaves the evidence as it is, and spares a sampler every order of the sticks. The model's `truncation_error` is
    the prior probability that any dot lies past the cut, at most N·(alpha/(1 + alpha))^truncation. By default the cut
    keeps that below 0.005.
    """
    k = truncation or next(
        k for k in itertools.count(2) if alpha.past_stick(len(points), k) < TRUNCATION_ERROR or k > MOST_STICKS
    )
    if k > MOST_STICKS and truncation is None:
        raise InputError(
            f"This alpha needs over {MOST_STICKS} sticks; use gz.group, which has none, or set truncation."
        )
    with _empty_model(points, k) as model:
        model.add_coord("stick", np.arange(k - 1))
        # A Beta(1, alpha) break leaves exp(-length/alpha) of the stick, where length is exponential.
        left = pt.exp(-pt.cumsum(pm.Exponential("break", 1.0, dims="stick")) / alpha.declare())
        weights = pt.concatenate([pt.ones(1), left]) - pt.concatenate([left, pt.zeros(1)])
        _observe_mixture(points, objects, pm.Deterministic("weights", -pt.sort(-weights), dims="object"))
    model.truncation_error, model.ranked = alpha.past_stick(len(points), k), True
    return model


def _empty_model(points: Floats, n_objects: int) -> pm.Model:
    coords = {"dot": np.arange(len(points)), "object": np.arange(n_objects), "axis": ["x", "y"]}
    return pm.Model(coords=coords, model=None)


def _observe_mixture(points: Floats, objects: ObjectClass, weights: Tensor) -> None:
    parameters = objects.prior()
    core_ndims = [value.ndim for value in parameters.values()]

    def logp(dots: Tensor, weights: Tensor, *values: Tensor) -> Tensor:
        # Objects go first, so that the innermost loop runs over the dots.
        by_object = (pt.moveaxis(value, -ndim, 0) for value, ndim in zip(values, core_ndims, strict=True))
        terms = pt.log(pt.moveaxis(weights, -1, 0)) + objects.logp(
            dots, **dict(zip(parameters, by_object, strict=True))
        )
        return pt.logsumexp(terms, axis=0)

    def random(weights: Floats, *values: Floats, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        chosen = rng.multinomial(1, _one_row_a_dot(weights, 1, size)).astype(bool)
        by_dot = (_one_row_a_dot(value, ndim, size)[chosen] for value, ndim in zip(values, core_ndims, strict=True))
        return objects.random(rng, **dict(zip(parameters, by_dot, strict=True))).reshape(*size, -1)

    _observe(objects.observed(points), [weights, *parameters.values()], [1, *core_ndims], logp, random)


def _observe(points: Floats, parameters: list[Tensor], core_ndims: list[int], logp: Any, random: Any) -> None:
    """Add the likelihood. Its signature makes a dot, not a coordinate, the unit of observation."""
    cores = (",".join(f"d{i}_{axis}" for axis in range(ndim)) for i, ndim in enumerate(core_ndims))
    dims = ("dot", "axis" if points.shape[1] == 2 else "measure")
    pm.CustomDist(
        "dots",
        *parameters,
        logp=logp,
        random=random,
        signature=",".join(f"({core})" for core in cores) + f"->({points.shape[1]})",
        observed=pm.Data("points", points, dims=dims),
        dims=dims,
    )


def _one_row_a_dot(value: Floats, core_ndim: int, size: tuple[int, ...]) -> Floats:
    core = np.shape(value)[np.ndim(value) - core_ndim :]
    return np.broadcast_to(value, (*size, *core)).reshape(-1, *core)
