"""The result of `fit`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gestaltzoo.comparisons.loo import LeaveOneOut, loo_section, loo_table
from gestaltzoo.displays.checks import one_of
from gestaltzoo.displays.types import Flags, Floats
from gestaltzoo.inference.results.result import Result
from gestaltzoo.inference.results.tables import Section, Table, counted, probability, with_error

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

SCORES = {"count": "proportion correct", "grouping": "agreement", "orientation": "mean error (degrees)"}
CLEAR = 3.0  # nats: odds of 20 to 1
SHOWN = 50


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Result):
    """Observers fitted to participants.

    Attributes
    ----------
    table
        By `participant` and `observer`: `log_evidence` of the responses and its Monte Carlo `se`; the posterior mean
        `lapse`, and for orientations `noise` in degrees; and `score`. That is the mean probability of the count given
        (the dissertation's proportion correct), the adjusted Rand index with the consensus, or the mean absolute error.
        `log_evidence_of_guessing` is that of answering without looking, with any bias among the counts.
    left_out
        (observers, trials): each response's log probability given the participant's other responses.
    idata
        The hierarchical model's posterior, if it was sampled. `share` is how common each observer is.
    """

    task: str
    table: xr.Dataset
    left_out: Floats
    idata: xr.DataTree | None = None

    @property
    def participants(self) -> list[str]:
        return [str(name) for name in self.table["participant"].to_numpy()]

    @property
    def observers(self) -> list[str]:
        return [str(name) for name in self.table["observer"].to_numpy()]

    @property
    def best(self) -> dict[str, str]:
        """Each participant's observer of highest evidence."""
        places = self.table["log_evidence"].to_numpy().argmax(axis=1)
        return {person: self.observers[i] for person, i in zip(self.participants, places, strict=True)}

    def log_bayes_factor(self, first: str = "elliptical", second: str = "circular") -> xr.DataArray:
        """For each participant, in nats, in favour of `first` (Froyen 2014, Table 2.1)."""
        a, b = (
            self.table["log_evidence"].sel(observer=one_of("The observer", name, self.observers), drop=True)
            for name in (first, second)
        )
        return (a - b).rename("log_bayes_factor")

    def compare(self) -> pd.DataFrame:
        """`az.compare` by exact leave-one-trial-out, were every participant the same observer."""
        return loo_table(self._left_out)

    def to_frame(self) -> pd.DataFrame:
        """`table`, with a row for each participant and observer."""
        return self.table.to_dataframe(["participant", "observer"]).reset_index()

    @property
    def _left_out(self) -> dict[str, LeaveOneOut]:
        return {name: LeaveOneOut(values) for name, values in zip(self.observers, self.left_out, strict=True)}

    @property
    def leads(self) -> tuple[Floats, Floats]:
        """For each participant, the best observer's lead in nats over the next, or over guessing; and its error."""
        evidences = np.column_stack((self.table["log_evidence"], self.table["log_evidence_of_guessing"]))
        errors = np.pad(self.table["se"].to_numpy(), ((0, 0), (0, 1)))
        rows, best = np.arange(len(evidences)), evidences[:, :-1].argmax(axis=1)
        rival = np.where(np.arange(evidences.shape[1]) == best[:, None], -np.inf, evidences).argmax(axis=1)
        return evidences[rows, best] - evidences[rows, rival], np.hypot(errors[rows, best], errors[rows, rival])

    @property
    def clear(self) -> Flags:
        """For each participant, whether that lead is at least 3 nats, with two Monte Carlo errors to spare."""
        lead, se = self.leads
        return lead - 2 * se >= CLEAR

    @property
    def verdict(self) -> str:
        winners = np.array(list(self.best.values()))[self.clear].tolist()
        tally = [f"{name} for {winners.count(name)}" for name in self.observers if name in winners]
        people, unclear = counted(len(self.participants), "participant"), int((~self.clear).sum())
        if tally and len(self.participants) == 1:
            return f"The best observer is clearly {winners[0]}, by {self.leads[0][0]:.1f} nats."
        if not tally:
            return "For no single participant is one observer clearly ahead of the others and of guessing."
        text = f"Of {people}, the clearly best observer is {', '.join(tally)}."
        return text + f" For {unclear}, none is clearly ahead of the others and of guessing." * bool(unclear)

    def sections(self) -> list[Section]:
        parts = [self._by_participant(), self._by_observer()]
        if len(self.observers) > 1 and self.left_out.shape[1] > 1:
            parts.append(loo_section(self._left_out))
        return [*parts, *([self._population(self.idata)] if self.idata is not None else [])]

    def _by_participant(self) -> Table:
        evidences, (leads, errors) = self.table["log_evidence"].to_numpy(), self.leads
        own = [name for name in ("lapse", "noise") if name in self.table]
        rows = []
        for i, (person, best) in enumerate(list(self.best.items())[:SHOWN]):
            fitted = (f"{self.table[name][i, evidences[i].argmax()].item():.3f}" for name in own)
            behind = (f"{value:.1f}" for value in evidences[i] - evidences[i].max())
            trials, lead = str(self.table["n_trials"][i].item()), with_error(leads[i], errors[i])
            rows.append((person, best if self.clear[i] else f"({best})", trials, *fitted, lead, *behind))
        title = (
            "Each participant's best observer (in brackets if not clearly so), its lead over the next or over "
            "guessing, and each observer's log Bayes factor against it, in nats."
        )
        title += f" These are the first {SHOWN}; to_frame() and --out hold all." * (len(evidences) > SHOWN)
        return Table(title, ("participant", "best", "trials", *own, "lead", *self.observers), rows, 2)

    def mean_scores(self) -> tuple[Floats, Floats]:
        """Each observer's score averaged over participants, and its standard error (Froyen 2014, Fig. 2.3)."""
        scores = self.table["score"].to_numpy()
        spread = scores.std(axis=0, ddof=1) if len(scores) > 1 else np.full(scores.shape[1], np.nan)
        return scores.mean(axis=0), spread / math.sqrt(len(scores))

    def _by_observer(self) -> Table:
        lapses = self.table["lapse"].median("participant").to_numpy()
        rows = [
            (name, with_error(mean, se), f"{lapse:.3f}")
            for name, mean, se, lapse in zip(self.observers, *self.mean_scores(), lapses, strict=True)
        ]
        return Table("Over participants (mean ± se):", ("observer", SCORES[self.task], "median lapse"), rows)

    def _shares(self, idata: xr.DataTree) -> Floats:
        return np.asarray(idata["posterior"]["share"].to_numpy().reshape(-1, len(self.observers)))

    def _population(self, idata: xr.DataTree) -> Table:
        shares = self._shares(idata)
        commonest = np.bincount(shares.argmax(axis=1), minlength=shares.shape[1]) / len(shares)
        rows = [
            (
                name,
                f"{share.mean():.2f}",
                "{:.2f} to {:.2f}".format(*np.quantile(share, (0.025, 0.975))),
                probability(p),
            )
            for name, share, p in zip(self.observers, shares.T, commonest, strict=True)
        ]
        title = "The hierarchical model: the share of the population that uses each observer."
        return Table(title, ("observer", "share", "95% interval", "p(commonest)"), rows)

    def _summary(self) -> dict[str, Any]:
        numbers = {str(name): values.to_numpy() for name, values in self.table.data_vars.items()}
        shares = {} if self.idata is None else {"share": self._shares(self.idata).mean(axis=0)}
        return {
            "task": self.task, "participants": self.participants, "observers": self.observers, "best": self.best,
            "clear": self.clear, **numbers, "elpd": self.left_out.sum(axis=1), **shares,
        }  # fmt: skip
