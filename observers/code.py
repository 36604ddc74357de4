"""CODE (van Oeffelen and Vos 1982), the baseline of Froyen (2014, section 2.5).

    F(x) = Σ exp(-|x - dot|²/2s²)

where a dot's s is `spread` times the distance to its nearest neighbour: 1/2 in CODE 1, and 1 in CODE 2. The groups
are the regions where F ≥ 1. Every dot lies in one, however small, so a lone dot is a group; a hole is not.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.dots import as_points, center_and_size
from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.neighbors import delaunay_edges
from gestaltzoo.displays.types import Floats, Ints

SPREADS = {"code1": 0.5, "code2": 1.0}
CELLS_PER_SD = 6
MOST_CELLS = 1200  # along each side
MOST_DOTS = 1000


def code_groups(dots: ArrayLike, spread: float = 0.5) -> Ints:
    """The labels (N,) that CODE gives. A `spread` of 0.5 is CODE 1, and 1 is CODE 2."""
    spread = number_above("spread", spread, 0)
    points, places = np.unique(as_points(dots), axis=0, return_inverse=True)
    n = len(points)
    if n > MOST_DOTS:
        raise InputError(f"CODE takes at most {MOST_DOTS:,} dots, and this display has {n:,}.")
    if n == 1:
        return np.zeros(len(places), dtype=np.int64)
    center, size = center_and_size(points)
    points = (points - center) / size
    sds = spread * KDTree(points).query(points, 2)[0][:, 1]
    links = np.vstack((_along_edges(points, sds), _through_regions(points, sds)))
    graph = coo_array((np.ones(len(links)), (links[:, 0], links[:, 1])), shape=(max(n, links.max(initial=0) + 1),) * 2)
    return renumber(connected_components(graph, directed=False)[1][:n][places])


def _height(where: Floats, points: Floats, sds: Floats) -> Floats:
    return np.asarray(np.exp(-np.square(where[:, None] - points).sum(axis=2) / (2 * sds**2)).sum(axis=1))


def _in_sight(starts: Floats, ends: Floats, points: Floats, sds: Floats, steps: int) -> Ints:
    """The straight paths along which F stays at 1 or above."""
    clear = np.arange(len(starts))
    for share in sorted(np.arange(1, steps) / steps, key=lambda share: abs(share - 0.5)):
        clear = clear[_height(starts[clear] + share * (ends[clear] - starts[clear]), points, sds) >= 1]
    return clear


def _along_edges(points: Floats, sds: Floats) -> Ints:
    """The pairs of neighbours that are joined in a straight line. These may be closer than a cell of the grid."""
    edges = np.unique(np.sort(delaunay_edges(points)), axis=0)
    return edges[_in_sight(points[edges[:, 0]], points[edges[:, 1]], points, sds, 24)]


def _through_regions(points: Floats, sds: Floats) -> Ints:
    """Pairs of a dot and its region on a grid. Regions are numbered from N."""
    low, high = points.min(axis=0), points.max(axis=0)  # F only falls on leaving the dots' bounding box
    cell = max(sds.min() / CELLS_PER_SD, (high - low).max() / MOST_CELLS)
    axes = [np.arange(start, stop + 2 * cell, cell) for start, stop in zip(low, high, strict=True)]
    by_x, by_y = (np.exp(-0.5 * np.minimum(((axes[i][:, None] - points[:, i]) / sds) ** 2, 200)) for i in (0, 1))
    regions = np.asarray(ndimage.label(by_x @ by_y.T >= 1, np.ones((3, 3)))[0])
    corners = (((points - low) // cell).astype(int)[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]).reshape(-1, 2)
    dots, found = np.repeat(np.arange(len(points)), 4), regions[corners[:, 0], corners[:, 1]]
    clear = _in_sight(points[dots], low + cell * corners, points, sds, 4)
    return np.asarray(np.column_stack((dots, len(points) - 1 + found))[clear[found[clear] > 0]])
