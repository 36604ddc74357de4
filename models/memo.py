"""A table of scores already worked out, for classes whose score costs far more than a look-up.

The table is the tail of a scorer's constants, so every engine and thread that holds the scorer shares it. A slot keeps
a score's bits, and those bits XOR the group's 64-bit key: a slot that two threads wrote at once matches no key.
"""

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import jit

MOST_BITS = 20  # 16 MB, of which only the pages that are used take memory


def with_memo(constants: Floats, n_dots: int) -> Floats:
    """The constants, then an empty table, then its number of slots."""
    slots = 1 << min(n_dots + 1, MOST_BITS)
    extended = np.zeros(len(constants) + 2 * slots + 1)
    extended[: len(constants)], extended[-1] = constants, slots
    return extended


@jit(inline="always")
def _slot(members: Ints, constants: Floats) -> tuple[np.uint64, np.int64]:
    key = np.uint64(0)
    for row in members:  # SplitMix64 (Steele, Lea and Flood 2014), summed so that order does not matter
        bits = np.uint64(row + 1) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        key += bits ^ (bits >> np.uint64(31))
    return key, len(constants) - 3 - 2 * np.int64(key & np.uint64(constants[-1] - 1))


@jit()
def recall(members: Ints, constants: Floats) -> float:
    """The group's score, or NaN if it is not in the table."""
    key, slot = _slot(members, constants)
    value, check = constants[slot], constants[slot + 1]
    return float(value) if np.float64(value).view(np.uint64) ^ np.float64(check).view(np.uint64) == key else np.nan


@jit()
def remember(members: Ints, constants: Floats, value: float) -> float:
    """Put a group's score in the table, and return it."""
    key, slot = _slot(members, constants)
    constants[slot], constants[slot + 1] = value, np.uint64(np.float64(value).view(np.uint64) ^ key).view(np.float64)
    return value
