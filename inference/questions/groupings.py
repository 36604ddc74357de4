"""`group`: the posterior over groupings."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import one_of
from gestaltzoo.displays.types import Seed
from gestaltzoo.inference import engines
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import NEIGHBORS
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.processes import as_prior

ENGINES = {"exact": engines.EXACT, "smc": engines.COLLAPSED, "bhc": engines.TREE}
OPTIONS = {"auto": engines.SMC_OPTIONS, "exact": (), "smc": engines.SMC_OPTIONS, "bhc": ("scores", "regrow")}


def group(
    dots: ArrayLike,
    objects: ScoredClass | None = None,
    alpha: Any = None,
    *,
    prior: GroupingPrior | None = None,
    method: str = "auto",
    neighbors: str = "delaunay",
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    **options: Any,
) -> Grouping:
    """The posterior over ways to group the dots (Froyen 2014, Eq. 3.7).

    Parameters
    ----------
    dots
        An (N, 2) array, a DataFrame or what `read` returns.
    objects
        The object class. By default `Elliptical()`.
    alpha
        The concentration of the Dirichlet process, by default 0.5. A larger one favours more groups. It may be a
        prior, such as `scipy.stats.gamma(2, scale=0.25)` or `pm.Gamma.dist(2, 4)`, which is integrated out.
    prior
        In place of `alpha`, any prior on groupings: `DirichletProcess`, `PitmanYor` or `FiniteMixtures`.
    method
        "exact" sums over all groupings, "smc" samples them, and "bhc" sums over those consistent with the greedy
        tree. "auto" takes the quicker of the first two, or the tree where neither is quick.
    neighbors
        The pairs that the tree may merge: "delaunay" or "all".
    options
        For "smc": `chains`, `particles`, `draws` and `target_se`. For "bhc": `scores="smc"` scores the tree's nodes
        again, by SMC on their PyMC models; and `regrow=True` searches past the greedy tree, for the classes that
        need it, as "auto" does.
    """
    problem, prior = Problem.of(dots, objects), as_prior(prior, alpha)
    run, neighbors = Run(as_seed(random_seed), progressbar, cores, options), one_of("neighbors", neighbors, NEIGHBORS)
    run.check(method, OPTIONS[one_of("method", method, list(OPTIONS))])
    engine = ENGINES.get(method) or (engines.for_sums(problem) if engines.is_samplable(problem) else engines.TREE)
    if engine is engines.TREE:
        own = options if method == "bhc" else {"regrow": True} if problem.objects.growing else {}
        run = replace(run, options={"neighbors": neighbors, **own})
    if random_seed is None and engine is not engines.COLLAPSED and options.get("scores") != "smc":
        run = replace(run, seed=0)  # so that what is worked out from draws is a function of the display alone
    return engine.groupings(problem, prior, run)
