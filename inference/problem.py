"""A checked display together with the object class that explains it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, whole_number
from gestaltzoo.displays.dots import as_points, canonical_order
from gestaltzoo.displays.labels import as_labels
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.limits import EXACT_LIMIT
from gestaltzoo.inference.results.result import recorded
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.models.priors.concentration import Concentration
from gestaltzoo.models.scores import Scorer
from gestaltzoo.models.snapshot import snapshot

if TYPE_CHECKING:
    import pymc as pm


@dataclass(frozen=True, eq=False)
class Problem:
    """`objects` is resolved: whatever was left out of it now follows the whole display."""

    points: Floats
    objects: ObjectClass

    @classmethod
    def of(cls, dots: ArrayLike, objects: ObjectClass | None) -> Problem:
        """Check a user's dots and object class. By default, objects are elliptical."""
        points, objects = as_points(dots), Elliptical() if objects is None else objects
        if not isinstance(objects, ObjectClass):
            raise InputError(f"objects must be an object class such as gz.Elliptical(), not {objects!r}.")
        return cls(points, snapshot(objects).given(dots).resolve(points))

    @property
    def n(self) -> int:
        return len(self.points)

    @cached_property
    def order(self) -> Ints:
        """The rows in canonical order."""
        return canonical_order(self.points)

    @cached_property
    def places(self) -> Ints:
        """Each row's place in canonical order. Indexing by it takes an engine's result back to the user's order."""
        return np.argsort(self.order)

    @cached_property
    def scorer(self) -> Scorer:
        """The fast score, on the dots in canonical order."""
        return self.objects.scorer(self.points[self.order])

    def settings(self, **others: Any) -> dict[str, Any]:
        """What a result about this display records."""
        return recorded(**{"objects": repr(self.objects), "n_dots": self.n, **others})

    def components(self, k: object, name: str = "k") -> int:
        """Check a number of components."""
        checked = whole_number(name, k)
        if checked > self.n:
            raise InputError(f"{name} = {checked} is more components than the display has dots ({self.n}).")
        return checked

    def hypothesis(self, k: int | None, labels: ArrayLike | None) -> int | Ints:
        """Check a hypothesis: a number of components above 1, or else a grouping."""
        if k is not None and labels is not None:
            raise InputError("Give either k or labels, not both.")
        if k is not None and self.components(k) > 1:
            return int(k)
        return np.zeros(self.n, dtype=np.int64) if labels is None else as_labels(labels, self.n)

    @property
    def exact_limit(self) -> int:
        """The most dots for which the exact sum is used without being asked for."""
        return min(EXACT_LIMIT, int(math.log2(4e6 / self.objects.cost)))

    @property
    def sampling_limit(self) -> int:
        """The most dots for which groupings are sampled without being asked for: 1,000 with a Gaussian's score."""
        return int(1000 * (0.03 / self.objects.cost) ** 0.8)

    def require_exact(self) -> None:
        """Refuse a display that is too large to sum over."""
        if self.n > EXACT_LIMIT:
            raise InputError(
                f"The exact method takes at most {EXACT_LIMIT} dots, and this display has {self.n}; use method 'smc', "
                "or 'bhc' for a quick lower bound."
            )

    def model(self, hypothesis: int | Ints) -> pm.Model:
        """The PyMC model of a checked hypothesis."""
        from gestaltzoo.inference.tempered.guessing import guesses
        from gestaltzoo.models.hypotheses import labelled_model, mixture_model

        if isinstance(hypothesis, int):
            built = mixture_model(self.points, self.objects, hypothesis)
        else:
            built = labelled_model(self.points, self.objects, hypothesis)
        built.guesses = partial(guesses, self.points, self.objects, hypothesis)
        return built


def model(
    dots: ArrayLike,
    objects: ObjectClass | None = None,
    *,
    k: int | None = None,
    labels: ArrayLike | None = None,
    alpha: Any = None,
    truncation: int | None = None,
) -> pm.Model:
    """The PyMC model of a grouping hypothesis. Its observed variable is "dots", with one log likelihood a dot.

    Give `k` for a mixture of that many objects, `labels` for a given grouping, or none of them for one object. Give
    `alpha`, a value or a prior, for the Dirichlet-process mixture, cut off at `truncation` objects: the model's
    `truncation_error` is then the prior probability that some dot lies past the cut, by default below 0.005.
    """
    problem = Problem.of(dots, objects)
    if alpha is None and truncation is None:
        return problem.model(problem.hypothesis(k, labels))
    if alpha is None or k is not None or labels is not None:
        raise InputError("Give just one of k, labels and alpha; truncation goes with alpha.")
    from gestaltzoo.models.hypotheses import stick_breaking_model

    cut = None if truncation is None else whole_number("truncation", truncation, 2)
    built = stick_breaking_model(problem.points, problem.objects, Concentration.of(alpha), cut)
    if problem.objects.guesses(problem.points[:1]):
        built.doubts = ("SMC is not guided to curves in a stick-breaking model, and may miss them; use gz.group.",)
    return built
