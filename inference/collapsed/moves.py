"""Moves on one grouping: seating a dot (Gibbs), and splitting, merging or redividing groups.

Only the first n dots of the display are in play. Groups are numbered 0..count - 1 with no gaps.
"""

import math
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import inlined, jit
from gestaltzoo.models.scores import NO_DOTS, Moments, Score, dot_moments, merged, store, stored, without

NEGLIGIBLE = 30.0  # nats below the best seat


class State(NamedTuple):
    """A display, a prior, one grouping and room to work."""

    points: Floats
    constants: Floats
    needs_members: bool
    rows: Ints
    """(N,): the row of `points` that each dot in play is."""
    by_count: Floats
    by_size: Floats
    singles: Floats
    """(N,): the score of each dot alone."""
    labels: Ints
    """(N,). A dot that is in no group has -1."""
    moments: Floats
    """(N + 2, 6). The two rows after the last group hold a proposal."""
    weights: Floats
    """(N + 2,): each group's score + by_size."""
    members: Ints
    """(2N,)."""
    ends: Ints
    picked: Ints
    before: Ints
    options: Floats
    """(2, N + 1): for each seat, the group's new weight and the seat's probability."""


@jit(inline="always")
def new_state(
    score: Score, points: Floats, constants: Floats, needs_members: bool, by_count: Floats, by_size: Floats, rows: Ints
) -> State:
    n = len(points)
    singles = np.array([score(dot_moments(points, rows[i]), rows[i : i + 1], constants) for i in range(n)])
    return State(
        points, constants, needs_members, rows, by_count, by_size, singles, np.full(n, -1), np.empty((n + 2, 6)),
        np.empty(n + 2), np.empty(2 * n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64),
        np.empty(n, np.int64), np.empty((2, n + 1)),
    )  # fmt: skip


@inlined
def _weight(score: Score, s: State, group: int, moments: Moments) -> float:
    """The log weight of the dots labelled `group`, which have these moments."""
    size = int(moments[0])
    if s.needs_members:
        found, dot = 0, 0
        while found < size:
            s.members[found] = s.rows[dot]
            found, dot = found + (s.labels[dot] == group), dot + 1
    return float(score(moments, s.members[:size], s.constants) + s.by_size[size])


@jit(_nrt=False)
def load(score: Score, s: State, n: int) -> int:
    """Work out the groups' moments and weights from the first `n` labels. Returns the number of groups."""
    count = 0
    for dot in range(n):
        group = s.labels[dot]
        while count <= group:
            store(s.moments, count, NO_DOTS)
            count += 1
        store(s.moments, group, merged(stored(s.moments, group), dot_moments(s.points, s.rows[dot])))
    for group in range(count):
        s.weights[group] = _weight(score, s, group, stored(s.moments, group))
    return count


@inlined
def _renumber(s: State, n: int, old: int, new: int) -> None:
    if old != new:
        store(s.moments, new, stored(s.moments, old))
        s.weights[new] = s.weights[old]
        for dot in range(n):
            s.labels[dot] = new if s.labels[dot] == old else s.labels[dot]


@jit(_nrt=False)
def _list_members(s: State, n: int, count: int, dot: int) -> None:
    """Lay out each group's rows in turn, each list headed by the row of `dot`, which is in none of them."""
    start = 0
    for group in range(count):
        s.members[start], s.ends[group] = s.rows[dot], start + 1
        start += int(s.moments[group, 0]) + 1
    for other in range(n):
        label = s.labels[other]
        if label >= 0:
            s.members[s.ends[label]] = s.rows[other]
            s.ends[label] += 1


@inlined
def _seat(
    score: Score, s: State, n: int, count: int, dot: int, former: int, weight: float, chance: float
) -> tuple[int, float]:
    """Draw a group for a dot that has none; with a negative `chance`, take the best.

    The group that it has just left, if any, is `former`, and had this `weight`. Returns the new number of groups,
    and the log of the dot's summed weight over all seats, or for a dot that had a group, nothing of use.
    """
    own, start = dot_moments(s.points, s.rows[dot]), 0
    s.options[0, count] = s.singles[dot] + s.by_size[1]
    top = s.options[1, count] = s.options[0, count] + s.by_count[count + 1] - s.by_count[count]
    seat = count
    if s.needs_members:
        _list_members(s, n, count, dot)
    for group in range(count):
        size, s.options[0, group] = int(s.moments[group, 0]) + 1, weight
        if group != former:
            joined = score(merged(stored(s.moments, group), own), s.members[start : start + size], s.constants)
            s.options[0, group] = joined + s.by_size[size]
        start, s.options[1, group] = start + size, s.options[0, group] - s.weights[group]
        if s.options[1, group] > top:
            top, seat = s.options[1, group], group
    total = 0.0
    for group in range(count + 1):
        gap = s.options[1, group] - top
        total += 1.0 if gap == 0 else math.exp(gap) if gap > -NEGLIGIBLE else 0.0
        s.options[1, group] = total
    if chance >= 0:
        seat = 0
        while seat < count and s.options[1, seat] <= chance * total:
            seat += 1
    s.labels[dot], s.weights[seat] = seat, s.options[0, seat]
    store(s.moments, seat, own if seat == count else merged(stored(s.moments, seat), own))
    return max(count, seat + 1), top + math.log(total) if former < 0 else 0.0


@jit(_nrt=False)
def extend(score: Score, s: State, n: int, until: int, count: int, rng: np.random.Generator) -> tuple[int, float]:
    """Bring dots n..until - 1 into play. Returns the number of groups and the log importance weight."""
    log_weight = 0.0
    for dot in range(n, until):
        count, gain = _seat(score, s, dot, count, dot, -1, 0.0, rng.random())
        log_weight += gain
    return count, log_weight


@jit(_nrt=False)
def sweep(score: Score, s: State, n: int, count: int, greedy: bool, rng: np.random.Generator) -> int:
    """Seat each dot afresh, given the others. Returns the number of groups."""
    for dot in range(n):
        group, s.labels[dot] = s.labels[dot], -1
        weight = s.weights[group]
        if s.moments[group, 0] == 1:
            count -= 1
            _renumber(s, n, count, group)
            group = count
        else:
            store(s.moments, group, without(stored(s.moments, group), dot_moments(s.points, s.rows[dot])))
            s.weights[group] = _weight(score, s, group, stored(s.moments, group))
        count, _ = _seat(score, s, n, count, dot, group, weight, -1.0 if greedy else rng.random())
    return count


@jit(_nrt=False)
def _divide(score: Score, s: State, m: int, first: int, replay: bool, floor: float, rng: np.random.Generator) -> float:
    """Deal the `m` picked dots in turn to groups `first` and `first + 1`, which the first two found (Dahl 2003).

    Returns the log probability of the deal. `replay` deals them as they were before, and stops once below `floor`.
    """
    for turn in range(m):
        s.labels[s.picked[turn]] = first + turn if turn < 2 else -1
    for side in range(2):
        store(s.moments, first + side, dot_moments(s.points, s.rows[s.picked[side]]))
        s.weights[first + side] = s.singles[s.picked[side]] + s.by_size[1]
    log_probability, product = 0.0, 1.0
    for turn in range(2, m):
        dot = s.picked[turn]
        own = dot_moments(s.points, s.rows[dot])
        for side in range(2):
            s.labels[dot] = first + side
            s.options[0, side] = _weight(score, s, first + side, merged(stored(s.moments, first + side), own))
        log_odds = s.options[0, 1] - s.weights[first + 1] - s.options[0, 0] + s.weights[first]
        total = 1 + math.exp(-abs(log_odds))
        side = int(s.before[turn] != s.before[0]) if replay else int((rng.random() * total < 1) == (log_odds > 0))
        log_probability, product = log_probability - abs(log_odds) * ((side == 1) != (log_odds > 0)), product * total
        if product > 1e3:  # one logarithm serves many dots
            log_probability, product = log_probability - math.log(product), 1.0
        s.labels[dot], s.weights[first + side] = first + side, s.options[0, side]
        store(s.moments, first + side, merged(stored(s.moments, first + side), own))
        if log_probability < floor:
            break
    return log_probability - math.log(product)


@inlined
def _pick(s: State, n: int, i: int, j: int, rng: np.random.Generator) -> int:
    """List dots i and j and then the rest of their groups, with their labels. Returns how many.

    The rest come in the order of play, from a random dot on. That order spreads any run of them over the display.
    """
    s.picked[0], s.picked[1], m, first = i, j, 2, int(rng.random() * n)
    for turn in range(first, first + n):
        dot = turn - n if turn >= n else turn
        if (s.labels[dot] == s.labels[i] or s.labels[dot] == s.labels[j]) and dot != i and dot != j:
            s.picked[m], m = dot, m + 1
    for turn in range(m):
        s.before[turn] = s.labels[s.picked[turn]]
    return m


@jit(_nrt=False)
def _two_dots(s: State, n: int, rng: np.random.Generator) -> tuple[int, int]:
    """Any dot, and the nearest to it of a few others. Among many groups, most pairs are too far apart to be of use."""
    i, j, least = int(rng.random() * n), 0, np.inf
    for _ in range(int(math.sqrt(n / 2) ** rng.random()) if n > 2 else 1):
        other = int(rng.random() * (n - 1))
        other += other >= i
        a, b = s.rows[i], s.rows[other]
        distance = (s.points[a, 0] - s.points[b, 0]) ** 2 + (s.points[a, 1] - s.points[b, 1]) ** 2
        if distance < least:
            j, least = other, distance
    return i, j


@jit(_nrt=False)
def split_merge(score: Score, s: State, n: int, count: int, rng: np.random.Generator) -> tuple[int, bool]:
    """Pick two dots. If they share a group, try to split it; if not, try to merge their groups or deal them anew.

    Returns the number of groups, and whether the proposal was accepted.
    """
    i, j = _two_dots(s, n, rng)
    a, b, redivide, needed = s.labels[i], s.labels[j], rng.random() < 0.25, math.log1p(-rng.random())
    if a == b and (redivide or s.by_count[count + 1] == -np.inf):
        return count, False
    m = _pick(s, n, i, j, rng)
    both, joint = merged(stored(s.moments, a), stored(s.moments, b)), 0.0
    if a == b:
        gain = s.by_count[count + 1] - s.by_count[count] - s.weights[a]
    else:
        gain = -s.weights[a] - s.weights[b]
        if not redivide:
            for turn in range(m):
                s.labels[s.picked[turn]] = a
            joint = _weight(score, s, a, both)
            gain += joint + s.by_count[count - 1] - s.by_count[count]
        if redivide or gain > needed:  # the reverse deal can only lower the ratio, so most merges end here
            gain += _divide(score, s, m, count, True, -np.inf if redivide else needed - gain, rng)
    if a == b or redivide:
        gain -= _divide(score, s, m, count, False, -np.inf, rng)
        gain += s.weights[count] + s.weights[count + 1]
    if not gain > needed:
        for turn in range(m):
            s.labels[s.picked[turn]] = s.before[turn]
        return count, False
    if a == b or redivide:
        _renumber(s, n, count, a)
        _renumber(s, n, count + 1, count if a == b else b)
        return count + (a == b), True
    for turn in range(m):
        s.labels[s.picked[turn]] = a
    store(s.moments, a, both)
    s.weights[a] = joint
    _renumber(s, n, count - 1, b)
    return count - 1, True


@jit(inline="always")
def log_joint(s: State, count: int) -> float:
    """log p(D, grouping)."""
    return float(s.by_count[count] + s.weights[:count].sum())
