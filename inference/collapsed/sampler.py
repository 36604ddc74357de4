"""The sums over groupings with each number of groups, for any object class and any size of display.

Let S(j) be the sum of Π w(n)·p(group) over the groupings with j groups. Any prior V(j)·Π w(n) has the evidence
Σ V(j)·S(j), so one run serves every number of components, or every alpha.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import number_above, whole_number
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.collapsed.chain import Chains, stages
from gestaltzoo.inference.collapsed.orders import even_orders, linked_orders
from gestaltzoo.inference.collapsed.planning import Plan, Survey, make_plan
from gestaltzoo.inference.groupings.scores import Scores
from gestaltzoo.inference.groupings.sweeps import gibbs_sweep
from gestaltzoo.inference.montecarlo import Estimate, pool_chains, pool_shares, run_chains, systematic
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.results.sample import Sample
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.priors.contract import PriorTable

CHAINS = 16
DRAWS = 250
UNSEEN = 0.25  # particles
BATCH = 1e4  # microseconds of work that are worth a call, and a thread, of their own
WATCHED = 5e5  # microseconds of work past which progress is shown


@dataclass(frozen=True, eq=False)
class Population:
    """Independent chains of weighted groupings, whose dots are in canonical order."""

    scores: Scores
    by_size: Floats
    chains: Chains
    bounds: Floats
    """(J + 1,): the part of S(j) that the greedy tree holds."""
    plan: Plan
    ends: Ints
    """The dots in play after each stage."""
    seed: int

    @property
    def settings(self) -> dict[str, Any]:
        return {"chains": len(self.chains.sizes), "particles": self.plan.particles}

    @property
    def least_se(self) -> float:
        """Chains that all dropped the same light particle agree, so the error is kept above what that may weigh."""
        return UNSEEN / (self.plan.particles * len(self.chains.sizes))

    def _joints(self, by_count: Floats) -> Floats:
        return np.asarray(self.chains.log_sums + by_count[: self.chains.log_sums.shape[2]])

    def estimate(self, by_count: Floats, at_least: float = -math.inf) -> Estimate:
        """The evidence under a prior with this log V. It is never put below what is known to be there."""
        found = pool_chains(self.log_evidences(by_count[None])[:, 0], self.least_se)
        by_count, doubts = by_count[: len(self.bounds)], found.doubts
        at_least = max(at_least, float(np.logaddexp.reduce(self.bounds + by_count)))
        if at_least > found.log_evidence + 4 * found.se + 1e-6:
            doubts += ("A greedy search alone found more evidence than the chains did; use more particles.",)
        planned = np.flatnonzero(self.plan.shares[-1, 1:] > self.plan.shares[-1, 0]) + 1
        unsettled = np.intersect1d(Survey(self.chains.log_sums[:, -1], by_count[None], self.bounds).unsettled, planned)
        if len(unsettled) and not doubts:
            doubts += (f"The chains disagree on groupings into {unsettled[0]}, which may matter; use more particles.",)
        return Estimate(max(found.log_evidence, at_least), found.se, doubts)

    def log_evidences(self, targets: Floats) -> Floats:
        """(chains, T): each chain's own estimate for each of `targets` (T, N + 1)."""
        return np.column_stack([np.logaddexp.reduce(self._joints(each)[:, -1], axis=1) for each in targets])

    def count_probabilities(self, by_count: Floats) -> tuple[Floats, Floats]:
        """p(1..N groups), and its standard error."""
        found, joints = np.zeros((2, self.scores.n)), self._joints(by_count)[:, -1, 1:]
        found[:, : joints.shape[1]] = pool_shares(joints)
        return found[0], np.maximum(found[1], self.least_se * np.sqrt(found[0] * (1 - found[0])))

    def sample(self, by_count: Floats, draws: int = DRAWS) -> Sample:
        """Draw from all the particles by their weights, and sweep once, which parts the copies of a heavy one."""
        rng, n, shape = np.random.default_rng((self.seed, 1)), self.scores.n, (len(self.chains.sizes), draws)
        labels, log_weights, counts, sizes, _ = self.chains
        origins = np.repeat(np.arange(len(sizes)), sizes)
        rows = rng.permuted(systematic(log_weights + by_count[counts], math.prod(shape), rng).reshape(shape), axis=1)
        swept = gibbs_sweep(self.scores, PriorTable(by_count, self.by_size), labels[rows.ravel()], rng)
        totals = np.logaddexp.reduce(self._joints(by_count), axis=2)
        beta = np.tile(self.ends / n, (len(totals), 1))
        return Sample(swept.reshape(*shape, n), origins[rows], {"beta": beta, "log_marginal_likelihood": totals})


def run_sampler(problem: Problem, by_size: Floats, targets: Floats, guide: Tree, run: Run) -> Population:
    """Estimate S(j) well enough for each of `targets` (T, N + 1), the log V of priors that share this log w.

    The `guide` shows how many groups to look for, and bounds each sum from below.
    """
    n_chains, given = whole_number("chains", run.options.get("chains", CHAINS)), run.options.get
    particles = None if given("particles") is None else whole_number("particles", given("particles"))
    target_se = None if given("target_se") is None else number_above("target_se", given("target_se"), 0)
    whole_number("draws", given("draws", DRAWS))
    scores, rng, cost = problem.scores, np.random.default_rng(run.seed), problem.objects.cost
    order, by_count = linked_orders if problem.objects.linked else even_orders, targets.max(axis=0)
    # A number of groups that no target allows may still lie on the way to one that some target does.
    prior = PriorTable(np.where(by_count > -np.inf, by_count, np.maximum.accumulate(by_count[::-1])[::-1]), by_size)
    bounds, ends = np.full(problem.n + 1, -np.inf), stages(problem.n, problem.objects.linked)
    most = min(prior.most_groups, 2 * int(guide.labels.max()) + 12)
    bounds[1 : most + 1] = guide.log_sums(by_size, most)

    def run_all(plan: Plan, count: int, title: str = "Sizing SMC over groupings") -> Chains:
        budgets, each = plan.budgets, plan.microseconds(cost)
        batches = np.array_split(order(scores.points, count, rng), min(math.ceil(count * each / BATCH), count))
        with progress(title, run.progressbar and count * each > WATCHED, count) as tick:

            def one(task: tuple[Ints, np.random.Generator]) -> Chains:
                found = Chains.run(scores, prior, task[0], ends, budgets, task[1])
                tick(len(task[0]))
                return found

            done = run_chains(one, list(zip(batches, rng.spawn(len(batches)), strict=True)), run.cores)
        chains = Chains(*map(np.concatenate, zip(*done, strict=True)))
        return chains._replace(log_sums=chains.log_sums[..., : max(most, int(chains.counts.max(initial=0))) + 1].copy())

    plan = make_plan(run_all, targets, bounds, cost, chains=n_chains, particles=particles, target_se=target_se)
    chains = run_all(plan, n_chains, "SMC over groupings")
    return Population(scores, by_size, chains, bounds[: chains.log_sums.shape[2]], plan, ends, run.seed)
