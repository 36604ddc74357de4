"""`simulate`: an experiment's displays, and a model's responses to them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gestaltzoo.displays.checks import InputError, one_of, whole_number
from gestaltzoo.displays.dots import Display
from gestaltzoo.displays.stimuli.designs import DESIGNS, Design, Trial
from gestaltzoo.displays.stimuli.dots import at_least_zero
from gestaltzoo.displays.types import Floats, Ints, Seed
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.results.result import Result, recorded
from gestaltzoo.inference.results.tables import Section, Table, counted
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.observers.axes import wrapped
from gestaltzoo.observers.lapses import any_grouping
from gestaltzoo.observers.observer import Observer

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = {"count": "count", "grouping": "labels", "orientation": "orientation"}
SHOWN = 12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulation(Result):
    """Displays named "1", "2", ... `points` and `sources` hold all their dots in turn, and `sizes` how many each has.

    `conditions` has one value a display. `answers` are a model's, never a person's.
    """

    design: str
    points: Floats
    sources: Ints
    sizes: Ints
    conditions: dict[str, Floats]
    answers: tuple[Any, ...] = ()
    observer: str = ""

    @cached_property
    def displays(self) -> dict[str, Display]:
        """The displays by name, as `fit` takes them."""
        parts = np.split(self.points, np.cumsum(self.sizes)[:-1])
        return {str(i): Display(points, str(i)) for i, points in enumerate(parts, start=1)}

    @property
    def responses(self) -> pd.DataFrame:
        """The observer's responses, as `fit` takes them. The participant is called "simulated ..."."""
        import pandas as pd

        if not self.answers:
            raise InputError("There are no responses, since no observer was given.")
        answers = {COLUMNS[DESIGNS[self.design].task]: self.answers}
        return pd.DataFrame(
            {"participant": self.observer, "display": list(self.displays), **answers, **self.conditions}
        )

    def to_frame(self) -> pd.DataFrame:
        """A row a dot: its display, x, y and source, and the display's condition."""
        import pandas as pd

        shown = np.repeat(np.arange(len(self.sizes)), self.sizes)
        dots = {"display": shown + 1, "x": self.points[:, 0], "y": self.points[:, 1], "source": self.sources}
        return pd.DataFrame(dots | {name: values[shown] for name, values in self.conditions.items()})

    def sections(self) -> list[Section]:
        columns: dict[str, Any] = {"display": list(self.displays), "dots": self.sizes, **self.conditions}
        columns |= {self.observer: self.answers} if self.answers and not isinstance(self.answers[0], str) else {}
        rows = [
            [cell if isinstance(cell, str) else f"{cell:.4g}" for cell in row]
            for row in zip(*(list(values)[:SHOWN] for values in columns.values()), strict=True)
        ]
        title = counted(len(self.sizes), "display") + (
            f"; these are the first {SHOWN}." if len(self.sizes) > SHOWN else "."
        )
        return [DESIGNS[self.design].description, Table(title, list(columns), rows)]

    def _summary(self) -> dict[str, Any]:
        displays = {name: each.points for name, each in self.displays.items()}
        answers = {"observer": self.observer, "responses": self.answers} if self.answers else {}
        return {"design": self.design, "displays": displays, "conditions": self.conditions, **answers}


def simulate(
    design: str,
    trials: int | None = None,
    observer: Any = None,
    *,
    lapse: float = 0.0,
    noise: float = 3.0,
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
) -> Simulation:
    """The displays of one of the papers' experiments, and optionally a model's responses.

    Parameters
    ----------
    design
        "two-clusters", "three-clusters", "ellipse-and-disc", "lattices", "six-dots", "segment-pairs",
        "protruding-parts" or "occluded-shapes".
    trials
        By default, as many as the experiment had. The conditions come in turn, so shuffle them for a person.
    observer
        An `Observer`, an object class, or a name such as "circular:bic". It does not change the displays.
    lapse, noise
        The share of trials on which it guesses, and the sd in degrees of the error in an orientation.
    """
    chosen, seed = DESIGNS[one_of("The design", design, list(DESIGNS))], as_seed(random_seed)
    trials = chosen.trials if trials is None else whole_number("trials", trials)
    if at_least_zero("lapse", lapse) > 1:
        raise InputError(f"lapse is a share of the trials, so it cannot be {lapse!r}.")
    made = [chosen.make(trial, np.random.default_rng((seed, trial, 0))) for trial in range(trials)]
    answered: dict[str, Any] = {}
    settings: dict[str, Any] = {"random_seed": seed}
    if observer is not None:
        model = Observer.of(observer)
        model.check(chosen.task)
        answer = partial(_answer, model, chosen, lapse, at_least_zero("noise", noise), seed)
        answers = in_parallel(answer, enumerate(made), cores if trials > 20 else 1, "Responding", progressbar)
        answered = {"answers": tuple(answers), "observer": f"simulated {model.name}"}
        settings |= {
            "observer": repr(model),
            "lapse": lapse,
            **({"noise": noise} if chosen.task == "orientation" else {}),
        }
    points, sources = zip(*(stimulus for stimulus, _ in made), strict=True)
    sizes = np.array(list(map(len, points)))
    return Simulation(
        design=design, points=np.vstack(points), sources=np.concatenate(sources), sizes=sizes,
        conditions={name: np.array([given[name] for _, given in made]) for name in made[0][1]},
        settings=recorded(**settings), **answered,
    )  # fmt: skip


def _answer(observer: Observer, design: Design, lapse: float, noise: float, seed: int, trial: tuple[int, Trial]) -> Any:
    number, ((points, _), _) = trial
    rng = np.random.default_rng((seed, number, 1))
    answer = None if rng.random() < lapse else observer.respond(points, design.task, design.k_max, rng)
    if design.task == "count":
        return answer or int(rng.integers(design.k_max)) + 1
    if design.task == "grouping":
        return " ".join(map(str, any_grouping(len(points), rng) if answer is None else answer))
    return float(wrapped(rng.uniform(0, 180) if answer is None or math.isnan(answer) else rng.normal(answer, noise)))
