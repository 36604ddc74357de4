"""What a prior on groupings is. A grouping of N dots into j groups of sizes n₁..nⱼ has probability V(j)·Π w(nᵢ)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import Tensor


class PriorTable(NamedTuple):
    """log V and log w for a number of dots N, each indexed 0..N. Entry 0 of both is 0."""

    by_count: Floats
    by_size: Floats

    @property
    def most_groups(self) -> int:
        return int(np.flatnonzero(self.by_count > -np.inf)[-1])

    def log_probability(self, labels: Ints) -> float:
        """The log prior of a grouping whose labels are 0..j - 1."""
        sizes = np.bincount(labels)
        return float(self.by_count[len(sizes)] + self.by_size[sizes].sum())

    def only(self, count: int) -> "PriorTable":
        """The same, with no weight on any other number of groups."""
        return self._replace(by_count=np.where(np.arange(len(self.by_count)) == count, self.by_count, -np.inf))


class GroupingPrior(ABC):
    """How dots are shared out among objects, before their positions are seen.

    Like an object class, it is stated more than once: as the probability of a grouping, which is all that the engines
    use; as the objects' weights in a PyMC model; and as a way to draw a grouping, which tests the others.
    """

    @abstractmethod
    def table(self, n_dots: int) -> PriorTable:
        """The probability of each grouping of `n_dots` dots."""

    @abstractmethod
    def weights(self, n_objects: int) -> Tensor:
        """Declare the weights of the first `n_objects` objects in the current PyMC model. They sum to 1."""

    @abstractmethod
    def truncation_error(self, n_dots: int, n_objects: int) -> float:
        """A bound on the prior probability that the dots need more than the first `n_objects` objects."""

    @abstractmethod
    def random(self, n_dots: int, rng: np.random.Generator) -> Ints:
        """One grouping (N,), with groups numbered in order of first appearance."""

    @property
    def settings(self) -> dict[str, Any]:
        """What a result records of this prior."""
        return {"prior": repr(self)}

    def hyperparameters(self, n_dots: int, counts: Ints, rng: np.random.Generator) -> dict[str, Floats]:
        """A posterior draw of each of its own unknowns, by name, for each grouping's number of groups."""
        return {}


@dataclass(frozen=True, eq=False, repr=False)
class Hyperprior[Values: (Floats, Ints)]:
    """The values (G,) that one of a prior's own unknowns may take, with their log prior masses."""

    values: Values
    log_masses: Floats
    description: str

    def __repr__(self) -> str:
        return self.description


def describe(frozen: Any) -> str:
    """A frozen SciPy distribution, as it was written."""
    return f"{frozen.dist.name}{frozen.args}{frozen.kwds or ''}"


def stick_weights(left: Tensor) -> Tensor:
    """Each object's weight, from what is left of the stick after each but the last."""
    import pytensor.tensor as pt

    return pt.concatenate([pt.ones(1), left]) - pt.concatenate([left, pt.zeros(1)])


def log_rising(start: float, n: int) -> Floats:
    """log Γ(start + i)/Γ(start) for i = 0..n."""
    return np.concatenate(([0.0], np.cumsum(np.log(start + np.arange(n)))))


def drawn_by_count(values: Floats, log_joints: Any, counts: Ints, rng: np.random.Generator) -> Floats:
    """One of `values` for each of `counts`, with weights exp(`log_joints(count)`)."""
    drawn = np.empty(counts.shape, values.dtype)
    for count in np.unique(counts).tolist():
        weights = np.exp((joints := log_joints(count)) - joints.max())
        drawn[counts == count] = rng.choice(values, np.count_nonzero(counts == count), p=weights / weights.sum())
    return drawn
