"""A mixture's components, made discrete: a weighted sample of candidates, read from the model's graph alone.

With every component set to the same candidate, the graph gives each observation's density under that one
candidate. The posterior of any group of observations is then a matrix product away.
"""

from typing import Any

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.mixture import Mixture
from gestaltzoo.inference.tempered.proposal import Proposal
from gestaltzoo.inference.tempered.structure import Structure

NEW_CANDIDATES = 1536
NEAR = 16  # candidates that outline one group's posterior
WALK = 30
WIDENING = 1.3
MOST_OBSERVATIONS = 200
IMPOSSIBLE = -1e6


class Library:
    """Candidate components, with their log prior (L,) and the log density (L, m) of each observation under them."""

    def __init__(self, density: Density, structure: Structure, template: Floats, rng: np.random.Generator) -> None:
        """`template` is a particle that supplies every coordinate but the components' own."""
        self.density, self.columns, self.template = density, structure.components, template
        self.template_prior, pointwise = density.pointwise(template[None], slice(None))
        self.observations = rng.permutation(pointwise.size)[:MOST_OBSERVATIONS]
        self.candidates = np.empty((0, self.columns.shape[1]))
        self.layout = [np.arange(self.columns.shape[1])[None]]
        self.sources: list[Proposal] = []
        self.log_crowding = np.empty(0)
        self.log_prior = np.empty(0, dtype=np.float32)
        self.log_density = np.empty((0, len(self.observations)), dtype=np.float32)

    def add(self, source: Proposal, rng: np.random.Generator) -> None:
        """Draw more candidates."""
        candidates = source.draw(NEW_CANDIDATES, rng)
        self.log_crowding = np.concatenate(
            (
                np.logaddexp(self.log_crowding, source.log_density(self.candidates)),
                np.logaddexp.reduce([each.log_density(candidates) for each in (*self.sources, source)]),
            )
        )
        self.sources.append(source)
        prior, pointwise = self._evaluate(candidates)
        self.candidates = np.concatenate((self.candidates, candidates))
        self.log_prior = np.concatenate((self.log_prior, prior))
        self.log_density = np.concatenate((self.log_density, pointwise))
        self.log_weights = (self.log_prior - self.log_crowding).astype(np.float32)
        self.log_weights -= np.logaddexp.reduce(self.log_weights)

    def refine(self, groups: Floats, rng: np.random.Generator) -> None:
        """Add candidates where each group (groups, m) wants them."""
        self.add(Proposal(self.layout, [self.posteriors(groups, rng)]).widened(WIDENING), rng)

    def posteriors(self, groups: Floats, rng: np.random.Generator, steps: int = WALK) -> Mixture:
        """A t distribution for the posterior of each group (groups, m), which may lie far from any candidate.

        Walkers start from the group's best candidates and move by differential evolution (ter Braak 2006).
        """
        walkers = self.candidates[self.draw(groups, NEAR, rng)]
        n_groups, _, dim = walkers.shape

        def log_posterior(positions: Floats) -> Floats:
            prior, pointwise = self._evaluate(positions.reshape(-1, dim))
            return np.asarray(prior.reshape(n_groups, NEAR) + np.matvec(pointwise.reshape(n_groups, NEAR, -1), groups))

        current, states = log_posterior(walkers), []
        for _ in range(steps):
            a, b = rng.choice(np.arange(1, NEAR), 2, replace=False)
            sizes = 1.7 / np.sqrt(dim) * 4 ** rng.uniform(-1, 0.25, (n_groups, NEAR, 1))
            proposed = walkers + sizes * (np.roll(walkers, a, axis=1) - np.roll(walkers, b, axis=1))
            reached = log_posterior(proposed)
            moved = reached > current - rng.standard_exponential(current.shape)
            walkers, current = np.where(moved[..., None], proposed, walkers), np.where(moved, reached, current)
            states.append(walkers)
        cloud = np.concatenate(states[-steps // 2 :], axis=1)
        offsets = cloud - cloud.mean(axis=1, keepdims=True)
        scales = offsets.mT @ offsets / cloud.shape[1] * (1 + 1e-9 * np.eye(dim)) + 1e-200 * np.eye(dim)
        return Mixture.of(np.ones(n_groups), cloud.mean(axis=1), scales)

    def _evaluate(self, candidates: Floats) -> list[Floats]:
        particles = np.tile(self.template, (len(candidates), 1))
        particles[:, self.columns] = candidates[:, None]
        prior, pointwise = self.density.pointwise(particles, self.observations)
        # Measured from the template's prior, which takes out the other coordinates' part and keeps float32 precise.
        prior = (prior - self.template_prior) / len(self.columns)
        return [np.fmax(value, IMPOSSIBLE).astype(np.float32) for value in (prior, pointwise)]

    def _scores(self, groups: Floats) -> Floats:
        """The log posterior weight (groups, L) of each candidate, for groups given as 0 or 1 (groups, m)."""
        scores: Any = groups.astype(np.float32) @ self.log_density.T
        scores += self.log_weights
        return np.asarray(scores)

    def log_marginals(self, groups: Floats) -> tuple[Floats, Floats]:
        """Each group's marginal likelihood (groups,), roughly, and the share of it that its best candidate gives."""
        scores = self._scores(groups)
        top = scores.max(axis=1, keepdims=True)
        scores -= top
        totals = np.exp(np.maximum(scores, -50, out=scores), out=scores).sum(axis=1)
        return top[:, 0] + np.log(totals), 1 / totals

    def draw(self, groups: Floats, n: int, rng: np.random.Generator) -> Ints:
        """Candidates (groups, n) from each group's posterior, without replacement.

        Merely the best ones would crowd ever closer to the mode, and hide the posterior's width.
        """
        keys = self._scores(groups)
        keys += rng.gumbel(size=len(self.candidates)).astype(np.float32)
        return keys.argmax(axis=1)[:, None] if n == 1 else np.argpartition(keys, -n, axis=1)[:, -n:]
