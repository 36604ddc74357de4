"""A shape's parts, with their hierarchy, skeleton and salience (Froyen 2014, section 3.4.2)."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.outlines.outline import Outline, outline
from gestaltzoo.displays.plane import arc_lengths, as_complex
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.questions.groupings import group
from gestaltzoo.inference.results.grouping import Grouping
from gestaltzoo.inference.results.tables import Section, Table, counted
from gestaltzoo.inference.tree.tree import Tree
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.curves.part import Part
from gestaltzoo.models.curves.shaped import OnOutline
from gestaltzoo.models.priors.processes import ALPHA

COARSEST = 16


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Parts(Grouping):
    """The greedy tree's posterior over the parts of an outline."""

    tree: Tree

    @property
    def complexity(self) -> float:
        """The shape's description length (Eq. 3.10), in nats, at a precision that follows the shape.

        `description_length` is that of a density, so it falls as a shape shrinks or its parts grow thin. Here each
        circle's centre is given to one step of the outline along the axis, and to one radius across it.
        """
        if not isinstance(self.objects, Part):
            return self.description_length
        cells = self.objects.observed(self.points)[:, 2] + math.log(self.objects.whole.step)
        return float(self.description_length - cells.sum())

    def level(self, k: int) -> Ints:
        """(N,): the level of the hierarchy that has `k` parts."""
        return self.tree.slice(k)

    def axes(self, labels: Ints) -> list[Floats]:
        """The axis (m, 2) of each part of a grouping, such as a level."""
        return [self.objects.sketch(self.points[labels == label])[0] for label in range(labels.max() + 1)]

    @cached_property
    def skeleton(self) -> list[Floats]:
        """The axis (m, 2) of each of the most probable parts."""
        return self.axes(self.labels)

    @property
    def salience(self) -> Floats:
        """For each of the most probable parts, `salience_of` its points."""
        return np.array([self.salience_of(self.labels == label)[0] for label in range(self.labels.max() + 1)])

    def salience_of(self, rows: ArrayLike) -> tuple[float, float]:
        """The salience of the node of the hierarchy that best matches some points, and the match, as a Jaccard index.

        Salience is the log posterior odds of the last level that has the part against the next, in which it is merged.
        Its logistic function is Eq. 3.11's probability. The whole shape is never merged, and has NaN.
        """
        tree, wanted = self.tree, np.zeros(self.problem.n, dtype=bool)
        try:
            wanted[np.asarray(rows)] = True
        except IndexError:
            raise InputError(f"rows must be row numbers below {len(wanted)}, or one flag for each point.") from None
        shared = np.array([wanted[tree.members(node)].sum() for node in range(len(tree.sizes))])
        matches = shared / (tree.sizes + wanted.sum() - shared)
        merges, _ = np.nonzero(tree.children == matches.argmax())
        log_odds = np.diff(tree.slice_log_joints)[::-1]
        return float(log_odds[merges[0]]) if len(merges) else math.nan, float(matches.max())

    def sections(self) -> list[Section]:
        rows = [
            (str(label), str(size), *(f"{x:.4g}" for x in (*axis.mean(axis=0), arc_lengths(as_complex(axis))[-1])),
             "" if math.isnan(salience) else f"{salience:.1f}")
            for label, (size, axis, salience) in enumerate(
                zip(np.bincount(self.labels), self.skeleton, self.salience, strict=True)
            )
        ]  # fmt: skip
        title = f"The outline most probably has {counted(len(rows), 'part')}."
        header = ("part", "points", "axis x", "axis y", "axis length", "salience (nats)")
        return [Table(title, header, rows), *super().sections()[1:], f"Complexity {self.complexity:.1f} nats."]

    def _summary(self) -> dict[str, Any]:
        own = {"points": self.points, "skeleton": self.skeleton, "salience": self.salience}
        return super()._summary() | own | {"complexity": self.complexity}


def parts(
    shape: ArrayLike,
    objects: ScoredClass | None = None,
    alpha: float | None = None,
    *,
    spatial_scale: float = 1.0,
    progressbar: bool = True,
) -> Parts:
    """The parts of a shape.

    Parameters
    ----------
    shape
        What `outline` or `read_outline` returns. Plain points are passed to `outline`.
    objects
        `Part()`, the default, or `Part.published()`.
    alpha
        The concentration of the Dirichlet process. By default that of `group`, or the published one.
    spatial_scale
        Multiplies the noise that a part is expected to have. Above 1, detail is overlooked and parts are fewer.
    """
    objects = Part() if objects is None else objects
    if not isinstance(objects, OnOutline):
        raise InputError(f"objects must be gz.Part() or gz.Part.published(), not {objects!r}; for dots, use gz.group.")
    if number_above("spatial_scale", spatial_scale, 0) > COARSEST:
        raise InputError(f"spatial_scale must be at most {COARSEST}; past that, the noise is larger than the shape.")
    scaled = objects.rescaled(spatial_scale**2)
    alpha = getattr(objects, "alpha", ALPHA) if alpha is None else alpha
    found = group(
        shape if isinstance(shape, Outline) else outline(shape), scaled, alpha, method="bhc", progressbar=progressbar
    )
    return Parts(**{each.name: getattr(found, each.name) for each in fields(found)})
