"""The command line. It imports nothing heavy until a command runs."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

import typer

import gestaltzoo as gz
from gestaltzoo import options
from gestaltzoo.displays.checks import InputError, one_of

app = typer.Typer(
    help="Bayesian perceptual grouping, with every approximation checked against SMC.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
CLASSES = {"circular": "Circular", "elliptical": "Elliptical"}


@dataclass(kw_only=True)
class Job:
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
    seed: options.Seed = None
    cores: options.Cores = None
    as_json: options.Json = False

    def objects(self, name: str) -> "gz.ObjectClass":
        """The object class of this name, with the prior that was asked for."""
        given = {"mean": self.mean, "kappa": self.kappa, "nu": self.nu, "scale": self.scale}
        make = getattr(gz, CLASSES[one_of("--objects", name.strip().lower(), list(CLASSES))])
        made: gz.ObjectClass = make(**{key: value for key, value in given.items() if value is not None})
        return made

    def run(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        """Call a public function on the file's dots, and show its result."""
        dots = gz.read(
            self.file, x=self.x, y=self.y, display=self.display, variable=self.variable, decimal=self.decimal
        )
        result = function(dots, *arguments, random_seed=self.seed, cores=self.cores, **keywords)
        typer.echo(json.dumps(result.to_dict()) if self.as_json else result)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a command whose first argument is a `Job`. Bad input ends it with one sentence and status 2."""
    shared = inspect.signature(Job).parameters
    own = [p.replace(kind=p.KEYWORD_ONLY) for p in list(inspect.signature(function).parameters.values())[1:]]

    @wraps(function)
    def wrapper(**given: Any) -> None:
        try:
            function(Job(**{name: given.pop(name) for name in shared}), **given)
        except InputError as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from None

    parameters = [*own, *shared.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return app.command()(wrapper)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(gz.__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    pass


@command
def validate(
    job: Job,
    objects: options.Rivals = "circular,elliptical",
    k_max: options.KMax = None,
    alpha: options.Alpha = 0.5,
    neighbors: options.Neighbors = "delaunay",
) -> None:
    """Check BIC and the greedy tree against SMC and exact answers."""
    job.run(gz.validate, [job.objects(name) for name in objects.split(",")], k_max, alpha, neighbors=neighbors)


@command
def count(
    job: Job,
    objects: options.Objects = "elliptical",
    k_max: options.KMax = None,
    method: Annotated[str, typer.Option(help="auto, exact, smc, bic or bhc.")] = "auto",
    floor: Annotated[bool, typer.Option(help="For BIC: keep covariances above 1/N of the display's.")] = True,
) -> None:
    """The probability of each number of components."""
    job.run(gz.count, job.objects(objects), k_max, method=method, **({} if floor else {"floor": False}))


@command
def group(
    job: Job,
    objects: options.Objects = "elliptical",
    alpha: options.Alpha = 0.5,
    method: Annotated[str, typer.Option(help="auto, exact, smc or bhc.")] = "auto",
    neighbors: options.Neighbors = "delaunay",
) -> None:
    """Which dots go together."""
    job.run(gz.group, job.objects(objects), alpha, method=method, neighbors=neighbors)
