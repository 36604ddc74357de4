"""Which dots are neighbours."""

import numpy as np
from scipy.spatial import Delaunay, KDTree
from scipy.spatial.distance import cdist

from gestaltzoo.displays.dots import center_and_size
from gestaltzoo.displays.types import Floats, Ints

FLAT = 1e-7  # a display thinner than this, for its length, is a row


def delaunay_edges(points: Floats) -> Ints:
    """The edges (E, 2) of the Delaunay graph of dots in canonical order. An edge may be listed twice.

    The graph is always connected. Dots in a row are joined along the row, and the copies of a repeated dot to
    each other. Where four dots lie on a circle, the canonical order settles which diagonal is drawn.
    """
    center, size = center_and_size(points)
    repeated = np.concatenate(([False], (points[1:] == points[:-1]).all(axis=1)))
    copies, distinct = np.flatnonzero(repeated), np.flatnonzero(~repeated)
    edges = _distinct_edges((points[distinct] - center) / size)
    return np.concatenate((distinct[edges], np.column_stack((copies - 1, copies))))


def spanning_edges(points: Floats, labels: Ints) -> Ints:
    """Enough pairs (E, 2) to hold each group together, when others' dots lie between its own."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    distances = cdist(points, points)
    within = (1 + distances / (distances.max() or 1)) * (labels[:, None] == labels)
    return np.column_stack(minimum_spanning_tree(within).nonzero())


def spacing(points: Floats) -> float:
    """The median distance from a dot to its nearest neighbour. Repeated dots count once, and a lone dot has 1."""
    distinct = np.unique(points, axis=0)
    return float(np.median(KDTree(distinct).query(distinct, [2])[0])) if len(distinct) > 1 else 1.0


def _distinct_edges(points: Floats) -> Ints:
    _, axes = np.linalg.eigh(points.T @ points)
    across, along = (points @ axes).T
    if len(points) < 3 or np.ptp(across) <= FLAT * np.ptp(along):
        row = np.argsort(along, kind="stable")
        return np.column_stack((row[:-1], row[1:]))
    mesh = Delaunay(points)
    sides = mesh.simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    too_close = mesh.coplanar[:, [0, 2]]  # dots that Qhull left out, each with its nearest vertex
    edges = np.concatenate((sides, too_close)).astype(np.int64)
    return edges[(edges < len(points)).all(axis=1)]  # Qhull's point at infinity can turn up in a thin display
