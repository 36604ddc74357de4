"""The posterior over all groupings, by a recursion over subsets: 3^N work in 2^N memory.

A grouping is built by giving the last dot that has no group yet a group T, of weight f(T) = w(|T|)·p(D_T), until no
dot is left. When only the first m dots can still be free, the state is the free subset of those and the number k of
groups so far. A forward table holds the weight of reaching each state, and a backward table that of finishing from
it. Carrying k costs little, since k <= N - m, and gives p(K) and any prior on the number of groups.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.exact.subsets import convolve, convolve_max, score_subsets
from gestaltzoo.inference.groupings.scores import Scores
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.running.progress import Tick, no_tick, progress
from gestaltzoo.models.jit import jit
from gestaltzoo.models.logs import log_total
from gestaltzoo.models.priors.contract import PriorTable

type Table = dict[int, Floats]
"""For each number of groups so far, log weights over the subsets of the first m dots."""


class Recursion:
    """The sums over all groupings of one display under one prior."""

    def __init__(self, scores: Scores, prior: PriorTable, tick: Tick = no_tick) -> None:
        self.n, self.by_count, self.tick = scores.n, prior.by_count, tick
        self.most = prior.most_groups
        # Every grouping holds each dot once, so a constant per dot can be set aside. That centres the weights.
        self.offset = scores.of(np.arange(self.n))
        self.offset = self.offset if np.isfinite(self.offset) else 0.0
        by_size = prior.by_size - self.offset * np.arange(self.n + 1) / self.n
        if tick is not no_tick and self.n > 8:  # the subsets of a few dots show how long those of all will take
            for m in (1, self.n - 7):  # the first call waits for the compiler
                tick(0, total=1 << self.n)
                score_subsets(*scores, by_size, m)
            tick(1 << m)
        self.f = score_subsets(*scores, by_size, self.n)

    def _led_by(self, m: int) -> Floats:
        """f of the groups whose last dot is the m-th, over the subsets of the dots before it."""
        return self.f[1 << (m - 1) : 1 << m]

    def _forward(self) -> Iterator[tuple[int, Table]]:
        """For m = N..1, the weight of the states in which the m-th dot is free, indexed by the dots already taken."""
        start = np.full(1 << (self.n - 1), -np.inf)
        start[0] = 0.0
        yield self.n, {0: start}
        table = {1: self._led_by(self.n)} if self.most > 1 else {}
        self.tick(0, total=sum(3**m * min(self.n - m, self.most - 2) for m in range(1, self.n)))
        for m in range(self.n - 1, 0, -1):
            half = 1 << (m - 1)
            free = {k: weights[:half] for k, weights in table.items()}
            yield m, free
            table = {k: weights[half:] for k, weights in table.items()}
            for k in free.keys() - {self.most - 1}:  # the last group allowed takes every free dot: no state follows
                grown = convolve(free[k], self._led_by(m))
                table[k + 1] = np.logaddexp(table[k + 1], grown) if k + 1 in table else grown
                self.tick(3**m)

    def _backward(self, combine: Callable[[Floats, Floats], Floats]) -> list[Table]:
        """For m = 0..N - 1, the weight of finishing from each state, indexed by the dots still free."""
        tables = [{k: self.by_count[k : k + 1] for k in range(1, self.n + 1)}]
        self.tick(0, total=sum(3**m * min(self.n - m, self.most - 1) for m in range(1, self.n)))
        for m in range(1, self.n):
            below, table = tables[-1], {}
            for k in range(1, self.n - m + 1):
                free = combine(self._led_by(m), below[k + 1]) if k < self.most else np.full(1 << (m - 1), -np.inf)
                table[k] = np.concatenate((below[k], free))
                self.tick(3**m * (k < self.most))
            tables.append(table)
        return tables

    @cached_property
    def _finishing(self) -> list[Table]:
        return self._backward(convolve)

    @cached_property
    def _reaching(self) -> list[tuple[int, Table]]:
        return list(self._forward())

    def by_groups(self) -> Floats:
        """log Σ Π f(T) over the groupings with j = 1, 2, ... groups, as many as the prior allows. V(j) is left out."""
        totals = np.full(self.most, -np.inf)
        for m, table in self._reaching:
            for k, weights in table.items():
                totals[k] = np.logaddexp(totals[k], log_total(weights + self._led_by(m)[::-1]))
        return np.asarray(totals + self.offset)

    def outside(self) -> Floats:
        """For every subset, the log weight of all the ways to group the other dots beside it."""
        outside = np.full(1 << self.n, -np.inf)
        reaching, finishings = self._reaching, self._finishing
        self.tick(0, total=sum(3**m * len(table.keys() - {0}) for m, table in reaching))
        for m, table in reaching:
            led = outside[1 << (m - 1) : 1 << m]
            for k, weights in table.items():
                finishing = finishings[m - 1][k + 1]
                np.logaddexp(led, (convolve(weights, finishing) if k else finishing)[::-1], out=led)
                self.tick(3**m * (k > 0))
        return outside

    def group_probabilities(self) -> Floats:
        """For every subset, the posterior probability that it is one of the groups."""
        weights = self.outside() + self.f
        return np.asarray(np.exp(weights - log_total(weights[1 << (self.n - 1) :])))

    def best(self) -> Ints:
        """The labels of the most probable grouping."""
        return np.asarray(self._trace(self._backward(convolve_max), np.empty((self.n, 0)))[0])

    def draw(self, n_draws: int, rng: np.random.Generator) -> Ints:
        """Independent groupings (n_draws, N) from the posterior."""
        return self._trace(self._finishing, rng.random((self.n, n_draws)))

    def _trace(self, tables: list[Table], chances: Floats) -> Ints:
        """Build a grouping for each column of `chances`, or the best one if there is no column."""
        n_draws = max(chances.shape[1], 1)
        labels = np.empty((n_draws, self.n), dtype=np.int64)
        free, used = np.full(n_draws, (1 << self.n) - 1), np.zeros(n_draws, dtype=np.int64)
        for m in range(self.n, 0, -1):
            half = 1 << (m - 1)
            states = np.where(free & half, used << self.n | free, -1)
            for state in np.unique(states[states >= 0]):
                rows, k = np.flatnonzero(states == state), int(state >> self.n)
                chance = chances[m - 1, rows] if chances.size else np.empty(0)
                groups = half | _choose(self._led_by(m), tables[m - 1][k + 1], state & (half - 1), chance)
                labels[rows] = np.where(groups[:, None] >> np.arange(self.n) & 1, k, labels[rows])
                free[rows] ^= groups
                used[rows] += 1
        return labels


@contextmanager
def summing(problem: Problem, prior: PriorTable, progressbar: bool) -> Iterator[Recursion]:
    """The recursion for a display, which shows its progress while the block runs if that is slow."""
    with progress(
        "Summing over all groupings", progressbar and 2**problem.n * (problem.objects.cost + 0.2) > 6e4
    ) as tick:
        yield Recursion(problem.scores, prior, tick)


def leave_one_out(scores: Scores, whole: PriorTable, less_one: PriorTable, tick: Tick = no_tick) -> Floats:
    """log p(dot | the others), (N,), given the priors for N dots and for N - 1.

    Leaving a dot out is making it a group of its own that weighs nothing and is not counted.
    """
    sums = Recursion(scores, whole._replace(by_count=np.concatenate(([0, -np.inf], less_one.by_count[1:]))), tick)
    by_groups = sums.by_groups()
    log_evidence = np.logaddexp.reduce(by_groups + whole.by_count[1 : len(by_groups) + 1])
    return np.asarray(log_evidence - sums.outside()[1 << np.arange(sums.n)] - sums.offset * (1 - 1 / sums.n))


@jit()
def _choose(f: Floats, finishing: Floats, free: int, chances: Floats) -> Ints:
    """Subsets T of `free`, drawn with weight f[T]·finishing[free - T]; or the heaviest, if there are no chances."""
    parts = [free]
    while parts[-1]:
        parts.append((parts[-1] - 1) & free)
    subsets = np.array(parts)
    log_weights = f[subsets] + finishing[free ^ subsets]
    if len(chances) == 0:
        return np.asarray(subsets[np.array([log_weights.argmax()])])
    cumulative = np.cumsum(np.exp(log_weights - log_weights.max()))
    return np.asarray(subsets[np.searchsorted(cumulative[:-1], chances * cumulative[-1], side="right")])


def together_from_groups(probabilities: Floats) -> Floats:
    """The probability (N, N) that two dots share a group, from that of each subset being one."""
    n = len(probabilities).bit_length() - 1
    containing = probabilities.copy()
    for bit in range(n):
        halves = containing.reshape(-1, 2, 1 << bit)
        halves[:, 0] += halves[:, 1]
    dots = 1 << np.arange(n)
    together: Floats = np.minimum(containing[dots[:, None] | dots], 1.0)
    np.fill_diagonal(together, 1.0)
    return together
