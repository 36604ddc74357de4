"""What every result has, and the results of `evidence` and `count`."""

from __future__ import annotations

import html
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gestaltzoo.displays.dots import Display, Floats, Ints
from gestaltzoo.inference.tables import Section, Table, as_text, probability, with_error
from gestaltzoo.models.logs import normalised

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

    from gestaltzoo.inference.problem import Problem

LIBRARIES = ("gestaltzoo", "numpy", "scipy", "numba", "pytensor", "pymc", "arviz")


def recorded(**settings: Any) -> dict[str, Any]:
    """The settings of a run, with the versions of the libraries in use."""
    versions = {name: getattr(sys.modules[name], "__version__", "") for name in LIBRARIES if name in sys.modules}
    return {**settings, "versions": versions}


def by_k(values: Floats, name: str = "p_k") -> xr.DataArray:
    """Values indexed by `k`, from 1."""
    import xarray as xr

    return xr.DataArray(values, coords={"k": np.arange(1, len(values) + 1)}, dims="k", name=name)


def plain(value: Any) -> Any:
    """The same data in JSON's types. A number that is not finite becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.dtype.kind != "f" or np.isfinite(value).all() else plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """`settings` records the seed, the priors and the versions. `notes` says what to be wary of."""

    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    inputs: tuple[Path, ...] = field(default=(), compare=False)
    """The files that its displays were read from, which `save` and `report` refuse to overwrite."""

    dims: ClassVar[dict[str, tuple[str, ...]]] = {}
    """The dimensions of those of `record`'s variables that have any. "k" is numbered from 1, and any other from 0."""

    def record(self) -> dict[str, Any]:
        """What a batch keeps of this result. A tidy table has a row for each entry of the first variable."""
        summary = self._summary()
        scalars = {name: value for name, value in summary.items() if np.isscalar(value)}
        return {name: summary[name] for name in self.dims} | scalars

    @abstractmethod
    def sections(self) -> list[Section]:
        """The sentences and tables that show this result."""

    @abstractmethod
    def _summary(self) -> dict[str, Any]:
        """The numbers that `to_dict` gives."""

    @property
    def verdict(self) -> str:
        """The conclusion in a sentence or two, if the result has one."""
        return ""

    def to_dict(self) -> dict[str, Any]:
        """The main numbers, the notes and the settings, ready for `json.dumps`."""
        verdict = {"verdict": self.verdict} if self.verdict else {}
        return dict(plain({**verdict, **self._summary(), "notes": self.notes, "settings": self.settings}))

    def plot(self) -> Figure:
        """Draw the result in a new Matplotlib figure."""
        from gestaltzoo.reports.panels import panels_of, plot

        return plot(panels_of(self))

    def report(self, path: str | PathLike[str], title: str = "") -> None:
        """Write one self-contained HTML page: the verdict, then the figures and tables, then the settings."""
        from gestaltzoo.reports.page import write_page

        write_page(self, path, title)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a netCDF file that `gz.load`, xarray and ArviZ open."""
        from gestaltzoo.inference.storage import save

        save(self, path)

    def worked_out(self) -> dict[str, Any]:
        """The cached properties that are saved along with the fields."""
        return {}

    def __repr__(self) -> str:
        verdict = [f"Verdict: {self.verdict}"] if self.verdict else []
        return as_text([*self.sections(), *(f"Note: {note}" for note in self.notes), *verdict])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def files_behind(values: Iterable[Any]) -> tuple[Path, ...]:
    """The files that these name or came from: paths, displays, results, and lists and mappings of those."""
    found: dict[Path, None] = {}
    for value in values:
        if isinstance(value, Display | Result):
            found |= dict.fromkeys(value.inputs if isinstance(value, Result) else filter(None, [value.source]))
        elif isinstance(value, str | PathLike):
            found[Path(value).absolute()] = None
        elif isinstance(value, Mapping | list | tuple):
            items = list(value.values()) if isinstance(value, Mapping) else value
            if items and not isinstance(items[0], int | float):  # a dot's coordinates need no search
                found |= dict.fromkeys(files_behind(items))
    return tuple(found)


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
