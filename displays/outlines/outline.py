"""The outline of a shape: evenly spaced points in order around it, with any stretches that an occluder hides."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, whole_number
from gestaltzoo.displays.dots import Display, as_points, center_and_size
from gestaltzoo.displays.plane import Complexes, arc_lengths, as_complex, as_pairs, evenly
from gestaltzoo.displays.types import Flags, Floats, Ints

N_POINTS = 120
MOST_POINTS = 1000
SLIVER = 0.005  # the share of a shape's area that loops may hold and still be taken for noise
BRIDGE_STEPS = 64


@dataclass(frozen=True, eq=False, repr=False)
class Outline(Display):
    """`points` (N, 2) go once around a shape. The stretch after each row in `gaps` is hidden."""

    gaps: tuple[int, ...] = ()

    def __repr__(self) -> str:
        hidden = f", hidden after row {' and '.join(map(str, self.gaps))}" if self.gaps else ""
        return f"Outline({self.name!r}, {len(self)} points{hidden})"

    def bridge(self, gap: int) -> Complexes:
        """A smooth curve across the stretch after row `gap`, ends included, from the two inducers alone.

        It is the cubic that leaves and arrives along the outline, and is close to a circle wherever one fits.
        """
        z = np.roll(as_complex(self.points), -gap - 1)
        start, end, chord = z[-1], z[0], z[0] - z[-1]
        before, after = (min((step * (other - gap) - 1) % len(z) + 1 for other in self.gaps) for step in (-1, 1))
        leaving, arriving = _heading(z[::-1][:before]), -_heading(z[:after])
        turn = (abs(np.angle(leaving / chord)) + abs(np.angle(arriving / chord))) / 2
        handle = abs(chord) / (3 * np.cos(min(turn, 2.4) / 2) ** 2)
        t = np.linspace(0, 1, BRIDGE_STEPS + 1)
        inner = (1 - t) * (start + handle * leaving) + t * (end - handle * arriving)
        return np.asarray((1 - t) ** 3 * start + 3 * t * (1 - t) * inner + t**3 * end)

    @property
    def step(self) -> float:
        """The usual distance from one point to the next."""
        return float(np.median(np.abs(np.diff(as_complex(self.points)))))

    def closed(self) -> tuple[Complexes, Ints]:
        """The whole ring, with its hidden stretches bridged at the same spacing, and where each point is in it."""
        pieces, rows = np.split(as_complex(self.points), [gap + 1 for gap in self.gaps]), np.arange(len(self))
        for i, gap in enumerate(self.gaps):
            bridge = self.bridge(gap)
            between = evenly(bridge, min(round(arc_lengths(bridge)[-1] / self.step), 2 * len(self)) + 1)[1:-1]
            pieces[i] = np.append(pieces[i], between)
            rows[gap + 1 :] += len(between)
        return np.concatenate(pieces), rows


def _heading(z: Complexes) -> complex:
    """The direction in which a stretch of points, listed from its end inwards, runs off that end."""
    near = z[:5]
    slope = np.polynomial.polynomial.polyfit(np.arange(len(near)), near, 2 if len(near) == 5 else 1)[1]
    return complex(-slope / abs(slope))


def outline(
    points: ArrayLike,
    n: int | None = N_POINTS,
    *,
    occluded: Any = None,
    occluder: ArrayLike | None = None,
    closed: bool = True,
    name: str | None = None,
) -> Outline:
    """A shape's outline, from points (N, 2) in order around it, either way round.

    Parameters
    ----------
    n
        The outline is resampled at this many points of equal arc length, which run the same way from about the same
        start. Evidence grows with their number, and the defaults of `Part` suit 120. None keeps the points as given.
    occluded
        The rows that are hidden: one flag a row, a slice, or (start, stop), which may run past the last row to the
        first. Their coordinates are not used.
    occluder
        The corners (M, 2) of a polygon that hides whatever lies inside it.
    closed
        False if the stretch from the last point to the first is hidden.
    """
    name = name or (points.name if isinstance(points, Display) else "outline")
    given = as_points(points)
    z, hidden = as_complex(given), _hidden_rows(occluded, len(given))
    broken = hidden | np.roll(hidden, -1)  # whether the edge after each row is hidden
    broken[list(points.gaps) if isinstance(points, Outline) else []] = True
    broken[-1] |= not closed
    if occluder is not None:
        z, broken = _behind(z, broken, as_points(occluder))
    stretches = _stretches(z, broken)
    _require_simple(stretches, ring=not broken.any())
    if (kept := len(given) if n is None else whole_number("n", n, 8)) > MOST_POINTS:
        raise InputError(
            f"An outline has at most {MOST_POINTS:,} points, not {kept:,}; gz.outline(points) resamples it."
        )
    if not broken.any():
        return Outline(as_pairs(stretches[0][:-1] if n is None else _around(stretches[0], n)), name)
    if (
        min(abs(stretches[i - 1][-1] - each[0]) / np.abs(np.diff(each)).max() for i, each in enumerate(stretches))
        < 1e-9
    ):
        raise InputError("A hidden stretch ends where it starts, so the outline is whole; say which rows are hidden.")
    if n is not None:
        step = sum(arc_lengths(each)[-1] for each in stretches) / (n - len(stretches))
        stretches = [evenly(each, max(round(arc_lengths(each)[-1] / step), 1) + 1) for each in stretches]
    ends = np.cumsum([len(each) for each in stretches]) - 1
    return Outline(as_pairs(np.concatenate(stretches)), name, tuple(ends.tolist()))


def _around(ring: Complexes, n: int) -> Complexes:
    """Even points around a ring. One is at its farthest corner, so where the ring starts changes only their order."""
    lengths, middles = arc_lengths(ring), (ring[1:] + ring[:-1]) / 2
    anchor = lengths[np.abs(ring - np.average(middles, weights=np.diff(lengths))).argmax()]
    step = lengths[-1] / n
    places = anchor + step * (np.arange(n) - round(anchor / step))
    return np.asarray(np.interp(places % lengths[-1], lengths, ring))


def _hidden_rows(occluded: Any, n: int) -> Flags:
    hidden, given = np.zeros(n, dtype=bool), np.asarray(occluded)
    if isinstance(occluded, slice) or (given.dtype == bool and given.shape == (n,)):
        hidden[occluded if isinstance(occluded, slice) else given] = True
    elif isinstance(occluded, range) and all(0 <= row < n for row in occluded):
        hidden[given.astype(int)] = True
    elif given.shape == (2,) and given.dtype.kind in "iu" and 0 <= given.min() < given.max() <= n:
        hidden[np.arange(given[0], given[1] + n * (given[1] < given[0])) % n] = True
    elif occluded is not None:
        raise InputError(
            f"occluded must be one flag for each of the {n} points, a slice, or two different rows (start, stop) "
            f"from 0 to {n}."
        )
    return hidden


def _behind(z: Complexes, broken: Flags, corners: Floats) -> tuple[Complexes, Flags]:
    """The same outline, with a point wherever it meets an occluder's edge, and the edges inside it hidden."""
    import shapely

    if len(corners) < 3 or not (cover := shapely.Polygon(corners)).is_valid:
        raise InputError("The occluder must be three or more corners of a polygon that does not cross itself.")
    ring = np.append(z, z[0])
    line, lengths = shapely.LineString(as_pairs(ring)), arc_lengths(ring)
    crossings = shapely.points(shapely.get_coordinates(line.intersection(cover.exterior)))
    places = np.union1d(lengths, shapely.line_locate_point(line, crossings))
    middles = (places[1:] + places[:-1]) / 2
    inside = shapely.intersects_xy(cover, as_pairs(np.interp(middles, lengths, ring)))
    if not inside.any():
        raise InputError("The occluder hides none of the outline; check that both are in the same units.")
    return np.asarray(np.interp(places[:-1], lengths, ring)), inside | broken[np.searchsorted(lengths, middles) - 1]


def _stretches(z: Complexes, broken: Flags) -> list[Complexes]:
    """The visible stretches, without repeated points. If nothing is hidden, the one stretch ends where it began."""
    start = int(np.flatnonzero(broken)[-1]) + 1 if broken.any() else 0
    lines = np.split(np.roll(z, -start), np.flatnonzero(np.roll(broken, -start)) + 1)
    lines = lines if broken.any() else [np.append(z, z[0])]
    tiny = 1e-9 * center_and_size(as_pairs(z))[1]
    lines = [line[np.abs(np.diff(line, prepend=np.inf)) > tiny] for line in lines]
    return [line for line in lines if len(line) > 1]


def _require_simple(stretches: list[Complexes], ring: bool) -> None:
    import shapely

    if sum(map(len, stretches)) - ring < 3:
        raise InputError("An outline needs at least 3 distinct points that are not hidden.")
    whole = as_pairs(np.concatenate(stretches))
    center, size = center_and_size(whole)
    if shapely.MultiPoint((whole - center) / size).convex_hull.area < 1e-9:
        raise InputError("The outline's points lie in a row, so it encloses nothing.")
    lines = shapely.MultiLineString([(as_pairs(each) - center) / size for each in stretches])
    if lines.is_simple:
        return
    areas = np.sort(shapely.area(shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.node(lines))))))
    if not len(areas) or (areas[:-1].sum() > SLIVER * areas[-1] if ring else areas.sum() > SLIVER):
        raise InputError(
            "The outline crosses itself; its points must go once around one shape, in order. Give separate blobs one "
            "at a time."
        )
