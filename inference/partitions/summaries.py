"""What a sample of groupings says."""

import numpy as np

from gestaltzoo.displays.dots import Floats, Ints
from gestaltzoo.models.jit import jit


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
