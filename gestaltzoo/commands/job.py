"""What the commands on a file of dots share."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import typer

import gestaltzoo as gz
from gestaltzoo.commands import options
from gestaltzoo.commands.output import Output
from gestaltzoo.displays.checks import InputError, one_of

LARGE_FILE = 2**21  # bytes: it takes about as long to read as a worker takes to start
CLASSES: dict[str, Callable[[], object]] = {
    "circular": lambda: gz.Circular(),
    "elliptical": lambda: gz.Elliptical(),
    "aspect-ratio": lambda: gz.AspectRatio(),
    "contour": lambda: gz.Contour(),
    "part": lambda: gz.Part(),
    "clutter": lambda: gz.Clutter(),
    "any": lambda: gz.AnyOf(gz.Elliptical(), gz.Contour(), gz.Clutter()),
    "published-contour": lambda: gz.Contour.published(),
    "published-part": lambda: gz.Part.published(),
}


@dataclass(kw_only=True)
class Dots(options.Reading, Output):
    """What every command on a file of dots takes."""

    file: options.File
    figure: options.Figure = None
    scheduler: options.Scheduler = None
    on_outlines: bool = field(default=False, init=False)

    def run(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        """Call a public function on the file's display, or on each of its displays, and show the result."""
        self.check(self.file)
        if self.file.is_file() and self.file.stat().st_size > LARGE_FILE and not self.scheduler:
            from gestaltzoo.inference.running.pool import start_early

            start_early(inspect.unwrap(function), self.cores)
        found = self._read()
        if len(found) > 1:
            return self._run_many(inspect.unwrap(function), found, *arguments, **keywords)
        (dots,) = found.values()
        if isinstance(dots, InputError):
            raise InputError(f"{self.file}: {dots}")
        self.show(function(dots, *arguments, **self.arguments, **keywords), self.file.name)

    def _read(self) -> dict[str, Any]:
        from gestaltzoo.displays.reading import find_displays

        if self.on_outlines:
            return _outlines(self.file, self.figure, self.columns)
        if self.figure:
            raise InputError("--figure is for a picture of a silhouette, with --objects part.")
        return find_displays(self.file, **self.columns)

    def _run_many(self, *call: Any, **keywords: Any) -> None:
        from gestaltzoo.batches.running import run_batch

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


@dataclass(kw_only=True)
class Job(Dots):
    """The same, with the prior of the object class."""

    mean: options.Mean = None
    kappa: options.Kappa = None
    nu: options.Nu = None
    scale: options.Scale = None

    def objects(self, name: str) -> "gz.ObjectClass":
        """The object class of this name, with the prior that was asked for."""
        given = {"mean": self.mean, "kappa": self.kappa, "nu": self.nu, "scale": self.scale}
        made: Any = CLASSES[one_of("--objects", name.strip().lower(), list(CLASSES))]()
        asked = {key: value for key, value in given.items() if value is not None}
        if unknown := [key for key in asked if not hasattr(made, key)]:
            raise InputError(f"--{unknown[0]} is not a setting of {made.name} objects.")
        self.on_outlines |= name.strip().lower().endswith("part")
        return cast("gz.ObjectClass", replace(made, **asked) if asked else made)


def _outlines(path: Path, figure: str | None, columns: dict[str, Any]) -> dict[str, Any]:
    """Each outline in a file, or what is wrong with it."""
    from gestaltzoo.displays.reading import find_displays
    from gestaltzoo.displays.reading.pictures import PICTURES

    if path.suffix.lower() in PICTURES or figure:
        return {path.stem: gz.read_outline(path, figure=figure, **columns)}
    found: dict[str, Any] = dict(find_displays(path, **columns))
    for name, points in found.items():
        try:
            found[name] = points if isinstance(points, InputError) else gz.outline(points, name=name)
        except InputError as error:
            found[name] = error
    return found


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
