"""How long must a cluster of 30 dots be before the evidence calls it elliptical?"""

import numpy as np

import gestaltzoo as gz

rng = np.random.default_rng(1)
for aspect in (1.0, 1.5, 2.0, 3.0):
    displays = [gz.blobs(1, 30, 0, aspect=aspect, random_seed=rng)[0] for _ in range(50)]
    evidence = gz.compare_objects(displays, k=1, scales=())["log_evidence"]
    factors = evidence.sel(objects="elliptical") - evidence.sel(objects="circular")
    print(f"aspect {aspect}: median log Bayes factor {factors.median():5.1f}, elliptical on {(factors > 0).mean():.0%}")
