"""The answers of BIC and of Laplace's method."""

from collections.abc import Sequence

from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.em.bic import STARTS, Frame, Maximum
from gestaltzoo.inference.em.laplace import Laplace
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.running.progress import rehearsed
from gestaltzoo.inference.running.run import Run

FLOOR_NOTE = "BIC's floor on the covariances (1/N of the display's) binds."
LAPLACE_NOTE = "Laplace's method sees one mode, and can be several nats low where K is more than the dots need."
WATCHED = 50_000  # dots x K², past which progress is shown


def _frame(problem: Problem, run: Run) -> Frame:
    prior = problem.objects.conjugate_prior
    return Frame(problem.points, bool(prior and prior.circular), run.options.get("floor", True))


def _by_bic(problem: Problem, hypothesis: int | Ints, best: Maximum, run: Run) -> Evidence:
    settings = {"log_likelihood": best.log_likelihood, "floor_binds": best.floor_binds, **run.options}
    return Evidence.approximate(
        problem, hypothesis, "bic", best.log_evidence, *[FLOOR_NOTE] * best.floor_binds, **settings
    )


def bic_components(problem: Problem, ks: Sequence[int], run: Run) -> Count:
    frame, starts = _frame(problem, run), run.options.get("starts", STARTS)
    shown = run.progressbar and problem.n * ks[-1] ** 2 > WATCHED
    found = rehearsed("Fitting mixtures", shown, problem, lambda each: frame.fit(each.points, ks[-1], starts))
    return Count.of([_by_bic(problem, k, found[k - 1], run) for k in ks], "bic")


def bic_labels(problem: Problem, labels: Ints, run: Run) -> Evidence:
    return _by_bic(problem, labels, _frame(problem, run).fit_groups(problem.points, labels), run)


def laplace_components(problem: Problem, ks: Sequence[int], run: Run) -> Count:
    shown = run.progressbar and problem.n * ks[-1] ** 2 > WATCHED
    values = rehearsed("Fitting mixtures", shown, problem, lambda each: Laplace(each).of_mixtures(ks[-1]))
    found = [Evidence.approximate(problem, k, "laplace", values[k - 1], *[LAPLACE_NOTE] * (k > 1)) for k in ks]
    return Count.of(found, "laplace")


def laplace_labels(problem: Problem, labels: Ints, run: Run) -> Evidence:
    return Evidence.approximate(problem, labels, "laplace", Laplace(problem).of_groups(labels))
