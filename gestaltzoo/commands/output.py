"""Where a command's result goes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from gestaltzoo.commands import options
from gestaltzoo.displays.files import check_writable

if TYPE_CHECKING:
    from gestaltzoo.inference.results import Result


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
            check_writable(self.out, *inputs, self.report)
        if self.report:
            check_writable(self.report, *inputs)

    def show(self, result: "Result", title: str) -> None:
        if self.out and self.out.suffix.lower() == ".csv":
            from gestaltzoo.comparisons.batches.batch import Batch, as_record

            Batch(names=[title], records=[as_record(result, result.settings.get("random_seed"))]).save(self.out)
        elif self.out:
            result.save(self.out)
        typer.echo(json.dumps(result.to_dict()) if self.as_json else result)
        if self.report:
            result.report(self.report, title)
