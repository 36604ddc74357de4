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
