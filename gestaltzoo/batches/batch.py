"""The results of one call on many displays."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gestaltzoo.batches.gathering import ERROR, Gathered, gather, tidy_rows
from gestaltzoo.batches.spreadsheets import write_table
from gestaltzoo.comparisons.verdicts import SAID
from gestaltzoo.displays.files import NETCDF, TABLE, check_output, suffix_of
from gestaltzoo.inference.results.result import Result, plain
from gestaltzoo.inference.results.tables import Section, Table, counted

if TYPE_CHECKING:
    import xarray as xr

SHOWN = 20
TALLIES = {"best_k": "The best K", "n_groups": "The best grouping's number of groups", "best": "The best class"}
UNSHOWN = (ERROR, "notes", "random_seed", "verdict")


def as_record(result: Result, seed: int | None) -> str:
    """A result's numbers as one line of JSON."""
    dims = result.dims
    record = {name: (dims.get(name, ()), value) for name, value in result.record().items()}
    record |= {"notes": ((), " ".join(result.notes)), ERROR: ((), "")}
    return json.dumps(plain(record | ({} if seed is None else {"random_seed": ((), seed)})), separators=(",", ":"))


def as_failure(message: str) -> str:
    return json.dumps({ERROR: ((), message)})


def is_failure(record: str) -> bool:
    return record.startswith(f'{{"{ERROR}"')


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Batch(Result):
    """Each display's name, and its record as JSON."""

    names: list[str]
    records: list[str]

    @cached_property
    def gathered(self) -> Gathered:
        return gather(self.names, self.records)

    @cached_property
    def failures(self) -> dict[str, str]:
        """What was wrong with each display that has no result."""
        pairs = zip(self.names, self.records, strict=True)
        return {name: json.loads(record)[ERROR][1] for name, record in pairs if is_failure(record)}

    @property
    def dataset(self) -> xr.Dataset:
        import xarray as xr

        from gestaltzoo.inference.results.storage import FORMAT

        attributes = {
            "gestaltzoo_format": FORMAT,
            "verdict": self.verdict,
            "settings": json.dumps(plain(self.settings)),
        }
        coords = {dim: np.array(labels) for dim, labels in self.gathered.coords.items()}
        return xr.Dataset(self.gathered.variables, coords, attributes)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the Dataset as netCDF, or a tidy table if the name asks for one."""
        check_output(path, NETCDF + TABLE, *self.inputs)
        if suffix_of(path) in TABLE:
            write_table(Path(path), tidy_rows(self.names, self.records))
        else:
            from gestaltzoo.inference.results.storage import write

            write(self.dataset, path)

    def report(self, path: str | PathLike[str], title: str = "") -> None:
        import gestaltzoo.batches.figure  # noqa: F401  (it registers the panels)

        super().report(path, title)

    @property
    def verdict(self) -> str:
        found, n = self.gathered, len(self.names) - len(self.failures)
        said = [f"{n:,} of {counted(len(self.names), 'display')} finished."]
        if "changes" in found.variables:
            judged, names = found.values("reliable"), np.array(self.names)
            for route, changes in zip(found.coords["approximation"], found.values("changes").T & judged, strict=True):
                which = f": {_listed(names[changes].tolist())}" * bool(changes.any())
                sentence = f"{SAID[route]} changes the conclusion on {changes.sum():,} of {judged.sum():,}{which}."
                said.append(sentence[0].upper() + sentence[1:])
            said += [f"On {n - judged.sum():,} there is no verdict: SMC is not reliable."] * bool(judged.sum() < n)
        for name, words in TALLIES.items():
            if name in found.variables:
                tally = Counter(found.values(name)[found.values(ERROR) == ""].tolist())
                listed = _listed([f"{key} ({tally[key] / n:.0%})" for key in sorted(tally)])
                said.append(f"{words} is {listed}.")
        return " ".join(said)

    @property
    def scalars(self) -> list[str]:
        """The variables with one value for each display that are worth a column or a figure."""
        return [name for name, (dims, _) in self.gathered.variables.items() if len(dims) == 1 and name not in UNSHOWN]

    def sections(self) -> list[Section]:
        finished, columns = np.flatnonzero(self.gathered.values(ERROR) == "")[:SHOWN], self.scalars[:7]
        rows = [(self.names[row], *(_cell(self.gathered.values(name)[row]) for name in columns)) for row in finished]
        title = f"The first {SHOWN} displays; --out or --json gives them all." * (len(self.names) > SHOWN)
        failed = [Table("Displays with no result", ("display", "cause"), list(self.failures.items())[:SHOWN], 2)]
        return [Table(title or "Each display", ("display", *columns), rows), *failed * bool(self.failures)]

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "displays": list(map(_undimensioned, self.names, self.records))}

    def _summary(self) -> dict[str, Any]:
        return {"failed": list(self.failures)}


def _undimensioned(name: str, record: str) -> dict[str, Any]:
    return {"display": name, **{key: value for key, (_, value) in json.loads(record).items()}}


def _cell(value: Any) -> str:
    return ("" if np.isnan(value) else f"{value:.3f}") if isinstance(value, float) else str(value)


def _listed(items: list[str]) -> str:
    return ", ".join(items[:10]) + f" and {len(items) - 10:,} more" * (len(items) > 10)
