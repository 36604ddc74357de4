"""What the commands on a file of dots share."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import typer

import gestaltzoo as gz
from gestaltzoo.commands import options
from gestaltzoo.commands.output import Output
from gestaltzoo.displays.checks import InputError, one_of

CLASSES = {"circular": "Circular", "elliptical": "Elliptical", "aspect-ratio": "AspectRatio"}


@dataclass(kw_only=True)
class Job(Output):
    """What every command on a file of dots takes."""

    file: options.File
    mean: options.Mean = None
    kappa: options.Kappa = None
    nu: options.Nu = None
    scale: options.Scale = None
    x: options.X = None
    y: options.Y = None
    display: options.DisplayColumn = None
    variable: options.Variable = None
    decimal: options.Decimal = None
    scheduler: options.Scheduler = None

    def objects(self, name: str) -> "gz.ObjectClass":
        """The object class of this name, with the prior that was asked for."""
        given = {"mean": self.mean, "kappa": self.kappa, "nu": self.nu, "scale": self.scale}
        make = getattr(gz, CLASSES[one_of("--objects", name.strip().lower(), list(CLASSES))])
        made: gz.ObjectClass = make(**{key: value for key, value in given.items() if value is not None})
        return made

    def run(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        """Call a public function on the file's display, or on each of its displays, and show the result."""
        from gestaltzoo.displays.reading import find_displays

        self.check(self.file)
        found = find_displays(
            self.file, x=self.x, y=self.y, display=self.display, variable=self.variable, decimal=self.decimal
        )
        if len(found) > 1:
            return self._run_many(inspect.unwrap(function), found, *arguments, **keywords)
        (dots,) = found.values()
        if isinstance(dots, InputError):
            raise InputError(f"{self.file}: {dots}")
        self.show(function(dots, *arguments, **self.arguments, **keywords), self.file.name)

    def _run_many(self, *call: Any, **keywords: Any) -> None:
        from gestaltzoo.comparisons.batches.running import run_batch

        try:
            with _connected(self.scheduler) as client:
                batch = run_batch(*call, client=client, out=self.out, **self.arguments, **keywords)
        except KeyboardInterrupt:
            typer.echo("Interrupted. The finished displays are kept: run the same command to go on.", err=True)
            raise typer.Exit(130) from None
        replace(self, out=None).show(batch, self.file.name)
        for name, cause in batch.failures.items():
            typer.echo(f"Error: display {name!r}: {cause}", err=True)
        if batch.failures:
            raise typer.Exit(2)


def _connected(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask: install gestaltzoo with its `cluster` extra.")
    from distributed import Client

    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
