"""What the classes on outlines share: they know the outline that their dots lie on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import center_and_size
from gestaltzoo.displays.neighbors import delaunay_edges
from gestaltzoo.displays.outlines.outline import Outline, outline
from gestaltzoo.displays.plane import as_pairs
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.contract import ScoredClass


@dataclass(frozen=True, kw_only=True)
class OnOutline(ScoredClass):
    """`shape` is the outline. By default it is the display, whose rows must then go around it in order."""

    shape: Outline | None = field(default=None, repr=False)

    def given(self, display: object) -> Self:
        return replace(self, shape=display) if self.shape is None and isinstance(display, Outline) else self

    def _with_shape(self, points: Floats) -> Self:
        return self if self.shape is not None else replace(self, shape=outline(points, None))

    @property
    def whole(self) -> Outline:
        """`shape`, which must be known by now."""
        if self.shape is None:
            raise InputError("A part needs its outline: give shape, or call resolve(points) first.")
        return self.shape

    @cached_property
    def _finder(self) -> tuple[KDTree, float]:
        return KDTree(self.whole.points), 1e-6 * center_and_size(self.whole.points)[1]

    def rows(self, points: Floats) -> Ints:
        """The rows of the outline that these dots (n, 2) are."""
        tree, tolerance = self._finder
        distances, rows = tree.query(points)
        if np.max(distances) > tolerance:
            raise InputError("Parts explain only the points of their own outline, and some of these dots are not.")
        return np.asarray(rows)

    def neighbors(self, points: Floats) -> Ints:
        """Along the outline, and across the inside of the shape."""
        import shapely

        edges, around = delaunay_edges(points), np.argsort(rows := self.rows(points), kind="stable")
        inside = shapely.contains_xy(shapely.Polygon(as_pairs(self.whole.closed()[0])), points[edges].mean(axis=1))
        apart = np.abs(np.diff(rows[edges])[:, 0]) % (len(self.whole) - 1) > 1
        return np.concatenate((np.column_stack((around, np.roll(around, -1))), edges[inside & apart]))
