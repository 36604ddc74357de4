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
    """How often the defaults count 1 to 5 blobs of 12 dots, 8 sd apart, half in a ring and half in a row."""
    for k, runs in enumerate((400, 40, 40, 40, 40), start=1):
        displays = [gz.blobs(k, 12, 8, layout=("ring", "row")[i % 2], random_seed=20_000 + i)[0] for i in range(runs)]
        right = sum(gz.count(dots, random_seed=0, **QUIET).k == k for dots in displays)
        yield f"{k}: {right} of {runs}"


def through_pymc() -> Iterator[str]:
    """On 8 to 16 dots: the stick-breaking model against the exact sum, and the tree rebuilt by SMC against BHC."""
    rng, sticks, trees = np.random.default_rng(1994), [], []
    for case in range(12):
        k = 1 + case % 4
        dots, _ = gz.blobs(k, rng.integers(8, 17) // k, rng.uniform(2, 15), random_seed=rng)
        found = gz.smc(gz.model(dots, alpha=0.5), random_seed=case, **QUIET)
        sticks.append((found.log_evidence - gz.group(dots, method="exact").log_evidence, found.se))
        found = gz.group(dots, method="bhc", scores="smc", random_seed=case, **QUIET)
        trees.append((found.log_evidence - gz.group(dots, method="bhc").log_evidence, found.se))
    for name, (errors, ses) in (("sticks", np.array(sticks).T), ("tree", np.array(trees).T)):
        worst = f"{abs(errors).max():.3f} nats and {abs(errors / ses).max():.1f} se"
        yield f"{name}: mean error {errors.mean():+.3f}, at worst {worst}"


def shapes() -> Iterator[str]:
    """How often the evidence picks the generating shape, on one cluster of 40 dots."""
    for name, aspect in (("circular", 1), ("elliptical", 3)):
        displays = [gz.blobs(1, 40, 0, aspect=aspect, random_seed=seed)[0] for seed in range(200)]
        picks = [gz.compare_objects(dots, k=1, scales=(), **QUIET).best for dots in displays]
        yield f"aspect ratio {aspect}: {picks.count(name)} of {len(picks)}"


def calibration() -> Iterator[str]:
    """The smallest p of simulation-based calibration, for one object by SMC and for the sampler over groupings."""

    def outcome(objects: gz.ObjectClass, runs: int, **options: object) -> str:
        found = gz.calibrate(objects, runs=runs, random_seed=0, **options, **QUIET)
        return f"{'passed' if found.passed else 'FAILED'} (p = {min(found.p_values.values()):.2g}, {runs} runs)"

    for objects in (gz.Circular(), gz.Elliptical(), gz.AspectRatio(), gz.Clutter()):
        yield f"{objects.name}: one object {outcome(objects, 60)}, groupings {outcome(objects, 100, alpha=1.0)}"
    for prior in (gz.PitmanYor(1, 0.4), gz.FiniteMixtures(), gz.FiniteMixtures(range(1, 6), 3)):
        yield f"{prior}: {outcome(gz.Elliptical(kappa=0.1), 300, prior=prior)}"
    yield f"scale 4 times too small: {outcome(gz.Elliptical(scale=1), 60, truth=gz.Elliptical(scale=4))}"
    yield f"kappa 100 times too big: {outcome(gz.Circular(kappa=0.2), 100, alpha=1.0, truth=gz.Circular(kappa=0.002))}"
    for objects in (gz.Contour(), gz.Part(), gz.AnyOf(gz.Elliptical(), gz.Contour(), gz.Clutter())):
        yield f"{objects.name}: one object {outcome(objects, 40)}, groupings {outcome(objects, 100, alpha=1.0)}"


CHECKS = {check.__name__: check for check in (smc, counting, through_pymc, shapes, calibration)}

if __name__ == "__main__":
    for name in sys.argv[1:] or CHECKS:
        print(f"{name}: {CHECKS[name].__doc__}")
        for line in CHECKS[name]():
            print(f"  {line}", flush=True)
