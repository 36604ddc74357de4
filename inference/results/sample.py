"""Draws of groupings from SMC, and the errors of what is averaged over them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.montecarlo import widening
from gestaltzoo.models.jit import jit


class Sample(NamedTuple):
    """Equally weighted draws from all the chains' particles. Dots are in canonical order."""

    labels: Ints
    """(chains, draws, N). A chain that found more evidence has more draws, and runs over into the next row."""
    origins: Ints
    """(chains, draws): the chain that each draw came from."""
    stages: dict[str, Floats]
    """Each (chains, stages): `beta`, the share of the dots in play, and `log_marginal_likelihood`, theirs."""

    def error(self, total_of: Callable[[Ints], Any]) -> Floats:
        """The standard error of a mean over the draws, given the total over any of them: the jackknife's, by chain."""
        origins, n_chains = self.origins.ravel(), len(self.origins)
        whole, squares = total_of(np.arange(len(origins))), 0.0
        if n_chains == 1 or np.ptp(origins) == 0:
            return np.asarray(whole * np.nan)
        for chain in np.unique(origins):
            own = np.flatnonzero(origins == chain)
            squares += ((whole - total_of(own)) / (len(origins) - len(own)) - whole / len(origins)) ** 2
        return np.asarray(np.sqrt(squares * (n_chains - 1) / n_chains) * widening(n_chains))

    def together_error(self, dots: Ints) -> Floats:
        """The same for the probability that two of these dots share a group."""
        draws = self.labels.reshape(self.origins.size, -1)[:, dots]
        return self.error(lambda rows: times_together(draws[rows]))


def times_together(draws: Ints) -> Floats:
    """In how many (N, N) of the groupings (draws, N) two dots share a group."""
    return _agreements(np.ascontiguousarray(draws.T, dtype=np.int16))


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
