"""The table of engines: what each one answers, what it takes, its limits and its cost. "auto" chooses from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.collapsed import route as collapsed
from gestaltzoo.inference.em import route as em
from gestaltzoo.inference.exact import route as exact
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tempered import route as tempered
from gestaltzoo.inference.tree import route as tree
from gestaltzoo.models.contract import ObjectClass, ScoredClass, with_model
from gestaltzoo.models.priors.contract import GroupingPrior

ANY_SIZE = 2_000_000
SMC_OPTIONS = ("draws", "chains", "particles", "target_se")
PATIENCE = 4e6  # microseconds that "auto" spends on scores before it settles for the tree's bound
SAMPLED_COUNT = 3_000  # dots up to which "auto" samples, if the class has Laplace's method to fall back on


@dataclass(frozen=True)
class Engine:
    """One way to answer. A question that it cannot answer has None."""

    name: str
    method: str
    """What users call it. The two kinds of SMC share a name, and `collapsed=True` picks the one over groupings."""
    most_dots: int
    most_components: int
    takes: Callable[[ScoredClass], bool]
    options: tuple[str, ...]
    of_components: Callable[[Problem, Sequence[int], Run], Count]
    of_labels: Callable[[Problem, Ints, Run], Evidence] | None = None
    of_groupings: Callable[[Problem, GroupingPrior, Run], Grouping] | None = None

    def require(self, problem: Problem, k: int | None = None) -> None:
        """Refuse, before any work, what is past a limit. One object, or `k` = 1, needs no sum over groupings."""
        if not self.takes(problem.objects):
            others = [each.method for each in ENGINES.values() if each.takes(problem.objects)]
            raise InputError(
                f"Method {self.method!r} does not take {problem.objects.name} objects; use one of "
                f"{', '.join(map(repr, dict.fromkeys(others)))}."
            )
        if problem.n > self.most_dots and not (k == 1 and self in (EXACT, COLLAPSED)):
            larger = [each for each in ENGINES.values() if each.takes(problem.objects) and problem.n <= each.most_dots]
            usable = [each.method for each in larger if (k and each is not BIC) or each.of_groupings]
            raise InputError(
                f"Method {self.method!r} takes at most {self.most_dots:,} dots, and this display has {problem.n:,}; "
                f"use method {' or '.join(map(repr, dict.fromkeys(usable)))}."
            )
        if k is not None and k > self.most_components:
            raise InputError(
                f"Method {self.method!r} takes at most {self.most_components} components; group has no such limit."
            )

    def _is_the_score(self, problem: Problem) -> bool:
        """For a class whose fast score is Laplace's approximation, that method is the sum of those scores."""
        return self.name == problem.objects.score_is == "laplace"

    def components(self, problem: Problem, ks: Sequence[int], run: Run) -> Count:
        """log p(D | K) for each of `ks`, which ascend."""
        run.check(self.method, self.options)
        if self._is_the_score(problem):
            found = for_sums(problem, ks[-1]).components(problem, ks, run)
            return found.called("laplace")
        self.require(problem, ks[-1])
        return self.of_components(problem, ks, run)

    def labels(self, problem: Problem, labels: Ints, run: Run) -> Evidence:
        """log p(D | grouping)."""
        run.check(self.method, [name for name in self.options if name != "starts"])
        if self.of_labels is None:
            raise InputError("A given grouping needs no sum over groupings; use method 'exact'.")
        if self._is_the_score(problem):
            return replace(EXACT.labels(problem, labels, run), method="laplace")
        self.require(problem, 1)
        return self.of_labels(problem, labels, run)

    def groupings(self, problem: Problem, prior: GroupingPrior, run: Run) -> Grouping:
        """The posterior over groupings."""
        assert self.of_groupings is not None
        self.require(problem)
        return self.of_groupings(problem, prior, run)


def _any(objects: ScoredClass) -> bool:
    return True


def _has_model(objects: ScoredClass) -> bool:
    return isinstance(objects, ObjectClass)


def _gaussian(objects: ScoredClass) -> bool:
    return objects.conjugate_prior is not None


# The exact sum triples in time and doubles in memory with each dot. At 20,000 dots, the log likelihoods of SMC's draws
# take 1.3 GB.
EXACT = Engine("exact", "exact", 24, 200, _any, (), exact.components, exact.labels, exact.groupings)
COLLAPSED = Engine("collapsed", "smc", 20_000, 50, _any, SMC_OPTIONS, collapsed.components, None, collapsed.groupings)
TEMPERED = Engine("tempered", "smc", 20_000, 50, _has_model, SMC_OPTIONS, tempered.components, tempered.labels)
BIC = Engine("bic", "bic", ANY_SIZE, 100, _gaussian, ("floor", "starts"), em.bic_components, em.bic_labels)
LAPLACE = Engine("laplace", "laplace", ANY_SIZE, 100, _gaussian, (), em.laplace_components, em.laplace_labels)
TREE = Engine("bhc", "bhc", ANY_SIZE, 200, _any, ("alpha", "neighbors"), tree.components, None, tree.groupings)
ENGINES = {each.name: each for each in (EXACT, COLLAPSED, TEMPERED, BIC, LAPLACE, TREE)}
METHODS = ("auto", *dict.fromkeys(each.method for each in ENGINES.values()))


def exact_microseconds(problem: Problem, k: int | None) -> float:
    """For `k` components, or the whole posterior: 2^N scores, and for more than two groups 3^N products as well."""
    if k == 1 or problem.n > EXACT.most_dots:
        return 0.0 if k == 1 else float("inf")
    products = 0.0 if k == 2 else 1e-4 if k else 3e-4
    return float(2**problem.n * (problem.objects.cost + 0.01) + 3**problem.n * products)


def collapsed_microseconds(problem: Problem, k: int | None) -> float:
    """The same for SMC over groupings on a small display, where its error is about 0.01 nats."""
    return (1.5e4 if k else 4e4) + 1500 * problem.n * problem.objects.cost


def is_summable(problem: Problem, k: int | None = None) -> bool:
    """Whether the exact sum is worth waiting for, where it is the reference."""
    return exact_microseconds(problem, k) <= PATIENCE


def for_sums(problem: Problem, k: int | None = None) -> Engine:
    """The quicker way to sum over all groupings, for `k` components or for the whole posterior."""
    return EXACT if exact_microseconds(problem, k) <= collapsed_microseconds(problem, k) else COLLAPSED


def is_samplable(problem: Problem) -> bool:
    """Whether the whole posterior is quick: up to 1,000 dots with a Gaussian's score, and fewer with slower ones."""
    return is_summable(problem) or problem.n <= 1000 * (0.03 / problem.objects.cost) ** 0.8


def named(method: str, run: Run, automatic: Engine) -> tuple[Engine, Run]:
    """The engine that a user's `method` and options name, or for "auto" the one given; and the options for it.

    "auto" takes the options of SMC, which any other engine that it chooses leaves aside.
    """
    options = dict(run.options)
    if one_of("method", method, METHODS) not in ("auto", "smc"):
        return ENGINES[method], run
    run.check(method, (*SMC_OPTIONS, "collapsed"))
    if method == "auto" and automatic.method != "smc":
        return automatic, replace(run, options={})
    over_groupings = options.pop("collapsed", method == "auto" and automatic is COLLAPSED)
    return COLLAPSED if over_groupings else TEMPERED, replace(run, options=options)


def for_count(problem: Problem, k: int) -> Engine:
    """What "auto" takes for 1..`k` components."""
    return LAPLACE if k > 1 and problem.n > SAMPLED_COUNT and _gaussian(problem.objects) else for_sums(problem, k)


def for_evidence(problem: Problem, hypothesis: int | Ints) -> Engine:
    """What "auto" takes for one hypothesis. Past the exact sum it samples the PyMC model, for the parameters' sake."""
    modelled = isinstance(problem.objects, ObjectClass)
    if not isinstance(hypothesis, int):
        return TEMPERED if modelled and problem.objects.caveats else EXACT
    if is_summable(problem, hypothesis):
        return for_sums(problem, hypothesis)
    engine = for_count(problem, hypothesis)
    return TEMPERED if engine is COLLAPSED and modelled and with_model(problem.objects).independent else engine
