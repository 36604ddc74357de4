"""Grouping hypotheses as PyMC models, written once for every object class."""

import itertools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import Guess, ObjectClass, Tensor
from gestaltzoo.models.priors.contract import GroupingPrior

TRUNCATION_ERROR = 0.005
MOST_OBJECTS = 60
UNGUIDED = "SMC is not guided to curves where the number of objects is unknown, and may miss them; use gz.group."


class Hints(NamedTuple):
    """What a sampler may assume of a model. They say where to look; the density still comes from the graph alone."""

    mixture: Literal["exchangeable", "ranked"] | None
    """Whether the dots are a mixture over "object", with weights that the objects may swap or that are in order."""
    guesses: Callable[[], list[Guess]] = list
    doubts: tuple[str, ...] = ()


class Hypothesis(pm.Model):  # type: ignore[misc]
    """The PyMC model of a grouping hypothesis. `truncation_error` is the prior probability that it lacks an object."""

    def __init__(
        self, n_dots: int, n_objects: int, hints: Hints, truncation_error: float = 0.0, *, model: None
    ) -> None:
        coords = {"dot": np.arange(n_dots), "object": np.arange(n_objects), "axis": ["x", "y"]}
        super().__init__(coords=coords, model=model)
        self.hints, self.truncation_error = hints, truncation_error

    @property
    def is_as_built(self) -> bool:
        """False once a user has added to it, since its dots are declared last."""
        return bool(next(reversed(self.named_vars)) == "dots")


def labelled_model(points: Floats, objects: ObjectClass, labels: Ints, guesses: Any = list) -> pm.Model:
    """Dot i comes from object `labels[i]` (Froyen 2014, Eq. 3.3). With all labels 0, this is one object."""
    n_objects = int(labels.max()) + 1
    with Hypothesis(len(points), n_objects, Hints(None, guesses), model=None) as model:
        if not objects.independent:
            _observe_groups(points, objects, labels)
            return model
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


def mixture_model(points: Floats, objects: ObjectClass, k: int, guesses: Any = list) -> pm.Model:
    """Each dot comes from one of `k` objects, chosen by Dirichlet(1) weights (Froyen 2014, Eq. 5.1)."""
    with Hypothesis(len(points), k, Hints("exchangeable", guesses), model=None) as model:
        weights = pm.Dirichlet("weights", pt.ones(model.dim_lengths["object"]), dims="object")
        _observe_mixture(points, objects, weights)
    return model


def truncated_model(points: Floats, objects: ObjectClass, prior: GroupingPrior, truncation: int | None) -> pm.Model:
    """The mixture whose weights a prior on groupings gives, cut off at `truncation` objects.

    The objects are alike, so they can take the weights in order of size; that leaves the evidence as it is, and spares
    a sampler every order of the weights. By default the cut keeps the `truncation_error` below 0.005.
    """
    n = len(points)
    k = truncation or next(
        k for k in itertools.count(2) if prior.truncation_error(n, k) < TRUNCATION_ERROR or k > MOST_OBJECTS
    )
    if k > MOST_OBJECTS and truncation is None:
        raise InputError(f"{prior} needs over {MOST_OBJECTS} sticks; use gz.group, which has none, or set truncation.")
    hints = Hints("ranked", doubts=(UNGUIDED,) * bool(objects.guesses(points[:1])))
    with Hypothesis(n, k, hints, prior.truncation_error(n, k), model=None) as model:
        _observe_mixture(points, objects, pm.Deterministic("weights", -pt.sort(-prior.weights(k)), dims="object"))
    return model


def draw_groups(objects: ObjectClass, parameters: dict[str, Floats], owners: Ints, rng: np.random.Generator) -> Floats:
    """A dot for each of `owners` (N,), which are rows of the objects' `parameters`."""
    batches = (
        [np.arange(len(owners))] if objects.independent else [np.flatnonzero(owners == o) for o in set(owners.tolist())]
    )
    drawn = [objects.random(rng, **{name: each[owners[rows]] for name, each in parameters.items()}) for rows in batches]
    return np.asarray(np.concatenate(drawn)[np.argsort(np.concatenate(batches))])


def groups_logp(objects: ObjectClass, parameters: dict[str, Tensor], owners: Ints, dots: Tensor) -> list[Tensor]:
    """For a class that states whole groups: the log density of the dots of each object in turn."""
    return [
        objects.logp(
            dots[np.flatnonzero(owners == owner)], **{name: each[owner] for name, each in parameters.items()}
        ).sum()
        for owner in range(owners.max() + 1)
    ]


def _observe_groups(points: Floats, objects: ObjectClass, labels: Ints) -> None:
    """Where a group's dots depend on each other, the whole display is one observation."""
    parameters = objects.prior()

    def logp(dots: Tensor, *values: Tensor) -> Tensor:
        return pt.add(*groups_logp(objects, dict(zip(parameters, values, strict=True)), labels, dots))

    def random(*values: Floats, rng: np.random.Generator, size: tuple[int, ...] | None) -> Floats:
        return draw_groups(objects, dict(zip(parameters, values, strict=True)), labels, rng)

    values = list(parameters.values())
    _observe(objects.observed(points), values, [each.ndim for each in values], logp, random, f"{len(points)},")


def _observe_mixture(points: Floats, objects: ObjectClass, weights: Tensor) -> None:
    if not objects.independent:
        raise InputError(
            f"The dots of {objects.name} objects depend on each other, so only a given grouping has a PyMC model; give "
            "labels, or sample the groupings with collapsed=True."
        )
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


def _observe(
    points: Floats, parameters: list[Tensor], core_ndims: list[int], logp: Any, random: Any, rows: str = ""
) -> None:
    """Add the likelihood. Its signature makes a dot, not a coordinate, the unit of observation, or with
    `rows` all the dots.
    """
    cores = (",".join(f"d{i}_{axis}" for axis in range(ndim)) for i, ndim in enumerate(core_ndims))
    dims = ("dot", "axis" if points.shape[1] == 2 else "measure")
    pm.CustomDist(
        "dots",
        *parameters,
        logp=logp,
        random=random,
        signature=",".join(f"({core})" for core in cores) + f"->({rows}{points.shape[1]})",
        observed=pm.Data("points", points, dims=dims),
        dims=dims,
    )


def _one_row_a_dot(value: Floats, core_ndim: int, size: tuple[int, ...]) -> Floats:
    core = np.shape(value)[np.ndim(value) - core_ndim :]
    return np.broadcast_to(value, (*size, *core)).reshape(-1, *core)
