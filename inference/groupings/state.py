"""One grouping under a fast score, and what moving a single dot would do to it.

Groups are numbered 0..count - 1 with no gaps, and a dot that is in none has the label -1. A group's weight is its
log w(n)·p(dots).
"""

import math
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.scores import Data, copy_group, join, leave, listed_score, quick_score
from gestaltzoo.models.jit import inlined, jit
from gestaltzoo.models.scores import Score

NEGLIGIBLE = 30.0  # nats below a dot's best option
TRIAL = -1  # the row of the table in which a group is tried out


class State(NamedTuple):
    """A display, a prior, one grouping and room to work."""

    data: Data
    by_count: Floats
    by_size: Floats
    labels: Ints
    """(N,)."""
    groups: Floats
    """(N + 3, W): each group's row, and then rows for trials."""
    weights: Floats
    """(N + 3,)."""
    members: Ints
    """(N,)."""
    options: Floats
    """(N + 1,): for the dot last offered, the change in the log joint if it went to each group, or to a new one."""
    joined: Floats
    """(N + 1,): the weight that each of those groups would then have."""


@jit(inline="always")
def new_state(data: Data, by_count: Floats, by_size: Floats) -> State:
    n, width = data.dots.shape
    return State(
        data, by_count, by_size, np.empty(n, np.int16), np.empty((n + 3, width)), np.empty(n + 3),
        np.empty(n, np.int64), np.empty(n + 1), np.empty(n + 1),
    )  # fmt: skip


@jit(_nrt=False)
def list_and_score(score: Score, data: Data, labels: Ints, members: Ints, label: int, extra: int) -> float:
    """The score of the dots that have `label`, and the dot `extra` unless it is -1."""
    size = 0
    for dot in range(len(labels)):
        members[size] = dot
        size += (labels[dot] == label) | (dot == extra)
    return listed_score(score, data, members[:size])


@inlined
def weigh(score: Score, s: State, row: int, label: int, extra: int) -> float:
    """The weight of a row of the table, whose dots are as in `list_and_score`."""
    value = quick_score(score, s.data, s.groups, row)
    if math.isnan(value):
        value = list_and_score(score, s.data, s.labels, s.members, label, extra)
    return float(value + s.by_size[int(s.groups[row, 0])])


@inlined
def copy_labels(out: Ints, labels: Ints) -> None:
    for dot in range(len(out)):
        out[dot] = labels[dot]


@jit(_nrt=False)
def load(score: Score, s: State, labels: Ints) -> int:
    """Take up a grouping (N,). Returns its number of groups."""
    count = 0
    copy_labels(s.labels, labels)
    for dot, group in enumerate(labels):
        while count <= group:
            s.groups[count] = 0.0
            count += 1
        if group >= 0:
            join(s.groups, group, s.groups, group, s.data.dots, dot)
    for group in range(count):
        s.weights[group] = weigh(score, s, group, group, -1)
    return count


@inlined
def offer(score: Score, s: State, count: int, dot: int) -> float:
    """Fill in the options of a dot. Returns the weight that its own group would be left with."""
    own, s.labels[dot] = s.labels[dot], -1
    alone, rest = s.groups[own, 0] == 1, 0.0
    if not alone:
        leave(s.groups, TRIAL, own, s.data.dots, dot)
        rest = weigh(score, s, TRIAL, own, -1)
    leaving = rest - s.weights[own] - s.by_count[count]
    s.groups[count], s.weights[count] = 0.0, 0.0
    for group in range(count + 1):
        of_count = -np.inf if alone and group == count else s.by_count[count - alone + (group == count)]
        s.options[group] = 0.0 if group == own else -np.inf
        if group != own and of_count > -np.inf:
            join(s.groups, TRIAL, s.groups, group, s.data.dots, dot)
            s.joined[group] = weigh(score, s, TRIAL, group, dot)
            s.options[group] = leaving + of_count + s.joined[group] - s.weights[group]
    s.labels[dot] = own
    return rest


@jit(_nrt=False)
def sweep(score: Score, s: State, count: int, dots: Ints, chances: Floats) -> int:
    """Give each of `dots` a group afresh: by Gibbs sampling with uniform `chances`, or the best if there are none.

    Returns the number of groups.
    """
    for turn, dot in enumerate(dots):
        rest, own = offer(score, s, count, dot), int(s.labels[dot])
        top, chosen = 1e-9, own
        for group in range(count + 1):
            if s.options[group] > top:
                top, chosen = s.options[group], group
        if len(chances):
            top, total = s.options[chosen], 0.0
            for group in range(count + 1):
                gap = s.options[group] - top
                total += 1.0 if gap == 0 else math.exp(gap) if gap > -NEGLIGIBLE else 0.0
                s.options[group] = total
            chosen = 0
            while chosen < count and s.options[chosen] <= chances[turn] * total:
                chosen += 1
        if chosen != own:
            count = _move(s, max(count, chosen + 1), dot, chosen, rest)
    return count


@inlined
def _move(s: State, count: int, dot: int, chosen: int, rest: float) -> int:
    own, s.labels[dot], s.weights[chosen] = s.labels[dot], chosen, s.joined[chosen]
    join(s.groups, chosen, s.groups, chosen, s.data.dots, dot)
    if s.groups[own, 0] > 1:
        leave(s.groups, own, own, s.data.dots, dot)
        s.weights[own] = rest
        return count
    copy_group(s.groups, own, s.groups, count - 1)  # the last group takes the number that has fallen free
    s.weights[own] = s.weights[count - 1]
    for other in range(len(s.labels)):
        s.labels[other] = own if s.labels[other] == count - 1 else s.labels[other]
    return count - 1


@inlined
def log_joint(s: State, count: int) -> float:
    """log p(D, grouping)."""
    total = s.by_count[count]
    for group in range(count):
        total += s.weights[group]
    return float(total)
