"""SMC over groupings: `python benchmarks/groupings.py [CHECK ...]`. Times are warm CPU time, on one core."""

import os
import sys
from collections.abc import Iterator
from functools import partial

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from timing import cpu_seconds, shown, timed

import gestaltzoo as gz

QUIET = {"progressbar": False, "cores": 1}
LONG = {"chains": 32, "particles": 4000}
SEED = int(os.environ.get("SEED", 2027))
KINDS = {"apart": (2, 4, 6, 10), "overlapping": (2, 4, 3, 5), "15 clusters": (15, 15, 6, 12)}
"""The fewest and most clusters, and the least and greatest distance to a neighbour, in sds."""


def display(kind: str, n: int, rng: np.random.Generator) -> np.ndarray:
    """Clusters of unequal sizes and shapes, each put at one distance from an earlier one and no nearer to any."""
    fewest, most, *apart = KINDS[kind]
    k, distance, centers = rng.integers(fewest, most + 1), rng.uniform(*apart), [0j]
    while len(centers) < k:
        center = rng.choice(centers) + distance * np.exp(2j * np.pi * rng.random())
        centers += [center] * bool(np.abs(np.array(centers) - center).min() > 0.999 * distance)
    labels = np.append(np.arange(k), rng.choice(k, max(n - k, 0), p=rng.dirichlet(np.full(k, 10))))[:n]
    stretch, turn = np.sqrt(rng.uniform(1, 2, k))[labels], np.exp(1j * rng.uniform(0, np.pi, k))[labels]
    z = np.array(centers)[labels] + turn * (rng.normal(size=n) * stretch + 1j * rng.normal(size=n) / stretch)
    return np.column_stack((z.real, z.imag))


def _scikit_learn(dots: np.ndarray) -> None:
    from sklearn.mixture import GaussianMixture

    for k in range(1, 5):
        GaussianMixture(k, random_state=0).fit(dots).bic(dots)


def _spread(values: np.ndarray, text: str) -> str:
    return f"{text.format(np.median(values))} (at most {text.format(values.max())})"


def count() -> Iterator[str]:
    """K = 1..4, against scikit-learn's fits. The median and the worst over displays; se is the largest over K."""
    rng = np.random.default_rng(SEED)
    gz.count(display("apart", 300, rng), k_max=4, **QUIET)
    for n, repeats in ((30, 30), (300, 10), (3000, 3)):
        for kind in KINDS:
            found = []
            for seed in range(repeats):
                dots = display(kind, n, rng)
                result, seconds = timed(partial(gz.count, dots, k_max=4, random_seed=seed, **QUIET))
                ratio = seconds / cpu_seconds(partial(_scikit_learn, dots), 2)
                found.append((seconds, ratio, result.errors.max(), result.reliable))
            seconds, ratios, errors, reliable = np.array(found).T
            yield (
                f"{n:,} dots, {kind}: {shown(np.median(seconds))}, {_spread(ratios, '{:.1f}x')} scikit-learn's time, "
                f"se {_spread(errors, '{:.3f}')}, {reliable.sum():.0f} of {repeats} reliable"
            )


def calls() -> Iterator[str]:
    """The calls that rest on it. It runs on any version, so another checkout gives the times to compare."""
    rng = np.random.default_rng(SEED + 1)
    for call, n, repeats in ((gz.group, 60, 5), (gz.compare_objects, 60, 3), (gz.perceive, 150, 3)):
        call(display("overlapping", 100, rng), **QUIET)
        for kind in KINDS:
            found = [timed(partial(call, display(kind, n, rng), random_seed=i, **QUIET)) for i in range(repeats)]
            errors = np.array([each.se if hasattr(each, "se") else each.bayes_factor().se for each, _ in found])
            yield (
                f"{call.__name__}, {n} dots, {kind}: {shown(np.mean([seconds for _, seconds in found]))}, "
                f"se {_spread(errors, '{:.3f}')}, {sum(each.reliable for each, _ in found)} of {repeats} reliable"
            )


def _coverage(gaps: np.ndarray, errors: np.ndarray) -> str:
    z = np.abs(gaps / errors)
    return f"{len(z)} values, mean error {gaps.mean():+.4f}, within 2 se {np.mean(z < 2):.1%}, worst {z.max():.1f} se"


def exact() -> Iterator[str]:
    """Against the exact sum at 12 to 22 dots: 100 displays, each with 16, 32 and the default number of particles."""
    rng, found = np.random.default_rng(SEED + 2), {}
    priors = (gz.DirichletProcess(), gz.PitmanYor(1, 0.3), gz.FiniteMixtures(), gz.DirichletProcess(4))
    for case in range(100):
        dots = display(list(KINDS)[case % 5 // 2], 12 + case % 11, rng)
        objects = (gz.Elliptical(), gz.Circular(), gz.Elliptical(kappa=0.05, nu=4))[case % 3]
        count, group = partial(gz.count, dots, objects, 4), partial(gz.group, dots, objects, prior=priors[case % 4])
        counted, grouped = count(method="exact"), group(method="exact") if len(dots) <= 19 else None
        for particles in (16, 32, None):
            options = {"method": "smc", "particles": particles, "random_seed": rng, **QUIET}
            sampled = count(collapsed=True, **options)
            pairs = {"count": (sampled.log_evidences[1:] - counted.log_evidences[1:], sampled.errors[1:])}
            if grouped:
                sampled = group(**options)
                k, pair = grouped.probabilities.argmax(), np.abs(grouped.together - 0.5).argmin()
                pairs["group"] = [sampled.log_evidence - grouped.log_evidence], [sampled.se]
                pairs["p(K)"] = [(sampled.probabilities - grouped.probabilities)[k]], [sampled.probability_errors[k]]
                pairs["together"] = [(sampled.together - grouped.together).flat[pair]], [sampled.together_se.flat[pair]]
            for name, each in pairs.items():
                found.setdefault((name, particles or "default"), []).append(np.array(each))
    for (name, particles), each in sorted(found.items(), key=str):
        gaps, errors = np.hstack(each)
        yield f"{name}, {particles} particles: {_coverage(gaps[abs(gaps) > 1e-9], errors[abs(gaps) > 1e-9])}"


def longer() -> Iterator[str]:
    """Default runs against one of 32 chains and 4,000 particles, at 30 and 60 dots. Unreliable runs are left out."""
    rng = np.random.default_rng(SEED + 4)
    for kind in KINDS:
        found = []
        for n in (30, 60) * 6:
            dots = display(kind, n, rng)
            for call in (partial(gz.count, dots, k_max=4), partial(gz.group, dots, draws=100)):
                long, *runs = (call(random_seed=rng, **QUIET, **each) for each in [LONG, *[{}] * 6])
                long, runs = getattr(long, "evidences", [long])[-1], [getattr(r, "evidences", [r])[-1] for r in runs]
                found += [(r.log_evidence - long.log_evidence, np.hypot(r.se, long.se), r.reliable) for r in runs]
        gaps, errors, reliable = np.array(found).T
        kept = reliable > 0
        coverage, worst = _coverage(gaps[kept], errors[kept]), abs(gaps[kept]).max()
        yield f"{kind}: {coverage}, {worst:.2f} nats; {kept.mean():.0%} reliable"


def tempered() -> Iterator[str]:
    """Against SMC on the PyMC model, at 30 to 3,000 dots."""
    rng, found = np.random.default_rng(SEED + 3), []
    for case, n in enumerate([30] * 8 + [100] * 8 + [300] * 6 + [1000] * 2 + [3000] * 2):
        dots, k = display(list(KINDS)[case % 2], n, rng), int(rng.integers(2, 5))
        a, b = (gz.evidence(dots, k=k, method="smc", collapsed=c, random_seed=case, **QUIET) for c in (False, True))
        found.append((b.log_evidence - a.log_evidence, np.hypot(a.se, b.se), a.reliable and b.reliable))
        if abs(found[-1][0]) > 3 * found[-1][1] or not found[-1][2] or n > 300:
            yield f"{n:,} dots, K = {k}: {b.log_evidence:.2f} ± {b.se:.2f} against {a.log_evidence:.2f} ± {a.se:.2f}"
    gaps, errors, reliable = np.array(found).T
    yield f"{_coverage(gaps, errors)}; both reliable on {reliable.sum():.0f}"


CHECKS = {check.__name__: check for check in (count, calls, exact, longer, tempered)}

if __name__ == "__main__":
    for name in sys.argv[1:] or CHECKS:
        print(f"{name}: {CHECKS[name].__doc__}")
        for line in CHECKS[name]():
            print(f"  {line}", flush=True)
