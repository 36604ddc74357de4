"""A search for the modes of any mixture model, which tells the chains where to start.

Tempering alone misses them: under a vague prior, one broad component takes all the data while the others idle far
away, and no small move splits it. This search runs Gibbs samplers from many starts, on a library of candidate
components that is refined around what they find. It keeps an archive of groupings of the observations, each with
a rough mass, and breeds new starts from the heavier ones. What it finds only shapes proposals.
"""

import numpy as np
from scipy.special import entr, gammaln, softmax

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.running.progress import Tick
from gestaltzoo.inference.tempered.density import Density
from gestaltzoo.inference.tempered.library import Library
from gestaltzoo.inference.tempered.proposal import Proposal
from gestaltzoo.inference.tempered.structure import Structure

ROUNDS = 7
STARTS = 64  # a round
GIBBS_STEPS = 4
ARCHIVE = 160
REFINED = 20  # groups a round


class Archive:
    """Distinct groupings (n, m) of the library's observations, heaviest first, with their log masses."""

    def __init__(self, library: Library) -> None:
        self.library, self.k = library, len(library.columns)
        self.labels = np.zeros((1, len(library.observations)), dtype=np.int64)
        self.entropies, self.log_masses, self._doubts = np.zeros(1), np.zeros(1), np.eye(1, self.k)

    def groups(self, labels: Ints) -> Floats:
        """Membership (n, K, m) of labels (n, m). A label of -1 is in no group."""
        return np.asarray((labels[:, None] == np.arange(self.k)[:, None]).astype(np.float32))

    def add(self, labels: Ints, entropies: Floats) -> None:
        """Take in groupings, each with the entropy of its labels, which stands for the groupings just like it."""
        groups = self.groups(np.concatenate((self.labels, labels)))
        firsts = np.where(groups.any(axis=2), groups.argmax(axis=2), groups.shape[2])
        groups = np.take_along_axis(groups, firsts.argsort(axis=1)[:, :, None], axis=1)
        labels, distinct = np.unique(groups.argmax(axis=1), axis=0, return_index=True)
        groups, entropies = groups[distinct], np.concatenate((self.entropies, entropies))[distinct]
        sizes = groups.sum(axis=2)
        marginals, doubts = np.zeros((2, *sizes.shape))
        marginals[sizes > 0], doubts[sizes > 0] = self.library.log_marginals(groups[sizes > 0])
        log_masses = (marginals + gammaln(sizes + 1)).sum(axis=1) - gammaln((sizes == 0).sum(axis=1) + 1)
        kept = np.argsort(-_shares(labels, log_masses, entropies, 0.25))[:ARCHIVE]
        self.labels, self.entropies, self.log_masses = labels[kept], entropies[kept], log_masses[kept]
        self._doubts = doubts[kept]

    def doubtful(self, n: int, rng: np.random.Generator) -> Floats:
        """Up to `n` distinct groups (n, m) that the library serves badly. Such a group's mass may be far too low."""
        with np.errstate(divide="ignore"):
            keys = 2 * np.log(self._doubts) + 0.15 * self.log_masses[:, None] + rng.gumbel(size=self._doubts.shape)
        groups = self.groups(self.labels)[keys > -np.inf][np.argsort(-keys[keys > -np.inf])]
        return np.asarray(groups[np.sort(np.unique(groups, axis=0, return_index=True)[1])[:n]])

    def draw(self, n: int, power: float, rng: np.random.Generator) -> Ints:
        """Groupings (n, m), in proportion to a power of their masses."""
        return self.labels[
            rng.choice(len(self.labels), n, p=_shares(self.labels, self.log_masses, self.entropies, power))
        ]


def _shares(labels: Ints, log_masses: Floats, entropies: Floats, power: float) -> Floats:
    """How much attention each grouping gets.

    A mode's mass lies between its best grouping's and that times the number of groupings like it, so both count.
    The best grouping of each size gets more besides, or a lone one would be crowded out by a rival's variants.
    """
    counts = labels.max(axis=1)
    best = np.array([log_masses[counts == count].max(initial=-np.inf) for count in range(counts.max() + 1)])
    leaders = np.where(log_masses == best[counts], log_masses, -np.inf)
    return np.asarray(
        0.4 * softmax(power * log_masses)
        + 0.4 * softmax(power * (log_masses + entropies))
        + 0.2 * softmax(power * leaders)
    )


def search(density: Density, structure: Structure, visited: Floats, rng: np.random.Generator, tick: Tick) -> Archive:
    """The heaviest groupings that can be found. `visited` (n, dim) is a run from the prior to the posterior."""
    library = Library(density, structure, visited[-1], rng)
    dim, m = library.columns.shape[1], len(library.observations)
    library.add(Proposal.fit(library.layout, visited[:, library.columns].reshape(-1, dim), rng, rounds=2), rng)
    archive, singles = Archive(library), np.eye(m, dtype=np.float32)[rng.permutation(m)[:24]]
    library.refine(np.concatenate((singles, archive.doubtful(1, rng))), rng)
    for _ in range(ROUNDS):
        archive.add(*_gibbs(archive, _starts(archive, rng), rng))
        library.refine(archive.doubtful(REFINED, rng), rng)
        tick()
    archive.add(archive.labels, archive.entropies)
    return archive


def _starts(archive: Archive, rng: np.random.Generator) -> Ints:
    """Labels (STARTS, m) in which some components are seeded on single observations, and the rest are inherited."""
    starts = archive.draw(STARTS, 0.25, rng)
    k, m = archive.k, starts.shape[1]
    for labels in starts:
        kind = rng.integers(4)
        if kind == 0:  # afresh
            seeded, among = np.arange(rng.integers(k // 2, k) + 1), np.arange(m)
            labels[:] = -1
        elif kind == 1:  # split one group, with a component taken from elsewhere
            split = labels[rng.integers(m)]
            seeded, among = np.array([split, (split + rng.integers(1, k)) % k]), np.flatnonzero(labels == split)
        elif kind == 2:  # move one component
            seeded, among = rng.integers(k, size=1), np.arange(m)
        else:  # drop one component
            seeded, among = rng.integers(k, size=1), np.arange(0 if labels.any() else m)
        labels[np.isin(labels, seeded)] = -1
        seeds = rng.permutation(among)[: len(seeded)]
        labels[seeds] = seeded[: len(seeds)]
    return starts


def _gibbs(archive: Archive, labels: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """The last two groupings of a few Gibbs steps from each start, and the entropy of each one's labels."""
    library, visits = archive.library, []
    for step in range(GIBBS_STEPS):
        groups = archive.groups(labels)
        sizes = groups.sum(axis=2)
        terms = np.full(groups.shape, -np.inf)
        terms[sizes > 0] = library.log_density[library.draw(groups[sizes > 0], 1, rng)[:, 0]]
        terms += np.log(sizes + 1)[:, :, None] * (step > 0)
        labels = (terms + rng.gumbel(size=terms.shape)).argmax(axis=1)
        visits.append((labels, entr(softmax(terms, axis=1)).sum(axis=(1, 2))))
    labels, entropies = map(np.concatenate, zip(*visits[-2:], strict=True))
    return labels, entropies
