"""A chain of SMC over groupings: the filter, with a Gibbs sweep whenever the dots in play have grown by half.

The filter never revisits a choice, so on hundreds of dots its particles come to agree on the early ones. The sweeps
cure that. They keep each particle's number of groups, and so leave every stratum's total as it was.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import types

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.collapsed.filter import extend
from gestaltzoo.inference.collapsed.resampling import BALANCE, log_totals, thin
from gestaltzoo.inference.groupings.scores import GENERATOR, LABELS, MATRIX, ROWS, SCORES, VECTOR, Data, Scores
from gestaltzoo.inference.groupings.state import copy_labels, load, new_state, sweep
from gestaltzoo.models.jit import jit
from gestaltzoo.models.priors.contract import PriorTable
from gestaltzoo.models.scores import Score

FIRST_STAGE = 64  # dots
GROWTH = 1.5
SWEPT = 0.3  # the share of the particles that a sweep takes: it costs far more for each than the filter does
MOST_LABELS = 1e6  # particles x dots that a chain keeps at its end


class Chains(NamedTuple):
    """The weighted groupings of independent chains. The weights leave out V(j)."""

    labels: Ints
    """(P, N)."""
    log_weights: Floats
    counts: Ints
    """(P,): each one's number of groups."""
    sizes: Ints
    """(chains,): how many of them are each chain's."""
    log_sums: Floats
    """(chains, stages, N + 1): for each j, log Σ Π w(n)·p(group) over the groupings into j of the dots in play."""

    @classmethod
    def run(
        cls, scores: Scores, prior: PriorTable, orders: Ints, ends: Ints, budgets: Floats, rng: np.random.Generator
    ) -> "Chains":
        """One chain for each of `orders` (chains, N), with a row of `budgets` (N, J + 1) for each dot's turn."""
        tilt = BALANCE * np.log(np.maximum(np.arange(scores.n + 1), 1))
        found, sums = _run(*scores, *prior, tilt, orders, ends, budgets, rng)
        labels, log_weights, counts = map(np.concatenate, zip(*found, strict=True))
        return cls(labels, log_weights, counts, np.array([len(each[2]) for each in found]), sums)


def stages(n_dots: int, linked: bool) -> Ints:
    """How many dots are in play after each stage. Dots that enter link by link do not bear on the early choices."""
    n_later = 0 if linked else max(round(math.log(n_dots / FIRST_STAGE, GROWTH) - 0.5), 0)
    return np.array([round(n_dots / GROWTH**left) for left in range(n_later, -1, -1)])


@jit()
def _swept(
    score: Score, data: Data, by_size: Floats, tilt: Floats, labels: Ints, log_weights: Floats, counts: Ints,
    in_play: Ints, rng: np.random.Generator,
) -> tuple[Ints, Floats, Ints]:  # fmt: skip
    """Resample, and sweep each particle that is kept."""
    labels, log_weights, counts = thin(labels, log_weights, counts, tilt, SWEPT, rng)
    s, chances = new_state(data, np.full(len(tilt) + 1, -np.inf), by_size), np.empty(len(in_play))
    for p, count in enumerate(counts):
        for turn in range(len(in_play)):
            chances[turn] = rng.random()
        s.by_count[count] = 0.0
        sweep(score, s, load(score, s, labels[p]), in_play, chances)
        s.by_count[count] = -np.inf
        copy_labels(labels[p], s.labels)
    return labels, log_weights, counts


_FOUND = types.Tuple((types.List(types.Tuple((LABELS, VECTOR, ROWS))), types.float64[:, :, ::1]))


@jit(_FOUND(*SCORES, VECTOR, VECTOR, VECTOR, types.int64[:, ::1], ROWS, MATRIX, GENERATOR))
def _run(
    score: Score, data: Data, by_count: Floats, by_size: Floats, tilt: Floats, orders: Ints, ends: Ints,
    budgets: Floats, rng: np.random.Generator,
) -> tuple[list[tuple[Ints, Floats, Ints]], Floats]:  # fmt: skip
    found, sums = [], np.full((len(orders), len(ends), len(tilt)), -np.inf)
    for chain, order in enumerate(orders):
        labels: Ints = np.full((1, len(order)), -1, np.int16)
        log_weights, counts, start = np.zeros(1), np.zeros(1, np.int64), 0
        for stage, end in enumerate(ends):
            if start:
                labels, log_weights, counts = _swept(
                    score, data, by_size, tilt, labels, log_weights, counts, order[:start], rng
                )
            labels, log_weights, counts = extend(
                score,
                data,
                by_count,
                by_size,
                tilt,
                labels,
                log_weights,
                counts,
                order[start:end],
                budgets[start:],
                rng,
            )
            for j, total in enumerate(log_totals(log_weights, counts, len(tilt))):
                sums[chain, stage, j] = total
            start = end
            if len(counts) == 0:
                break
        if labels.size > MOST_LABELS:
            labels, log_weights, counts = thin(labels, log_weights, counts, tilt, MOST_LABELS / labels.size, rng)
        found.append((labels, log_weights, counts))
    return found, sums
