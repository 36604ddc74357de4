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


class Guess(NamedTuple):
    """Where a mode of one object's posterior lies, by the names of its free variables. Any may be left out."""

    values: dict[str, Any]
    steps: dict[str, Any]
    """For each variable that bends or scales the others' posterior: about one sd of it, as samplers see it."""


class ObjectClass(ABC):
    """How one group of dots comes about.

    A class states this twice, and the two statements share no numerical code, so that each tests the other:

    - as a PyMC model: `prior`, `logp` and `random`;
    - as a fast score, with the parameters integrated out: `log_marginal`, and `scorer` if it is compiled.

    The engines know nothing else about a class.
    """

    covariance: ClassVar[Literal["circular", "elliptical"] | None] = None
    """The kind of Gaussian that EM fits for BIC, or None if the objects are not Gaussian."""

    cost: ClassVar[float] = 50.0
    """Roughly how many microseconds one fast score takes. It sets the sizes at which "auto" changes route."""

    score_is: ClassVar[Literal["exact", "laplace", "published"]] = "exact"
    """What the fast score is: the model's evidence, an approximation to it, or a paper's score that is no evidence."""

    explains: ClassVar[str] = "dots"
    """The data of which the class is a density. Evidence is comparable only between classes that explain the same."""

    @property
    def name(self) -> str:
        """What tables call this class."""
        return type(self).__name__.lower()

    @property
    def growing(self) -> tuple[ObjectClass, ...]:
        """The classes whose groups the greedy tree tends to miss, and which a search then grows a dot at a time."""
        return ()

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
    def prior(self) -> dict[str, Tensor]:
        """Declare proper priors in the current PyMC model, and return the objects' parameters by name.

        Each variable and parameter has "object" as its first dimension, and the objects are independent.
        Hyperparameters held in `pm.Data` can change without another compilation.
        """

    @abstractmethod
    def logp(self, dots: Tensor, /, *args: Any, **parameters: Any) -> Tensor:
        """The normalised log density (...) of dots (..., 2), given parameters whose leading axes broadcast."""

    @abstractmethod
    def random(self, rng: np.random.Generator, /, *args: Any, **parameters: Any) -> Floats:
        """One dot (n, 2) from each of n objects, whose parameters are NumPy arrays (n, ...)."""

    @abstractmethod
    def log_marginal(self, points: Floats) -> float:
        """log p(dots | one object) for a group (n, 2), in nats. It depends on the set of dots alone."""

    def scorer(self, points: Floats) -> Scorer:
        """The fast score bound to a display (N, 2). A class overrides this to run at compiled speed."""
        from gestaltzoo.models.scores import python_scorer

        return python_scorer(self.log_marginal, points)

    def observed(self, points: Floats) -> Floats:
        """What the PyMC model observes of dots (n, 2), a row a dot: the data that `explains` names."""
        return points

    def guesses(self, points: Floats) -> list[Guess]:
        """Where the posterior of a group (n, 2) has its modes, best first, if SMC cannot find them from the prior."""
        return []

    def log_field(self, points: Floats, where: Floats) -> Floats:
        """For a class that does not explain dots: the log density (M,) of one more dot of a group, which may be empty.

        For the others it follows from the score.
        """
        raise InputError(f"{self.name.capitalize()} objects explain {self.explains}, and predict no field of dots.")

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


def distinct_names(classes: Sequence[ObjectClass]) -> list[str]:
    """Each class's name, numbered where several share one."""
    repeats = Counter(each.name for each in classes)
    return [each.name + (f" {i}" if repeats[each.name] > 1 else "") for i, each in enumerate(classes, start=1)]


def require_comparable(classes: Sequence[ObjectClass]) -> None:
    """Refuse classes whose scores are not evidences of the same data."""
    for each in classes:
        if each.score_is == "published":
            raise InputError(
                f"The score of {each.name} is maximised over curves, so it is not an evidence and cannot be checked or "
                "compared as one; use gz.Contour() or gz.Part()."
            )
        if each.explains != classes[0].explains:
            raise InputError(
                f"{classes[0].name.capitalize()} objects explain {classes[0].explains} and {each.name} objects explain "
                f"{each.explains}, so their evidences cannot be compared."
            )
