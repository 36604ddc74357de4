"""The results of `evidence` and `count`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.results.tables import Section, Table, probability, with_error
from gestaltzoo.models.logs import normalised

if TYPE_CHECKING:
    import xarray as xr

    from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.result import Result, by_k


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evidence(Result):
    """A marginal likelihood.

    Attributes
    ----------
    log_evidence
        In nats. It is a density in the display's units, so it can be positive.
    se
        Its standard error: 0 if exact, and NaN for an approximation that has no estimate of its error.
    method
        The route that gave it.
    reliable
        Whether `se` can be trusted to cover the error. It is false for BIC and BHC, which have none.
    problem, hypothesis
        The dots with their object class, and the number of components or the labels. None for a user's own model.
    """

    log_evidence: float
    se: float
    method: str
    reliable: bool
    problem: Problem | None = None
    hypothesis: int | Ints | None = None
    trace: Callable[[], xr.DataTree] | None = field(default=None, compare=False)

    @cached_property
    def idata(self) -> xr.DataTree | None:
        """The posterior for ArviZ, if it was sampled."""
        return self.trace() if self.trace else None

    def worked_out(self) -> dict[str, Any]:
        return {"idata": self.idata}

    def __getstate__(self) -> dict[str, Any]:
        """For pickle, which takes a result to another process: the draws go, and not the compiled model."""
        return vars(self) | ({"idata": self.idata, "trace": None} if self.trace else {})

    def sections(self) -> list[Section]:
        text = f"Log evidence {with_error(self.log_evidence, self.se)} nats, by {self.method}"
        text += f", for {self.settings['objects']}." if "objects" in self.settings else "."
        if self.log_evidence > 0:
            text += " It is positive because it is a density: the data are packed tightly for their units."
        return [text]

    def _summary(self) -> dict[str, Any]:
        return {"log_evidence": self.log_evidence, "se": self.se, "method": self.method, "reliable": self.reliable}


def all_reliable(evidences: Sequence[Evidence]) -> bool:
    """Whether rival evidences are all reliable, leaving aside any that is over 20 nats behind."""
    best = max(evidence.log_evidence for evidence in evidences)
    return all(evidence.reliable or evidence.log_evidence < best - 20 for evidence in evidences)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Count(Result):
    """How many components a display has, under a uniform prior on K = 1..k_max (Froyen 2014, Eq. 2.2).

    Attributes
    ----------
    evidences
        The `Evidence` of each K. `log_evidence` and `se` give their numbers, indexed by `k`.
    """

    evidences: tuple[Evidence, ...]
    method: str

    dims: ClassVar = dict.fromkeys(("p_k", "log_evidence", "se"), ("k",))

    def record(self) -> dict[str, Any]:
        return {"best_k" if name == "k" else name: value for name, value in super().record().items()}

    @property
    def log_evidences(self) -> Floats:
        return np.array([evidence.log_evidence for evidence in self.evidences])

    @property
    def errors(self) -> Floats:
        return np.array([evidence.se for evidence in self.evidences])

    @property
    def probabilities(self) -> Floats:
        """`p_k` as a plain array."""
        return normalised(self.log_evidences)

    @property
    def p_k(self) -> xr.DataArray:
        """p(K | D), indexed by `k` from 1."""
        return by_k(self.probabilities)

    @property
    def log_evidence(self) -> xr.DataArray:
        return by_k(self.log_evidences, "log_evidence")

    @property
    def se(self) -> xr.DataArray:
        return by_k(self.errors, "se")

    @property
    def k(self) -> int:
        """The most probable number of components."""
        return int(self.log_evidences.argmax()) + 1

    @property
    def reliable(self) -> bool:
        return all_reliable(self.evidences)

    def sections(self) -> list[Section]:
        rows = [
            (str(k), with_error(evidence.log_evidence, evidence.se), probability(p))
            for k, (evidence, p) in enumerate(zip(self.evidences, self.probabilities, strict=True), start=1)
        ]
        title = f"K = {self.k} is the most probable of 1 to {len(rows)}, by {self.method}."
        return [Table(title, ("K", "log evidence", "p(K)"), rows), f"Objects: {self.settings['objects']}"]

    def _summary(self) -> dict[str, Any]:
        return {
            "k": self.k, "p_k": self.probabilities, "log_evidence": self.log_evidences, "se": self.errors,
            "method": self.method, "reliable": self.reliable,
        }  # fmt: skip
