"""An observer is a model of a participant: it says how probable each response to a display is, and can respond."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, one_of, whole_number
from gestaltzoo.displays.dots import as_points
from gestaltzoo.displays.types import Floats, Seed
from gestaltzoo.inference.groupings.distances import Distances
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.questions.components import count
from gestaltzoo.inference.questions.groupings import group
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.models.clusters.circular import Circular
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.observers.axes import principal_axis, robust_axis, wrapped
from gestaltzoo.observers.code import SPREADS, code_groups
from gestaltzoo.observers.orientation import orient
from gestaltzoo.observers.perception import perceive

CLASSES: dict[str, Callable[..., ScoredClass]] = {"circular": Circular, "elliptical": Elliptical}
NAMES = {
    "count": (*CLASSES, *SPREADS),
    "grouping": (*CLASSES, "perceived", *SPREADS),
    "orientation": ("bayesian", "pca", "huber"),
}
"""The observers that have names, for each task."""
BASELINES = (*SPREADS, "pca", "huber")


class Predictions(NamedTuple):
    """What an observer makes of the responses (m,) to one display."""

    values: Floats
    """The log probability of each count or grouping; or by how many degrees each setting is off."""
    errors: Floats
    """The Monte Carlo error of `values`."""
    scores: Floats
    """The proportion correct, the agreement with the consensus, or the absolute error in degrees."""
    reliable: bool = True


@dataclass(frozen=True)
class Observer:
    """A model of a participant. Counts and groupings are drawn from its posterior, which is probability matching.

    Parameters
    ----------
    model
        An object class, or a function from a display's dots to one, or a name: "circular", "elliptical", "code1" or
        "code2"; for groupings also "perceived"; for orientations "bayesian", "pca" or "huber".
    method
        The route, as in `count`, `group` or `orient`. The dissertation's observers count by "bic".
    options
        Further arguments of that function, such as `{"alpha": 2}` or `{"floor": False}`.
    """

    model: str | ScoredClass | Callable[[Floats], ScoredClass] = "elliptical"
    method: str = "auto"
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.model, str):
            one_of("An observer", self.model, list(dict.fromkeys(name for each in NAMES.values() for name in each)))
        elif isinstance(self.model, type) or not (isinstance(self.model, ScoredClass) or callable(self.model)):
            raise InputError(f"An observer is a name or an object class such as gz.Elliptical(), not {self.model!r}.")
        if self.model in BASELINES and self.method != "auto":
            raise InputError(f"The observer {self.model} has no method to choose.")

    @classmethod
    def of(cls, given: Any, method: str = "auto") -> "Observer":
        """From an observer, an object class, or a name with or without its route, as in "circular:bic"."""
        if isinstance(given, Observer):
            return given
        if not isinstance(given, str):
            return cls(given, method)
        name, _, route = given.strip().lower().partition(":")
        return cls(name, route or ("auto" if name in BASELINES else method))

    @property
    def name(self) -> str:
        own = self.model if isinstance(self.model, str) else getattr(self.model, "name", None)
        return str(own or getattr(self.model, "__name__", "custom")) + f":{self.method}" * (self.method != "auto")

    def check(self, task: str) -> None:
        """Refuse a task that this observer cannot do."""
        if isinstance(self.model, str):
            one_of(f"An observer of {task}s", self.model, NAMES[one_of("task", task, list(NAMES))])

    def respond(self, dots: ArrayLike, task: str = "count", k_max: int = 3, random_seed: Seed = None) -> Any:
        """One simulated response, with no lapse or noise: a count up to `k_max`, labels (N,), or degrees."""
        self.check(one_of("task", task, list(NAMES)))
        points, rng = as_points(dots), np.random.default_rng(random_seed)
        if task == "orientation":
            return self._axis(points, as_seed(rng))[0]
        if task == "count":
            chances = self.p_k(points, k_max, rng)
            return int(rng.choice(k_max, p=chances)) + 1
        if self._spread:
            return code_groups(points, self._spread)
        return rng.choice(self._grouping(points, as_seed(rng)).draws).astype(np.int64)

    def p_k(self, dots: ArrayLike, k_max: int = 3, random_seed: Seed = None) -> Floats:
        """The probability (k_max,) of answering 1, 2, ... CODE answers `k_max` when it sees more."""
        self.check("count")
        return np.exp(self._counts(as_points(dots), whole_number("k_max", k_max), as_seed(random_seed)).values)

    def predict(self, points: Floats, task: str, responses: Sequence[Any], k_max: int, seed: int) -> Predictions:
        """For checked dots and responses."""
        if task == "count":
            found, rows = self._counts(points, k_max, seed), np.array(responses) - 1
            return Predictions(found.values[rows], found.errors[rows], found.scores[rows], found.reliable)
        ones = np.ones(len(responses))
        if task == "orientation":
            angle, se = self._axis(points, seed)
            misses = wrapped(np.array(responses) - angle)
            return Predictions(misses, np.nan_to_num(se) * ones, np.nan_to_num(np.abs(misses), nan=45.0))
        if self._spread:
            labels = code_groups(points, self._spread)
            same = (np.array(responses) == labels).all(axis=1)
            return Predictions(
                np.where(same, 0.0, -np.inf), 0 * ones, Distances.between(labels, np.array(responses)).rand_index
            )
        posterior = self._grouping(points, seed)
        return Predictions(
            np.array([posterior.log_probability(labels) for labels in responses]), np.nan_to_num(posterior.se) * ones,
            Distances.between(posterior.consensus, np.array(responses)).rand_index,
            posterior.method != "smc" or posterior.se < 0.5,
        )  # fmt: skip

    @property
    def _spread(self) -> float | None:
        """CODE's, if that is the model."""
        return SPREADS.get(self.model) if isinstance(self.model, str) else None

    def _objects(self, points: Floats) -> Any:
        if isinstance(self.model, str):
            return CLASSES[self.model]() if self.model in CLASSES else None
        return self.model(points) if callable(self.model) else self.model

    def _arguments(self, seed: int) -> dict[str, Any]:
        return {"method": self.method, "random_seed": seed, "progressbar": False, "cores": 1, **self.options}

    def _counts(self, points: Floats, k_max: int, seed: int) -> Predictions:
        """For the responses 1..k_max."""
        log_p, errors = np.full(k_max, -math.inf), np.zeros(k_max)
        if self._spread:
            seen = int(code_groups(points, self._spread).max())
            log_p[min(seen, k_max - 1)] = 0.0
            return Predictions(log_p, errors, 1.0 * (np.arange(k_max) == seen))  # as the dissertation scores it
        most = min(k_max, len(points))
        found = count(points, self._objects(points), most, **self._arguments(seed))
        log_p[:most] = found.log_evidences - np.logaddexp.reduce(found.log_evidences)
        errors[:most] = np.nan_to_num(found.log_probability_errors)
        return Predictions(log_p, errors, np.exp(log_p), found.method != "smc" or found.reliable)

    def _grouping(self, points: Floats, seed: int) -> Grouping:
        if self.model == "perceived":
            return perceive(points, **self._arguments(seed))
        return group(points, self._objects(points), **self._arguments(seed))

    def _axis(self, points: Floats, seed: int) -> tuple[float, float]:
        """The setting, and its Monte Carlo error."""
        if self.model == "pca":
            return principal_axis(points, **self.options), 0.0
        if self.model == "huber":
            return robust_axis(points, **self.options).angle, 0.0
        found = orient(points, self._objects(points), **self._arguments(seed))
        return found.angle, found.se
