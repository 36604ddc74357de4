"""Displays drawn from a fitted model, and the label-free statistics that a posterior predictive check compares."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Evidence
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.running.progress import quiet_pymc
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tempered import route as tempered
from gestaltzoo.models.contract import ObjectClass

REPLICATES = 400
MOST_GROUPS = 20
UNCOMPILED = {"mode": "FAST_COMPILE"}
STATISTICS = ("nearest neighbour", "closest pairs", "distance from centre", "alignment")


def statistics(points: Floats) -> Floats:
    """`STATISTICS` of at least three dots. They are robust, since a vague prior's empty objects throw dots far out.

    They are the median distance to the nearest dot; its tenth percentile over that median; the median distance from
    the median dot; and the mean cos² of the angle that a dot makes with its two nearest, which is 1 along a line.
    """
    distances, nearest = KDTree(points).query(points, 3)
    low, middle = np.quantile(distances[:, 1], [0.1, 0.5])
    arms = (points[nearest[:, 1:]] - points[:, None]) @ np.array([1, 1j])
    reach = np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1))
    return np.array(
        [middle, low / (middle or 1), reach, np.mean(np.cos(np.angle(arms[:, 0] * arms[:, 1].conj())) ** 2)]
    )


def replicates(result: Evidence, run: Run) -> Floats | None:
    """Displays (400, N, 2) from the posterior. For a `Grouping`, they are given its most probable grouping."""
    problem = result.problem
    if problem is None or problem.n < 3 or not isinstance(problem.objects, ObjectClass):
        return None
    if problem.objects.explains != "dots" or (
        not problem.objects.independent and isinstance(result.hypothesis, int) and result.hypothesis > 1
    ):
        return None
    if not isinstance(result, Grouping):
        assert result.hypothesis is not None
        if result.idata is None or result.sampler == "collapsed":
            given = (
                problem.hypothesis(result.hypothesis, None) if isinstance(result.hypothesis, int) else result.hypothesis
            )
            result = tempered.labels(problem, given, replace(run, options={"chains": 8, "target_se": None}))
        return _drawn(problem, result, run.seed)
    if result.labels.max() >= MOST_GROUPS:
        return None
    displays = np.empty((REPLICATES, problem.n, 2))
    for label in range(result.labels.max() + 1):
        part = replace(problem, points=problem.points[result.labels == label])
        own = Run(run.stream(label), False, run.cores, {"chains": 4, "target_se": None})
        displays[:, result.labels == label] = _drawn(
            part, tempered.labels(part, np.zeros(part.n, np.int64), own), own.seed
        )
    return displays


def _drawn(problem: Problem, fitted: Evidence, seed: int) -> Floats:
    import pymc as pm

    assert fitted.idata is not None
    assert fitted.hypothesis is not None
    sizes = fitted.idata["posterior"].sizes
    thinned = fitted.idata.isel(draw=slice(max(-(-REPLICATES // sizes["chain"]), sizes["chain"])))
    with quiet_pymc():
        drawn = pm.sample_posterior_predictive(
            thinned,
            tempered.model_of(problem, fitted.hypothesis),
            random_seed=seed,
            progressbar=False,
            compile_kwargs=UNCOMPILED,
        )
    displays = np.asarray(drawn["posterior_predictive"]["dots"]).swapaxes(0, 1).reshape(-1, problem.n, 2)
    return displays[np.arange(REPLICATES) % len(displays)]
