"""Time each job beside its peer: `python benchmarks/speed.py [JOB ...]`. Times are warm CPU time, on one core."""

import logging
import os
import platform
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import peers
from curves import curves
from scipy.cluster.hierarchy import linkage
from scipy.special import gammaln
from timing import Row, cpu_seconds, shown, speedup, timed

import gestaltzoo as gz
from gestaltzoo.displays.reading import EXAMPLE
from gestaltzoo.inference.groupings.scores import Scores
from gestaltzoo.inference.groupings.sweeps import gibbs_sweep
from gestaltzoo.inference.results.tables import Table

QUIET = {"progressbar": False, "cores": 1}
# A child's peak memory starts from its parent's, so a small process runs the command and reports it.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _race(dots: np.ndarray, k: int | None, exact: float, runs: int) -> list[tuple[float, float]]:
    """The RMS error and mean time of our SMC, and then of the stock one, on the same model."""
    model = gz.model(dots, k=k)
    samplers = [lambda seed: gz.smc(model, random_seed=seed, **QUIET).log_evidence, partial(peers.stock_smc, model)]
    found = []
    for sampler in samplers:
        sampler(runs)
        estimates, seconds = np.array([timed(partial(sampler, seed)) for seed in range(runs)]).T
        found.append((float(np.sqrt(np.mean((estimates - exact) ** 2))), float(seconds.mean())))
    return found


def smc() -> Iterator[Row]:
    dots, _ = gz.blobs(1, 20, 0, aspect=2, random_seed=1)
    (error, seconds), (their_error, their_seconds) = _race(dots, None, gz.evidence(dots).log_evidence, 12)
    ratio = their_error**2 * their_seconds / (error**2 * seconds)
    yield Row(
        "SMC, one object, 20 dots", f"{error:.3f} nats in {shown(seconds)}",
        f"pm.sample_smc: {their_error:.3f} nats in {shown(their_seconds)}", f"{ratio:,.0f}x",
        "error² x time 20x", ratio >= 20,
    )  # fmt: skip

    dots, labels = gz.blobs(3, 20, 20, aspect=2, random_seed=1)
    exact = gz.evidence(dots, labels=labels).log_evidence + gammaln(4) + gammaln(3) - gammaln(63) + 3 * gammaln(21)
    (error, seconds), (their_error, their_seconds) = _race(dots, 3, exact, 6)
    yield Row(
        "SMC, 3 clusters, 60 dots", f"{error:.3f} nats in {shown(seconds)}",
        f"pm.sample_smc: {their_error:.1f} nats in {shown(their_seconds)}", f"{their_seconds / seconds:.1f}x",
        "0.25 nats, 1x", error <= 0.25 and seconds <= their_seconds,
    )  # fmt: skip


def bic() -> Iterator[Row]:
    displays = [
        gz.blobs(1 + i % 3, 30 // (1 + i % 3), 2 + i % 5, aspect=1 + i % 4, random_seed=i)[0] for i in range(60)
    ]

    def fits(dots: np.ndarray) -> list[gz.Evidence]:
        counts = [gz.count(dots, objects, 3, method="bic") for objects in (gz.Circular(), gz.Elliptical())]
        return [evidence for count in counts for evidence in count.evidences]

    ours = cpu_seconds(lambda: [fits(dots) for dots in displays], 30) / len(displays)
    peers.scikit_learn_fits(displays[0])
    theirs, seconds = timed(lambda: [peers.scikit_learn_fits(dots) for dots in displays])
    job = "EM + BIC, 30 dots, K = 1..3, both shapes"
    yield speedup(job, ours, "scikit-learn", seconds / len(displays), 30)
    mclust = peers.mclust_seconds(displays)
    yield (
        speedup(job, ours, "mclust", mclust, 4)
        if mclust
        else Row(job, shown(ours), "mclust: not installed", "skipped", "4x", None)
    )

    gaps = [
        fit.settings["log_likelihood"] - peer.score(dots) * len(dots)
        for dots, their_fits in zip(displays, theirs, strict=True)
        for fit, peer in zip(fits(dots), their_fits, strict=True)
        if _respects_floor(dots, peer.covariances_)
    ]
    worse, better = sum(gap < -0.01 for gap in gaps), sum(gap > 0.01 for gap in gaps)
    yield Row(
        "EM's optima",
        f"{better} better, {worse} worse",
        f"scikit-learn: {len(gaps)} fits",
        f"{worse} worse",
        "0 worse",
        not worse,
    )


def _respects_floor(dots: np.ndarray, covariances: np.ndarray) -> bool:
    floor = np.cov(dots.T, bias=True) / len(dots)
    if covariances.ndim == 1:
        return bool(covariances.min() >= np.trace(floor) / 2)
    return bool(np.linalg.eigvalsh(covariances - floor).min() >= 0)


def bhc() -> Iterator[Row]:
    def tree(n: int, neighbors: str = "delaunay") -> Callable[[], object]:
        dots, _ = gz.blobs(5, n // 5, 6, aspect=2, random_seed=n)
        return lambda: gz.group(dots, method="bhc", neighbors=neighbors, **QUIET)

    yield speedup("BHC, 300 dots, all pairs", cpu_seconds(tree(300, "all")), "R and C (stated)", peers.STATED_BHC, 100)
    yield speedup("BHC, 300 dots, neighbours", cpu_seconds(tree(300)), "R and C (stated)", peers.STATED_BHC, 300)
    ward = cpu_seconds(lambda: linkage(gz.blobs(5, 2000, 6, aspect=2, random_seed=10_000)[0], "ward"), 1)
    yield speedup("BHC, 10,000 dots", cpu_seconds(tree(10_000)), "SciPy's Ward", ward, 1)
    peaks = []
    for n in (10_000, 100_000):
        job = tree(n)
        tracemalloc.start()
        job()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    growth = peaks[1] / peaks[0]
    ours = f"{shown(timed(job)[1])}, {peaks[1]:.0f} MB"
    yield Row(
        "BHC, 100,000 dots", ours, f"10,000 dots: {peaks[0]:.0f} MB", f"{growth:.1f}x memory", "linear", growth < 12
    )


def exact() -> Iterator[Row]:
    dots, _ = gz.blobs(2, 10, 4, random_seed=1)
    ours = cpu_seconds(lambda: gz.group(dots, method="exact", **QUIET).together, 3)
    plain = cpu_seconds(lambda: peers.plain_subset_sum(np.full(2**20, 0.5)), 3)
    job = "exact posterior, 20 dots, everything"
    yield Row(
        job,
        shown(ours),
        f"plain loop, evidence only: {shown(plain)}",
        f"{ours / plain:.2f}x its time",
        "3x its time",
        ours <= 3 * plain,
    )


def sampler() -> Iterator[Row]:
    for n, stated in peers.STATED_SWEEPS.items():
        dots, labels = gz.blobs(3, n // 3 + 1, 6, random_seed=n)
        scores, rng = Scores.by(gz.Elliptical().resolve(dots[:n]).scorer(dots[:n])), np.random.default_rng(0)
        sweeps = partial(gibbs_sweep, scores, gz.DirichletProcess().table(n), np.tile(labels[:n], (1000, 1)), rng)
        yield speedup(f"Gibbs sweep, {n:,} dots", cpu_seconds(sweeps) / 1000, "BNPmix (stated)", stated, 10)


def startup() -> Iterator[Row]:
    commands = {f"{name} --method {method}": 1 for name, method in (("count", "bic"), ("group", "bhc"))} | {"--help": 5}
    runs = [["-c", "import pymc"], *(["-m", "gestaltzoo", *each.split(), str(EXAMPLE)] for each in commands)]
    times = np.empty((8, len(runs)))
    for repeat, place in np.ndindex(times.shape):  # in turn, so that a slow spell falls on all alike
        start = time.perf_counter()
        subprocess.run([sys.executable, *runs[place]], check=True, capture_output=True)
        times[repeat, place] = time.perf_counter() - start
    pymc, *ours = times.min(axis=0)
    for (command, target), seconds in zip(commands.items(), ours, strict=True):
        yield speedup(command, seconds, "import pymc", pymc, target)


def batch() -> Iterator[Row]:
    """Wall time and the largest process's memory, from start to finish."""

    def command(folder: str, n: int, cores: int, method: str = "bic") -> tuple[float, float]:
        arguments = ["count", f"{folder}/{n}.csv", f"--method={method}", f"--cores={cores}", f"--out={folder}/out.csv"]
        start = time.perf_counter()
        peak = subprocess.check_output([sys.executable, "-c", PEAK, sys.executable, "-m", "gestaltzoo", *arguments])
        return time.perf_counter() - start, int(peak) / (2**20 if sys.platform == "darwin" else 2**10)

    with tempfile.TemporaryDirectory() as folder:
        for n in (10, 3000, 10_000, 100_000):
            with open(f"{folder}/{n}.csv", "w") as file:
                file.write("display,x,y\n")
                for i in range(n):
                    dots, _ = gz.blobs(1 + i % 3, 30 // (1 + i % 3), 3 + i % 5, random_seed=i)
                    file.writelines(f"{i},{x:.4f},{y:.4f}\n" for x, y in dots.tolist())
        command(folder, 10, 1)
        found = {(n, cores): command(folder, n, cores) for n in (10_000, 100_000) for cores in (1, 2)}
        _, one, two = (command(folder, n, cores, "auto")[0] for n, cores in ((10, 1), (3000, 1), (3000, 2)))
    yield speedup("count by default, 3,000 displays, 2 cores", two, "1 core", one, 1.7)
    for n in (10_000, 100_000):
        yield speedup(f"count by BIC, {n:,} displays, 2 cores", found[n, 2][0], "1 core", found[n, 1][0], 1.7)
    (small, little), (large, much) = found[10_000, 2], found[100_000, 2]
    ours, peer = f"{shown(large)}, {much:.0f} MB", f"a tenth: {shown(small)}, {little:.0f} MB"
    yield Row("ten times the displays", ours, peer, f"{large / small:.1f}x its time", "about 10x", large < 12 * small)


JOBS = {job.__name__: job for job in (smc, bic, bhc, exact, sampler, curves, startup, batch)}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    rows = []
    for name in sys.argv[1:] or JOBS:
        print(f"Timing {name}", file=sys.stderr)
        rows += JOBS[name]()
    cells = [(*row[:-1], {True: "met", False: "MISSED", None: ""}[row.met]) for row in rows]
    title = f"gestaltzoo {gz.__version__}, Python {platform.python_version()}, {platform.machine()}"
    print(Table(title, (*Row._fields[:-1], ""), cells, 3))
