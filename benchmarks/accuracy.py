"""Measure the accuracy figures in the docs: `python benchmarks/accuracy.py [CHECK ...]`."""

import sys
from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

import gestaltzoo as gz

QUIET = {"progressbar": False, "cores": 1}


def smc() -> Iterator[str]:
    """SMC on the PyMC models against exact answers, over random displays, classes and priors."""
    rng = np.random.default_rng(2014)
    runs: dict[str, list[tuple[float, float, bool]]] = {}
    for case in range(150):
        kind = (gz.Circular, gz.Elliptical)[case % 2]
        objects = kind() if case % 3 else kind(mean=(0, 0), kappa=0.1, nu=4, scale=1.0)
        k, aspect = (1, 2, 3, 2, 3)[case % 5], rng.uniform(1, 3)
        if case % 15 in (1, 2, 4):  # one grouping holds the whole posterior, and so gives the exact value
            name = "60 separated dots, K = 2, 3"
            dots, labels = gz.blobs(k, 60 // k, 30, aspect=aspect, random_seed=rng)
            prior = gammaln(k + 1) + gammaln(k) - gammaln(60 + k) + k * gammaln(60 // k + 1)
            exact = gz.evidence(dots, objects, labels=labels).log_evidence + prior
        else:
            name, blobs = "up to 20 dots, " + ("one object" if k == 1 else "K = 2, 3"), rng.integers(1, 4)
            dots, _ = gz.blobs(blobs, rng.integers(9, 21) // blobs, rng.uniform(0, 15), aspect=aspect, random_seed=rng)
            exact = gz.evidence(dots, objects, k=k, method="exact").log_evidence
        result = gz.evidence(dots, objects, k=k, method="smc", random_seed=case, **QUIET)
        for key in (name, "all"):
            runs.setdefault(key, []).append((result.log_evidence - exact, result.se, result.reliable))
    for name in sorted(runs):
        errors, ses, reliable = np.array(runs[name]).T
        yield (
            f"{name}: {len(errors)} runs, RMS error {np.sqrt(np.mean(errors**2)):.3f}, worst {abs(errors).max():.3f}, "
            f"within 2 se {np.mean(abs(errors) < 2 * ses):.1%}, worst {abs(errors / ses).max():.1f} se, "
            f"reliable {reliable.mean():.0%}"
        )


def counting() -> Iterator[str]:
    """How often the defaults count 1 to 5 blobs of 12 dots, 8 sd apart, in a ring or a row."""
    for objects in (gz.Elliptical(), gz.Circular()):
        shares = []
        for k in range(1, 6):
            displays = [gz.blobs(k, 12, 8, layout=("ring", "row")[i % 2], random_seed=1000 + i)[0] for i in range(30)]
            shares.append(np.mean([gz.count(dots, objects, random_seed=0, **QUIET).k == k for dots in displays]))
        yield f"{objects.name}: " + ", ".join(f"{share:.0%}" for share in shares)


CHECKS = {check.__name__: check for check in (smc, counting)}

if __name__ == "__main__":
    for name in sys.argv[1:] or CHECKS:
        print(f"{name}: {CHECKS[name].__doc__}")
        for line in CHECKS[name]():
            print(f"  {line}", flush=True)
