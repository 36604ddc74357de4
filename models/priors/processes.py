"""The Pitman-Yor process (Pitman and Yor 1997) and its special case, the Dirichlet process (Froyen 2014, Eq. 3.6).

With n dots in j groups, the next joins a group of size m with probability (m - d)/(n + alpha), and founds a new one
with probability (alpha + j·d)/(n + alpha). The discount d is 0 in the Dirichlet process. So

    V(j) = Π (alpha + i·d) over i = 1..j - 1, times Γ(alpha + 1)/Γ(alpha + N)
    w(n) = Γ(n - d)/Γ(1 - d)

In the PyMC model the k-th object takes a Beta(1 - d, alpha + k·d) share of what is left of a stick (Sethuraman 1994).
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import Tensor
from gestaltzoo.models.logs import log_total
from gestaltzoo.models.priors.concentration import Concentration
from gestaltzoo.models.priors.contract import GroupingPrior, PriorTable, drawn_by_count, log_rising, stick_weights

ALPHA = 0.5
MOST_DOTS = 20_000  # with a prior on alpha, which is integrated out for every number of groups


@dataclass(frozen=True)
class PitmanYor(GroupingPrior):
    """A few large groups and many small ones: `PitmanYor(alpha, discount)`.

    Parameters
    ----------
    alpha
        The concentration, above -`discount`. A larger one favours more groups. It may be a prior, such as
        `scipy.stats.gamma(2, scale=0.25)` or `pm.Gamma.dist(2, 4)`, which is integrated out.
    discount
        From 0 to below 1. The expected number of groups grows as N to this power.
    """

    alpha: Any = ALPHA
    discount: float = 0.25

    def __post_init__(self) -> None:
        if not 0 <= (discount := number_above("discount", self.discount, -np.inf)) < 1:
            raise InputError(f"discount must be at least 0 and below 1, not {self.discount!r}.")
        object.__setattr__(self, "discount", discount)
        object.__setattr__(
            self, "alpha", Concentration.of(self.alpha) or number_above("alpha", self.alpha, 0 - discount)
        )

    @property
    def _grid(self) -> tuple[Floats, Floats]:
        """The values of alpha, and their log prior masses."""
        known = not isinstance(self.alpha, Concentration)
        return (np.array([self.alpha]), np.zeros(1)) if known else (self.alpha.values, self.alpha.log_masses)

    def _log_joints(self, n_dots: int) -> Iterator[Floats]:
        """For j = 1..N, log p(alpha)·V(j) at each value of alpha."""
        from scipy.special import betaln, gammaln

        values, log_masses = self._grid
        joints = log_masses + betaln(values, n_dots) - gammaln(n_dots) + np.log(values)
        for count in range(1, n_dots + 1):
            yield joints
            joints = joints + np.log(values + count * self.discount)

    def table(self, n_dots: int) -> PriorTable:
        if not isinstance(self.alpha, Concentration):
            founding = np.log(self.alpha + self.discount * np.arange(1, n_dots))
            by_count = np.concatenate(([0.0], np.cumsum(founding))) - log_rising(self.alpha + 1, n_dots - 1)[-1]
        elif n_dots > MOST_DOTS:
            raise InputError(f"A prior on alpha takes at most {MOST_DOTS:,} dots, not {n_dots:,}; give alpha a value.")
        else:
            by_count = np.array([log_total(joints) for joints in self._log_joints(n_dots)])
        return PriorTable(np.append(0.0, by_count), np.append(0.0, log_rising(1 - self.discount, n_dots - 1)))

    def hyperparameters(self, n_dots: int, counts: Ints, rng: np.random.Generator) -> dict[str, Floats]:
        if not isinstance(self.alpha, Concentration):
            return {}
        joints = dict(zip(range(1, int(counts.max()) + 1), self._log_joints(n_dots), strict=False))
        return {"alpha": drawn_by_count(self.alpha.values, joints.get, counts, rng)}

    def weights(self, n_objects: int) -> Tensor:
        """The last object takes the rest of the stick."""
        import pymc as pm
        import pytensor.tensor as pt

        pm.modelcontext(None).add_coord("stick", np.arange(n_objects - 1))
        alpha = self.alpha.declare() if isinstance(self.alpha, Concentration) else pm.Data("alpha", self.alpha)
        if self.discount:
            discount = pm.Data("discount", self.discount)
            shares = pm.Beta("break", 1 - discount, alpha + discount * np.arange(1, n_objects), dims="stick")
            lengths = -pt.log1p(-shares)
        else:  # -log(1 - share) is then exponential, and this form stays finite however small alpha is
            lengths = pm.Exponential("break", 1.0, dims="stick") / alpha
        return stick_weights(pt.exp(-pt.cumsum(lengths)))

    def truncation_error(self, n_dots: int, n_objects: int) -> float:
        """N times the stick that is expected to be left."""
        values, log_masses = self._grid
        rests = values[:, None] + self.discount * np.arange(1, n_objects + 1)
        return float(np.exp(log_masses) @ np.minimum(n_dots * (rests / (rests + 1 - self.discount)).prod(axis=1), 1))

    def random(self, n_dots: int, rng: np.random.Generator) -> Ints:
        values, log_masses = self._grid
        alpha, labels = rng.choice(values, p=np.exp(log_masses)), np.zeros(n_dots, dtype=np.int64)
        for dot in range(1, n_dots):
            sizes = np.bincount(labels[:dot])
            chances = np.append(sizes - self.discount, alpha + len(sizes) * self.discount)
            labels[dot] = rng.choice(len(chances), p=chances / chances.sum())
        return labels

    @property
    def settings(self) -> dict[str, Any]:
        alpha = self.alpha.description if isinstance(self.alpha, Concentration) else self.alpha
        return {"alpha": alpha, "prior": repr(self)}


@dataclass(frozen=True)
class DirichletProcess(PitmanYor):
    """The default prior on groupings: `DirichletProcess(alpha)`. The expected number of groups grows as alpha·log N.

    `alpha` is a value above 0 or a prior, as in `PitmanYor`.
    """

    discount: float = field(default=0.0, init=False, repr=False)


def as_prior(prior: GroupingPrior | None, alpha: Any) -> GroupingPrior:
    """The prior that a call's `prior` or `alpha` names. With neither, it is the Dirichlet process at 0.5."""
    if prior is None:
        return alpha if isinstance(alpha, GroupingPrior) else DirichletProcess(ALPHA if alpha is None else alpha)
    if not isinstance(prior, GroupingPrior):
        raise InputError(f"prior must be a prior on groupings such as gz.PitmanYor(0.5, 0.25), not {prior!r}.")
    if alpha is not None:
        raise InputError("Give either alpha or prior, not both.")
    return prior
