"""Groupings (m, N), whose labels have no gaps: their probabilities, and those of their neighbours one move away."""

import numpy as np
from numba import types

from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.scores import LABELS, MATRIX, ROWS, SCORES, VECTOR, Data, Scores
from gestaltzoo.inference.groupings.state import copy_labels, load, log_joint, new_state, offer, sweep
from gestaltzoo.models.jit import jit
from gestaltzoo.models.priors.contract import PriorTable
from gestaltzoo.models.scores import Score

GAIN = 1e-6  # nats that a sweep must bring for a climb to go on
MOST_AT_ONCE = 2**20  # random numbers


def as_groupings(labels: Ints) -> Ints:
    """A copy (m, N) of one grouping or many, as the kernels take them."""
    return np.array(labels, dtype=np.int16, order="C", ndmin=2)


def distinct_rows(groupings: Ints) -> tuple[Ints, Ints]:
    """The distinct rows of (m, N), in order of first appearance, and which of them each row is."""
    numbers: dict[bytes, int] = {}
    which = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in groupings])
    return groupings[np.unique(which, return_index=True)[1]], which


def log_joints(scores: Scores, prior: PriorTable, groupings: Ints) -> Floats:
    """log p(D, grouping), (m,)."""
    return _sweep_each(*scores, *prior, as_groupings(groupings), np.arange(0), np.empty((len(groupings), 0)))


def gibbs_sweep(scores: Scores, prior: PriorTable, groupings: Ints, rng: np.random.Generator) -> Ints:
    """Each grouping after each of its dots is drawn afresh in turn."""
    moved = as_groupings(groupings)
    for some in np.array_split(moved, moved.size // MOST_AT_ONCE + 1):
        _sweep_each(*scores, *prior, some, np.arange(scores.n), rng.random(some.shape))
    return moved


def climb(scores: Scores, prior: PriorTable, starts: Ints) -> tuple[Ints, float]:
    """The most probable grouping (N,) reached from any of `starts` by moving single dots, and its log joint."""
    reached = as_groupings(starts)
    joints = _sweep_each(*scores, *prior, reached, np.arange(scores.n), np.empty((len(reached), 0)))
    return reached[joints.argmax()].astype(np.int64), float(joints.max())


@jit(VECTOR(*SCORES, VECTOR, VECTOR, LABELS, ROWS, MATRIX))
def _sweep_each(
    score: Score, data: Data, by_count: Floats, by_size: Floats, groupings: Ints, dots: Ints, chances: Floats
) -> Floats:
    """Sweep each grouping in place: once if it has `chances`, and otherwise greedily until that gains nothing."""
    s, joints = new_state(data, by_count, by_size), np.empty(len(groupings))
    for i, labels in enumerate(groupings):
        count, gained = load(score, s, labels), True
        while gained:
            before, count = log_joint(s, count), sweep(score, s, count, dots, chances[i])
            joints[i] = log_joint(s, count)
            gained = chances.size == 0 and joints[i] > before + GAIN
        copy_labels(labels, s.labels)
    return joints


def best_moves(scores: Scores, prior: PriorTable, labels: Ints, most: int) -> tuple[Ints, Floats]:
    """The likeliest groupings (m, N) that come of moving one dot, and the change (m,) in the log joint."""
    gains = _move_gains(*scores, *prior, as_groupings(labels)[0])
    gains[np.arange(scores.n), labels] = -np.inf
    dots, targets = np.unravel_index(np.argsort(-gains, axis=None, kind="stable")[:most], gains.shape)
    possible = gains[dots, targets] > -np.inf
    moved = np.where(np.arange(scores.n) == dots[:, None], targets[:, None], labels)[possible]
    return np.array([renumber(each) for each in moved], np.int64).reshape(-1, scores.n), gains[dots, targets][possible]


@jit(MATRIX(*SCORES, VECTOR, VECTOR, types.int16[::1]))
def _move_gains(score: Score, data: Data, by_count: Floats, by_size: Floats, labels: Ints) -> Floats:
    s = new_state(data, by_count, by_size)
    count = load(score, s, labels)
    gains = np.empty((len(labels), count + 1))
    for dot in range(len(labels)):
        offer(score, s, count, dot)
        for label in range(count + 1):
            gains[dot, label] = s.options[label]
    return gains
