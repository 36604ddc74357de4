"""One chain of SMC over groupings. Dots enter a few at a time, with moves on every particle in between."""

import numba
import numpy as np
from numba import types

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.collapsed.moves import extend, load, log_joint, new_state, split_merge, sweep
from gestaltzoo.models.jit import jit
from gestaltzoo.models.scores import SCORER_TYPES, Score

SPLIT_MERGES = 4  # proposals for each Gibbs sweep
_VECTOR, _LABELS = types.float64[::1], types.int64[:, ::1]
_CHAIN = (*SCORER_TYPES, _VECTOR, _VECTOR, types.int64[::1], _LABELS, numba.typeof(np.random.default_rng(0)))


@jit(types.Tuple((_VECTOR, _VECTOR, types.float64))(*_CHAIN, *[types.int64] * 5))
def advance(
    score: Score,
    points: Floats,
    constants: Floats,
    needs_members: bool,
    by_count: Floats,
    by_size: Floats,
    rows: Ints,
    particles: Ints,
    rng: np.random.Generator,
    n: int,
    until: int,
    run_length: int,
    sweeps: int,
    split_merges: int,
) -> tuple[Floats, Floats, float]:
    """Move each particle (particles, N) over its first `n` dots, then seat dots n..until - 1. Works in place.

    The moves are some split-merge proposals and then some Gibbs sweeps; with `sweeps` negative, they are greedy. In
    each run of `run_length` particles, all but the first start where the one before ended.
    Returns each particle's log weight and log joint, and the share of proposals that were accepted.
    """
    s = new_state(score, points, constants, needs_members, by_count, by_size, rows)
    log_weights, log_joints, accepted = np.empty(len(particles)), np.empty(len(particles)), 0
    for particle, labels in enumerate(particles):
        if particle % run_length == 0:
            s.labels[:until] = labels[:until]
        count = load(score, s, n)
        for _ in range(split_merges if n > 1 else 0):
            count, moved = split_merge(score, s, n, count, rng)
            accepted += moved
        for _ in range(abs(sweeps) if n > 1 else 0):
            count = sweep(score, s, n, count, sweeps < 0, rng)
        count, log_weights[particle] = extend(score, s, n, until, count, rng)
        labels[:until], log_joints[particle] = s.labels[:until], log_joint(s, count)
    return log_weights, log_joints, accepted / max(len(particles) * split_merges, 1)
