"""Laplace's method for the evidence of Gaussian objects and their mixtures.

The expansion is about the posterior's highest mode, in coordinates that no shift or turn of the display can change:
log weights, each centre in its own whitened frame, and the matrix logarithm of each whitened precision. EM finds the
mode, and Louis's (1982) formula gives the curvature. Lengths are in units of √scale, from `mean`.
"""

import math
from collections import Counter

import numpy as np

from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.em.bic import Frame
from gestaltzoo.inference.em.mixtures import expect, maximise
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.jit import jit


class Laplace:
    """The method, set up for one display."""

    def __init__(self, problem: Problem) -> None:
        prior = problem.objects.conjugate_prior
        assert prior is not None
        self.problem, self.prior, self.order, self.points = problem, prior, problem.order, problem.points[problem.order]
        self.frame = Frame(self.points, prior.circular, True)
        self.dots = np.ascontiguousarray((self.points - prior.mean).T / math.sqrt(prior.scale))

    def of_groups(self, labels: Ints) -> float:
        """log p(D | grouping)."""
        groups = (self.dots.compress(labels[self.order] == label, axis=1) for label in range(labels.max() + 1))
        return math.fsum(self._expand(dots, np.ones((1, dots.shape[1])))[1] for dots in groups)

    def of_mixtures(self, k_max: int) -> list[float]:
        """log p(D | K) for K = 1..k_max. Each search starts from the maximum-likelihood fit and from the tree."""
        tree = Tree.build(self.problem)
        starts = [
            (self.frame.shares(self.points, k), np.eye(k)[:, renumber(tree.slice(k)[self.order])])
            for k in range(1, k_max + 1)
        ]
        return [max(self._expand(self.dots, np.ascontiguousarray(each)) for each in pair)[1] for pair in starts]

    def _expand(self, dots: Floats, shares: Floats) -> tuple[float, float]:
        """The log density at the mode that EM reaches from `shares` (K, N), and the log evidence by that mode."""
        (k, n), kappa, nu, circular = shares.shape, self.prior.kappa, self.prior.nu, self.frame.circular
        mixture, log_likelihood = _climb(dots, shares, kappa, nu, circular)
        weights, centers = mixture[:, 0], mixture[:, 1:3]
        variances, axes = np.linalg.eigh(mixture[:, [3, 4, 4, 5]].reshape(k, 2, 2))
        whiteners = (axes / np.sqrt(variances)[:, None]).transpose(0, 2, 1)

        normaliser = math.lgamma(nu) if circular else math.log(4 * math.pi) + math.lgamma(nu - 1)
        height = (
            log_likelihood + math.lgamma(k) + np.log(weights).sum()
            - (nu * np.log(variances) + 1 / variances).sum() / 2
            - kappa * np.square(whiteners @ centers[:, :, None]).sum() / 2
            + k * (math.log(kappa / (2 * math.pi * math.sqrt(2))) - normaliser)
        )  # fmt: skip
        size, log_determinant = self._curvature(whiteners @ (dots - centers[:, :, None]), shares, weights)
        alike = Counter(map(tuple, np.column_stack((weights, centers)).round(4) + 0.0)).values()
        relabellings = math.lgamma(k + 1) - sum(math.lgamma(count + 1) for count in alike)
        log_volume = (size * math.log(2 * math.pi) - log_determinant) / 2 + relabellings
        return height - np.log(variances).sum() / 2, float(height + log_volume - n * math.log(self.prior.scale))

    def _curvature(self, whitened: Floats, shares: Floats, weights: Floats) -> tuple[int, float]:
        """The size and log determinant of the information, from the dots in each component's frame (K, 2, N)."""
        (k, n), x, y = shares.shape, whitened[:, 0], whitened[:, 1]
        shapes = [2 - x * x - y * y] + ([] if self.frame.circular else [y * y - x * x, -2 * x * y])
        own = np.stack([x, y, *(shape / math.sqrt(8) for shape in shapes)], axis=1)
        each, counts = own.shape[1], shares.sum(axis=1)
        size = k * each + k - 1

        complete = np.zeros((size, size))  # the information if each dot's component were known
        by_component = [self.prior.kappa + counts] * 2 + [(self.prior.nu + 1 + counts) / 2] * len(shapes)
        complete[: k * each, : k * each] = np.diag(np.column_stack(by_component).ravel())
        complete[k * each :, k * each :] = (n + k) * (np.diag(weights) - np.outer(weights, weights))[:-1, :-1]
        missing, expected = np.zeros((size, size)), np.zeros((size, n))
        for component in range(k):
            gradients = np.zeros((size + 1, n))
            gradients[component * each : (component + 1) * each], gradients[k * each + component] = own[component], 1
            missing += (gradients[:-1] * shares[component]) @ gradients[:-1].T
            expected += gradients[:-1] * shares[component]
        root = np.linalg.inv(np.linalg.cholesky(complete))
        kept = 1 - np.linalg.eigvalsh(root @ (missing - expected @ expected.T) @ root.T)
        # Where components coincide the posterior is flat to second order; one dot's worth of information is kept.
        return size, float(np.log(np.maximum(kept, 1 / (n + k))).sum() - 2 * np.log(root.diagonal()).sum())


@jit()
def _climb(dots: Floats, shares: Floats, kappa: float, nu: float, circular: bool) -> tuple[Floats, float]:
    """EM to a mode of the posterior, updating `shares`. Returns the mixture and its log likelihood."""
    k, n = shares.shape
    mixture, work, reached = np.zeros((k, 6)), np.empty((3, n)), -np.inf
    maximise(dots, n, shares, circular, 0.0, mixture, kappa, nu)  # only to find the centres
    for _ in range(5000):
        maximise(dots, n, shares, circular, 0.0, mixture, kappa, nu)
        before, reached = reached, expect(dots, n, mixture, shares, work)
        if abs(reached - before) < 1e-11 * n:
            break
    return mixture, reached
