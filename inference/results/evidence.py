"""The results of `evidence` and `count`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.montecarlo import FAR_BEHIND, widening
from gestaltzoo.inference.results.tables import Section, Table, probability, with_error
from gestaltzoo.models.logs import normalised

if TYPE_CHECKING:
    import xarray as xr

    from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.result import Result, by_k

SAMPLERS = {"collapsed": "SMC over groupings", "tempered": "SMC on the PyMC model"}
OF_ONE_RUN = ("log_likelihood", "floor_binds", "particles", "start", "stages")  # settings that a Count leaves to each K


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evidence(Result):
    """A marginal likelihood.

    Attributes
    ----------
    log_evidence
        In nats. It is a density in the display's units, so it can be positive.
    se
        Its standard error: 0 if exact, and NaN for an approximation that has no estimate of its error.
    method, sampler
        The route that gave it; and for "smc", which ran: "collapsed", over groupings, or "tempered", on the PyMC model.
    reliable
        Whether `se` can be trusted to cover the error. It is false for BIC and BHC, which have none.
    problem, hypothesis
        The dots with their object class, and the number of components or the labels. None for a user's own model.
    """

    log_evidence: float
    se: float
    method: str
    reliable: bool
    sampler: str | None = None
    problem: Problem | None = None
    hypothesis: int | Ints | None = None
    trace: Callable[[], xr.DataTree] | None = field(default=None, compare=False)

    @staticmethod
    def approximate(
        problem: Problem, hypothesis: int | Ints, method: str, value: float, *notes: str, **settings: Any
    ) -> Evidence:
        """An evidence that has no estimate of its error."""
        return Evidence(
            log_evidence=value, se=math.nan, method=method, reliable=False, notes=notes, problem=problem,
            hypothesis=hypothesis, settings=problem.settings(**settings),
        )  # fmt: skip

    def qualified(self) -> Self:
        """If it rests on an approximate score, it says so, and claims no error that leaves the approximation out."""
        if self.problem is None or not (caveats := self.problem.objects.caveats):
            return self
        return replace(self, se=self.se or math.nan, reliable=False, notes=(*self.notes, *caveats))

    @property
    def route(self) -> str:
        """The method in words, which tell the two kinds of SMC apart."""
        return SAMPLERS[self.sampler] if self.sampler else self.method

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
        text = f"Log evidence {with_error(self.log_evidence, self.se)} nats, by {self.route}"
        text += f", for {self.settings['objects']}." if "objects" in self.settings else "."
        if self.log_evidence > 0:
            text += " It is positive because it is a density: the data are packed tightly for their units."
        return [text]

    def _summary(self) -> dict[str, Any]:
        sampler = {"sampler": self.sampler} if self.sampler else {}
        return {
            "log_evidence": self.log_evidence,
            "se": self.se,
            "method": self.method,
            **sampler,
            "reliable": self.reliable,
        }


def all_reliable(evidences: Sequence[Evidence]) -> bool:
    """Whether rival evidences are all reliable, leaving aside any that is far behind."""
    best = max(evidence.log_evidence for evidence in evidences)
    return all(evidence.reliable or evidence.log_evidence < best - FAR_BEHIND for evidence in evidences)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Count(Result):
    """How many components a display has, under a uniform prior on K = 1..k_max (Froyen 2014, Eq. 2.2).

    Attributes
    ----------
    evidences
        The `Evidence` of each K. `log_evidence` and `se` give their numbers, indexed by `k`.
    by_chain
        (chains, K): each chain's own log evidences, where one run gave every K and so their errors go together.
    """

    evidences: tuple[Evidence, ...]
    method: str
    by_chain: Floats | None = None

    dims: ClassVar = dict.fromkeys(("p_k", "log_evidence", "se"), ("k",))

    @staticmethod
    def of(evidences: Sequence[Evidence], method: str) -> Count:
        """Each K's evidence as one result. A note that only some of them have says which."""
        ks: dict[str, list[str]] = {}
        for each in evidences:
            for note in each.notes:
                ks.setdefault(note, []).append(str(each.hypothesis if isinstance(each.hypothesis, int) else 1))
        notes = (note if len(own) == len(evidences) else f"At K = {', '.join(own)}: {note}" for note, own in ks.items())
        settings = {name: value for name, value in evidences[-1].settings.items() if name not in OF_ONE_RUN}
        return Count(evidences=tuple(evidences), method=method, notes=tuple(notes), settings=settings)

    def up_to(self, k_max: int) -> Count:
        """The same, with a prior on fewer K."""
        by_chain = None if self.by_chain is None else self.by_chain[:, :k_max]
        return replace(Count.of(self.evidences[:k_max], self.method), by_chain=by_chain)

    def called(self, method: str) -> Count:
        """The same, under another route's name."""
        evidences = tuple(replace(each, method=method, sampler=None) for each in self.evidences)
        return replace(self, evidences=evidences, method=method)

    @property
    def route(self) -> str:
        """The method in words, which tell the two kinds of SMC apart."""
        return SAMPLERS[self.sampler] if self.sampler else self.method

    @property
    def sampler(self) -> str | None:
        """Which SMC ran, as in `Evidence`."""
        return self.evidences[-1].sampler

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
    def log_probability_errors(self) -> Floats:
        """The standard error of each log p(K)."""
        if self.by_chain is None:
            return np.asarray(np.linalg.norm((np.eye(len(self.evidences)) - self.probabilities) * self.errors, axis=1))
        n = len(self.by_chain)
        others = np.logaddexp.reduce(np.where(np.eye(n, dtype=bool)[..., None], -np.inf, self.by_chain), axis=1)
        with np.errstate(invalid="ignore"):
            return np.asarray(
                (others - np.logaddexp.reduce(others, axis=1)[:, None]).std(axis=0) * (n - 1) ** 0.5 * widening(n)
            )

    @property
    def p_k_se(self) -> xr.DataArray:
        """The standard error of `p_k`."""
        return by_k(self.probabilities * self.log_probability_errors, "p_k_se")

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
        title = f"K = {self.k} is the most probable of 1 to {len(rows)}, by {self.route}."
        return [Table(title, ("K", "log evidence", "p(K)"), rows), f"Objects: {self.settings['objects']}"]

    def _summary(self) -> dict[str, Any]:
        return {
            "k": self.k, "p_k": self.probabilities, "log_evidence": self.log_evidences, "se": self.errors,
            "p_k_se": self.probabilities * self.log_probability_errors, "method": self.method,
            **({"sampler": self.sampler} if self.sampler else {}), "reliable": self.reliable,
        }  # fmt: skip
