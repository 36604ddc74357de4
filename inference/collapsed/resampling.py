"""Which particles of one stratum to keep.

Under a vague prior, a few dots are cheaper to explain as one broad group and some strays than as the clusters that all
the dots will show. So half of a stratum's budget goes by weight, and half by weight times Π n^BALANCE over a grouping's
sizes, which favours groups of like size. That mixture only decides where the effort goes: the weights undo it.
"""

import math

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.state import copy_labels
from gestaltzoo.models.jit import REORDER, jit
from gestaltzoo.models.logs import quick_exp

BALANCE = 6.0
FEWEST = 8  # particles, below which a stratum is not thinned
LIGHTEST = 0.01  # over the squared budget: the priority below which a particle is never sure to be kept


@jit(fastmath=REORDER, _nrt=False)
def prioritise(log_weights: Floats, tilts: Floats, priorities: Floats, spare: Floats) -> float:
    """Fill in each particle's share of the weight plus its share of the tilted weight. Returns the log total weight."""
    top, tilted_top, total, tilted_total = -1e300, -1e300, 0.0, 0.0
    for i in range(len(priorities)):
        top, tilted_top = max(top, log_weights[i]), max(tilted_top, log_weights[i] + tilts[i])
    for i in range(len(priorities)):
        priorities[i], spare[i] = quick_exp(log_weights[i] - top), quick_exp(log_weights[i] + tilts[i] - tilted_top)
        total, tilted_total = total + priorities[i], tilted_total + spare[i]
    for i in range(len(priorities)):
        priorities[i] = priorities[i] * (1 / total) + spare[i] * (1 / tilted_total)
    return top + math.log(total)


@jit(fastmath=REORDER, _nrt=False)
def threshold(priorities: Floats, budget: float) -> float:
    """The c at which min(priority/c, 1) sums to about `budget`. Any c is unbiased, so it need not be exact."""
    found = np.inf
    for _ in range(20):
        n_heavy, light = 0.0, 0.0
        for i in range(len(priorities)):
            n_heavy += priorities[i] >= found
            light += priorities[i] * (priorities[i] < found)
        if n_heavy >= budget:  # copies of equal weight can fill the budget exactly
            break
        before, found = found, max(light / (budget - n_heavy), LIGHTEST / budget**2)
        if found > 0.95 * before:
            break
    return found


@jit()
def log_totals(log_weights: Floats, counts: Ints, width: int) -> Floats:
    """(width,): the log of the summed weight of the particles with each number of groups."""
    tops, totals = np.full(width, -np.inf), np.zeros(width)
    for p, count in enumerate(counts):
        tops[count] = max(tops[count], log_weights[p])
    for p, count in enumerate(counts):
        totals[count] += math.exp(log_weights[p] - tops[count])
    for count in range(counts[-1] + 1 if len(counts) else 0):
        tops[count] += math.log(totals[count])
    return tops


@jit()
def _tilts(labels: Ints, counts: Ints, tilt_by_size: Floats) -> Floats:
    tilts = np.zeros(len(counts))
    for p, count in enumerate(counts):
        sizes = np.zeros(count + 1, np.int64)
        for label in labels[p]:
            sizes[label] += 1  # those that are not in play fall in the last
        for size in sizes[:count]:
            tilts[p] += tilt_by_size[size]
    return tilts


@jit()
def thin(
    labels: Ints, log_weights: Floats, counts: Ints, tilt_by_size: Floats, share: float, rng: np.random.Generator
) -> tuple[Ints, Floats, Ints]:
    """A share of each stratum's particles, resampled systematically: a heavy one may be copied. `counts` ascend."""
    n, tilts = len(counts), _tilts(labels, counts, tilt_by_size)
    room, priorities, spare = n + counts[-1] + 1, np.empty(n), np.empty(n)
    kept, weights, numbers = np.empty((room, labels.shape[1]), np.int16), np.empty(room), np.empty(room, np.int64)
    place = first = 0
    for end in range(1, n + 1):
        if end == n or counts[end] != counts[first]:
            prioritise(log_weights[first:end], tilts[first:end], priorities[first:end], spare[first:end])
            size, left = max(math.ceil(share * (end - first)), min(end - first, FEWEST)), rng.random()
            for p in range(first, end):
                copies = size * priorities[p] / 2
                left -= copies
                while left < 0:
                    copy_labels(kept[place], labels[p])
                    weights[place], numbers[place] = log_weights[p] - math.log(copies), counts[p]
                    place, left = place + 1, left + 1
            first = end
    return kept[:place], weights[:place], numbers[:place]
