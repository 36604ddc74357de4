"""Is BIC good enough for my stimuli? Check it on a sample before running it on all of them."""

import gestaltzoo as gz

stimuli = {f"{apart} sd apart": gz.blobs(2, 8, apart, random_seed=apart)[0] for apart in (3, 5, 9)}
checks = gz.validate(stimuli, gz.Circular(), k_max=2, random_seed=1)

print(checks.attrs["verdict"])
print(checks["p_k"].sel(objects="circular", k=2).to_pandas().round(2))
