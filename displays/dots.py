"""A display of dots: checking it, and its centre, size and canonical order."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Ints

MOST_DOTS = 2_000_000
LARGEST = 1e100  # squared coordinates, and the inverse of a squared size, must stay finite


@dataclass(frozen=True, eq=False)
class Display:
    """A named set of dots. `points` is (N, 2), in the order and units of its source."""

    points: Floats
    name: str = "display"
    source: Path | None = field(default=None, compare=False, kw_only=True)
    """The file that it was read from, as an absolute path."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict, compare=False, kw_only=True)
    """Its table's other columns, by heading. Each is (N,): floats, with NaN where one is missing, or else text."""
    named_by: Mapping[str, str] = field(default_factory=dict, compare=False, kw_only=True)
    """The columns that told it from the other displays of its table, and its value in each."""

    def __len__(self) -> int:
        return len(self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.points, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Display({self.name!r}, {len(self)} dots)"


def as_points(dots: ArrayLike) -> Floats:
    """Check an (N, 2) array, a DataFrame or a `Display`, and return a copy of its dots as (N, 2) floats."""
    if isinstance(dots, str | PathLike):
        raise InputError(f"Dots must be coordinates, not a file name: use gz.read({str(dots)!r}).")
    pandas = sys.modules.get("pandas")  # nobody holds a DataFrame without having imported pandas
    if pandas is not None and isinstance(dots, pandas.DataFrame) and not dots.empty:
        from gestaltzoo.displays.reading import read

        return read(dots).points
    try:
        if np.iscomplexobj(dots):
            raise TypeError("they are complex")
        points = np.array(dots, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"Dots must be an (N, 2) array of real numbers: {error}.") from None
    if points.size == 0:
        raise InputError("The display has no dots.")
    if points.ndim != 2 or points.shape[1] != 2:
        hint = "; transpose it" if points.ndim == 2 and len(points) == 2 else ""
        raise InputError(f"Dots must have shape (N, 2), with two columns for x and y, not {points.shape}{hint}.")
    if len(points) > MOST_DOTS:
        raise InputError(f"A display may have at most {MOST_DOTS:,} dots, and this one has {len(points):,}.")
    if np.ma.is_masked(dots):
        raise InputError("Some coordinates are masked; remove those dots first.")
    if not np.abs(points).max() < LARGEST:
        row = int(np.argmin((np.abs(points) < LARGEST).all(axis=1)))
        cause = "NaN" if np.isnan(points[row]).any() else f"infinite or beyond {LARGEST:g}"
        raise InputError(f"Coordinates must be finite, but one in row {row} (counting from 0) is {cause}.")
    return points + 0.0  # -0.0 becomes 0.0, so that equal dots are equal in every bit


def on_places(function: Callable[[Floats], Floats], where: ArrayLike) -> Floats:
    """A function of points (M, 2), at places (..., 2) that a user gave."""
    places = np.asarray(where)
    return function(as_points(places.reshape(math.prod(places.shape[:-1]), *places.shape[-1:]))).reshape(
        places.shape[:-1]
    )


def center_and_size(points: Floats) -> tuple[Floats, float]:
    """The centroid (2,) and the RMS distance from it, to the last bit whatever the order of the rows.

    A display whose dots all coincide has size 1.
    """
    axes = np.sort(np.ascontiguousarray(points.T))
    extent = (axes[:, -1] - axes[:, 0]).max()
    if extent == 0:
        return axes[:, 0], 1.0
    if extent < 1 / LARGEST:
        raise InputError(f"The display is only {extent:g} units across; rescale it.")
    center = axes.sum(axis=1) / len(points)
    return center, math.sqrt(np.square(axes - center[:, None]).sum() / len(points))


def canonical_order(points: Floats) -> Ints:
    """The rows sorted by x and then y. Engines break ties in this order, so the order of a file never matters."""
    return np.lexsort((points[:, 1], points[:, 0]))
