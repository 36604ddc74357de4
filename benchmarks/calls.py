"""Time the public calls on small and large inputs: `python benchmarks/calls.py [CALL ...]`, warm and on one core."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from timing import shown, timed

import gestaltzoo as gz

QUIET = {"progressbar": False, "cores": 1, "random_seed": 0}
type Job = tuple[str, tuple[int, ...], Callable[[int], Callable[[], Any]]]


def dots(n: int) -> np.ndarray:
    return gz.blobs(3, n // 3, 5, aspect=2, random_seed=n)[0]


def on_dots(function: Callable[..., Any], **options: Any) -> Callable[[int], Callable[[], Any]]:
    return lambda n: partial(function, dots(n), **QUIET, **options)


def on_tree(use: Callable[[gz.Grouping], Any]) -> Callable[[int], Callable[[], Any]]:
    return lambda n: partial(use, gz.group(dots(n), method="bhc"))


def jobs(folder: Path) -> Iterator[Job]:
    def reading(n: int) -> Callable[[], Any]:
        np.savetxt(folder / "dots.csv", dots(n), "%.4f", ",")
        return partial(gz.read, folder / "dots.csv")

    def loading(n: int) -> Callable[[], Any]:
        gz.group(dots(n), method="bhc").save(folder / "result.nc")
        return partial(gz.load, folder / "result.nc")

    def fitting(trials: int) -> Callable[[], Any]:
        made = gz.simulate("two-clusters", trials, "circular:bic", **QUIET)
        return partial(gz.fit, made.displays, made.responses, "circular:bic,elliptical:bic", **QUIET)

    yield "read", (30, 300_000), reading
    for method in ("bic", "laplace", "bhc"):
        yield f"count, {method}", (30, 30_000), on_dots(gz.count, k_max=3, method=method)
    yield "count", (18, 30, 60, 300), on_dots(gz.count)
    yield "evidence, smc, k=3", (18, 300), on_dots(gz.evidence, k=3, method="smc")
    yield "group", (18, 30, 60, 300, 30_000), on_dots(gz.group)
    yield "consensus", (30, 30_000), on_tree(lambda result: result.consensus)
    yield "save", (30, 1500, 30_000), on_tree(lambda result: result.save(folder / "result.nc"))
    yield "load", (30, 1500, 30_000), loading
    yield "report", (30, 1500, 30_000), on_tree(lambda result: result.report(folder / "page.html"))
    yield "validate", (18, 60), on_dots(gz.validate)
    yield "compare_objects", (18, 60), on_dots(gz.compare_objects)
    yield "compare_posteriors", (18, 60, 300), on_dots(gz.compare_posteriors)
    yield "diagnose", (30, 300), on_tree(partial(gz.diagnose, **QUIET))
    yield "orient", (30, 150), on_dots(gz.orient)
    yield "perceive", (15, 39, 150), on_dots(gz.perceive)
    yield "group, contours", (12, 60, 300), on_dots(gz.group, objects=gz.Contour())
    yield "fit", (20, 6000), fitting
    yield "parts", (120, 480), lambda n: partial(gz.parts, gz.outline(gz.silhouette("animal"), n))
    yield (
        "complete",
        (120, 480),
        lambda n: partial(gz.complete, gz.outline(gz.silhouette("animal"), n, occluded=(0, 9))),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, sizes, prepare in jobs(Path(folder)):
            if sys.argv[1:] and name.split(",")[0] not in sys.argv[1:]:
                continue
            for n in sizes[:2]:  # the second size may take another route
                prepare(n)()
            print(f"{name:22}", "; ".join(f"{n:,}: {shown(timed(prepare(n))[1])}" for n in sizes), flush=True)
