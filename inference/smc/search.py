"""A search for the modes of any mixture model, which tells the pilot runs where to look.

Tempering alone misses them: under a vague prior, one broad component takes all the data while the others idle far
away, and no small move splits it. This search is EM from many starts, using nothing but the model's graph. With
every component set to the same candidate, the graph gives each observation's density under that one candidate. The
M step picks the best from a library of candidates, and the library is refined around the picks.

What it finds only shapes proposals, so it cannot bias an evidence.
"""

import numpy as np
from scipy.special import logsumexp

from gestaltzoo.displays.dots import Floats, Ints
from gestaltzoo.inference.smc.density import Density
from gestaltzoo.inference.smc.reference import Reference

ROUNDS = 6
NEW_CANDIDATES = 2048  # a round
EM_STEPS = 5
STARTS = 12  # for each number of occupied components
SURVIVORS = 3  # of those starts, a round
NEAR = 24  # the best candidates for a group, which outline its posterior
MARGIN = 10.0  # nats: a fit this far behind is not reported
WIDENING = 1.4  # lets new candidates reach past the best so far
MOST_OBSERVATIONS = 300
IMPOSSIBLE = -1e6


class Library:
    """Candidate components, with their log prior (L,) and the log density (L, m) of each observation under them."""

    def __init__(self, density: Density, blocks: Ints, template: Floats, rng: np.random.Generator) -> None:
        self.density, self.blocks, self.template = density, blocks, template.copy()
        simplexes = [columns for columns, simplex in density.variables if simplex and columns[0] in blocks]
        self.weight_columns = simplexes[0] if simplexes else np.empty(0, dtype=np.int64)
        self.template[self.weight_columns] = 0.0
        self.own_columns = np.array([np.setdiff1d(block, self.weight_columns) for block in blocks])
        self.observations = rng.permutation(density.pointwise(template[None], slice(None))[1].size)[:MOST_OBSERVATIONS]
        self.candidates = np.empty((0, self.own_columns.shape[1]))
        self.sources: list[Reference] = []
        self.log_crowding = np.empty(0)
        self.log_prior = np.empty(0, dtype=np.float32)
        self.log_density = np.empty((0, len(self.observations)), dtype=np.float32)

    def add(self, source: Reference, rng: np.random.Generator) -> None:
        """Draw more candidates."""
        candidates = source.draw(NEW_CANDIDATES, rng)
        self.log_crowding = np.concatenate((
            np.logaddexp(self.log_crowding, source.log_density(self.candidates)),
            np.logaddexp.reduce([each.log_density(candidates) for each in (*self.sources, source)]),
        ))
        self.sources.append(source)
        particles = np.tile(self.template, (len(candidates), 1))
        particles[:, self.own_columns] = candidates[:, None]
        prior, pointwise = self.density.pointwise(particles, self.observations)
        prior, pointwise = (
            np.clip(np.nan_to_num(value, nan=IMPOSSIBLE), IMPOSSIBLE, -IMPOSSIBLE).astype(np.float32)
            for value in (prior / len(self.blocks), pointwise)
        )
        self.candidates = np.concatenate((self.candidates, candidates))
        self.log_prior = np.concatenate((self.log_prior, prior))
        self.log_density = np.concatenate((self.log_density, pointwise))

    def scores(self, shares: Floats) -> Floats:
        """The log posterior (groups, L) of each candidate, for groups that hold these shares (groups, m)."""
        scores = shares.astype(np.float32) @ self.log_density.T
        scores += self.log_prior
        return scores

    def near(self, shares: Floats, rng: np.random.Generator) -> Floats:
        """Candidates (groups, NEAR, d) from each group's posterior, by importance sampling without replacement.

        Merely the best ones would crowd ever closer to the mode, and hide the posterior's width.
        """
        keys = self.scores(shares) + (rng.gumbel(size=len(self.candidates)) - self.log_crowding).astype(np.float32)
        return self.candidates[np.argpartition(keys, -NEAR, axis=1)[:, -NEAR:]]


def search(density: Density, blocks: Ints, visited: Floats, rng: np.random.Generator) -> list[tuple[int, Floats]]:
    """For each of the best fits with 1, 2, ... occupied components: that number, and particles (n, dim) around it.

    `blocks` (K, d) are the components' columns, and `visited` (n, dim) is a run from the prior to the posterior.
    """
    library = Library(density, blocks, visited[-1], rng)
    dim = library.own_columns.shape[1]
    if dim == 0 or len(library.observations) < 2:
        return []
    layout = [np.arange(dim)[None]]
    library.add(Reference.fit(layout, visited[:, library.own_columns].reshape(-1, dim), rng, rounds=2), rng)
    singles = np.eye(len(library.observations))
    most = min(len(blocks), len(singles))
    fits = [singles[rng.integers(len(singles), size=(SURVIVORS, k))] for k in range(1, most + 1)]
    fitted, scores = None, np.empty((most, SURVIVORS))
    for _ in range(ROUNDS):
        groups = np.concatenate([singles[rng.integers(len(singles), size=32)], *(np.vstack(fit) for fit in fits)])
        fitted = Reference.fit(layout, np.vstack(library.near(groups, rng)), rng, fitted, least=60)
        library.add(fitted.widened(WIDENING), rng)
        for k, fit in enumerate(fits):
            fits[k], scores[k] = _best_by_em(library, _offspring(fit, fits[max(k - 1, 0)], rng))
    # A further component costs more than its log prior says, so a fit is set against those no larger than itself.
    to_beat = np.maximum.accumulate(scores[:, 0]) - MARGIN
    return [
        (len(shares), _particles(library, shares, visited, rng))
        for fit, fit_scores, least in zip(fits, scores, to_beat, strict=True)
        for shares in fit[fit_scores > least]
    ]


def _offspring(fits: Floats, smaller: Floats, rng: np.random.Generator) -> Floats:
    """Starts (STARTS, k, m): the survivors, then variants with some components restarted on single observations."""
    _, k, m = fits.shape
    starts = fits[np.arange(STARTS) % SURVIVORS]
    for i in range(SURVIVORS, STARTS):
        restarted = rng.permutation(k)[: rng.choice([1, 2, k])]
        if i % 3 == 0 and k > 1:  # one more than the best fit with a component fewer, whose chosen group is split
            starts[i, :-1] = smaller[0]
            split = rng.integers(k - 1)
            starts[i, [split, -1]] = np.eye(m)[rng.choice(m, 2, p=_normalised(smaller[0, split] + 1e-9))]
        else:
            starts[i, restarted] = np.eye(m)[rng.integers(m, size=len(restarted))]
    return starts


def _best_by_em(library: Library, shares: Floats) -> tuple[Floats, Floats]:
    """Run EM from each start (STARTS, k, m). Returns the best few fits and their scores, -inf for a repeat."""
    n_starts, k, m = shares.shape
    log_weights = np.zeros((n_starts, k, 1))
    for _ in range(EM_STEPS):
        picks = library.scores(shares.reshape(-1, m)).argmax(axis=1).reshape(n_starts, k)
        terms = log_weights + library.log_density[picks]
        totals = logsumexp(terms, axis=1, keepdims=True)
        shares = np.exp(terms - totals)
        log_weights = np.log((shares.sum(axis=2, keepdims=True) + 1) / (m + k))
    scores = totals.sum(axis=(1, 2)) + library.log_prior[picks].sum(axis=1)
    owners = shares.argmax(axis=1)
    together = (owners[:, :, None] == owners[:, None, :]).reshape(n_starts, -1)
    order = np.argsort(-scores)
    distinct = {together[start].tobytes(): start for start in order[::-1]}
    scores[np.setdiff1d(order, list(distinct.values()))] = -np.inf
    best = np.argsort(-scores)[:SURVIVORS]
    return shares[best], scores[best]


def _particles(library: Library, shares: Floats, visited: Floats, rng: np.random.Generator) -> Floats:
    """Particles around one fit (k, m). Spare components come from the prior."""
    n = 4 * NEAR
    particles = np.tile(library.template, (n, 1))
    rest = np.setdiff1d(np.arange(particles.shape[1]), library.blocks)
    particles[:, rest] = visited[-n:, rest]
    particles[:, library.blocks] = library.density.draw_prior(n, rng)[:, library.blocks]
    for columns, near in zip(library.own_columns, library.near(shares, rng), strict=False):
        particles[:, columns] = near[rng.integers(NEAR, size=n)]
    if len(library.weight_columns):
        counts = np.pad(shares.sum(axis=1), (0, len(library.blocks) - len(shares)))
        log_weights = np.log(rng.gamma(counts + 1, size=(n, len(counts))))
        particles[:, library.weight_columns] = library.density.with_level(log_weights, rng)
    return particles


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum())
