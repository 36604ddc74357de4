"""The commands on a file of dots."""

from typing import Annotated

import typer

import gestaltzoo as gz
from gestaltzoo.commands import options
from gestaltzoo.commands.job import Job
from gestaltzoo.commands.priors import Prior
from gestaltzoo.commands.registry import command


@command
def validate(
    job: Job,
    prior: Prior,
    objects: options.Rivals = "circular,elliptical",
    k_max: options.KMax = None,
    neighbors: options.Neighbors = "delaunay",
) -> None:
    """Check BIC and the greedy tree against SMC and exact answers."""
    job.run(
        gz.validate, [job.objects(name) for name in objects.split(",")], k_max, neighbors=neighbors, **prior.arguments
    )


@command
def count(
    job: Job,
    objects: options.Objects = "elliptical",
    k_max: options.KMax = None,
    method: Annotated[str, typer.Option(help="auto, exact, smc, bic, laplace or bhc.")] = "auto",
    floor: Annotated[bool, typer.Option(help="For BIC: keep covariances above 1/N of the display's.")] = True,
) -> None:
    """The probability of each number of components."""
    job.run(gz.count, job.objects(objects), k_max, method=method, **({} if floor else {"floor": False}))


@command
def group(
    job: Job,
    prior: Prior,
    objects: options.Objects = "elliptical",
    method: Annotated[str, typer.Option(help="auto, exact, smc or bhc.")] = "auto",
    neighbors: options.Neighbors = "delaunay",
) -> None:
    """Which dots go together."""
    job.run(gz.group, job.objects(objects), method=method, neighbors=neighbors, **prior.arguments)


@command
def compare(
    job: Job,
    prior: Prior,
    objects: options.Rivals = "circular,elliptical",
    k: Annotated[int | None, typer.Option(help="One number of components. [default: averaged over K]")] = None,
    k_max: options.KMax = None,
    method: Annotated[str, typer.Option(help="auto, exact or smc.")] = "auto",
    neighbors: options.Neighbors = "delaunay",
) -> None:
    """Compare object classes, and the full posterior with the tree's."""
    classes = [job.objects(name) for name in objects.split(",")]
    job.run(gz.compare, classes, k, k_max, method=method, neighbors=neighbors, **prior.arguments)
