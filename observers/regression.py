"""Multinomial logistic regression of counts on one predictor, such as the modality (Froyen 2014, section 2.4.2)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import chdtrc, log_softmax, softmax

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats


class CountRegression(NamedTuple):
    """log p(count | x) = intercept + slope·x, up to a constant. The smallest count is the reference."""

    counts: Floats
    """(K,): the counts that were given."""
    intercepts: Floats
    slopes: Floats
    likelihood_ratio: float
    """Twice the gain in log likelihood over intercepts alone. It has K - 1 degrees of freedom."""
    p_value: float

    def probabilities(self, predictor: ArrayLike) -> Floats:
        """(..., K): the probability of each of `counts`."""
        return np.asarray(softmax(self.intercepts + self.slopes * np.asarray(predictor)[..., None], axis=-1))


def regress_counts(predictor: ArrayLike, counts: ArrayLike) -> CountRegression:
    """Fit the counts (trials,) by maximum likelihood, and test the predictor (trials,) by the likelihood ratio."""
    x, given = np.asarray(predictor, dtype=np.float64), np.asarray(counts, dtype=np.float64)
    if x.ndim != 1 or x.shape != given.shape or not np.isfinite([x, given]).all():
        raise InputError("The predictor and the counts must each hold one finite number a trial.")
    kinds, totals = np.unique(given, return_counts=True)
    if len(kinds) < 2 or np.ptp(x) == 0:
        raise InputError("A regression needs both the predictor and the counts to vary.")
    design, chosen = np.column_stack((np.ones_like(x), (x - x.mean()) / x.std())), given[:, None] == kinds

    def loss(free: Floats) -> tuple[float, Floats]:
        log_p = log_softmax(np.pad(design @ free.reshape(2, -1), ((0, 0), (1, 0))), axis=1)
        return -log_p[chosen].sum(), (design.T @ (np.exp(log_p) - chosen))[:, 1:].ravel()

    best = minimize(loss, np.zeros(2 * len(kinds) - 2), jac=True, method="BFGS")
    intercepts, slopes = np.pad(best.x.reshape(2, -1), ((0, 0), (1, 0)))
    ratio = max(float(-2 * (best.fun + totals @ np.log(totals / len(x)))), 0.0)
    slopes = slopes / x.std()
    return CountRegression(kinds, intercepts - slopes * x.mean(), slopes, ratio, float(chdtrc(len(kinds) - 1, ratio)))
