"""How large a display each engine takes."""

EXACT_LIMIT = 24
"""Dots. The exact sum triples in time and doubles in memory with each one."""
QUICK_EXACT = 20
"""Dots up to which `group` is exact by default."""
QUICK_EXACT_COUNT = 22
"""The same for `count`, and for `evidence` with three components or more."""
ALL_PAIRS_LIMIT = 20_000
SAMPLING_LIMIT = 20_000
TOGETHER_LIMIT = 20_000
"""Dots. The N x N matrix then takes 3.2 GB."""
