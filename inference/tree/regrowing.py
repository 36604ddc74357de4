"""A search that reaches past the greedy tree, and the tree that is regrown around what it finds.

Greedy merges go wrong where curves cross or lie in clutter: the first pairs are joined before their direction shows,
and no later merge can part them. The search starts from the tree's best grouping and keeps any change that makes it
more probable: moving a dot, merging two groups, or carving out a new group that is grown a dot at a time.
"""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.types import Ints
from gestaltzoo.inference.groupings.sweeps import GAIN, best_moves, climb, log_joints
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.tree.sums import log_rate
from gestaltzoo.inference.tree.tree import USUAL_PRIOR, Tree
from gestaltzoo.models.priors.contract import GroupingPrior, PriorTable
from gestaltzoo.models.priors.finite import FiniteMixtures

type Group = frozenset[int]
type Change = tuple[list[Group], list[Group]]
"""Some groups, and those that would replace them."""

MOST_DOTS = 400  # past which the search is left out
SEEDS = 3  # neighbours of each dot with which it starts a group
SETTLED = 6  # dots: a seed that lies in a grown group this large is not grown again
LONGEST = 40  # dots to which a group is grown; moves and merges take it further
START = 2.0  # nats that each of a growing group's third and fourth dots may lose
RESCORED = 3  # of a growing group's earlier candidates, at each step
NEAR_MISSES = 6
HOPELESS = 15.0  # nats: a carving that loses more is no near miss
NEAR_TIE = 3.0  # nats


def regrown_tree(problem: Problem, prior: GroupingPrior = USUAL_PRIOR, neighbors: str = "delaunay") -> Tree:
    """The greedy tree or, for a class that asks for the search, one that holds more of the posterior."""
    greedy = Tree.build(problem, prior, neighbors)
    if not problem.objects.growing or problem.n > MOST_DOTS:
        return greedy
    start, table = renumber(greedy.labels[problem.order]), prior.table(problem.n)
    if np.array_equal(found := _Search(problem, table).improve(start, table.most_groups), start):
        return greedy
    return max(greedy, Tree.build(problem, prior, neighbors, found[problem.places]), key=lambda each: each.log_evidence)


def guide_tree(problem: Problem, prior: GroupingPrior = USUAL_PRIOR) -> Tree:
    """A tree for a first look. On few dots with a quick score, all pairs cost less than finding the neighbours."""
    return regrown_tree(problem, prior, "all" if problem.n**2 * problem.objects.cost < 300 else "delaunay")


def likely_groupings(problem: Problem, k: int) -> list[Ints]:
    """Probable groupings of at most `k` groups: the top of the tree, what the search makes of it, and near ties."""
    tree, search = regrown_tree(problem), _Search(problem, USUAL_PRIOR.table(problem.n))
    found = [tree.slice(j)[problem.order] for j in range(1, k + 1)]
    found += [search.improve(each, j) for j, each in enumerate(found, start=1)]
    prior = FiniteMixtures(k).table(problem.n)
    best = found[int(log_joints(problem.scores, prior, np.array(found)).argmax())]
    near, gains = best_moves(problem.scores, prior, best, NEAR_MISSES - 1)
    found += list(near[gains > gains.max(initial=0) - NEAR_TIE])
    return list(np.unique([renumber(each[problem.places]) for each in found], axis=0))


class _Search:
    """Hill-climbing over the groupings of dots in canonical order."""

    def __init__(self, problem: Problem, prior: PriorTable) -> None:
        self.n, self.scores, objects, points = problem.n, problem.scores, problem.objects, problem.points[problem.order]
        self.by_size = prior.by_size + log_rate(prior.by_count)
        self.weight = cache(self._weight)
        near: list[set[int]] = [set() for _ in points]
        for a, b in objects.neighbors(points).tolist():
            near[a].add(b)
            near[b].add(a)
        self.near = [sorted(each, key=lambda b: (np.hypot(*(points[a] - points[b])), b)) for a, each in enumerate(near)]
        growers = [
            self if kind is objects else _Search(replace(problem, objects=kind), prior) for kind in objects.growing
        ]
        self.paths = [path for grower in growers if grower is self for path in self._grow_all()]
        self.paths += [path for grower in growers if grower is not self for path in grower.paths]
        self.owners: list[Group] = []
        self.room = 0

    def _weight(self, group: Group) -> float:
        rows = np.array(sorted(group), dtype=np.int64)
        return float(self.scores.of(rows) + self.by_size[len(rows)]) if group else 0.0

    def _grow_all(self) -> Iterator[list[int]]:
        covered: list[set[int]] = [set() for _ in range(self.n)]
        for a, b in sorted({(min(i, j), max(i, j)) for i in range(self.n) for j in self.near[i][:SEEDS]}):
            if b not in covered[a]:
                yield (path := self._grow(a, b))
                for dot in path[: len(path) * (len(path) >= SETTLED)]:
                    covered[dot].update(path)

    def _grow(self, a: int, b: int) -> list[int]:
        """From two dots, add the likeliest neighbour for as long as it is likelier in the group than alone."""
        path, group, fresh, gains = [a, b], frozenset((a, b)), self.near[a] + self.near[b], dict[int, float]()
        while len(path) < LONGEST:
            stale = heapq.nlargest(RESCORED, gains, key=gains.__getitem__)
            tried = sorted({*fresh, *stale} - group)
            for dot in tried:
                gains[dot] = self.weight(group | {dot}) - self.weight(group) - self.weight(frozenset((dot,)))
            if not tried or gains.pop(best := max(tried, key=gains.__getitem__)) < -START * (len(path) < 4):
                break
            path, group, fresh = [*path, best], group | {best}, self.near[best]
        return path

    def improve(self, labels: Ints, most: int) -> Ints:
        """Climb from a grouping (N,) until no change helps, with at most `most` groups."""
        self._take_up(labels, most)
        self._settle()
        for old, new in self._near_misses():  # a grown group may pay only once its strays have been moved
            owners, room, before = self.owners.copy(), self.room, self._total()
            if set(old) <= set(owners):
                self._replace(old, new)
                self._move()
                if self._total() > before + GAIN:
                    self._settle()
                else:
                    self.owners, self.room = owners, room
        return self._labels()

    def _take_up(self, labels: Ints, most: int) -> None:
        groups = [frozenset(np.flatnonzero(labels == label).tolist()) for label in range(labels.max() + 1)]
        self.owners, self.room = [groups[label] for label in labels], most - len(groups)

    def _labels(self) -> Ints:
        return renumber(np.array([min(group) for group in self.owners]))

    def _settle(self) -> None:
        while any([self._carve(), self._merge(), self._move()]):
            pass

    def _total(self) -> float:
        return sum(map(self.weight, set(self.owners)))

    def _near_misses(self) -> list[Change]:
        """The carvings that come closest to helping, of groups that hardly overlap each other or the present ones."""
        changes = [each for path in self.paths for each in self._carvings(path) if len(each[1][0]) >= SETTLED]
        chosen, taken = list[Change](), list(set(self.owners))
        for old, new in sorted(changes, key=lambda change: -self._gain(*change)):
            if len(chosen) == NEAR_MISSES or self._gain(old, new) < -HOPELESS:
                break
            if all(len(new[0] & group) < 0.6 * len(new[0] | group) for group in taken):
                chosen.append((old, new))
                taken.append(new[0])
        return chosen

    def _gain(self, old: Iterable[Group], new: Iterable[Group]) -> float:
        before, after = set(old), set(filter(None, new))
        if len(after) - len(before) > self.room:
            return -np.inf
        return sum(map(self.weight, after)) - sum(map(self.weight, before))

    def _take_best(self, changes: Iterable[Change]) -> bool:
        """Make the best of these replacements of some groups by others, if it helps."""
        old, new = max(changes, key=lambda change: self._gain(*change), default=([], []))
        if helps := self._gain(old, new) > GAIN:
            self._replace(old, new)
        return helps

    def _replace(self, old: list[Group], new: list[Group]) -> None:
        self.room -= len(set(filter(None, new))) - len(set(old))
        for group in new:
            for dot in group:
                self.owners[dot] = group

    def _groups_near(self, dots: Iterable[int]) -> list[Group]:
        """The groups within two steps of these dots, and the largest, which may be clutter."""
        near = {c for a in dots for b in self.near[a] for c in (b, *self.near[b])}
        return sorted({max(self.owners, key=len), *(self.owners[dot] for dot in near)}, key=min)

    def _move(self) -> bool:
        """Move single dots for as long as that helps. Returns whether it did."""
        labels, before = self._labels(), self._total()
        most = int(labels.max()) + 1 + self.room
        prior = PriorTable(np.where(np.arange(self.n + 1) <= most, 0.0, -np.inf), self.by_size)
        self._take_up(climb(self.scores, prior, labels)[0], most)
        return self._total() > before + GAIN

    def _merge(self) -> bool:
        def changes(own: Group) -> Iterator[Change]:
            return (([own, other], [own | other]) for other in self._groups_near(own) if other != own)

        return (
            sum(self._take_best(changes(self.owners[dot])) for dot in range(self.n) if dot == min(self.owners[dot])) > 0
        )

    def _carvings(self, path: list[int]) -> Iterator[Change]:
        """Each start of a path as a group, with what is left of the groups that it cuts, apart or together."""
        for size in range(3, len(path) + 1):
            carved, old = frozenset(path[:size]), list(dict.fromkeys(self.owners[dot] for dot in path[:size]))
            left = [group - carved for group in old]
            yield old, [carved, *left]
            yield old, [carved, frozenset().union(*left)]

    def _carve(self) -> bool:
        return sum(self._take_best(self._carvings(path)) for path in sorted(self.paths, key=len, reverse=True)) > 0
