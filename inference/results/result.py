"""What every result has, and the results of `evidence` and `count`."""

from __future__ import annotations

import html
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gestaltzoo.displays.dots import Display
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.results.tables import Section, as_text

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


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
        from gestaltzoo.inference.results.storage import save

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
