"""Many draws from a PyMC model's prior at once, on the unconstrained scale."""

import threading
import warnings
from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions.shape_utils import change_dist_size
from pymc.pytensorf import find_rng_nodes, reseed_rngs
from pytensor.graph import ancestors, vectorize_graph
from pytensor.tensor.random.op import RandomVariable

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.tempered.graphs import NUMPY_MODE, BatchFunction
from gestaltzoo.models.contract import Tensor

BATCH = 2048
LEAST_KEPT = 0.005  # the smallest share of draws that a transform may keep
_drawing = threading.Lock()  # the chains share the compiled function and its generators


class PriorSampler:
    """Draws from the prior itself: an `initval` plays no part.

    A transform such as `ordered` cuts the prior down to its own range. Draws outside that range are dropped, so
    the prior is the restricted one, normalised.
    """

    def __init__(self, model: pm.Model) -> None:
        variables = model.free_RVs
        batched = _batched(variables)
        self._in_batches = batched is not None
        self._draw = pm.compile([], batched or variables, mode=NUMPY_MODE if batched else "NUMBA")
        self._rngs = find_rng_nodes(batched or variables)
        self._names = [variable.name for variable in variables]

        given = [variable.type() for variable in variables]
        there, back = [], []
        for variable, value in zip(variables, given, strict=True):
            transform = model.rvs_to_transforms[variable]
            there.append(transform.forward(value, *variable.owner.inputs) if transform else value)
            back.append(transform.backward(there[-1], *variable.owner.inputs) if transform else value)
        round_trip = vectorize_graph(there + back, dict(zip(variables, given, strict=True)))
        self._round_trip = BatchFunction(given, round_trip, compiled=False)

    def __call__(self, n: int, rng: np.random.Generator) -> list[Floats]:
        """For each free variable, `n` values (n, ...). A draw that underflowed to the edge of its range is infinite."""
        batches: list[list[Floats]] = []
        with _drawing:
            reseed_rngs(self._rngs, int(rng.integers(2**62)))
            while sum(len(batch[0]) for batch in batches) < n:
                batches.append(self._batch())
        return [np.concatenate(values)[:n] for values in zip(*batches, strict=True)]

    def unconstrained(self, raw: list[Floats]) -> list[Floats]:
        """Values (n, ...) of each free variable, on the scale that samplers see."""
        return self._round_trip(*raw)[: len(raw)]

    def _batch(self) -> list[Floats]:
        try:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                draws = [self._draw() for _ in range(1 if self._in_batches else BATCH)]
        except NotImplementedError as error:
            raise InputError(
                f"SMC starts from the prior, so every prior must be proper and drawable: {error}"
            ) from None
        raw = draws[0] if self._in_batches else [np.array(values) for values in zip(*draws, strict=True)]
        mapped = self._round_trip(*raw)
        values, returned = mapped[: len(raw)], mapped[len(raw) :]
        keep = np.ones(BATCH, dtype=bool)
        for name, before, after in zip(self._names, raw, returned, strict=True):
            before, after = before.reshape(BATCH, -1), after.reshape(BATCH, -1)
            at_edge = ((before == 0) | np.isinf(before)).any(axis=1)
            keep &= np.isclose(before, after, rtol=1e-4, atol=1e-6).all(axis=1) | at_edge
            if keep.mean() < LEAST_KEPT:
                raise InputError(
                    f"The transform of {name!r} rules out nearly all of its prior, so the prior has no known "
                    "normaliser; write the constraint into the distribution instead."
                )
        return [value[keep] for value in values]


def _batched(variables: list[Tensor]) -> list[Tensor] | None:
    """The variables with a leading axis of independent draws, or None if one cannot safely be given such an axis."""
    batched: dict[Any, Tensor] = {}
    for variable in variables:
        op = variable.owner.op
        expanded = change_dist_size(variable, BATCH, expand=True)
        if not any(parent in batched for parent in ancestors(variable.owner.inputs)):
            batched[variable] = expanded
        elif isinstance(op, RandomVariable):
            size, *parameters = vectorize_graph(
                [op.size_param(expanded.owner), *op.dist_params(variable.owner)], batched
            )
            batched[variable] = op.make_node(op.rng_param(expanded.owner), size, *parameters).outputs[1]
        else:
            return None
    return list(batched.values())
