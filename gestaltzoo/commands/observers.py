"""The commands on stimuli, observers and people's responses."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gestaltzoo as gz
from gestaltzoo.commands import options
from gestaltzoo.commands.job import Dots, Job
from gestaltzoo.commands.output import Output, write_frame
from gestaltzoo.commands.registry import command
from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.files import TABLE, check_output

DESIGNS = (
    "two-clusters, three-clusters, ellipse-and-disc, lattices, six-dots, segment-pairs, protruding-parts or "
    "occluded-shapes."
)
OBSERVERS = (
    "circular, elliptical, code1 or code2; for groupings also perceived; for orientations bayesian, pca or huber. "
    "A route may follow, as in circular:bic."
)
RESPONSES = (
    "A row a trial: participant, display, and count, labels or orientation. Several files, a folder or a pattern "
    "give one file for each participant."
)
Route = Annotated[str, Option(help="auto, exact, smc or bhc.")]


@dataclass(kw_only=True)
class OrientationJob(Job):
    """Orientation has a prior of its own."""

    kappa: Annotated[float | None, Option(help="Prior: the weight of --mean, in dots. [default: 0.015]")] = None
    nu: Annotated[float | None, Option(help="Prior: the covariance's degrees of freedom. [default: 3]")] = None
    scale: Annotated[float | None, Option(help="Prior: the covariance's scale. [default: 2 x RMS radius squared]")] = (
        None
    )


def _orient(dots: Any, prior: dict[str, Any], alpha: float, **keywords: Any) -> Any:
    from gestaltzoo.displays.dots import as_points
    from gestaltzoo.observers.orientation import orient, orientation_prior

    return orient(dots, replace(orientation_prior(as_points(dots)), **prior), alpha, **keywords)


@command
def orient(job: OrientationJob, alpha: options.Alpha = 16.0, method: Route = "auto") -> None:
    """The main object's orientation, and each dot's weight in it."""
    prior = {name: getattr(job, name) for name in ("mean", "kappa", "nu", "scale") if getattr(job, name) is not None}
    job.run(_orient, prior, alpha, method=method)


@command
def perceive(job: Dots, method: Route = "auto") -> None:
    """The grouping that people are most likely to see."""
    job.run(gz.perceive, method=method)


@command
def fit(
    displays: options.File,
    responses: Annotated[list[Path], Argument(help=RESPONSES, show_default=False)],
    output: Output,
    reading: options.Reading,
    observers: Annotated[str | None, Option(help=f"With commas between them: {OBSERVERS} [default: all]")] = None,
    method: Annotated[str, Option(help="The observers' route. The dissertation counts by bic.")] = "auto",
    k_max: Annotated[int | None, Option(help="The largest count on offer. [default: the largest given]")] = None,
    hierarchical: Annotated[bool, Option(help="Sample the model across participants.")] = True,
    participant: Annotated[str | None, Option(help="The responses' column that names the participant.")] = None,
    response_display: Annotated[list[str] | None, Option(help="The responses' columns that name the display.")] = None,
    response: Annotated[str | None, Option(help="The column that holds the responses.")] = None,
    task: Annotated[str | None, Option(help="What it holds: count, grouping, orientation (degrees) or slope.")] = None,
    answers: Annotated[list[str] | None, Option(help="What each key stands for, as in left=1,right=2.")] = None,
    sheet: Annotated[str | None, Option(help="The Excel sheet that holds the responses.")] = None,
    response_decimal: Annotated[str | None, Option(help="The responses' decimal mark. [default: --decimal]")] = None,
) -> None:
    """Which observer explains each participant's responses."""
    from gestaltzoo.displays.reading.responses import response_files

    output.check(displays, *response_files(responses, {displays})[0])
    found = gz.fit(
        gz.read_many(displays, **reading.columns), responses, observers, method=method, k_max=k_max,
        hierarchical=hierarchical, participant=participant, display=response_display or None, response=response,
        task=task, answers=answers or None, sheet=sheet, decimal=response_decimal or reading.decimal,
        **output.arguments,
    )  # fmt: skip
    output.show(found, responses[0].name if len(responses) == 1 else displays.name)


@command
def simulate(
    design: Annotated[str, Argument(help=DESIGNS)],
    output: Output,
    trials: Annotated[int | None, Option(help="How many displays. [default: the experiment's]")] = None,
    observer: Annotated[str | None, Option(help=f"A model to respond: {OBSERVERS}")] = None,
    responses: Annotated[Path | None, Option(help="Save the observer's responses, as .csv, .tsv or .xlsx.")] = None,
    lapse: Annotated[float, Option(help="The share of trials on which the observer guesses.")] = 0.0,
    noise: Annotated[float, Option(help="The sd of the observer's error in an orientation, in degrees.")] = 3.0,
) -> None:
    """Make the displays of a paper's experiment, and a model's responses."""
    output.check()
    if responses:
        if observer is None:
            raise InputError("--responses needs an --observer to give them.")
        check_output(responses, TABLE, output.out, output.report)
    found = gz.simulate(design, trials, observer, lapse=lapse, noise=noise, **output.arguments)
    if responses:
        write_frame(found.responses, responses)
    output.show(found, design)
