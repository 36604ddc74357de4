"""`perceive`: the groupings that people are likely to see."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import as_points
from gestaltzoo.displays.labels import as_labels
from gestaltzoo.displays.types import Floats, Ints, Seed
from gestaltzoo.inference import engines
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.questions.groupings import group
from gestaltzoo.inference.results.grouping import CHAINS, Grouping
from gestaltzoo.inference.results.tables import Section
from gestaltzoo.observers.salience import Salience, Settings, unevenness

if TYPE_CHECKING:
    import xarray as xr

FITTED = Settings(0.25, 3.38, 1.24, 4.73, 1.52, 1.31, -2.95, 1.16)
"""What `tune_perception` gives on all the public data. The study `people-perceive` fits them again, and prints them."""
FITTED_DOTS = (10, 40)
MOST_DOTS = 200
SUMMARISED = ("p_k_se", "method", "sampler", "reliable")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Percept(Grouping):
    """A distribution over people's groupings. It is no density of dots, so `log_evidence` is NaN.

    With probability `whole` the display is seen as one group at once, and otherwise a grouping comes from `divided`.
    `se` is the Monte Carlo error of `log_probability`.
    """

    whole: float
    divided: Grouping

    @cached_property
    def together(self) -> Floats:
        return self.whole + (1 - self.whole) * self.divided.together

    @cached_property
    def together_se(self) -> Floats:
        return (1 - self.whole) * self.divided.together_se

    @cached_property
    def draws(self) -> Ints:
        """(draws, N): groupings that people might give."""
        rng, drawn = np.random.default_rng((self.settings["random_seed"], 3)), self.divided.draws.copy()
        drawn[rng.permutation(len(drawn))[: round(self.whole * len(drawn))]] = 0
        return drawn

    @cached_property
    def idata(self) -> xr.DataTree:
        """The draws, and their numbers of groups, for ArviZ."""
        import xarray as xr

        from gestaltzoo.inference.groupings.datatree import by_stage

        labels = self.draws.reshape(len(self.sample.labels) if self.sample else CHAINS, -1, self.problem.n)
        drawn = xr.DataArray(labels, coords=[np.arange(n) for n in labels.shape], dims=("chain", "draw", "dot"))
        groups = {
            "posterior": xr.Dataset({"n_groups": drawn.max("dot") + 1}),
            "groupings": xr.Dataset({"labels": drawn}),
        }
        stats = xr.Dataset(by_stage(self.sample.stages if self.sample else {}), coords={"draw": drawn["draw"]})
        return xr.DataTree.from_dict({**groups, "sample_stats": stats})

    def log_probability(self, labels: ArrayLike) -> float:
        divided = math.log1p(-self.whole) + self.divided.log_probability(labels)
        return divided if as_labels(labels, self.problem.n).any() else math.log(self.whole + math.exp(divided))

    def predictive(self, where: ArrayLike, labels: ArrayLike | None = None) -> Floats:
        raise InputError("perceive describes people's groupings, and has no density of dots; use gz.group for that.")

    def sections(self) -> list[Section]:
        groups, counts, *_ = Grouping.sections(replace(self, labels=self.consensus))
        assert not isinstance(groups, str)
        return [groups._replace(title=groups.title.replace("most probable", "consensus")), counts]

    def record(self) -> dict[str, Any]:
        kept = {name: value for name, value in super().record().items() if name in (*self.dims, *SUMMARISED)}
        return kept | {"n_groups": self.consensus.max() + 1}

    def _summary(self) -> dict[str, Any]:
        summary = {"labels": self.labels, "consensus": self.consensus, "p_k": self.probabilities}
        return summary | {name: value for name, value in super()._summary().items() if name in SUMMARISED}


def perceive(
    dots: ArrayLike,
    settings: Settings = FITTED,
    *,
    method: str = "auto",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **options: Any,
) -> Percept:
    """How people are likely to group the dots. The result's `consensus` is the grouping to compare with theirs.

    The default `settings` were fitted to people's groupings of 10 to 40 dots; `tune_perception` fits others. "auto" is
    exact or samples, whichever is quicker. The other arguments are those of `group`.
    """
    points = as_points(dots)
    if len(points) > MOST_DOTS:
        raise InputError(f"perceive takes at most {MOST_DOTS} dots, and this display has {len(points):,}; use group.")
    if not isinstance(settings, Settings) or not np.isfinite(settings).all():
        raise InputError(f"settings must be what tune_perception returns, not {settings!r}.")
    if method == "auto":  # never the tree
        method = engines.for_sums(Problem(points, Salience(settings))).method
        options = options if method == "smc" else {}
    divided = group(
        points, Salience(settings), 1.0, method=method, random_seed=random_seed, progressbar=progressbar, cores=cores,
        **(_sampling(len(points)) if method == "smc" else {}) | options,
    )  # fmt: skip
    whole = float(expit(np.clip(settings.whole - settings.evenness * math.log(unevenness(points)), -30, 30)))
    probabilities = (1 - whole) * divided.probabilities
    probabilities[0] += whole
    is_whole = probabilities[0] > (1 - whole) * math.exp(divided.log_probability(divided.labels))
    notes = divided.notes if method == "smc" else ()
    if settings == FITTED and not FITTED_DOTS[0] <= len(points) <= FITTED_DOTS[1]:
        notes += (f"The settings were fitted on {FITTED_DOTS[0]} to {FITTED_DOTS[1]} dots, not {len(points)}.",)
    shared = {each.name: getattr(divided, each.name) for each in fields(divided)}
    own: dict[str, Any] = {
        "log_evidence": math.nan,
        "labels": divided.labels * (not is_whole),
        "probabilities": probabilities,
    }
    own |= {"notes": notes, "tree": None}
    if divided.probability_errors is not None:
        own["probability_errors"] = (1 - whole) * divided.probability_errors
    return Percept(**shared | own, whole=whole, divided=divided)


def _sampling(n_dots: int) -> dict[str, Any]:
    """A fixed effort. No density stands behind these weights, so a precise sum of them is not worth a long wait."""
    share = min(max(FITTED_DOTS[1] / n_dots, 0.25), 1.0)
    return {"particles": round(180 * share), "draws": round(250 * share**0.75)}
