"""The published score's curve: a clamped cubic B-spline with 6 control points (Froyen 2014, appendix 5.4).

F₁ and F₂ (Eq. 5.10) are quadratic forms in the control points, and each rib's length is nearly linear in them, so
Eq. 5.11 is maximised by damped Gauss-Newton steps where the dissertation uses Nelder-Mead and a 1,000-point sum.
"""

import math
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.plane import Complexes
from gestaltzoo.displays.types import Floats
from gestaltzoo.models.jit import REORDER, jit

M = 6
KNOTS = np.array([0, 0, 0, 0, 1 / 3, 2 / 3, 1, 1, 1, 1])
SEARCHED = 19  # places along the curve from which a footpoint's search may start
MOST_STEPS = 60
CONVERGED = 1e-4  # nats


def _pieces() -> Floats:
    """(3, M, 4): on each third of the curve, each basis function's coefficients of 1, t, t² and t³ (Cox-de Boor)."""
    pieces = np.zeros((3, M + 3, 4))
    pieces[range(3), range(3, 6), 0] = 1
    for degree in (1, 2, 3):
        for m in range(M + 3 - degree):
            rising, falling = pieces[:, m].copy(), pieces[:, m + 1]
            pieces[:, m] = 0
            for part, zero, one in ((rising, m, m + degree), (falling, m + degree + 1, m + 1)):
                if KNOTS[one] != KNOTS[zero]:
                    pieces[:, m] += (np.roll(part, 1, axis=1) - KNOTS[zero] * part) / (KNOTS[one] - KNOTS[zero])
    return np.ascontiguousarray(pieces[:, :M])


def _roughness(order: int) -> Floats:
    """The matrix (M, M) of ∫|Dⁱg|²dt, exactly."""
    slopes, total = np.polynomial.polynomial.polyder(PIECES, order, axis=2), np.zeros((M, M))
    powers = np.add.outer(np.arange(4 - order), np.arange(4 - order)) + 1
    for piece, each in enumerate(slopes):
        total += each @ ((((piece + 1) / 3) ** powers - (piece / 3) ** powers) / powers) @ each.T
    return total


PIECES = _pieces()
F1, F2 = _roughness(1), _roughness(2)


class Constants(NamedTuple):
    """β of section 3.3.3. `sigma` is a variance."""

    mu: float
    kappa: float
    nu: float
    sigma: float
    lambda1: float
    lambda2: float


@jit(inline="always")
def _at(cubics: Complexes, t: float) -> tuple[complex, complex, complex]:
    """g, g' and g'' at t."""
    piece = min(int(3 * t), 2)
    a, b, c, d = cubics[piece, 0], cubics[piece, 1], cubics[piece, 2], cubics[piece, 3]
    return a + t * (b + t * (c + t * d)), b + t * (2 * c + 3 * t * d), 2 * c + 6 * t * d


@jit(inline="always")
def _dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@jit()
def _cubics(q: Complexes) -> Complexes:
    cubics = np.zeros((3, 4), np.complex128)
    for piece in range(3):
        for m in range(piece, piece + 4):
            for power in range(4):
                cubics[piece, power] += PIECES[piece, m, power] * q[m]
    return cubics


@jit()
def trace(q: Complexes, n: int) -> Complexes:
    """The curve at `n` even steps of t."""
    cubics, line = _cubics(q), np.empty(n, np.complex128)
    for i in range(n):
        line[i] = _at(cubics, i / (n - 1))[0]
    return line


@jit(fastmath=REORDER)
def _project(q: Complexes, points: Complexes, normals: Complexes, ribs: Floats) -> None:
    """Fill `ribs` (4, n) with each point's t, its rib's length, and the rib's direction as x and y.

    Where a point has an outward normal, a rib that reaches it from outside the shape has a negative length.
    """
    cubics, line = _cubics(q), trace(q, SEARCHED)
    for i, point in enumerate(points):
        nearest, least = 0, np.inf
        for j in range(SEARCHED):
            square = _dot(point - line[j], point - line[j])
            if square < least:
                nearest, least = j, square
        t = nearest / (SEARCHED - 1)
        low, high = max(t - 1 / (SEARCHED - 1), 0.0), min(t + 1 / (SEARCHED - 1), 1.0)
        for _ in range(3):
            foot, slope, bend = _at(cubics, t)
            speed = _dot(slope, slope) + 1e-300
            t = min(max(t + _dot(point - foot, slope) / max(speed - _dot(point - foot, bend), speed / 4), low), high)
        foot, slope, _ = _at(cubics, t)
        length = math.sqrt(_dot(point - foot, point - foot)) * (-1 if _dot(point - foot, normals[i]) < 0 else 1)
        direction = (point - foot) * (1 / length) if abs(length) > 1e-9 else 1j * slope / (abs(slope) + 1e-300)
        ribs[0, i], ribs[1, i], ribs[2, i], ribs[3, i] = t, length, direction.real, direction.imag


@jit()
def _log_score(q: Complexes, lengths: Floats, c: Constants) -> tuple[float, float, float]:
    """Eq. 5.11, then μₙ and σₙ of Eq. 5.12."""
    n, total, penalty = len(lengths), 0.0, 0.0
    for length in lengths:
        total += length
    mu = (c.kappa * c.mu + total) / (c.kappa + n)
    scatter = c.nu * c.sigma + c.kappa * (mu - c.mu) ** 2
    for length in lengths:
        scatter += (length - mu) ** 2
    for a in range(M):
        for b in range(M):
            penalty += (c.lambda1 * F1[a, b] + c.lambda2 * F2[a, b]) * _dot(q[a] - q[0], q[b] - q[0])
    value = math.lgamma((c.nu + n) / 2) - math.lgamma(c.nu / 2) + math.log(c.lambda1 * c.lambda2) - penalty
    value += (c.nu * math.log(c.nu * c.sigma) - (c.nu + n) * math.log(scatter)) / 2
    return value - (math.log1p(n / c.kappa) + n * math.log(math.pi)) / 2, mu, scatter / (c.nu + n)


@jit(fastmath=REORDER)
def _normal_equations(q: Complexes, ribs: Floats, mu: float, variance: float, c: Constants) -> Floats:
    """(2M + 1, 2M + 2): a step in the control points' x and y, interleaved, and in μ. The last column is its target."""
    system, basis, row = np.zeros((2 * M + 1, 2 * M + 2)), np.empty(4), np.empty(8)
    for i in range(ribs.shape[1]):
        t, length, x, y = ribs[0, i], ribs[1, i], ribs[2, i], ribs[3, i]
        piece = min(int(3 * t), 2)
        for m in range(4):
            p = PIECES[piece, piece + m]
            basis[m] = p[0] + t * (p[1] + t * (p[2] + t * p[3]))
        # A rib from an end of the curve also lengthens when that end moves across it.
        for turned in range(2 if (t == 0 or t == 1) and (length - mu) * length > 0 else 1):
            weight = ((length - mu) / length if turned else 1.0) / variance
            for m in range(4):
                row[2 * m], row[2 * m + 1] = basis[m] * (-y if turned else x), basis[m] * (x if turned else y)
            for a in range(8):
                for b in range(a, 8):
                    system[2 * piece + a, 2 * piece + b] += weight * row[a] * row[b]
                if not turned:
                    system[2 * piece + a, 2 * M] += weight * row[a]
                    system[2 * piece + a, 2 * M + 1] += weight * row[a] * (length - mu)
    system[2 * M, 2 * M] = (ribs.shape[1] + c.kappa) / variance
    for a in range(M):
        for b in range(M):
            stiffness = 2 * (c.lambda1 * F1[a, b] + c.lambda2 * F2[a, b])
            system[2 * a, 2 * b] += stiffness
            system[2 * a + 1, 2 * b + 1] += stiffness
            system[2 * a, 2 * M + 1] -= stiffness * (q[b] - q[0]).real
            system[2 * a + 1, 2 * M + 1] -= stiffness * (q[b] - q[0]).imag
    return system


@jit(fastmath=REORDER)
def _stepped(q: Complexes, system: Floats, damping: float) -> tuple[Complexes, float]:
    """Solve a symmetric system, given by its upper triangle. Returns the moved points and the gain expected."""
    size, work, gain = len(system), system.copy(), 0.0
    for a in range(size):
        work[a, a] += damping
    for a in range(size):
        gain += work[a, size] ** 2 / work[a, a] / 2
        for b in range(a + 1, size):
            ratio = work[a, b] / work[a, a]
            for k in range(b, size + 1):
                work[b, k] -= ratio * work[a, k]
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            work[a, size] -= work[a, b] * work[b, size]
        work[a, size] /= work[a, a]
    moved = q.copy()
    for m in range(M):
        moved[m] += complex(work[2 * m, size], work[2 * m + 1, size])
    return moved, gain


@jit()
def maximise(q: Complexes, points: Complexes, normals: Complexes, c: Constants) -> tuple[float, Complexes]:
    """The local maximum of Eq. 5.11 that is reached from the control points `q`, and the control points there."""
    ribs, damping = np.empty((4, len(points))), 0.1
    _project(q, points, normals, ribs)
    best, mu, variance = _log_score(q, ribs[1], c)
    system = _normal_equations(q, ribs, mu, variance, c)
    for _ in range(MOST_STEPS):
        moved, gain = _stepped(q, system, damping)
        if not gain > CONVERGED:
            break
        _project(moved, points, normals, ribs)
        value, mu, variance = _log_score(moved, ribs[1], c)
        if value > best:
            q, best, damping = moved, value, max(damping / 4, 1e-3)
            system = _normal_equations(q, ribs, mu, variance, c)
        else:
            damping = max(damping * 6, 1.0)
    return best, q


@jit()
def through(points: Complexes, along: Floats, stiffness: float) -> Complexes:
    """The control points of a smooth curve near `points`, which it passes in the order and spacing of `along`."""
    n, low, high = len(points), along.min(), along.max()
    q, ribs = np.full(M, points[0]), np.empty((4, 2 * n))
    for i in range(n):  # a rib along x and a rib along y pull the curve to each point
        t, offset = min(max((along[i] - low) / (high - low + 1e-12), 1e-9), 1 - 1e-9), points[i] - points[0]
        ribs[0, i], ribs[1, i], ribs[2, i], ribs[3, i] = t, offset.real, 1.0, 0.0
        ribs[0, n + i], ribs[1, n + i], ribs[2, n + i], ribs[3, n + i] = t, offset.imag, 0.0, 1.0
    smoothing = Constants(0.0, 1e12, 1.0, 1.0, 1e-6, stiffness)
    return _stepped(q, _normal_equations(q, ribs, 0.0, 1.0, smoothing), 1e-9)[0]
