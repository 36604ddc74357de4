"""Simulation-based calibration (Talts et al. 2018): draw from the prior, fit, and rank the truth among the draws.

If the sampler and the model are right, every rank is uniform.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from gestaltzoo.comparisons.replicates import UNCOMPILED
from gestaltzoo.displays.checks import whole_number
from gestaltzoo.displays.labels import group_sizes
from gestaltzoo.displays.types import Floats, Ints, Seed
from gestaltzoo.inference.collapsed.route import draws_of
from gestaltzoo.inference.groupings.sweeps import log_joints
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.result import Result, recorded
from gestaltzoo.inference.results.tables import Section, Table
from gestaltzoo.inference.running.pool import in_parallel
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tempered.route import model_of
from gestaltzoo.inference.tree.regrowing import regrown_tree
from gestaltzoo.models.contract import ObjectClass, with_model
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.processes import as_prior

LEVEL = 0.005  # the chance that a sound sampler fails, over all the quantities
DRAWS = 100


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibration(Result):
    """`ranks` holds, for each quantity, the truth's rank in each run's posterior, from 0 to 1."""

    ranks: dict[str, Floats]

    @property
    def p_values(self) -> dict[str, float]:
        """For each quantity, the Kolmogorov-Smirnov test that its ranks are uniform."""
        return {name: float(stats.kstest(ranks, "uniform").pvalue) for name, ranks in self.ranks.items()}

    @property
    def threshold(self) -> float:
        return LEVEL / len(self.ranks)

    @property
    def passed(self) -> bool:
        return min(self.p_values.values()) > self.threshold

    @property
    def verdict(self) -> str:
        if self.passed:
            return f"Calibration passed over {self.settings['runs']} runs: use the model and the sampler as they are."
        failed = ", ".join(name for name, p in self.p_values.items() if p <= self.threshold)
        return (
            f"Calibration failed for {failed}. Do not use these posteriors: check that the prior is the one that makes "
            "the data, and that the class's `logp`, `random` and `log_marginal` describe one model."
        )

    def sections(self) -> list[Section]:
        rows = [
            (name, f"{self.ranks[name].mean():.2f}", f"{np.mean(abs(self.ranks[name] - 0.5) < 0.45):.0%}", f"{p:.2g}")
            for name, p in self.p_values.items()
        ]
        title = f"The truth's rank in each posterior. A p below {self.threshold:.2g} fails."
        return [Table(title, ("quantity", "mean rank", "in 90% interval", "p"), rows)]

    def _summary(self) -> dict[str, Any]:
        return {"passed": self.passed, "p_values": self.p_values}


def calibrate(
    objects: ObjectClass,
    n_dots: int = 8,
    runs: int = 100,
    *,
    alpha: Any = None,
    prior: GroupingPrior | None = None,
    truth: ObjectClass | None = None,
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
) -> Calibration:
    """Calibrate SMC on one object's PyMC model or, given `alpha` or `prior`, SMC over groupings and the fast score.

    Parameters
    ----------
    objects
        The class that is fitted. Whatever it leaves out is fixed as for `n_dots` dots on the unit circle.
    n_dots, runs
        The size of each simulated display, and how many there are.
    truth
        The class that makes the displays, by default `objects`. Give another to see what a wrong prior does.
    """
    n_dots, runs, seed = whole_number("n_dots", n_dots, 2), whole_number("runs", runs, 10), as_seed(random_seed)
    turns = np.linspace(0, 2 * np.pi, max(n_dots, 8), endpoint=False)
    circle, rng = np.column_stack((np.cos(turns), np.sin(turns))), np.random.default_rng(seed)
    fitted, source = (with_model(Problem.of(circle, each).objects) for each in (objects, truth or objects))
    if alpha is None and prior is None:
        simulated, rank = _objects(source, n_dots, runs, rng), partial(_rank_parameters, fitted)
    else:
        prior = as_prior(prior, alpha)
        simulated, rank = _groupings(source, n_dots, runs, prior, rng), partial(_rank_grouping, fitted, prior)
    tasks = [(*each, seed) for each, seed in zip(simulated, rng.integers(2**32, size=runs).tolist(), strict=True)]
    found = in_parallel(rank, tasks, cores, "Calibrating", progressbar)
    settings = recorded(
        objects=repr(fitted),
        truth=repr(source),
        n_dots=n_dots,
        runs=runs,
        **(prior.settings if prior else {"alpha": None}),
        random_seed=seed,
    )
    return Calibration(ranks={name: np.array([each[name] for each in found]) for name in found[0]}, settings=settings)


def _from_prior(objects: ObjectClass, n: int, rng: np.random.Generator) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """For `n` objects: the PyMC model's variables, and the parameters that `random` takes."""
    import pymc as pm

    with pm.Model(coords={"object": np.arange(n), "axis": ["x", "y"]}, model=None) as model:
        parameters = objects.prior()
    variables = {variable.name: variable for variable in model.deterministics or model.free_RVs}
    drawn = iter(pm.draw([*variables.values(), *parameters.values()], random_seed=rng, **UNCOMPILED))
    return {name: next(drawn) for name in variables}, {name: next(drawn) for name in parameters}


def _objects(objects: ObjectClass, n_dots: int, runs: int, rng: np.random.Generator) -> list[tuple[Floats, Any]]:
    import pytensor.tensor as pt

    from gestaltzoo.models.hypotheses import draw_groups, groups_logp

    variables, parameters = _from_prior(objects, runs, rng)
    owners = np.repeat(np.arange(runs), n_dots)
    dots = draw_groups(objects, parameters, owners, rng)
    if objects.independent:
        logps = objects.logp(
            pt.as_tensor(dots), **{name: pt.as_tensor(each[owners]) for name, each in parameters.items()}
        )
    else:
        given = {name: pt.as_tensor(each) for name, each in parameters.items()}
        logps = pt.stack(groups_logp(objects, given, owners, pt.as_tensor(dots)))
    variables["log likelihood"] = logps.eval(**UNCOMPILED).reshape(runs, -1).sum(axis=1)
    return [(dots[owners == run], {name: each[run] for name, each in variables.items()}) for run in range(runs)]


def _groupings(
    objects: ObjectClass, n_dots: int, runs: int, prior: GroupingPrior, rng: np.random.Generator
) -> list[tuple[Floats, Any]]:
    from gestaltzoo.models.hypotheses import draw_groups

    _, parameters = _from_prior(objects, runs * n_dots, rng)
    simulated = []
    for run in range(runs):
        labels = prior.random(n_dots, rng)
        simulated.append((draw_groups(objects, parameters, run * n_dots + labels, rng), labels))
    return simulated


def _rank(truth: float, draws: Floats, rng: np.random.Generator) -> float:
    """Uniform on (0, 1) if the truth is one more draw. Ties are broken at random."""
    tied = np.isclose(draws, truth, rtol=1e-9, atol=0)
    return float(((draws < truth)[~tied].sum() + rng.random() * (tied.sum() + 1)) / (len(draws) + 1))


def _rank_parameters(objects: ObjectClass, task: tuple[Floats, dict[str, Floats], int]) -> dict[str, float]:
    from gestaltzoo.inference.tempered.sampler import smc

    (dots, truths, seed), rng = task, np.random.default_rng((task[2], 1))
    model = model_of(Problem(dots, objects), np.zeros(len(dots), dtype=np.int64))
    idata = smc(model, chains=4, draws=DRAWS // 4, target_se=None, random_seed=seed, progressbar=False, cores=1).idata
    assert idata is not None
    posterior = {str(name): each.to_numpy()[:, :, 0] for name, each in idata["posterior"].to_dataset().items()}
    posterior["log likelihood"] = idata["log_likelihood"]["dots"].to_numpy().reshape(4, DRAWS // 4, -1).sum(axis=2)
    ranks = {}
    for name, truth in truths.items():
        if name in posterior and posterior[name].shape[2:] == truth.shape:
            for index in np.ndindex(truth.shape):
                ranks[f"{name}{list(index) if index else ''}"] = _rank(
                    truth[index].item(), posterior[name][:, :, *index].ravel(), rng
                )
    return ranks


def _rank_grouping(objects: ObjectClass, prior: GroupingPrior, task: tuple[Floats, Ints, int]) -> dict[str, float]:
    (dots, labels, seed), rng = task, np.random.default_rng((task[2], 1))
    problem = Problem(dots, objects)
    guide = regrown_tree(problem, prior, "all")  # simulated parts lie on no outline, so they have no neighbours
    draws = draws_of(problem, prior, Run(seed, False, 1, {"chains": 10, "draws": DRAWS // 10}), guide)
    groupings = np.vstack((labels, draws))
    quantities = {
        "number of groups": groupings.max(axis=1),
        "largest group": group_sizes(groupings).max(axis=1),
        "first dot's group": (groupings == groupings[:, :1]).sum(axis=1),
        "log joint": log_joints(problem.scores, prior.table(problem.n), groupings[:, problem.order]),
    }
    return {name: _rank(values[0], values[1:], rng) for name, values in quantities.items()}
