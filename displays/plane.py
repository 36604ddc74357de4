"""Points of the plane as complex numbers, in which turning is a product."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gestaltzoo.displays.checks import InputError, number_above
from gestaltzoo.displays.types import Floats

type Complexes = NDArray[np.complex128]


def as_complex(points: Floats) -> Complexes:
    """(..., 2) as (...)."""
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def as_pairs(points: NDArray[Any]) -> Floats:
    """(...) as (..., 2)."""
    return np.stack((points.real, points.imag), axis=-1)


def as_position(name: str, value: Any) -> tuple[float, float]:
    """Return `value` as (x, y), if it is two finite numbers."""
    try:
        x, y = (number_above(name, each, -math.inf) for each in value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be two finite numbers (x, y), not {value!r}.") from None
    return x, y


def arc_lengths(line: Complexes) -> Floats:
    """The distance along a line to each of its points."""
    return np.concatenate(([0.0], np.cumsum(np.abs(np.diff(line)))))


def evenly(line: Complexes, n: int) -> Complexes:
    """`n` points at equal steps along a line, from its first point to its last."""
    lengths = arc_lengths(line)
    return np.asarray(np.interp(np.linspace(0, lengths[-1], n), lengths, line))


def outward_normals(ring: Complexes) -> Complexes:
    """The unit normals of a closed ring, whichever way it runs."""
    tangents, about = np.roll(ring, -1) - np.roll(ring, 1), ring - ring[0]
    area = (about.conj() * np.roll(about, -1)).imag.sum()
    return np.asarray(-1j * np.sign(area) * np.exp(1j * np.angle(tangents)))


def footpoints(line: Complexes, points: Complexes) -> tuple[Complexes, Floats]:
    """The nearest place on a line to each point, and how far through the line's points it comes, from 0 to 1."""
    edges, offsets = np.diff(line), points[:, None] - line[:-1]
    shares = np.clip((offsets * edges.conj()).real / np.maximum(np.abs(edges) ** 2, 1e-300), 0, 1)
    nearest = np.abs(offsets - shares * edges).argmin(axis=1)
    share = shares[np.arange(len(points)), nearest]
    return line[nearest] + share * edges[nearest], (nearest + share) / len(edges)
