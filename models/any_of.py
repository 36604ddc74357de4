"""Objects of several classes in one display: each group is one of them, with prior probabilities w.

    p(dots) = Σ wᵢ·p(dots | class i)

In the PyMC model an object has the parameters of every class, and a uniform variable `kind` picks the class in use.
"""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any, Self

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import Guess, ObjectClass, ScoredClass, Tensor, distinct_names, require_comparable
from gestaltzoo.models.jit import jit
from gestaltzoo.models.logs import normalised
from gestaltzoo.models.scores import Moments, Score, Scorer, python_scorer

SEPARATOR = "::"  # as in PyMC's nested models
HOPELESS = 15.0  # nats behind the best class, past which SMC is not told where to look


@dataclass(frozen=True, init=False)
class AnyOf(ObjectClass):
    """Each group comes from one of several classes: `AnyOf(Elliptical(), Contour(), Clutter())`.

    `weights` are the classes' prior probabilities, by default equal.
    A grouping's `class_probabilities` are the posterior ones.
    """

    classes: tuple[ObjectClass, ...]
    weights: tuple[float, ...]

    def __init__(
        self, *each: ObjectClass, classes: Sequence[ObjectClass] = (), weights: Sequence[float] | None = None
    ) -> None:
        classes = (*each, *classes)
        require_comparable([kind for kind in classes if isinstance(kind, ScoredClass)])
        if len(classes) < 2 or not all(isinstance(kind, ObjectClass) for kind in classes):
            raise InputError("AnyOf takes two or more object classes, as in gz.AnyOf(gz.Contour(), gz.Clutter()).")
        if any(isinstance(kind, AnyOf) for kind in classes):
            raise InputError("AnyOf cannot hold another AnyOf; list all the classes in one.")
        given = np.ones(len(classes)) if weights is None else np.atleast_1d(weights)
        if len(given) != len(classes):
            raise InputError(f"There must be one weight for each of the {len(classes)} classes, not {len(given)}.")
        checked = [number_above("Each weight", weight, 0) for weight in given.tolist()]
        total = sum(checked) if abs(sum(checked) - 1) > 1e-12 else 1.0
        object.__setattr__(self, "classes", classes)
        object.__setattr__(self, "weights", tuple(weight / total for weight in checked))
        # What other classes state once for all their instances, this one takes from its members.
        object.__setattr__(self, "cost", sum(kind.cost for kind in classes) + 0.2)
        object.__setattr__(self, "independent", all(kind.independent for kind in classes))
        object.__setattr__(self, "linked", any(kind.linked for kind in classes))
        object.__setattr__(self, "explains", classes[0].explains)
        object.__setattr__(self, "score_is", max(kind.score_is for kind in classes))  # "laplace" comes after "exact"

    @property
    def name(self) -> str:
        return " or ".join(self.names)

    @property
    def names(self) -> list[str]:
        """A distinct name for each class."""
        return distinct_names(self.classes)

    @property
    def growing(self) -> tuple[ScoredClass, ...]:
        return tuple(each for kind in self.classes for each in kind.growing)

    def given(self, display: object) -> Self:
        return replace(self, classes=tuple(kind.given(display) for kind in self.classes))

    def resolve(self, points: Floats) -> Self:
        return replace(self, classes=tuple(kind.resolve(points) for kind in self.classes))

    def rescaled(self, factor: float) -> Self:
        return replace(self, classes=tuple(kind.rescaled(factor) or kind for kind in self.classes))

    def observed(self, points: Floats) -> Floats:
        return self.classes[0].observed(points)

    def neighbors(self, points: Floats) -> Ints:
        return self.classes[0].neighbors(points)

    def prior(self) -> dict[str, Tensor]:
        import pymc as pm

        ends = pm.Data("kind_ends", np.cumsum(self.weights)[:-1])
        kind = pm.Uniform("kind", 0, 1, dims="object", default_transform=None)
        parameters = {"index": (kind[:, None] > ends).sum(axis=1).astype("float64")}
        for name, each in zip(self.names, self.classes, strict=True):
            with pm.Model(name):
                parameters |= {f"{name}{SEPARATOR}{key}": value for key, value in each.prior().items()}
        return parameters

    def _by_class(self, parameters: dict[str, Any]) -> Iterator[tuple[ObjectClass, dict[str, Any]]]:
        for name, each in zip(self.names, self.classes, strict=True):
            prefix = name + SEPARATOR
            yield each, {key.removeprefix(prefix): parameters[key] for key in parameters if key.startswith(prefix)}

    def logp(self, dots: Tensor, /, index: Tensor, **parameters: Tensor) -> Tensor:
        import pytensor.tensor as pt

        terms = [each.logp(dots, **own) for each, own in self._by_class(parameters)]
        chosen, *others = terms if self.independent else (term.sum() for term in terms)
        for i, other in enumerate(others, start=1):
            chosen = pt.switch(pt.eq(index, i), other, chosen)
        return chosen

    def random(self, rng: np.random.Generator, /, index: Floats, **parameters: Floats) -> Floats:
        drawn = np.array([each.random(rng, **own) for each, own in self._by_class(parameters)])
        return np.asarray(drawn[index.astype(int), np.arange(len(index))])

    def _log_joints(self, points: Floats) -> Floats:
        return np.asarray(np.log(self.weights) + [kind.log_marginal(points) for kind in self.classes])

    def log_marginal(self, points: Floats) -> float:
        return float(np.logaddexp.reduce(self._log_joints(points)))

    def class_probabilities(self, points: Floats) -> dict[str, float]:
        return dict(zip(self.names, normalised(self._log_joints(points)).tolist(), strict=True))

    def guesses(self, points: Floats) -> list[Guess]:
        middles, found = np.cumsum(self.weights) - np.array(self.weights) / 2, []
        joints = self._log_joints(points)
        for i in np.argsort(-joints)[: np.count_nonzero(joints > joints.max() - HOPELESS)]:
            for guess in self.classes[i].guesses(points) or [Guess({}, {})]:
                values, steps = ({self.names[i] + SEPARATOR + key: each[key] for key in each} for each in guess)
                found.append(Guess(values | {"kind": middles[i]}, steps))
        return found

    def sketch(self, points: Floats) -> list[Floats]:
        return self.classes[int(self._log_joints(points).argmax())].sketch(points)

    def scorer(self, points: Floats) -> Scorer:
        """The classes' scorers, joined two at a time. One that wants its own coordinates is called through Python."""

        def join(a: tuple[Scorer, float], b: tuple[Scorer, float]) -> tuple[Scorer, float]:
            (first, first_weight), (second, second_weight) = a, b
            head = [len(first.statistics), len(first.constants), np.log(first_weight), np.log(second_weight)]
            constants = np.concatenate((head, first.constants, second.constants))
            weakref.finalize(constants, len, (a, b))  # a Python score lasts only as long as its own scorer
            statistics = np.vstack([each.statistics.reshape(-1, len(points)) for each in (first, second)])
            score, needs_members = (
                _either(first.full_score, second.full_score),
                first.needs_members or second.needs_members,
            )
            return Scorer(score, shared, constants, needs_members, statistics), 1.0

        own = [kind.scorer(points) for kind in self.classes]
        shared = own[0].points
        alike = (each if np.array_equal(each.points, shared) else python_scorer(each.of, shared) for each in own)
        return reduce(join, zip(alike, self.weights, strict=True))[0]


@cache
def _either(first: Score, second: Score) -> Score:
    @jit(cache=False)  # a closure over two other functions cannot be cached on disk
    def score(moments: Moments, sums: Floats, members: Ints, statistics: Floats, constants: Floats) -> float:
        split, end = int(constants[0]), 4 + int(constants[1])
        a = constants[2] + first(moments, sums[:split], members, statistics[:split], constants[4:end])
        b = constants[3] + second(moments, sums[split:], members, statistics[split:], constants[end:])
        return float(np.logaddexp(a, b))

    return score
