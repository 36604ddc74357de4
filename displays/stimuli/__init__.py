"""Displays with a known grouping. The generators of dots are public as `gz.stimuli`, and `shapes` as `gz.shapes`."""

from gestaltzoo.displays.stimuli import shapes
from gestaltzoo.displays.stimuli.dots import (
    blobs,
    dotted_contour,
    ellipse_and_discs,
    lattice,
    modality,
    segment_pair,
    three_clusters,
    triangle_sides,
    two_clusters,
)

__all__ = [
    "blobs", "dotted_contour", "ellipse_and_discs", "lattice", "modality", "segment_pair", "shapes", "three_clusters",
    "triangle_sides", "two_clusters",
]  # fmt: skip
