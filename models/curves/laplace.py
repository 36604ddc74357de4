"""The evidence of points on one axis (see `axis`), by Laplace's method.

Given the arc, the wiggles and the noise are conjugate and are integrated exactly. The arc's offset, heading and
curvature are found by Gauss-Newton steps and integrated as Gaussians. Its midpoint and reach, whose posterior is far
from Gaussian for a few dots, are integrated by quadrature. The search starts from the points' own line and circle, so
the result depends on the set alone.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.plane import Complexes
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.curves.integrals import Prior, integrate_across, integrate_along, log_mass
from gestaltzoo.models.jit import jit

N_PRIOR = 10  # the fields of a Prior
MOST_STEPS = 10
CONVERGED = 0.03  # nats that one more step would gain
STRAIGHT = 1e-7  # the least curvature, which keeps the arc's coordinates defined
CURVED = 0.5  # radians over one RMS radius, past which the points' circle is a start of its own
ROUND = 0.6  # the elongation below which the minor axis is one too


class Arc(NamedTuple):
    """A circular arc, by its midpoint, its unit tangent there and its curvature."""

    center: complex
    direction: complex
    curvature: float


class FittedAxis(NamedTuple):
    """`along` (n,) is each point's place on the arc, and `wiggles` are the coefficients of Q₃, Q₄, ..."""

    log_evidence: float
    arc: Arc
    reach: float
    along: Floats
    wiggles: Floats


@jit(inline="always")
def unpack(c: Floats) -> Prior:
    """The prior with which a class's constants begin."""
    return Prior(c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], int(c[9]))


@jit()
def gathered(members: Ints, statistics: Floats, first: int) -> Complexes:
    """The points (n,) of some dots, whose x and y are two statistics in a row."""
    points = np.empty(len(members), np.complex128)
    for i, row in enumerate(members):
        points[i] = complex(statistics[first, row], statistics[first + 1, row])
    return points


@jit()
def fit_axis(points: Complexes, weights: Floats, prior: Prior) -> FittedAxis:
    """Fit points (n,), each of whose noise is σ/weight. The origin is where midpoints are expected."""
    line, circle, radius, elongation = _starts(points)
    work = np.empty((2 * prior.wiggles + 10, max(len(points), prior.wiggles + 4)))
    best = _descend(points, weights, prior, line, work)
    for i in range(2):
        if abs(circle.curvature) * radius > CURVED if i == 0 else elongation < ROUND:
            start = circle if i == 0 else Arc(line.center, 1j * line.direction, STRAIGHT)
            other = _descend(points, weights, prior, start, work)
            best = other if other.log_evidence > best.log_evidence else best
    return best


@jit()
def _starts(points: Complexes) -> tuple[Arc, Arc, float, float]:
    """The principal axis, the algebraic circle (Kåsa 1976), the RMS radius, and the elongation from 0 to 1."""
    mean, square, power, skew = 0j, 0j, 0.0, 0j
    for point in points:
        mean += point / len(points)
    for point in points:
        z = point - mean
        norm = z.real**2 + z.imag**2
        square, power, skew = square + z * z, power + norm, skew + z * norm
    line = Arc(mean, cmath.sqrt(square / abs(square)) if abs(square) > 0 else 1 + 0j, STRAIGHT)
    determinant, radius = power**2 - abs(square) ** 2, math.sqrt(power / len(points))
    if len(points) < 3 or determinant <= 1e-9 * power**2:
        return line, line, radius, 1.0
    focus = (power * skew - square * skew.conjugate()) / determinant
    size = math.sqrt(abs(focus) ** 2 + radius**2)
    inward = focus / abs(focus) if abs(focus) > 0 else 1j
    return line, Arc(mean + focus - size * inward, -1j * inward, 1 / size), radius, abs(square) / power


@jit()
def _descend(points: Complexes, weights: Floats, prior: Prior, arc: Arc, work: Floats) -> FittedAxis:
    """Gauss-Newton steps on the arc. Each arc is scored where it stands, so a bad step cannot inflate the result."""
    n, m = len(points), prior.wiggles
    along, wiggles, local = np.zeros(n), np.zeros(m), np.empty(n, np.complex128)
    normal, solution = np.empty((m + 4, m + 4)), np.empty(m + 4)
    best, best_arc, best_reach, step, share, gain = -np.inf, arc, prior.least_reach, (0.0, 0.0, 0.0), 1.0, 0.0
    for _ in range(MOST_STEPS):
        arc, log_jacobian = _straighten(points, arc, local, work[0], work[1])
        reach, log_along, slack = integrate_along(work[0, :n], prior)
        value, ahead, pinned = integrate_across(local, weights, arc.curvature, reach, prior, work, normal, solution)
        value += log_jacobian + log_along + _log_center(arc, prior.spread, slack, pinned)
        value -= n * log_mass(abs(arc.curvature) * reach)
        if value > best:
            best, best_arc, best_reach, gain, share = value, arc, reach, ahead, 1.0
            step = (solution[m], solution[m + 1], solution[m + 2])
            for i in range(n):
                along[i] = work[0, i]
            for k in range(m):
                wiggles[k] = solution[k]
        else:
            share /= 3
        if not gain * share**2 > CONVERGED:
            break
        curvature = best_arc.curvature + share * step[2]
        arc = Arc(
            best_arc.center + 1j * best_arc.direction * share * step[0],
            best_arc.direction * cmath.rect(1.0, share * step[1]),
            math.copysign(max(abs(curvature), STRAIGHT), curvature),
        )
    return FittedAxis(best, best_arc, best_reach, along, wiggles)


@jit(_nrt=False)
def _straighten(points: Complexes, arc: Arc, local: Complexes, u: Floats, v: Floats) -> tuple[Arc, float]:
    """Slide the midpoint to where Σu⁴ is least. Fills in the points, in the arc's frame and as (u, v)."""
    n, k = len(points), arc.curvature
    mean = log_jacobian = m2 = m3 = 0.0
    for i in range(n):
        z = local[i] = (points[i] - arc.center) * arc.direction.conjugate()
        log_square = math.log1p(max(k * (k * (z.real**2 + z.imag**2) - 2 * z.imag), -1 + 1e-15))
        u[i], v[i] = math.atan2(k * z.real, 1 - k * z.imag) / k, -log_square / (2 * k)
        mean, log_jacobian = mean + u[i] / n, log_jacobian - log_square
    for i in range(n):
        m2, m3 = m2 + (u[i] - mean) ** 2 / n, m3 + (u[i] - mean) ** 3 / n
    shift = 0.0
    for _ in range(4 if m2 > 0 else 0):
        shift -= (shift**3 + 3 * m2 * shift - m3) / (3 * shift**2 + 3 * m2)
    shift += mean
    half = cmath.rect(1.0, k * shift / 2)
    moved, turn = 2 * half.imag / k * half, half * half
    for i in range(n):
        u[i], local[i] = u[i] - shift, (local[i] - moved) * turn.conjugate()
    return Arc(arc.center + arc.direction * moved, arc.direction * turn, k), log_jacobian


@jit(inline="always")
def _log_center(arc: Arc, spread: float, slack: float, pinned: float) -> float:
    """The midpoint's log prior, averaged over its variance `slack` along an arc whose heading is `pinned` or not."""
    along, across = spread**2 + slack * (1 + pinned) / 2, spread**2 + slack * (1 - pinned) / 2
    z = arc.center * arc.direction.conjugate()
    return -(z.real**2 / along + z.imag**2 / across + math.log(4 * math.pi**2 * along * across)) / 2
