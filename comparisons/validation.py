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
from gestaltzoo.displays.types import Floats, Seed
from gestaltzoo.inference import engines
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.questions.components import usual_k_max
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.results.result import Result, recorded
from gestaltzoo.inference.results.tables import Section, Table, counted, probability, with_error
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tempered.route import model_of
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.contract import ObjectClass, with_model
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.processes import as_prior

if TYPE_CHECKING:
    import xarray as xr

KEPT = ("log_evidence", "se", "method", "sampler", "reliable", "notes")  # of the full posterior


@dataclass(frozen=True, eq=False)
class Routes:
    """What every route says about one object class."""

    counts: dict[str, Count]
    """By route, the most trusted first. One that cannot reach every K holds those that it can."""
    seconds: dict[str, Floats]
    """By method, the time for each K."""
    full: Evidence | None
    """log p(D) over all groupings, unless the display is too large even to sample."""
    tree: Tree

    @property
    def complete(self) -> dict[str, Count]:
        """The routes that reach every K, the reference first."""
        k_max = len(self.counts["bhc"].evidences)
        return {method: each for method, each in self.counts.items() if len(each.evidences) == k_max}

    def most_trusted(self, k: int) -> str:
        """The exact sum if it reaches this K, and otherwise SMC."""
        return next(route for route, each in self.counts.items() if k <= len(each.evidences))

    def reference(self, k: int) -> Evidence:
        return self.counts[self.most_trusted(k)].evidences[k - 1]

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
                "reference" if row["route"] == self.routes[row["objects"]].most_trusted(row["k"])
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
            (name, each.full.sampler or each.full.method, with_error(each.full.log_evidence, each.full.se),
             f"{each.tree.log_evidence:.3f}", f"{each.tree_share:.3g}")
            for name, each in self.routes.items()
            if each.full
        ]  # fmt: skip
        ks = [f"K = {k}" for k in range(1, self.settings["k_max"] + 1)]
        prior = next(iter(self.routes.values())).tree.prior
        share_title = f"The greedy tree's share of the posterior over all groupings, under {prior}"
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
    alpha: Any = None,
    *,
    prior: GroupingPrior | None = None,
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
    alpha, prior, neighbors
        The tree's settings, as in `group`.
    """
    problems, prior = rivals(dots, objects), as_prior(prior, alpha)
    run, first = Run(as_seed(random_seed), progressbar, cores, {}), next(iter(problems.values()))
    engines.TEMPERED.require(first)
    k_max = first.components(max(map(usual_k_max, problems.values())) if k_max is None else k_max, "k_max")
    engines.TEMPERED.require(first, k_max)
    trees = {name: Tree.build(each, prior, neighbors) for name, each in problems.items()}

    routes = {}
    with progress("Validating", progressbar, len(problems) * sum(range(k_max + 1))) as tick:
        for name, problem in problems.items():
            timed: dict[str, list[tuple[Evidence, float]]] = {}
            for k in range(1, k_max + 1):
                for route, engine in _routes_of(problem, k, k_max).items():
                    options = {"alpha": prior, "neighbors": neighbors} if engine is engines.TREE else {}
                    timed.setdefault(route, []).append(_timed(problem, engine, k, replace(run, options=options)))
                tick(k)
            routes[name] = Routes(
                counts={route: Count.of([e for e, _ in cells], cells[-1][0].method) for route, cells in timed.items()},
                seconds={route: np.array([seconds for _, seconds in cells]) for route, cells in timed.items()},
                full=_full_posterior(problem, prior, run),
                tree=trees[name],
            )
    notes = [
        f"{name.capitalize()}: {note}"
        for name, each in routes.items()
        for m in ("smc", "collapsed", "bic")
        if m in each.counts
        for note in each.counts[m].notes
    ]
    priors = {name: repr(problem.objects) for name, problem in problems.items()}
    settings = recorded(objects=priors, k_max=k_max, **prior.settings, neighbors=neighbors, random_seed=run.seed)
    return Validation(points=first.points, routes=routes, notes=tuple(notes), settings=settings)


def _routes_of(problem: Problem, k: int, k_max: int) -> dict[str, engines.Engine]:
    """The routes that reach this K, the most trusted first. Sums of approximate scores go by the name of Laplace."""
    exact, objects = not problem.objects.caveats, with_model(problem.objects)
    reaches = {
        "exact": exact and engines.is_summable(problem, k),
        "tempered": objects.independent or k == 1,
        "collapsed": exact and not engines.is_summable(problem, k_max),
        "bic": engines.BIC.takes(objects),
        "laplace": engines.LAPLACE.takes(objects) or not exact,
        "bhc": True,
    }
    return {"smc" if name == "tempered" else name: engines.ENGINES[name] for name in reaches if reaches[name]}


def _full_posterior(problem: Problem, prior: GroupingPrior, run: Run) -> Evidence | None:
    if not engines.is_samplable(problem):
        return None
    found = engines.for_sums(problem).groupings(problem, prior, run)
    return Evidence(**{name: getattr(found, name) for name in KEPT})


def _timed(problem: Problem, engine: engines.Engine, k: int, run: Run) -> tuple[Evidence, float]:
    """One evidence and the seconds it took, leaving out compilation."""
    if engine is engines.TEMPERED:
        from gestaltzoo.inference.tempered.sampler import compile_ahead

        compile_ahead(model_of(problem, problem.hypothesis(k, None)), run.progressbar)
    else:
        engine.components(replace(problem, points=problem.points[: max(k, 4)]), [k], run)
    start = time.perf_counter()
    (evidence,) = engine.components(problem, [k], run).evidences
    return evidence, time.perf_counter() - start
