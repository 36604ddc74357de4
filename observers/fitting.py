"""`fit`: which observer explains each participant's responses."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from scipy.special import gammaln

from gestaltzoo.displays.checks import InputError, whole_number
from gestaltzoo.displays.dots import Display, as_points
from gestaltzoo.displays.reading import read_many
from gestaltzoo.displays.reading.responses import Responses, read_responses
from gestaltzoo.displays.types import Floats, Seed
from gestaltzoo.inference.montecarlo import as_seed, available_cores, display_seed
from gestaltzoo.inference.results.result import recorded
from gestaltzoo.inference.results.tables import counted
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.observers.fitted import Fit
from gestaltzoo.observers.lapses import Grid, Marginal, integrate, log_bell, log_setting_density
from gestaltzoo.observers.observer import NAMES, Observer, Predictions

type Work = tuple[str, Floats, list[Any], int]
"""A display's name, dots, responses and seed."""


def fit(
    displays: Any,
    responses: Any,
    observers: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    method: str = "auto",
    k_max: int | None = None,
    hierarchical: bool = True,
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **columns: Any,
) -> Fit:
    """Each participant's evidence for each observer, with a lapse rate, and a hierarchical model across them.

    Parameters
    ----------
    displays
        A mapping from names to dots, such as `read_many` returns, or a file or a DataFrame for it to read.
    responses
        A DataFrame or a file, with a row a trial. Its columns are `participant`, `display`, and one of `count`,
        `labels` (one a dot), `orientation` (degrees anticlockwise from the x axis) or `slope`. A folder, a pattern
        such as "data/*.csv" or a list gives several files, each one participant's unless a column says otherwise.
    observers
        `Observer`s, object classes or names such as "circular:bic", in a list or by name. By default, every named
        observer of the task.
    method
        The route of the observers that name none. The dissertation counts by "bic".
    k_max
        The largest count that participants could give. By default the largest that they gave.
    hierarchical
        Whether to sample the PyMC model across participants, if there are two or more.
    columns
        `participant`, `display` and `response` name the table's columns, and `task` says what the last one holds:
        "count", "grouping", "orientation" or "slope". `display` may be several columns. `answers` maps keys to
        responses, as {"left": 1, "right": 2} does. `sheet` and `decimal` are for files.
    """
    import xarray as xr

    seed, cores, named = as_seed(random_seed), available_cores(cores), _named_displays(displays)
    trials, dots = read_responses(responses, named, **columns), {name: each.points for name, each in named.items()}
    models, notes = _named_observers(observers, trials.task, method), list(trials.notes)
    if trials.task == "count":
        if k_max is None:
            k_max = max(*trials.values, 2)
            notes.append(f"Participants are taken to have chosen from 1 to {k_max}; if they had more, give k_max.")
        elif whole_number("k_max", k_max, 2) < max(trials.values):
            raise InputError(f"k_max is {k_max}, but one response is {max(trials.values)}.")
    elif k_max is not None:
        raise InputError(f"k_max is for counts, and these responses are {trials.task}s.")

    by_display, by_person = _rows(trials.displays), _rows(trials.participants)
    work = [
        (name, dots[name], [trials.values[row] for row in rows], display_seed(seed, name))
        for name, rows in by_display.items()
    ]
    predict = partial(_predict, models, trials.task, k_max or 0)
    found = in_parallel(predict, work, cores if len(work) > 20 else 1, "Showing each display", progressbar)
    values, errors, scores = predicted = np.empty((3, len(models), len(trials.values)))
    for rows, each in zip(by_display.values(), found, strict=True):
        predicted[:, :, rows] = np.swapaxes([prediction[:3] for prediction in each], 0, 1)
    if doubtful := sum(not all(prediction.reliable for prediction in each) for each in found):
        notes.append(f"On {counted(doubtful, 'display')}, SMC's own error is uncertain; use more particles.")

    grid = Grid.of(max(map(len, by_person.values())), trials.task == "orientation")
    guesses, shown = _log_guesses(trials, dots, k_max or 0), np.unique(trials.displays, return_inverse=True)[1]
    marginals = [
        [_marginal(trials.task, values[i, rows], errors[i, rows], guesses[rows], grid) for i in range(len(models))]
        for rows in by_person.values()
    ]
    numbers, left_out = np.empty((5, len(by_person), len(models))), np.empty_like(values)
    for person, (rows, own) in enumerate(zip(by_person.values(), marginals, strict=True)):
        for i, one in enumerate(own):
            se = np.linalg.norm(np.bincount(shown[rows], one.shifts))  # trials of one display share its error
            numbers[:, person, i] = one.log_evidence, se, one.lapse, one.noise, scores[i, rows].mean()
            left_out[i, rows] = one.left_out
    names = ("log_evidence", "se", "lapse", "noise", "score")
    table = xr.Dataset(
        {name: (("participant", "observer"), each) for name, each in zip(names, numbers, strict=True)}
        | {
            "n_trials": ("participant", [len(rows) for rows in by_person.values()]),
            "log_evidence_of_guessing": (
                "participant",
                [_blind(trials, rows, guesses, k_max) for rows in by_person.values()],
            ),
        },
        coords={"participant": list(by_person), "observer": list(models)},
    ).drop_vars([] if trials.task == "orientation" else ["noise"])

    idata = None
    if hierarchical and len(by_person) > 1 and len(models) > 1:
        from gestaltzoo.observers.population import population_model, sample_population

        log_likelihood = np.array([[each.log_likelihood for each in own] for own in marginals])
        model = population_model(log_likelihood, grid, list(by_person), list(models))
        idata, doubts = sample_population(model, seed, progressbar)
        notes += doubts
    described = {name: repr(observer) for name, observer in models.items()}
    return Fit(
        task=trials.task, table=table, left_out=left_out, idata=idata, notes=tuple(notes),
        settings=recorded(observers=described, k_max=k_max, n_displays=len(by_display), random_seed=seed),
    )  # fmt: skip


def _named_displays(displays: Any) -> dict[str, Display]:
    displays = read_many(displays) if isinstance(displays, str | PathLike) or hasattr(displays, "iloc") else displays
    if not isinstance(displays, Mapping):
        raise InputError(f"displays must map names to dots, as gz.read_many does, not be a {type(displays).__name__}.")
    if not displays:
        raise InputError("There are no displays.")
    dots = {}
    for name, given in displays.items():
        try:
            points = as_points(given)
            dots[str(name)] = replace(given, points=points) if isinstance(given, Display) else Display(points)
        except InputError as error:
            raise InputError(f"Display {name!r}: {error}") from None
    if len(dots) < len(displays):
        raise InputError("Two displays have the same name when it is written as text.")
    return dots


def _named_observers(observers: Any, task: str, method: str) -> dict[str, Observer]:
    observers = NAMES[task] if observers is None else observers
    if isinstance(observers, Mapping):
        named = {str(name): Observer.of(each, method) for name, each in observers.items()}
    else:
        observers = observers.split(",") if isinstance(observers, str) else observers
        observers = observers if isinstance(observers, Sequence) else [observers]
        made = [Observer.of(each, method) for each in observers]
        named = {each.name.removesuffix(f":{method}"): each for each in made}
    if not named or len(named) < len(observers):
        raise InputError("Give at least one observer, and no two of one name; a dict can name them.")
    for observer in named.values():
        observer.check(task)
    return named


def _rows(names: Sequence[str]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        rows.setdefault(name, []).append(row)
    return rows


def _predict(observers: Mapping[str, Observer], task: str, k_max: int, work: Work) -> list[Predictions]:
    name, points, responses, seed = work
    try:
        return [observer.predict(points, task, responses, k_max, seed) for observer in observers.values()]
    except InputError as error:
        raise InputError(f"Display {name!r}: {error}") from None


def _log_guesses(trials: Responses, dots: Mapping[str, Floats], k_max: int) -> Floats:
    """A lapse is uniform over what could have been answered: the counts, the angles, or all groupings."""
    if trials.task == "orientation":
        return np.full(len(trials.values), -math.log(180))
    sizes, which = np.unique([len(dots[name]) for name in trials.displays], return_inverse=True)
    return -np.array([math.log(min(k_max, n)) if k_max else log_bell(n) for n in sizes.tolist()])[which]


def _blind(trials: Responses, rows: list[int], guesses: Floats, k_max: int | None) -> float:
    """The log evidence of answering without looking. Counts may be guessed with a bias, which has a flat prior."""
    if k_max is None:
        return float(guesses[rows].sum())
    tallies = np.bincount([trials.values[row] for row in rows])
    return float(gammaln(tallies + 1).sum() + gammaln(k_max) - gammaln(len(rows) + k_max))


def _marginal(task: str, values: Floats, errors: Floats, guesses: Floats, grid: Grid) -> Marginal:
    if task != "orientation":
        return integrate(values[:, None], errors[:, None], guesses, grid)
    log_density, slope = log_setting_density(values, grid.noises)
    return integrate(log_density, slope * errors[:, None], guesses, grid)
