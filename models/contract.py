"""What an object class is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints

if TYPE_CHECKING:
    from gestaltzoo.models.scores import Scorer

type Tensor = Any
"""A PyTensor variable."""

CAVEATS = {
    "laplace": "Each group's score is Laplace's approximation, whose error is not in se; gz.validate measures it.",
    "published": "Each group's score is the published one, so this is no evidence: compare it with nothing else.",
}


class Guess(NamedTuple):
    """Where a mode of one object's posterior lies, by the names of its free variables. Any may be left out."""

    values: dict[str, Any]
    steps: dict[str, Any]
    """For each variable that bends or scales the others' posterior: about one sd of it, as samplers see it."""


class ConjugatePrior(NamedTuple):
    """The normal-inverse-Wishart prior of a Gaussian cluster, conditioned on roundness if `circular`."""

    circular: bool
    mean: Floats
    kappa: float
    nu: float
    scale: float


class ScoredClass(ABC):
    """A fast score for groups of dots. It is all that the exact sum, the tree and SMC over groupings need."""

    cost: ClassVar[float] = 50.0
    """Roughly how many microseconds one fast score takes. It sets the sizes at which "auto" changes route."""

    score_is: ClassVar[Literal["exact", "laplace", "published"]] = "exact"
    """What the fast score is: the model's evidence, an approximation to it, or a paper's score that is no evidence."""

    linked: ClassVar[bool] = False
    """Whether a group hangs together by links between near dots, as a contour does, and so shows in no sparse sample
    of them. SMC over groupings then takes the dots neighbour by neighbour, not evenly from all over the display."""

    explains: ClassVar[str] = "dots"
    """The data of which the class is a density. Evidence is comparable only between classes that explain the same."""

    @property
    def name(self) -> str:
        """What tables call this class."""
        return type(self).__name__.lower()

    @property
    def caveats(self) -> tuple[str, ...]:
        """What a result that rests on the fast score must say. There is nothing if the score is exact."""
        return tuple(note for kind, note in CAVEATS.items() if kind == self.score_is)

    @property
    def growing(self) -> tuple[ScoredClass, ...]:
        """The classes whose groups the greedy tree tends to miss, and which a search then grows a dot at a time."""
        return ()

    @property
    def conjugate_prior(self) -> ConjugatePrior | None:
        """For Gaussian clusters, which EM can fit: what BIC and Laplace's method need."""
        return None

    def given(self, display: object) -> Self:
        """A copy that knows what a display holds beyond its dots, such as an outline's hidden stretches."""
        return self

    def resolve(self, points: Floats) -> Self:
        """A copy in which every argument that was left out follows the whole display, (N, 2).

        It is called once, so every hypothesis about a display has the same prior. The other methods are called on
        what it returns.
        """
        return self

    @abstractmethod
    def scorer(self, points: Floats) -> Scorer:
        """The fast score, for the groups of a display (N, 2)."""

    def class_probabilities(self, points: Floats) -> dict[str, float]:
        """For a class that is made of others: the posterior probability that a group (n, 2) is of each, by name."""
        return {}

    def log_field(self, points: Floats, where: Floats) -> Floats | None:
        """The log density (M,) of one more dot of a group, which may be empty; None if it follows from the score."""
        if self.explains != "dots":
            raise InputError(f"{self.name.capitalize()} objects explain {self.explains}, and predict no field of dots.")
        return None

    def neighbors(self, points: Floats) -> Ints:
        """The pairs of dots (E, 2) across which the greedy tree may merge. `points` is in canonical order."""
        from gestaltzoo.displays.neighbors import delaunay_edges

        return delaunay_edges(points)

    def rescaled(self, factor: float) -> Self | None:
        """The same class with its prior's squared size multiplied by `factor`, or None if it has no such setting."""
        return None

    def sketch(self, points: Floats) -> list[Floats]:
        """Lines, each (m, 2), that draw the object most likely to have made a group (n, 2)."""
        return []


class ObjectClass(ScoredClass):
    """How one group of dots comes about.

    A class states this twice, and the two statements share no numerical code, so that each tests the other:

    - as a PyMC model: `prior`, `logp` and `random`;
    - as a fast score, with the parameters integrated out: `log_marginal`, and `scorer` if it is compiled.

    The engines know nothing else about a class.
    """

    independent: ClassVar[bool] = True
    """Whether dots are independent given their object. If not, `logp` and `random` state a whole group at once."""

    @abstractmethod
    def prior(self) -> dict[str, Tensor]:
        """Declare proper priors in the current PyMC model, and return the objects' parameters by name.

        Each variable and parameter has "object" as its first dimension, and the objects are independent.
        Hyperparameters held in `pm.Data` can change without another compilation.
        """

    @abstractmethod
    def logp(self, dots: Tensor, /, *args: Any, **parameters: Any) -> Tensor:
        """The normalised log density (...) of dots (..., 2), given parameters whose leading axes broadcast.

        If not `independent`: that of one whole group (n, 2), given one object's parameters.
        """

    @abstractmethod
    def random(self, rng: np.random.Generator, /, *args: Any, **parameters: Any) -> Floats:
        """One dot (n, 2) from each of n objects, whose parameters are NumPy arrays (n, ...).

        If not `independent`, the n are all one object, and the dots are its group.
        """

    @abstractmethod
    def log_marginal(self, points: Floats) -> float:
        """log p(dots | one object) for a group (n, 2), in nats. It depends on the set of dots alone."""

    def scorer(self, points: Floats) -> Scorer:
        """The fast score, for the groups of a display (N, 2). A class overrides this to run at compiled speed."""
        from gestaltzoo.models.scores import python_scorer

        return python_scorer(lambda members: self.log_marginal(points[members]), points - points[0])

    def observed(self, points: Floats) -> Floats:
        """What the PyMC model observes of dots (n, 2), a row a dot: the data that `explains` names."""
        return points

    def guesses(self, points: Floats) -> list[Guess]:
        """Where the posterior of a group (n, 2) has its modes, best first, if SMC cannot find them from the prior."""
        return []


def with_model(objects: ScoredClass) -> ObjectClass:
    """The same class, if it has a PyMC model."""
    if not isinstance(objects, ObjectClass):
        raise InputError(
            f"The score of {objects.name} is not an evidence and has no PyMC model, so it cannot be checked or "
            "compared as one; use a class such as gz.Contour() or gz.Part()."
        )
    return objects


def distinct_names(classes: Sequence[ScoredClass]) -> list[str]:
    """Each class's name, numbered where several share one."""
    repeats = Counter(each.name for each in classes)
    return [each.name + (f" {i}" if repeats[each.name] > 1 else "") for i, each in enumerate(classes, start=1)]


def require_comparable(classes: Sequence[ScoredClass]) -> None:
    """Refuse classes whose scores are not evidences of the same data."""
    for each in map(with_model, classes):
        if each.explains != classes[0].explains:
            raise InputError(
                f"{classes[0].name.capitalize()} objects explain {classes[0].explains} and {each.name} objects explain "
                f"{each.explains}, so their evidences cannot be compared."
            )
