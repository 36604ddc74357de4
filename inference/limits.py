"""How large a display each engine takes."""

EXACT_LIMIT = 24
"""Dots. The exact sum triples in time and doubles in memory with each one."""
QUICK_EXACT = 20
"""Dots up to which `group` is exact by default."""
QUICK_EXACT_COUNT = 22
"""The same for `count`, and for `evidence` with three components or more."""
QUICK_SAMPLED_COUNT = 3_000
"""Dots up to which they sample by default, if the class has Laplace's method to fall back on."""
ALL_PAIRS_LIMIT = 20_000
SAMPLING_LIMIT = 20_000
TOGETHER_LIMIT = 20_000
"""Dots. The N x N matrix then takes 3.2 GB."""
MODEL_LIMIT = 20_000
"""Dots, for SMC on a PyMC model. Its draws' log likelihoods then take 1.3 GB."""
MOST_COMPONENTS = {"exact": 200, "smc": 50, "bic": 100, "laplace": 100, "bhc": 200}
