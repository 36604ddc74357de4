"""One participant's evidence for one observer, with the lapse rate and the setting noise integrated out.

    p(response | lapse, noise) = (1 - lapse)·p(response | observer, noise) + lapse·p(response | guess)

The lapse rate is uniform on (0, 1). Only orientations have noise: a von Mises error whose sd is log-uniform from 0.1
to 45 degrees. The integrals are sums over a grid that grows finer with the number of trials, and they give each
trial's leave-one-out probability with no refitting.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, i0e, logsumexp, roots_sh_legendre

from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import jit

NOISE_RANGE = (0.1, 45.0)  # degrees


class Grid(NamedTuple):
    """Nodes, and the edges of the cells whose prior mass they carry."""

    lapses: Floats
    lapse_edges: Floats
    noises: Floats
    noise_edges: Floats

    @classmethod
    def of(cls, most_trials: int, noisy: bool) -> "Grid":
        """The likelihood is a polynomial in the lapse rate, which suits Gauss-Legendre nodes."""
        lapses, weights = roots_sh_legendre(int(3 * math.sqrt(most_trials)) + 24)
        cells = max(int(math.log(NOISE_RANGE[1] / NOISE_RANGE[0]) * math.sqrt(most_trials)), 60) if noisy else 1
        edges = np.geomspace(*NOISE_RANGE, cells + 1)
        return cls(lapses, np.concatenate(([0.0], np.cumsum(weights))), np.sqrt(edges[1:] * edges[:-1]), edges)

    @property
    def log_prior(self) -> Floats:
        """(lapses, 1), for each noise."""
        return np.log(np.diff(self.lapse_edges) / len(self.noises))[:, None]


def log_setting_density(errors: Floats, noises: Floats) -> tuple[Floats, Floats]:
    """The log density per degree (trials, noises) of errors of orientation, and its slope. NaN errors are guesses."""
    doubled, concentration = 2 * np.radians(errors)[:, None], 1 / (2 * np.radians(noises)) ** 2
    log_density = np.nan_to_num(concentration * (np.cos(doubled) - 1) - np.log(i0e(concentration))) - math.log(180)
    return log_density, np.nan_to_num(-concentration * np.sin(doubled) * math.pi / 90)


def _dobinski(n: int) -> Floats:
    """The logs of the terms k = 1, 2, ... of Dobiński's series, which sum to the number of groupings of n dots."""
    k = np.arange(1, 2 * n + 40)
    return np.asarray(n * np.log(k) - gammaln(k + 1) - 1)


def log_bell(n: int) -> float:
    """The log of the number of groupings of n dots."""
    return float(logsumexp(_dobinski(n)))


def any_grouping(n: int, rng: np.random.Generator) -> Ints:
    """A guess, uniform over the groupings of n dots: they go into k urns, with k drawn by its term in the series."""
    chances = np.exp(_dobinski(n) - log_bell(n))
    return renumber(rng.integers(1 + rng.choice(len(chances), p=chances), size=n))


class Marginal(NamedTuple):
    log_evidence: float
    lapse: float
    """The posterior mean, as is `noise`."""
    noise: float
    log_likelihood: Floats
    """(lapses, noises), of all the trials."""
    left_out: Floats
    """(trials,): log p(response | the other responses)."""
    shifts: Floats
    """(trials,): how far the log evidence moves when that trial's prediction moves by its Monte Carlo error."""


def integrate(log_p: Floats, errors: Floats, log_guess: Floats, grid: Grid) -> Marginal:
    """`log_p` and its `errors` are (trials, noises), and `log_guess` is (trials,)."""
    top = np.maximum(log_p, log_guess[:, None])
    own, guess = np.exp(log_p - top), np.exp(log_guess[:, None] - top)
    log_likelihood = _log_likelihood(own, guess, grid.lapses) + top.sum(axis=0)
    log_evidence = float(logsumexp(log_likelihood + grid.log_prior))
    log_posterior = log_likelihood + grid.log_prior - log_evidence
    posterior = np.exp(log_posterior)
    # Leaving a trial out can revive a noise level that the posterior has all but dropped, so each is summed in logs.
    peaks = log_posterior.max(axis=0)
    inverse, attended = _expectations(own, guess, grid.lapses, np.exp(log_posterior - peaks))
    return Marginal(
        log_evidence, float(posterior.sum(axis=1) @ grid.lapses), float(posterior.sum(axis=0) @ grid.noises),
        log_likelihood, -logsumexp(np.log(inverse) + peaks - top, axis=1), (attended * errors) @ np.exp(peaks),
    )  # fmt: skip


@jit()
def _log_likelihood(own: Floats, guess: Floats, lapses: Floats) -> Floats:
    total = np.zeros((len(lapses), own.shape[1]))
    for i, lapse in enumerate(lapses):
        for trial in range(len(own)):
            for j in range(own.shape[1]):
                total[i, j] += math.log((1 - lapse) * own[trial, j] + lapse * guess[trial, j])
    return total


@jit()
def _expectations(own: Floats, guess: Floats, lapses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Weighted sums over the lapse rate, each (trials, noises): of 1/likelihood, and of p(the trial was no lapse)."""
    inverse, attended = np.zeros_like(own), np.zeros_like(own)
    for trial in range(len(own)):
        for i, lapse in enumerate(lapses):
            for j in range(own.shape[1]):
                share = weights[i, j] / ((1 - lapse) * own[trial, j] + lapse * guess[trial, j])
                inverse[trial, j] += share
                attended[trial, j] += share * (1 - lapse) * own[trial, j]
    return inverse, attended
