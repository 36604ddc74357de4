"""The result of `group`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import Floats, Ints
from gestaltzoo.inference.limits import TOGETHER_LIMIT
from gestaltzoo.inference.results import Evidence, by_k
from gestaltzoo.inference.tables import Section, Table, counted, probability
from gestaltzoo.inference.tree import Tree

if TYPE_CHECKING:
    import xarray as xr

SHOWN = 12  # rows in a printed table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Grouping(Evidence):
    """A posterior over groupings. `log_evidence` is log p(D | alpha); by BHC it is a lower bound.

    Attributes
    ----------
    points
        (N, 2): the dots, in the order given.
    labels
        (N,): the most probable grouping found, with groups numbered in order of first appearance.
    probabilities
        (N,): `p_k` as a plain array.
    tree
        The greedy tree, by BHC.
    """

    points: Floats
    labels: Ints
    probabilities: Floats
    pairs: Callable[[], Floats]
    tree: Tree | None = None

    @property
    def p_k(self) -> xr.DataArray:
        """The probability of each number of groups, indexed by `k` from 1."""
        return by_k(self.probabilities)

    @cached_property
    def together(self) -> Floats:
        """(N, N): the probability that two dots share a group."""
        if len(self.points) > TOGETHER_LIMIT:
            raise InputError(f"together is N x N, and is given for at most {TOGETHER_LIMIT:,} dots; use labels.")
        return self.pairs()

    def sections(self) -> list[Section]:
        sizes = np.bincount(self.labels)
        groups = []
        for label in np.sort(np.argsort(-sizes, kind="stable")[:SHOWN]):
            rows = np.flatnonzero(self.labels == label)
            listed = " ".join(map(str, rows[:SHOWN])) + (" ..." if len(rows) > SHOWN else "")
            groups.append((str(label), listed, str(len(rows)), *(f"{x:.6g}" for x in self.points[rows].mean(axis=0))))
        title = f"The most probable grouping of {counted(len(self.points), 'dot')} has {counted(len(sizes), 'group')}"
        likeliest = np.sort(np.argsort(-self.probabilities)[:SHOWN])
        counts = [(str(i + 1), probability(p)) for i in likeliest if (p := self.probabilities[i]) >= 0.0005]
        return [
            Table(
                title + ("." if len(sizes) <= SHOWN else f"; these are the {SHOWN} largest."),
                ("group", "rows (from 0)", "dots", "mean x", "mean y"), groups, 2,
            ),
            Table("The number of groups, over all groupings that were summed:", ("groups", "probability"), counts),
            *super().sections(),
        ]  # fmt: skip

    def _summary(self) -> dict[str, Any]:
        summary = {"labels": self.labels, "p_k": self.probabilities, **super()._summary()}
        if self.tree is not None:
            tree = self.tree
            summary["tree"] = {
                "linkage": tree.linkage,
                "merge_probabilities": tree.merge_probabilities,
                "cut": tree.cut,
            }
        return summary
