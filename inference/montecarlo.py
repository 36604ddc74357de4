"""What the samplers share: seeds, weights, resampling, and an evidence with its error from independent chains."""

import hashlib
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.checks import InputError, whole_number
from gestaltzoo.displays.types import Floats, Ints, Seed

FEWEST_CHAINS = 8
LARGEST_SE = 0.5
FAR_BEHIND = 20.0  # nats behind a rival, at which no error that the samplers make could change a conclusion


def as_seed(random_seed: Seed) -> int:
    """The integer that a result records, and that repeats it."""
    if random_seed is None:
        return int.from_bytes(os.urandom(4))
    if isinstance(random_seed, np.random.Generator):
        return int(random_seed.integers(2**32))
    return whole_number("random_seed", random_seed, 0)


def display_seed(seed: int, name: str) -> int:
    """A display's own seed, which depends on nothing but the run's seed and the display's name."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode(errors="replace")).digest()[:4])


def available_cores(cores: int | None) -> int:
    """`cores`, or by default as many as this process may use, within its affinity and its container's quota."""
    if cores is not None:
        return whole_number("cores", cores)
    from loky import cpu_count

    return int(cpu_count())


def run_chains[Task, Outcome](
    run: Callable[[Task], Outcome], tasks: Sequence[Task], cores: int | None
) -> list[Outcome]:
    """Run tasks on threads. Each has a generator of its own, so the number of cores never changes a result."""
    workers = min(available_cores(cores), len(tasks))
    if workers <= 1:
        return [run(task) for task in tasks]
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(run, tasks))
    finally:
        pool.shutdown(cancel_futures=True)


def reweight(log_ratio: Floats, rise: float) -> tuple[Floats, Floats]:
    """For log weights `rise`·`log_ratio` (chains, n): the normalised weights, and each chain's step in log evidence."""
    log_weights = rise * log_ratio
    top = log_weights.max(axis=1, keepdims=True)
    if not np.isfinite(top).all():
        raise InputError(
            f"None of a chain's {log_ratio.shape[1]} particles has a likelihood above zero; "
            "check that the model can produce its data, or use more particles."
        )
    weights = np.exp(log_weights - top)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, (top + np.log(totals / log_ratio.shape[1]))[:, 0]


def relative_ess(weights: Floats) -> Floats:
    """The effective sample size of weights (..., n), as a share of n."""
    return np.asarray(weights.sum(axis=-1) ** 2 / np.square(weights).sum(axis=-1) / weights.shape[-1])


def resample(weights: Floats, n: int, rng: np.random.Generator) -> Ints:
    """Stratified draws of `n` particles within each chain of weights (chains, m), as rows of the flat particles."""
    rows = []
    for chain, cumulative in enumerate(np.cumsum(weights, axis=1)):
        chances = (np.arange(n) + rng.random(n)) / n * cumulative[-1]
        rows.append(chain * len(cumulative) + np.searchsorted(cumulative[:-1], chances, side="right"))
    return np.concatenate(rows)


def systematic(log_weights: Floats, n: int, rng: np.random.Generator) -> Ints:
    """`n` evenly spaced draws by weight, as rows."""
    cumulative = np.cumsum(np.exp(log_weights - log_weights.max()))
    return np.asarray(np.searchsorted(cumulative[:-1], (np.arange(n) + rng.random()) / n * cumulative[-1], "right"))


class Estimate(NamedTuple):
    """A log evidence, its standard error, and the reasons, if any, not to trust that error."""

    log_evidence: float
    se: float
    doubts: tuple[str, ...]


@cache
def widening(n_chains: int) -> float:
    """The factor, from Student's t, that makes two standard errors hold the truth 95% of the time."""
    from scipy.special import stdtrit

    return float(stdtrit(n_chains - 1, 0.97725) / 2)


def pool_chains(log_evidences: Floats, least_se: float = 0.0) -> Estimate:
    """The log of the mean of independent, unbiased estimates (chains,), with the jackknife's error.

    Chains can agree by luck, so the error is kept above `least_se`, what the weights' own spread must cost.
    """
    n = len(log_evidences)
    if log_evidences.max() == -np.inf:
        return Estimate(-math.inf, 0.0, ("No chain met anything that has a likelihood above zero.",))
    weights, (log_evidence,) = reweight(log_evidences[None], 1.0)
    se = math.nan
    if n > 1:
        without_one = np.logaddexp.reduce(np.where(np.eye(n, dtype=bool), -np.inf, log_evidences), axis=1)
        spread = without_one.std() if without_one.min() > -np.inf else math.inf  # one chain has it all
        se = max(float(spread * math.sqrt(n - 1) * widening(n)), least_se)
    doubts = []
    if n < FEWEST_CHAINS:
        doubts.append(f"{n} chains are too few to estimate the error; use at least {FEWEST_CHAINS}.")
    elif se > LARGEST_SE or relative_ess(weights)[0] < 0.4:
        doubts.append("A few chains carry most of the evidence, so the error is itself uncertain; use more particles.")
    return Estimate(float(log_evidence), se, tuple(doubts))


def pool_shares(log_weights: Floats) -> tuple[Floats, Floats]:
    """Each column's share (m,) of the chains' summed weights (chains, m), and the jackknife's error of it."""
    weights, n = np.exp(log_weights - log_weights.max()), len(log_weights)
    others = (1 - np.eye(n)) @ weights
    with np.errstate(invalid="ignore"):
        spread = (others / others.sum(axis=1, keepdims=True)).std(axis=0)
    return weights.sum(axis=0) / weights.sum(), spread * math.sqrt(n - 1) * widening(n)
