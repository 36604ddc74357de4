"""What a sample of groupings says."""

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.collapsed.chain import advance
from gestaltzoo.models.jit import jit
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.scores import Scorer


def log_joints(scorer: Scorer, prior: GroupingPrior, groupings: Ints) -> Floats:
    """log p(D, grouping) for groupings (m, N) whose labels have no gaps."""
    n, copies = len(scorer.points), np.array(groupings, dtype=np.int64, order="C")
    return advance(*scorer, *prior, np.arange(n), copies, np.random.default_rng(0), n, n, 1, 0, 0)[1]


def together_from_draws(draws: Ints) -> Floats:
    """The share (N, N) of groupings (draws, N) in which two dots share a group."""
    return _agreements(np.ascontiguousarray(draws.T, dtype=np.int16)) / len(draws)


@jit()
def _agreements(by_dot: Ints) -> Floats:
    n, n_draws = by_dot.shape
    counts = np.empty((n, n))
    for i in range(n):
        for j in range(i + 1):
            count = np.int32(0)
            for draw in range(n_draws):
                count += np.int32(by_dot[i, draw] == by_dot[j, draw])
            counts[i, j] = counts[j, i] = count
    return counts
