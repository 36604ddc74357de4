"""Sample the groupings of a display that is too large to sum over, check the sampler, and see what the tree misses."""

import arviz as az

import gestaltzoo as gz

dots, _ = gz.blobs(2, 16, 4, aspect=3, random_seed=1)
posteriors = gz.compare_posteriors(dots, random_seed=1)

print(gz.diagnose(posteriors.full, random_seed=1))
print(az.summary(posteriors.full.idata))
print(posteriors.verdict)
posteriors.report("posteriors.html")
