"""The way from no dots to all of them: the order in which they enter, how many at a time, and the prior meanwhile.

Any path leaves the evidence unbiased. This one keeps the posterior from changing abruptly, which would make it noisy.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.scores import Scorer

GOLDEN = (math.sqrt(5) - 1) / 2
PAIRS = 15
BEARABLE = 2.5  # nats that founding a group may cost before it is subsidised
MOST_SUBSIDY = 12.0
PLANS = ((0.4, 0.8), (0.9, 0.1), (0.2, 0.0), (0.0, 1.5))
"""The shares of the subsidy for any group, and for a large one. They suit, in turn: a few groups, many, one, and groups
that overlap, whose subsidy would otherwise go to stray dots."""


def schedule(n_dots: int) -> list[int]:
    """How many dots are in play after each stage. A stage adds 2√n to n dots, kept from a tenth to a sixth."""
    sizes = [1]
    while sizes[-1] < n_dots:
        step = int(min(sizes[-1] / 6, max(2 * math.sqrt(sizes[-1]), sizes[-1] / 10)))
        sizes.append(min(sizes[-1] + max(step, 1), n_dots))
    return sizes


def _near_to_near(points: Floats) -> Ints:
    """The rows along the leaves of a k-d tree, so that most dots are near the next."""
    return np.asarray(KDTree(points, leafsize=1).indices, dtype=np.int64)


def spread_order(points: Floats, rng: np.random.Generator) -> Ints:
    """A random order in which every run of dots covers the display evenly: golden-ratio steps along a k-d tree."""
    cos, sin = math.cos(angle := rng.uniform(0, 2 * math.pi)), math.sin(angle)
    along = _near_to_near(points @ np.array([[cos, sin], [-sin, cos]]))
    return np.asarray(along[np.argsort((np.arange(len(points)) * GOLDEN + rng.random()) % 1)])


def subsidy(scorer: Scorer, prior: GroupingPrior) -> float:
    """How far the log odds against parting two near dots are past `BEARABLE`.

    Under a vague prior, a few dots stay in one group until the last ones enter and force it apart. So each group is
    paid this many nats at first, and less as the dots come in. A small display gets less, since it has few stages in
    which to take it back.
    """
    n = len(scorer.points)
    if n < 3 or prior.by_count[2] == -np.inf:
        return 0.0
    along = _near_to_near(scorer.points)
    pairs = (along[start : start + 2] for start in np.linspace(0, n - 2, PAIRS, dtype=int))
    gain = np.median([scorer.of(pair) - scorer.of(pair[:1]) - scorer.of(pair[1:]) for pair in pairs])
    odds = gain + prior.log_probability(np.array([0, 0])) - prior.log_probability(np.array([0, 1]))
    return float(np.clip(np.nan_to_num(odds - BEARABLE), 0, MOST_SUBSIDY)) * min(n / 30, 1) ** 2


def payments(n_dots: int, in_play: int, plan: int) -> Floats:
    """The share of the subsidy that a group of 0..N dots gets, under one of `PLANS`."""
    (to_any, to_large), sizes = PLANS[plan], np.arange(n_dots + 1)
    shares = to_any * (sizes > 0) + to_large * np.minimum(sizes / max(in_play / 4, 3), 1)
    return np.asarray((1 - (in_play / n_dots) ** 2) * shares)
