"""Reading the public data on people."""

from pathlib import Path

import numpy as np

from gestaltzoo.displays.reading import read_many
from gestaltzoo.displays.reading.responses import Responses, read_responses
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.observers.tuning import Judged
from gestaltzoo.reports.study import NeedsData, Setup

ONE_ALLOWED = {"lasso": False, "colours": True}
FOLDS = 5
CREDIT = (
    "`lasso` is from Marupudi and Varma, *Human visual clustering of point arrays*: people drew loops round clusters, "
    "and one cluster was not allowed. `colours` is from Tim Lew (github.com/evullab/iterated_learning_analyses): "
    "people coloured the groups, and nobody is filtered out."
)


def data_file(setup: Setup, *parts: str) -> Path:
    if setup.data is None or not setup.data.joinpath(*parts).is_file():
        raise NeedsData(f"It needs --data, a folder that holds {'/'.join(parts)}.")
    return setup.data.joinpath(*parts)


def mean_and_se(values: Floats, places: int = 3) -> str:
    """Of one value a display."""
    return f"{values.mean():.{places}f} ± {standard_error(values):.{places}f}"


def standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def folds(n: int) -> Ints:
    """Each display's fold. Neighbours in a file are alike, so they are dealt out in turn."""
    return np.arange(n) % FOLDS


def groupings(setup: Setup, name: str) -> tuple[dict[str, Judged], Responses]:
    """One data set's displays with people's groupings, by name, and the same responses as trials."""
    displays = read_many(data_file(setup, name, "displays.csv"))
    trials = read_responses(data_file(setup, name, "responses.csv.gz"), displays)
    given: dict[str, list[np.ndarray]] = {}
    for key, labels in zip(trials.displays, trials.values, strict=True):
        given.setdefault(key, []).append(labels)
    kept = [key for key in displays if key in given][: 6 if setup.quick else None]
    return {key: Judged(displays[key].points, np.array(given[key]), ONE_ALLOWED[name]) for key in kept}, trials
