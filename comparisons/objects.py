"""Which object class explains a display: by evidence, by leave-one-out prediction, and across the prior's scale."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.comparisons.loo import LeaveOneOut, leave_one_out, loo_notes, loo_section, loo_table
from gestaltzoo.comparisons.rivals import rivals
from gestaltzoo.comparisons.verdicts import averaged
from gestaltzoo.displays.checks import InputError, number_above, one_of
from gestaltzoo.displays.types import Floats, Seed
from gestaltzoo.inference import engines
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.questions.components import usual_k_max
from gestaltzoo.inference.results.evidence import Evidence, all_reliable
from gestaltzoo.inference.results.result import Result, recorded
from gestaltzoo.inference.results.tables import Section, Table, probability, with_error
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.models.logs import normalised
from gestaltzoo.models.priors.finite import FiniteMixtures

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

SCALES = (1 / 16, 1 / 4, 4.0, 16.0)
RESCALED_SE = 0.25  # nats
REACH = 2.576  # standard errors in a 99% interval
STRENGTHS = ((5, "very strongly"), (3, "strongly"), (1, "moderately"), (0, "weakly"))  # nats (Kass and Raftery 1995)


class BayesFactor(NamedTuple):
    """The log of a ratio of evidences, with its Monte Carlo error and 99% interval."""

    log: float
    se: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ObjectComparison(Result):
    """Object classes set against each other on one display.

    Attributes
    ----------
    ks
        The numbers of components that are averaged over, with equal prior weight.
    evidences, loo
        By the class's name: the `Evidence` of each of `ks`, and the leave-one-out densities.
    scales, rescaled
        (S,): multiples of each prior's scale; and (S, classes, 2): the log evidence and its error at each.
    """

    points: Floats
    ks: tuple[int, ...]
    evidences: dict[str, tuple[Evidence, ...]]
    loo: dict[str, LeaveOneOut]
    scales: Floats
    rescaled: Floats

    def _totals(self, k: int | None = None) -> dict[str, tuple[float, float]]:
        if k is not None and k not in self.ks:
            raise InputError(f"k must be one of {self.ks}, not {k!r}.")
        chosen = slice(None) if k is None else slice(self.ks.index(k), self.ks.index(k) + 1)
        return {name: averaged(each[chosen]) for name, each in self.evidences.items()}

    @property
    def ranking(self) -> list[str]:
        """The classes' names, from the most evidence to the least."""
        totals = self._totals()
        return sorted(totals, key=lambda name: -totals[name][0])

    @property
    def best(self) -> str:
        return self.ranking[0]

    @property
    def reliable(self) -> bool:
        return all(map(all_reliable, self.evidences.values()))

    def bayes_factor(self, of: str | None = None, against: str | None = None, k: int | None = None) -> BayesFactor:
        """Between two classes, by default the best against the next; for one K, or by default averaged over K."""
        totals, names = self._totals(k), self.ranking
        first = one_of("of", of or next(name for name in names if name != against), names)
        second = one_of("against", against or next(name for name in names if name != first), names)
        log, se = totals[first][0] - totals[second][0], math.hypot(totals[first][1], totals[second][1])
        return BayesFactor(log, se, log - REACH * se, log + REACH * se)

    @property
    def evidence(self) -> xr.Dataset:
        """`log_evidence`, `se` and `probability` by `objects`; the first two also `_by_k` and `_by_scale`."""
        import xarray as xr

        totals = np.array(list(self._totals().values()))
        by_k = np.array([list(self._totals(k).values()) for k in self.ks])
        variables: dict[str, Any] = {"probability": ("objects", normalised(totals[:, 0]))}
        for i, name in enumerate(("log_evidence", "se")):
            variables[name], variables[f"{name}_by_k"] = ("objects", totals[:, i]), (("k", "objects"), by_k[..., i])
            variables[f"{name}_by_scale"] = ("scale", "objects"), self.rescaled[..., i]
        return xr.Dataset(variables, {"objects": list(self.evidences), "k": list(self.ks), "scale": self.scales})

    @property
    def table(self) -> pd.DataFrame:
        """`az.compare` on one leave-one-out density a dot."""
        return loo_table(self.loo)

    @property
    def verdict(self) -> str:
        (best, next_best, *_), factor = self.ranking, self.bayes_factor()
        over = f"at K = {self.ks[0]}" if len(self.ks) == 1 else f"averaged over K = 1 to {self.ks[-1]}"
        number = f"log Bayes factor {with_error(factor.log, factor.se)}, {over}"
        if factor.low <= 0 or factor.log < 0.001:
            said = f"The evidence does not tell {best} objects from {next_best} ({number})."
        else:
            strength = next(word for least, word in STRENGTHS if factor.log >= least)
            said = f"The evidence {strength} favours {best} objects over {next_best} ({number})."
            winners = np.array(list(self.evidences))[self.rescaled[..., 0].argmax(axis=1)]
            if turned := [f"{scale:g}" for scale in self.scales[winners != best]]:
                said += f" That turns round when the prior's scale is multiplied by {' or '.join(turned)}."
            elif len(self.scales) > 1:
                said += f" That holds from {self.scales[0]:g} to {self.scales[-1]:g} times the prior's scale."
        return said if self.reliable else f"{said} Some of these evidences are not reliable: see the notes."

    def sections(self) -> list[Section]:
        (best, next_best, *_), names = self.ranking, list(self.evidences)

        def row(label: str, totals: Sequence[Sequence[float]]) -> tuple[str, ...]:
            (first, first_se), (second, second_se) = totals[names.index(best)], totals[names.index(next_best)]
            factor = with_error(first - second, math.hypot(first_se, second_se))
            chance = probability(normalised(np.array(totals)[:, 0])[names.index(best)])
            return label, *(with_error(value, se) for value, se in totals), factor, chance

        header = (*names, f"{best} - {next_best}", f"p({best})")
        ks = [*self.ks, None] if len(self.ks) > 1 else self.ks
        by_k = [row(str(k or "averaged"), list(self._totals(k).values())) for k in ks]
        by_scale = [row(f"{scale:g}", totals) for scale, totals in zip(self.scales, self.rescaled, strict=True)]
        tables = [
            Table("Log evidence by object class, in nats", ("K", *header), by_k),
            Table("The same with each prior's scale multiplied", ("by", *header), by_scale),
        ]
        return [*tables[: 1 + (len(by_scale) > 1)], loo_section(self.loo)]

    dims: ClassVar = dict.fromkeys(("log_evidence", "se", "elpd"), ("objects",))

    def record(self) -> dict[str, Any]:
        totals, factor = self._totals(), self.bayes_factor()
        return {
            "log_evidence": {name: value for name, (value, _) in totals.items()},
            "se": {name: se for name, (_, se) in totals.items()},
            "elpd": {name: each.pointwise.sum() for name, each in self.loo.items()},
            "best": self.best, "log_bayes_factor": factor.log, "reliable": self.reliable,
        }  # fmt: skip

    def _summary(self) -> dict[str, Any]:
        return {
            "best": self.best, "log_bayes_factor": self.bayes_factor().log, "se": self.bayes_factor().se,
            "reliable": self.reliable, "objects": list(self.evidences), "k": self.ks, "scales": self.scales,
            "evidence": {name: values.to_numpy() for name, values in self.evidence.items()},
            "loo": self.table.to_dict("index"),
        }  # fmt: skip


def compare_objects(
    dots: ArrayLike,
    objects: Sequence[ObjectClass] | None = None,
    k: int | None = None,
    k_max: int | None = None,
    *,
    method: str = "auto",
    scales: Sequence[float] = SCALES,
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
) -> ObjectComparison:
    """Compare object classes on one display.

    Parameters
    ----------
    dots
        An (N, 2) array, a DataFrame or what `read` returns.
    objects
        Two classes or more. By default `Circular()` and `Elliptical()`.
    k, k_max
        One number of components, or the most to average over. By default, K = 1..3, or one past the tree's count.
    method
        "exact", or "smc" on the PyMC models. "auto" is exact or samples the groupings, whichever is quicker.
    scales
        The other multiples of each prior's scale to try. Give () for none.
    """
    problems, run = rivals(dots, objects), Run(as_seed(random_seed), progressbar, cores, {})
    one_of("method", method, ("auto", "exact", "smc"))
    if len(problems) < 2:
        raise InputError("Give at least two object classes to compare.")
    first = next(iter(problems.values()))
    if k is not None and k_max is not None:
        raise InputError("Give either k or k_max, not both.")
    most = max(map(usual_k_max, problems.values())) if k is None and k_max is None else k_max
    ks = (first.components(k),) if most is None else tuple(range(1, first.components(most, "k_max") + 1))
    factors = np.unique([1.0, *(number_above("Each of scales", scale, 0) for scale in scales)])
    if any(problem.objects.rescaled(1.0) is None for problem in problems.values()):
        factors = np.ones(1)

    evidences, loo, rescaled = {}, {}, np.empty((len(factors), len(problems), 2))
    with progress("Comparing object classes", progressbar, rescaled[..., 0].size) as tick:
        for column, (name, problem) in enumerate(problems.items()):
            engine, _ = engines.named(method, run, engines.for_sums(problem, ks[-1]))
            for row, factor in enumerate(factors.tolist()):
                own = replace(run, seed=run.stream(column, 0 if factor == 1 else row + 1))
                if factor == 1:
                    found = evidences[name] = engine.components(problem, ks, own).evidences
                    loo[name] = leave_one_out(problem, FiniteMixtures(range(ks[0], ks[-1] + 1)), method, own)
                else:
                    other = replace(problem, objects=problem.objects.rescaled(factor) or problem.objects)
                    options = {"target_se": RESCALED_SE} if engine is engines.COLLAPSED else {}
                    found = engine.components(other, ks, replace(own, options=options)).evidences
                rescaled[row, column] = averaged(found)
                tick()
    doubts = {f"{name.capitalize()}: {note}": 0 for name, each in evidences.items() for e in each for note in e.notes}
    priors = {name: repr(problem.objects) for name, problem in problems.items()}
    return ObjectComparison(
        points=first.points, ks=ks, evidences=evidences, loo=loo, scales=factors, rescaled=rescaled,
        notes=(*doubts, *loo_notes(loo)), settings=recorded(objects=priors, method=method, random_seed=run.seed),
    )  # fmt: skip
