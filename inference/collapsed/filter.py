"""A particle filter over groupings (Fearnhead 2004), with a separate budget of particles for each number of groups.

Each dot in turn extends every particle in all the ways that it can: into one of its groups, or into a new one. The
children with the same number of groups form a stratum, and compete only with each other, so a split that the first
dots speak against stays alive until later ones speak for it. Within a stratum the heavy children are all kept and the
light ones are resampled systematically: none is held twice, and the stratum's total weight is unbiased.

Particles that have a group in common share its row of a table, and a dot is scored against each row once.
"""

import math
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.collapsed.resampling import prioritise, threshold
from gestaltzoo.inference.groupings.scores import (
    Data,
    copy_group,
    join,
    quick_score,
)
from gestaltzoo.inference.groupings.state import State, list_and_score, load, new_state
from gestaltzoo.models.jit import inlined, jit
from gestaltzoo.models.scores import Score

EMPTY = 0  # the row of the empty group


class Particles(NamedTuple):
    """P groupings in order of their number of groups, and the G distinct groups that they are made of."""

    log_weights: Floats
    tilts: Floats
    counts: Ints
    rows: Ints
    """(P, most groups + 1): the row of each label's group."""
    groups: Floats
    """(2G, W). An even row is a group, and the next is that group with the present dot."""
    weights: Floats
    """(2G, 2): each row's log weight and tilt."""
    holders: Ints
    """(G, 2): a particle that has the group, and its label there."""


@jit(inline="always")
def _room(log_weights: Floats, tilts: Floats, counts: Ints, n_groups: int, width: int) -> Particles:
    """Particles whose table holds only the empty group."""
    rows, groups = np.zeros((len(counts), counts[-1] + 1), np.int32), np.empty((2 * n_groups + 2, width))
    weights, holders = np.empty((len(groups), 2)), np.empty((n_groups + 1, 2), np.int32)
    groups[EMPTY], weights[EMPTY], holders[EMPTY] = 0.0, 0.0, -2
    return Particles(log_weights, tilts, counts, rows, groups, weights, holders)


@jit(_nrt=False)
def _trace(history: Ints, place: int, start: Ints, entered: Ints, labels: Ints) -> None:
    """Write out the labels (N,) of the particle at a `place` in the history, once these dots have entered.

    A row of the history is a particle's parent, as its place there or at first as its row of `start`, and its choice.
    """
    for dot in range(len(labels)):
        labels[dot] = -1
    for step in range(len(entered) - 1, -1, -1):
        place, labels[entered[step]] = history[place, 0], history[place, 1]
    for dot in range(len(labels)):
        labels[dot] = max(labels[dot], start[place, dot])


@jit(inline="always")
def _recorded(history: Ints, first: int, end: int, choices: Ints) -> Ints:
    """The history with these children added at `end`. Their parents begin at `first`."""
    if end + len(choices) > len(history):
        history = np.concatenate((history, np.empty((len(history) + len(choices), 2), np.int32)))
    for i in range(len(choices)):
        history[end + i, 0], history[end + i, 1] = first + choices[i, 0], choices[i, 1]
    return history


class Children(NamedTuple):
    """Room for every way to extend the particles, in order of the number of groups."""

    log_weights: Floats
    tilts: Floats
    choices: Ints
    """(C, 2): each one's parent, and the label that it gives the dot."""
    counts: Ints
    work: Floats
    """(2, C)."""
    ends: Ints
    """Where those with 0, 1, ... groups end."""
    masses: Floats
    """The log weight of each of those strata, with V(j)."""


@jit(inline="always")
def _room_for_children(counts: Ints) -> Children:
    total, strata = len(counts), counts[-1] + 2
    for count in counts:
        total += count
    numbers, wholes = np.empty((4, total + strata)), np.empty(total + strata, np.int64)
    return Children(
        numbers[0, :total], numbers[1, :total], np.empty((total, 2), np.int32), wholes[:total], numbers[2:],
        wholes[total:], numbers[0, total:],
    )  # fmt: skip


@jit(_nrt=False)
def _offer(
    score: Score, s: State, tilt_by_size: Floats, now: Particles, used: int, history: Ints, first: int, start: Ints,
    entered: Ints, dot: int,
) -> None:  # fmt: skip
    """Fill in the odd rows of the table."""
    for row in range(0, used, 2):
        join(now.groups, row + 1, now.groups, row, s.data.dots, dot)
        value, size = quick_score(score, s.data, now.groups, row + 1), int(now.groups[row + 1, 0])
        if math.isnan(value):
            _trace(history, first + max(now.holders[row // 2, 0], 0), start, entered, s.labels)
            value = list_and_score(score, s.data, s.labels, s.members, now.holders[row // 2, 1], dot)
        now.weights[row + 1, 0], now.weights[row + 1, 1] = value + s.by_size[size], tilt_by_size[size]


@jit(_nrt=False)
def _extend_all(now: Particles, c: Children) -> None:
    place = first = last = 0
    for j in range(len(c.ends)):  # new groups of the stratum below, and then the present groups of this one
        below, first = first, last
        while last < len(now.counts) and now.counts[last] == j:
            last += 1
        for p in range(below, last):
            for label in range(j - 1 if p < first else 0, j):
                row = now.rows[p, label]
                c.log_weights[place] = now.log_weights[p] + now.weights[row + 1, 0] - now.weights[row, 0]
                c.tilts[place] = now.tilts[p] + now.weights[row + 1, 1] - now.weights[row, 1]
                c.choices[place, 0], c.choices[place, 1], place = p, label, place + 1
        c.ends[j] = place


@jit(_nrt=False)
def _select(c: Children, by_count: Floats, budgets: Floats, rng: np.random.Generator) -> int:
    """Move the children that are kept to the front, with their new weights. Returns how many there are.

    Stratum j may keep `budgets[j]`, or if that is more, `budgets[0]` times the root of its mass over the best's.
    """
    priorities, best, kept = c.work[0], -np.inf, 0
    for j in range(1, len(c.ends)):
        a, b, c.masses[j] = c.ends[j - 1], c.ends[j], -np.inf
        if b > a and by_count[j] > -np.inf:
            c.masses[j] = by_count[j] + prioritise(c.log_weights[a:b], c.tilts[a:b], priorities[a:b], c.work[1, a:b])
            best = max(best, c.masses[j])
    for j in range(1, len(c.ends)):
        if c.masses[j] > -1e299:
            budget = max(budgets[0] * math.exp((c.masses[j] - best) / 2), budgets[j] if j < len(budgets) else 0, 1e-9)
            least = threshold(priorities[c.ends[j - 1] : c.ends[j]], budget)
            left = least * rng.random()
            for i in range(c.ends[j - 1], c.ends[j]):
                if priorities[i] < least:
                    left -= priorities[i]
                    if left >= 0:
                        continue
                    left, c.log_weights[i] = left + least, c.log_weights[i] + math.log(least / priorities[i])
                c.log_weights[kept], c.tilts[kept], c.counts[kept] = c.log_weights[i], c.tilts[i], j
                c.choices[kept, 0], c.choices[kept, 1], kept = c.choices[i, 0], c.choices[i, 1], kept + 1
    return kept


@inlined
def _hold(new: Particles, used: int, groups: Floats, row: int, weight: float, tilt: float, p: int, label: int) -> None:
    copy_group(new.groups, used, groups, row)
    new.weights[used, 0], new.weights[used, 1] = weight, tilt
    new.holders[used // 2, 0], new.holders[used // 2, 1] = p, label


@jit(_nrt=False)
def _descend(now: Particles, new: Particles, choices: Ints, renamed: Ints) -> int:
    """Give the children a table of just their own groups. Returns how many rows it has."""
    used = 2
    for p, count in enumerate(new.counts):
        for label in range(count):
            row = now.rows[choices[p, 0], label] + (label == choices[p, 1])
            if renamed[row] == EMPTY:
                _hold(new, used, now.groups, row, now.weights[row, 0], now.weights[row, 1], p, label)
                renamed[row], used = used, used + 2
            new.rows[p, label] = renamed[row]
    return used


@jit(_nrt=False)
def _take_up(score: Score, s: State, start: Ints, tilt_by_size: Floats, new: Particles) -> int:
    """The same for groupings that share nothing."""
    used = 2
    for p, labels in enumerate(start):
        for label in range(load(score, s, labels)):
            tilt = tilt_by_size[int(s.groups[label, 0])]
            _hold(new, used, s.groups, label, s.weights[label], tilt, p, label)
            new.rows[p, label], new.tilts[p], used = used, new.tilts[p] + tilt, used + 2
    return used


@jit()
def extend(
    score: Score, data: Data, by_count: Floats, by_size: Floats, tilt_by_size: Floats, start: Ints, log_weights: Floats,
    counts: Ints, entering: Ints, budgets: Floats, rng: np.random.Generator,
) -> tuple[Ints, Floats, Ints]:  # fmt: skip
    """Bring dots into groupings (P, N), with a row of `budgets` for each. Returns the new ones, weights and counts."""
    s, width = new_state(data, by_count, by_size), data.dots.shape[1]
    now = _room(log_weights, np.zeros(len(start)), counts, len(start) * counts[-1], width)
    used, first, end = _take_up(score, s, start, tilt_by_size, now), 0, 0
    history: Ints = np.empty((0, 2), np.int32)
    for step, dot in enumerate(entering):
        _offer(score, s, tilt_by_size, now, used, history, first, start, entering[:step], dot)
        c = _room_for_children(now.counts)
        _extend_all(now, c)
        kept = _select(c, by_count, budgets[step], rng)
        if kept == 0:
            return start[:0], log_weights[:0], counts[:0]
        history, first, end = _recorded(history, first, end, c.choices[:kept]), end, end + kept
        new = _room(c.log_weights[:kept], c.tilts[:kept], c.counts[:kept], used // 2 + kept, width)
        used, now = _descend(now, new, c.choices, np.zeros(used, np.int32)), new
    labels = np.empty((len(now.counts), len(data.dots)), np.int16)
    for p in range(len(labels)):
        _trace(history, first + p, start, entering, labels[p])
    return labels, now.log_weights.copy(), now.counts.copy()
