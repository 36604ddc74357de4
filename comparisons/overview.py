"""Both comparisons and the diagnostics, for one page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from gestaltzoo.comparisons.diagnostics import Diagnosis, diagnose
from gestaltzoo.comparisons.objects import ObjectComparison, compare_objects
from gestaltzoo.comparisons.posteriors import PosteriorComparison, compare_posteriors
from gestaltzoo.comparisons.rivals import rivals
from gestaltzoo.displays.checks import one_of
from gestaltzoo.displays.types import Seed
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.results.result import Result, recorded
from gestaltzoo.inference.results.tables import Section
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import NEIGHBORS
from gestaltzoo.models.contract import ObjectClass, with_model
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.processes import as_prior


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """The object classes compared; then, for the best of them, the two posteriors and the checks on the full one."""

    objects: ObjectComparison | None
    posteriors: PosteriorComparison
    diagnosis: Diagnosis

    @property
    def parts(self) -> dict[str, Result]:
        return {name: part for name in ("objects", "posteriors", "diagnosis") if (part := getattr(self, name))}

    @property
    def verdict(self) -> str:
        return " ".join(part.verdict for part in self.parts.values())

    def sections(self) -> list[Section]:
        return [section for part in self.parts.values() for section in part.sections()]

    dims: ClassVar = ObjectComparison.dims

    def record(self) -> dict[str, Any]:
        record = self.objects.record() if self.objects else {}
        reliable = record.get("reliable", True) and self.posteriors.reliable
        return record | self.posteriors.record() | {"reliable": reliable, "checks_passed": self.diagnosis.passed}

    def _summary(self) -> dict[str, Any]:
        return {name: part._summary() for name, part in self.parts.items()}


def compare(
    dots: ArrayLike,
    objects: ObjectClass | Sequence[ObjectClass] | None = None,
    k: int | None = None,
    k_max: int | None = None,
    alpha: Any = None,
    *,
    prior: GroupingPrior | None = None,
    method: str = "auto",
    neighbors: str = "delaunay",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
) -> Comparison:
    """Run `compare_objects`, and then `compare_posteriors` and `diagnose` for the class that wins.

    With one class, the first step is left out.
    """
    problems, run = rivals(dots, objects), Run(as_seed(random_seed), progressbar, cores, {})
    prior, neighbors = as_prior(prior, alpha), one_of("neighbors", neighbors, NEIGHBORS)
    classes = [with_model(problem.objects) for problem in problems.values()]
    with progress("Comparing", progressbar):
        several = len(classes) > 1
        by_class = compare_objects(dots, classes, k, k_max, method=method, **run.arguments) if several else None
        best = with_model(problems[by_class.best].objects) if by_class else classes[0]
        posteriors = compare_posteriors(dots, best, prior=prior, method=method, neighbors=neighbors, **run.arguments)
        diagnosis = diagnose(posteriors.full, **run.arguments)
    priors = {name: repr(problem.objects) for name, problem in problems.items()}
    return Comparison(
        objects=by_class, posteriors=posteriors, diagnosis=diagnosis,
        notes=tuple(dict.fromkeys((*(by_class.notes if by_class else ()), *posteriors.notes))),
        settings=recorded(objects=priors, **prior.settings, method=method, neighbors=neighbors, random_seed=run.seed),
    )  # fmt: skip
