"""The main job: every fast route set against the best answer there is."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.comparisons.rivals import rivals
from gestaltzoo.comparisons.verdicts import Check, count_checks, overall, shape_checks, yardstick
from gestaltzoo.displays.checks import number_above
from gestaltzoo.displays.types import Floats, Seed
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.results.result import Result, recorded
from gestaltzoo.inference.results.tables import Section, Table, counted, probability, with_error
from gestaltzoo.inference.routes.components import by_method, require_components, require_model
from gestaltzoo.inference.routes.evidence import as_count, usual_k_max
from gestaltzoo.inference.routes.group import quick_limit, total_evidence
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import ALPHA, Tree
from gestaltzoo.models.contract import ObjectClass

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False)
class Routes:
    """What every route says about one object class."""

    counts: dict[str, Count]
    """By method. Past the exact limit, a route that sums over all groupings holds K = 1 alone."""
    seconds: dict[str, Floats]
    """By method, the time for each K."""
    full: Evidence | None
    """log p(D | alpha) over all groupings, unless the display is too large even to sample."""
    tree: Tree

    @property
    def complete(self) -> dict[str, Count]:
        """The routes that reach every K, the reference first."""
        k_max = len(self.counts["smc"].evidences)
        return {method: each for method, each in self.counts.items() if len(each.evidences) == k_max}

    def reference(self, k: int) -> Evidence:
        """The exact evidence if there is one, and otherwise SMC's."""
        return next(each.evidences[k - 1] for each in self.counts.values() if k <= len(each.evidences))

    @property
    def tree_share(self) -> float:
        """The share of the posterior over groupings that is consistent with the tree."""
        return math.exp(min(self.tree.log_evidence - self.full.log_evidence, 0.0)) if self.full else math.nan


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Result):
    """Each route's evidence for each object class and K, and whether the approximations change the conclusion."""

    points: Floats
    routes: dict[str, Routes]
    """By the object class's name."""

    @property
    def checks(self) -> list[Check]:
        """Each approximation's conclusions, against the reference's."""
        counts = {name: routes.complete for name, routes in self.routes.items()}
        return [check for name, each in counts.items() for check in count_checks(name, each)] + shape_checks(counts)

    @property
    def changes_conclusion(self) -> bool:
        """Whether some approximation picks another K, or another object class, than the reference does."""
        return any(check.changes for check in self.checks)

    @property
    def reliable(self) -> bool:
        """Whether the reference can be trusted."""
        return all(next(iter(routes.complete.values())).reliable for routes in self.routes.values())

    @property
    def verdict(self) -> str:
        return overall(self.checks, self.reliable)

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {
                "objects": name, "k": k, "route": method, "log_evidence": evidence.log_evidence, "se": evidence.se,
                "error": evidence.log_evidence - routes.reference(k).log_evidence, "reliable": evidence.reliable,
                "p_k": each.probabilities[k - 1] if method in routes.complete else math.nan,
                "seconds": routes.seconds[method][k - 1],
            }
            for name, routes in self.routes.items()
            for k in range(1, self.settings["k_max"] + 1)
            for method, each in routes.counts.items()
            for evidence in each.evidences[k - 1 : k]
        ]  # fmt: skip

    @property
    def table(self) -> xr.Dataset:
        """`log_evidence`, `se`, `error`, `p_k` and `seconds`, by `objects`, `k` and `route`."""
        import pandas as pd

        return pd.DataFrame(self._rows()).drop(columns="reliable").set_index(["objects", "k", "route"]).to_xarray()

    def sections(self) -> list[Section]:
        evidences = [
            (
                row["objects"], str(row["k"]), row["route"], f"{row['log_evidence']:.3f}",
                "" if math.isnan(row["se"]) else f"{row['se']:.3f}" + ("" if row["reliable"] else "?"),
                "reference" if row["route"] == self.routes[row["objects"]].reference(row["k"]).method
                else f"{row['error']:+.3f}",
                f"{row['seconds']:.4f}",
            )
            for row in self._rows()
        ]  # fmt: skip
        counts = [
            (name, method, *map(probability, each.probabilities), str(each.k))
            for name, routes in self.routes.items()
            for method, each in routes.complete.items()
        ]
        shares = [
            (name, each.full.method, with_error(each.full.log_evidence, each.full.se), f"{each.tree.log_evidence:.3f}",
             f"{each.tree_share:.3g}")
            for name, each in self.routes.items()
            if each.full
        ]  # fmt: skip
        ks = [f"K = {k}" for k in range(1, self.settings["k_max"] + 1)]
        share_title = (
            f"The greedy tree's share of the posterior over all groupings, at alpha = {self.settings['alpha']:g}"
        )
        return [
            Table(
                f"Log evidence of K components for {counted(len(self.points), 'dot')}, in nats",
                ("objects", "K", "route", "log evidence", "se", "error", "seconds"), evidences, 3,
            ),
            Table("p(K) by each route", ("objects", "route", *ks, "best K"), counts, 2),
            *[Table(share_title, ("objects", "route", "all groupings", "in tree", "share"), shares, 2)] * bool(shares),
            yardstick([routes.counts for routes in self.routes.values()]),
            *(check.sentence for check in self.checks if check.sentence),
        ]  # fmt: skip

    dims: ClassVar = dict.fromkeys(("log_evidence", "se", "difference", "p_k"), ("objects", "route", "k")) | {
        "tree_share": ("objects",), "changes": ("approximation",), "shift": ("approximation",),
    }  # fmt: skip

    def record(self) -> dict[str, Any]:
        """`difference` is from the reference. `changes` and `shift` are over all of an approximation's conclusions."""
        record: dict[str, Any] = {name: {} for name in self.dims}
        for row in self._rows():
            for name, key in (("log_evidence",) * 2, ("se",) * 2, ("difference", "error"), ("p_k",) * 2):
                record[name].setdefault(row["objects"], {}).setdefault(row["route"], []).append(row[key])
        for method, changes, shift, _ in self.checks:
            record["changes"][method] = record["changes"].get(method, False) or changes
            record["shift"][method] = max(record["shift"].get(method, 0.0), shift)
        record["tree_share"] = {name: routes.tree_share for name, routes in self.routes.items()}
        return record | {"changes_conclusion": self.changes_conclusion, "reliable": self.reliable}

    def _summary(self) -> dict[str, Any]:
        return {
            "changes_conclusion": self.changes_conclusion,
            "reliable": self.reliable,
            "evidence": self._rows(),
            "p_k": {name: {m: c.probabilities for m, c in each.complete.items()} for name, each in self.routes.items()},
            "tree_share": {name: routes.tree_share for name, routes in self.routes.items()},
        }


def validate(
    dots: ArrayLike,
    objects: ObjectClass | Sequence[ObjectClass] | None = None,
    k_max: int | None = None,
    alpha: float = ALPHA,
    *,
    neighbors: str = "delaunay",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
) -> Validation:
    """Check the approximations against SMC on the PyMC models, and SMC against the exact answers.

    Parameters
    ----------
    dots
        An (N, 2) array, a DataFrame or what `read` returns.
    objects
        One object class or several. By default `Circular()` and `Elliptical()`.
    k_max
        The most components. By default 3, or one past the greedy tree's count if that is more than 3.
    alpha, neighbors
        The tree's settings, as in `group`.
    """
    problems, alpha = rivals(dots, objects), number_above("alpha", alpha, 0)
    run, first = Run(as_seed(random_seed), progressbar, cores, {}), next(iter(problems.values()))
    require_model(first)
    k_max = first.components(max(map(usual_k_max, problems.values())) if k_max is None else k_max, "k_max")
    require_components("smc", k_max)
    trees = {name: Tree.build(each.points, each.objects, alpha, neighbors) for name, each in problems.items()}

    routes = {}
    with progress("Validating", progressbar, len(problems) * sum(range(k_max + 1))) as tick:
        for name, problem in problems.items():
            methods = dict.fromkeys(_routes_of(problem.objects), run)
            methods["bhc"] = replace(run, options={"alpha": alpha, "neighbors": neighbors})
            timed: dict[str, list[tuple[Evidence, float]]] = {method: [] for method in methods}
            for k in range(1, k_max + 1):
                for method, its_run in methods.items():
                    sums = method == "exact" or method == problem.objects.score_is
                    if not sums or k == 1 or problem.n <= problem.exact_limit:
                        timed[method].append(_timed(problem, method, k, its_run))
                tick(k)
            routes[name] = Routes(
                counts={method: as_count(problem, method, [e for e, _ in cells]) for method, cells in timed.items()},
                seconds={method: np.array([seconds for _, seconds in cells]) for method, cells in timed.items()},
                full=total_evidence(problem, alpha, run) if problem.n <= quick_limit(problem) else None,
                tree=trees[name],
            )
    notes = [
        f"{name.capitalize()}: {note}"
        for name, each in routes.items()
        for m in ("smc", "bic")
        if m in each.counts
        for note in each.counts[m].notes
    ]
    priors = {name: repr(problem.objects) for name, problem in problems.items()}
    settings = recorded(objects=priors, k_max=k_max, alpha=alpha, neighbors=neighbors, random_seed=run.seed)
    return Validation(points=first.points, routes=routes, notes=tuple(notes), settings=settings)


def _routes_of(objects: ObjectClass) -> list[str]:
    """The routes besides the tree that a class has, the most trusted first."""
    if objects.score_is == "laplace":
        return ["smc", "laplace"]
    return ["exact", "smc"] + ["bic", "laplace"] * (objects.covariance is not None)


def _timed(problem: Problem, method: str, k: int, run: Run) -> tuple[Evidence, float]:
    """One evidence and the seconds it took, leaving out compilation."""
    if method == "smc":
        from gestaltzoo.inference.tempered.sampler import compile_ahead

        compile_ahead(problem.model(problem.hypothesis(k, None)), run.progressbar)
    else:
        by_method(replace(problem, points=problem.points[: max(k, 4)]), method, [k], run)
    start = time.perf_counter()
    (evidence,) = by_method(problem, method, [k], run)
    return evidence, time.perf_counter() - start
