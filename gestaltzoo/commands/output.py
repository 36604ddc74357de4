"""Where a command's result goes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from gestaltzoo.commands import options
from gestaltzoo.displays.files import NETCDF, PAGE, TABLE, check_output, suffix_of

if TYPE_CHECKING:
    from gestaltzoo.inference.results.result import Result


@dataclass(kw_only=True)
class Output:
    """What every command that gives a result takes."""

    seed: options.Seed = None
    cores: options.Cores = None
    as_json: options.Json = False
    out: options.Out = None
    report: options.Report = None

    @property
    def arguments(self) -> dict[str, Any]:
        return {"random_seed": self.seed, "cores": self.cores}

    def check(self, *inputs: Path) -> None:
        """Before any work, refuse an output that cannot be written or would overwrite an input."""
        if self.out:
            check_output(self.out, NETCDF + TABLE, *inputs, self.report)
        if self.report:
            check_output(self.report, PAGE, *inputs)

    def show(self, result: "Result", title: str) -> None:
        if self.out and suffix_of(self.out) in TABLE:
            _write_table(result, title, self.out)
        elif self.out:
            result.save(self.out)
        try:
            typer.echo(json.dumps(result.to_dict()) if self.as_json else result)
        finally:  # a closed pipe must not cost the page
            if self.report:
                result.report(self.report, title)


def _write_table(result: "Result", title: str, path: Path) -> None:
    """A result's own table, or else the one that it would have in a batch."""
    if hasattr(result, "to_frame"):
        return write_frame(result.to_frame(), path)
    from gestaltzoo.batches.batch import Batch, as_record

    Batch(names=[title], records=[as_record(result, result.settings.get("random_seed"))]).save(path)


def write_frame(frame: Any, path: Path) -> None:
    from gestaltzoo.batches.spreadsheets import write_table

    write_table(path, [frame.columns, *frame.itertuples(index=False)])
