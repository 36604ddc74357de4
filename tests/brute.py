"""Slow, plain answers that share no code with the package."""

import itertools
import math

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp


def student_chain(points, objects):
    """A Gaussian class's marginal likelihood as a product of one-step Student predictives."""
    mean, kappa, nu = np.array(objects.mean), objects.kappa, objects.nu
    scatter, total = objects.scale * np.eye(2), 0.0
    circular = objects.name == "circular"
    rate = objects.scale
    for dot in points:
        df, shape = (2 * nu, rate / nu * np.eye(2)) if circular else (nu - 1, scatter / (nu - 1))
        total += stats.multivariate_t(mean, shape * (kappa + 1) / kappa, df=df).logpdf(dot)
        outer = kappa / (kappa + 1) * np.outer(dot - mean, dot - mean)
        scatter, rate = scatter + outer, rate + np.trace(outer) / 2
        mean, kappa, nu = (kappa * mean + dot) / (kappa + 1), kappa + 1, nu + 1
    return total


def groupings(n):
    """Every grouping of n dots, with groups numbered in order of first appearance."""
    found = [(0,)]
    for _ in range(n - 1):
        found = [(*labels, label) for labels in found for label in range(max(labels) + 2)]
    return np.array(found)


def scores_of(points, objects):
    """log_marginal of a set of rows, remembered."""
    known = {(): 0.0}

    def score(rows):
        key = tuple(sorted(rows))
        if key not in known:
            known[key] = objects.log_marginal(points[list(key)])
        return known[key]

    return score


def log_joint(labels, score, alpha):
    groups = [np.flatnonzero(labels == label) for label in set(labels)]
    prior = gammaln(alpha) - gammaln(len(labels) + alpha) + sum(math.log(alpha) + gammaln(len(g)) for g in groups)
    return prior + sum(map(score, groups))


class Posterior:
    """A posterior over listed groupings: by default, all of them."""

    def __init__(self, points, objects, alpha, labels=None):
        self.labels = groupings(len(points)) if labels is None else np.array(labels)
        score = scores_of(points, objects.resolve(points))
        self.joints = np.array([log_joint(each, score, alpha) for each in self.labels])
        self.log_evidence = logsumexp(self.joints)
        self.weights = np.exp(self.joints - self.log_evidence)
        self.p_k = np.bincount(self.labels.max(axis=1), self.weights, len(points))
        self.together = np.tensordot(self.weights, self.labels[:, :, None] == self.labels[:, None, :], 1)
        self.best = self.labels[self.joints.argmax()]


def k_component_evidence(points, objects, k):
    """The sum over all k^N assignments, with the Dirichlet weights integrated out."""
    score, terms = scores_of(points, objects.resolve(points)), []
    for labels in map(np.array, itertools.product(range(k), repeat=len(points))):
        groups = [np.flatnonzero(labels == label) for label in range(k)]
        terms.append(gammaln(k) - gammaln(len(points) + k) + sum(gammaln(len(g) + 1) + score(g) for g in groups))
    return logsumexp(terms)


def greedy_tree(points, objects, alpha, edges=None):
    """Heller and Ghahramani's algorithm as printed. Returns the merged sets, their probabilities and p(D | tree)."""
    score = scores_of(points, objects.resolve(points))
    nodes = {frozenset([i]): (math.log(alpha), score([i])) for i in range(len(points))}
    merges, probabilities = [], []

    def merge(a, b):
        own = math.log(alpha) + gammaln(len(a | b))
        log_d = np.logaddexp(own, nodes[a][0] + nodes[b][0])
        one = own - log_d + score(a | b)
        two = nodes[a][0] + nodes[b][0] - log_d + nodes[a][1] + nodes[b][1]
        return one - two, log_d, np.logaddexp(one, two), a, b

    while len(nodes) > 1:
        pairs = list(itertools.combinations(nodes, 2))
        near = [(a, b) for a, b in pairs if edges and any((i, j) in edges or (j, i) in edges for i in a for j in b)]
        log_odds, log_d, log_p, a, b = max((merge(a, b) for a, b in near or pairs), key=lambda found: found[0])
        del nodes[a], nodes[b]
        nodes[a | b] = (log_d, log_p)
        merges.append(a | b)
        probabilities.append(math.exp(-np.logaddexp(0, -log_odds)))
    return merges, np.array(probabilities), next(iter(nodes.values()))[1]


def node_sets(tree):
    sets = [frozenset([i]) for i in range(tree.n_dots)]
    for a, b in tree.children:
        sets.append(sets[a] | sets[b])
    return sets


def consistent(tree):
    """The groupings whose every group is a node of the tree."""
    nodes = set(node_sets(tree))
    return [g for g in groupings(tree.n_dots) if all(frozenset(np.flatnonzero(g == j)) in nodes for j in set(g))]


def contour_evidence(points, contour, near, rng, draws=400_000):
    """A contour's log evidence and its se: wiggles and noise in closed form, and the arc by importance sampling.

    `near` (m, 5) holds rough posterior draws of the midpoint, heading, curvature and reach, which set the proposal.
    """
    unit, orders = contour.unit, np.arange(3, 3 + contour.n_wiggles)
    z, nu, n = (points - contour.mean) @ [1, 1j] / unit, contour.nu, len(points)
    near = np.column_stack(
        (
            (near[:, :2] - contour.mean) / unit,
            near[:, 2],
            near[:, 3] * unit,
            np.log(near[:, 4] / unit - contour.least_reach),
        )
    )
    proposal = stats.multivariate_t(near.mean(axis=0), np.cov(near.T), df=3)
    drawn = proposal.rvs(draws, random_state=rng)
    x, y, heading, curvature, log_extra = drawn.clip(-30, 30).T[:, :, None]
    reach, ring = contour.least_reach + np.exp(log_extra), 1 + 1j * curvature * (z - x - 1j * y) * np.exp(-1j * heading)
    w = np.log(ring) / (1j * curvature)

    grid = np.linspace(-3, 3, 6001)  # Gram-Schmidt on 1, t, t², ... under the taper
    taper = np.exp(-(grid**4))
    triangle = np.linalg.qr(np.vander(grid, orders[-1] + 1, True) * np.sqrt(taper / taper.sum())[:, None], "r")
    sizes = contour.wiggle * reach / orders / (1 + (orders * contour.smoothness / reach) ** 2) / contour.noise
    t = (w.real / reach).clip(-2.5, 2.5)
    design = np.polynomial.polynomial.polyvander(t, orders[-1]) @ np.linalg.inv(triangle)[:, 3:]
    design *= np.hypot(sizes, 0.25)[:, None]
    directions, stretches, _ = np.linalg.svd(design, full_matrices=False)
    seen = np.vecmat(w.imag, directions)
    bend = (contour.bend / (reach + contour.bend_length))[:, 0]
    square = ((w.imag**2).sum(1) - (seen**2 * stretches**2 / (1 + stretches**2)).sum(1)) / contour.noise**2
    square += (curvature[:, 0] / bend) ** 2
    across = gammaln((nu + n + 1) / 2) - gammaln(nu / 2) - (n + 1) / 2 * np.log(nu * np.pi) - n * np.log(contour.noise)
    across -= (nu + n + 1) / 2 * np.log1p(square.clip(0) / nu) + np.log1p(stretches**2).sum(1) / 2 + np.log(bend)
    kept = 2 * stats.gennorm.cdf(np.pi / abs(curvature * reach), 4) - 1
    along = (stats.gennorm.logpdf(w.real, 4, scale=reach) - np.log(kept * abs(ring * unit) ** 2)).sum(1)
    prior = stats.norm.logpdf(drawn[:, :2], 0, contour.spread / unit).sum(1) - np.log(np.pi) + log_extra[:, 0]
    prior += stats.gamma.logpdf(np.exp(log_extra[:, 0]), 2, scale=contour.length / 2)
    logs = np.where(abs(heading[:, 0] - near[:, 2].mean()) < np.pi / 2, prior + along + across, -np.inf)
    logs -= proposal.logpdf(drawn)
    weights = np.exp(logs - logs.max())
    return logs.max() + np.log(weights.mean()), stats.sem(weights) / weights.mean()
