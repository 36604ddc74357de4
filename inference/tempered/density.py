"""A PyMC model as the sampler sees it: a prior and a likelihood on flat vectors, many at a time."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import CircularTransform, SimplexTransform
from pymc.model.transform.conditioning import remove_value_transforms

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tempered.graphs import NUMPY_MODE, BatchFunction
from gestaltzoo.inference.tempered.prior import PriorSampler
from gestaltzoo.models.contract import Tensor
from gestaltzoo.models.hypotheses import Hints, Hypothesis

CACHE_FLOATS = 2**16  # particles x observations in one call, so that a call's temporaries stay in cache


class Variable(NamedTuple):
    """Where one free variable lies in a particle."""

    columns: Ints
    """Positions in the flat vector, in the variable's shape."""
    simplex: bool


class Density:
    """The log prior and log likelihood of a model's particles (n, dim), read from the model's own graph.

    A particle holds the model's unconstrained values, with one change. PyMC gives a K-simplex K - 1 coordinates,
    which singles out the last weight. Here it has K: the log weights plus a common level. The level has a normal
    prior of its own and leaves the evidence unchanged, and a mixture's components then differ in nothing but order.
    """

    def __init__(self, model: pm.Model, likelihood: Sequence[str], rng: np.random.Generator) -> None:
        """`likelihood` names the observed variables and potentials that make up the likelihood."""
        self.hints = model.hints if isinstance(model, Hypothesis) else Hints(None)
        self.n_objects = len(model.coords["object"]) if isinstance(model, Hypothesis) and model.is_as_built else None
        """Only if the model has declared its structure."""
        self.model = model = _checked(model)
        self._draw_values = PriorSampler(model)
        self.variables: list[Variable] = []
        self.dim = 0
        for variable, values in zip(model.free_RVs, self._draw_values(1, rng), strict=True):
            simplex = isinstance(model.rvs_to_transforms[variable], SimplexTransform) and values.ndim == 2
            shape = (values.shape[1] + 1,) if simplex else values.shape[1:]
            self.variables.append(Variable(self.dim + np.arange(math.prod(shape)).reshape(shape), simplex))
            self.dim += math.prod(shape)

        self.value_vars = [model.rvs_to_values[variable] for variable in model.free_RVs]
        terms = model.logp([*model.free_RVs, *(model[name] for name in likelihood)], sum=False)
        n_free = len(model.free_RVs)
        prior = pt.add(pt.zeros((), "float64"), *(term.sum() for term in terms[:n_free]))
        self._logp = BatchFunction(self.value_vars, [prior, *(terms[n_free:] or [pt.zeros(1, "float64")])])
        n_observations = 1 + sum(_n_observations(model, variable) for variable in model.observed_RVs)
        self.level_sd = n_observations**-0.5  # as narrow as the weights' posterior, so the log weights decorrelate
        self._batch = max(CACHE_FLOATS // n_observations, 16)

    def values(self, particles: Floats) -> list[Floats]:
        """The particles as values of the model's `value_vars`, each (n, ...)."""
        values = [particles[:, variable.columns] for variable in self.variables]
        return [
            (value - value.mean(axis=1, keepdims=True))[:, :-1] if variable.simplex else value
            for value, variable in zip(values, self.variables, strict=True)
        ]

    def draw_prior(self, n: int, rng: np.random.Generator) -> Floats:
        """`n` independent particles from the prior."""
        return self._particles(self._draw_values(n, rng), rng)

    @cached_property
    def guesses(self) -> tuple[Floats, Floats]:
        """The values and steps (m, dim) of the model's own guesses at its modes. What it does not guess is NaN."""
        if not (guesses := self.hints.guesses()):
            return np.empty((0, self.dim)), np.empty((0, self.dim))
        names = {free.name: each.columns.shape for free, each in zip(self.model.free_RVs, self.variables, strict=True)}
        values, steps = (
            [np.array([each.get(name, np.full(shape, np.nan)) for each in field]) for name, shape in names.items()]
            for field in zip(*guesses, strict=True)
        )
        return self._particles(self._draw_values.unconstrained(values), None), _flat(steps)

    def _particles(self, values: list[Floats], rng: np.random.Generator | None) -> Floats:
        particles = np.empty((len(values[0]), self.dim))
        for variable, value in zip(self.variables, values, strict=True):
            if variable.simplex:
                with np.errstate(invalid="ignore"):
                    value = self.with_level(np.column_stack((value, -value.sum(axis=1))), rng)
            particles[:, variable.columns] = value
        return particles

    def with_level(self, log_weights: Floats, rng: np.random.Generator | None) -> Floats:
        """A simplex's coordinates (n, K), from its unnormalised log weights and a level drawn from its prior, or 0."""
        level = rng.normal(0, self.level_sd, len(log_weights)) if rng else 0.0
        return log_weights + (level - _level(log_weights))[:, None]

    def terms(self, particles: Floats) -> tuple[Floats, list[Floats]]:
        """The log prior (n,), without the levels, and each term of the log likelihood by observation (n, ...)."""
        _, priors, terms = zip(*self._batches(particles), strict=True)
        return np.concatenate(priors), [np.concatenate(term) for term in zip(*terms, strict=True)]

    def pointwise(self, particles: Floats, observations: Ints | slice) -> tuple[Floats, Floats]:
        """The same prior, and the log likelihood (n, m) of some observations, numbered across the terms."""
        _, priors, terms = zip(
            *((rows, prior, _flat(terms)[:, observations]) for rows, prior, terms in self._batches(particles)),
            strict=True,
        )
        return np.concatenate(priors), np.concatenate(terms)

    def _batches(self, particles: Floats) -> Iterator[tuple[slice, Floats, list[Floats]]]:
        for start in range(0, len(particles), self._batch):
            rows = slice(start, start + self._batch)
            prior, *terms = self._logp(*self.values(particles[rows]))
            yield rows, prior, terms

    def __call__(self, particles: Floats) -> tuple[Floats, Floats]:
        """The log prior (n,) and log likelihood (n,). Both are -inf where either is not finite."""
        prior, likelihood = np.empty((2, len(particles)))
        with np.errstate(all="ignore"):
            for rows, batch_prior, terms in self._batches(particles):
                prior[rows], likelihood[rows] = batch_prior, _flat(terms).sum(axis=1)
            for columns in (variable.columns for variable in self.variables if variable.simplex):
                prior -= 0.5 * (_level(particles[:, columns]) / self.level_sd) ** 2
                prior -= math.log(math.sqrt(2 * math.pi) * self.level_sd * len(columns))  # the Jacobian is K
        prior[~np.isfinite(prior)] = -np.inf
        likelihood[~np.isfinite(prior + likelihood)] = -np.inf
        return prior, likelihood


def _flat(terms: list[Floats]) -> Floats:
    return np.hstack([term.reshape(len(term), -1) for term in terms])


def _level(log_weights: Floats) -> Floats:
    by_weight = np.ascontiguousarray(log_weights.T)
    top = by_weight.max(axis=0)
    return np.asarray(top + np.log(np.exp(by_weight - top).sum(axis=0)))


def observed_values(model: pm.Model, variable: Tensor) -> Floats:
    """The data of an observed variable."""
    data = model.rvs_to_values[variable]
    return np.asarray(data.get_value(borrow=True) if hasattr(data, "get_value") else data.eval(mode=NUMPY_MODE))


def _n_observations(model: pm.Model, variable: Tensor) -> int:
    shape = observed_values(model, variable).shape
    return math.prod(shape[: len(shape) - (getattr(variable.owner.op, "ndim_supp", 0) or 0)])


def likelihood_terms(model: pm.Model, potentials: str | None) -> list[str]:
    """The names of the observed variables and potentials, once the user has said what the potentials are."""
    if not isinstance(model, pm.Model):
        raise InputError(f"SMC needs a pm.Model, not {type(model).__name__}; gz.model(dots, objects) makes one.")
    names = [potential.name for potential in model.potentials]
    if potentials is not None:
        one_of("potentials", potentials, ("likelihood", "prior"))
    elif names:
        raise InputError(
            f"The evidence depends on what each Potential ({', '.join(names)}) is part of, which the model does not "
            "say; pass potentials='likelihood', or potentials='prior' to have the prior normalised."
        )
    return [variable.name for variable in model.observed_RVs] + names


def _checked(model: pm.Model) -> pm.Model:
    """The model, ready for sampling, or an error that says why its evidence cannot be estimated."""
    if not model.free_RVs:
        raise InputError("The model has no free variables, so there is nothing to integrate over.")
    if discrete := [value.name for value in model.discrete_value_vars]:
        raise InputError(f"SMC here needs continuous variables, but these are discrete: {discrete}; sum them out.")
    if flat := [rv.name for rv in model.free_RVs if isinstance(rv.owner.op, pm.Flat | pm.HalfFlat)]:
        raise InputError(f"An evidence needs proper priors, but these are flat, and so improper: {flat}.")
    # An angle's transform repeats its density along the whole line, where it has no finite integral.
    angles = [rv for rv in model.free_RVs if isinstance(model.rvs_to_transforms[rv], CircularTransform)]
    return remove_value_transforms(model, [rv.name for rv in angles]) if angles else model
