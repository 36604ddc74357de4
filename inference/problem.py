"""A checked display together with the object class that explains it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, whole_number
from gestaltzoo.displays.dots import as_points, canonical_order
from gestaltzoo.displays.labels import as_labels
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.scores import Scores
from gestaltzoo.inference.results.result import recorded
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.snapshot import snapshot


@dataclass(frozen=True, eq=False)
class Problem:
    """`objects` is resolved: whatever was left out of it now follows the whole display."""

    points: Floats
    objects: ScoredClass

    @classmethod
    def of(cls, dots: ArrayLike, objects: ScoredClass | None) -> Problem:
        """Check a user's dots and object class. By default, objects are elliptical."""
        points, objects = as_points(dots), Elliptical() if objects is None else objects
        if not isinstance(objects, ScoredClass):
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
    def scores(self) -> Scores:
        """The fast score, on the dots in canonical order."""
        return Scores.by(self.objects.scorer(self.points[self.order]))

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
