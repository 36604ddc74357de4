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

from gestaltzoo.displays.dots import Floats, Ints
from gestaltzoo.displays.plane import Complexes
from gestaltzoo.models.curves.basis import RECURRENCE, TAPER_AREA, WIGGLE_FLOOR
from gestaltzoo.models.jit import REORDER, jit

N_PRIOR = 10  # the fields of a Prior
MOST_STEPS = 10
CONVERGED = 0.03  # nats that one more step would gain
STRAIGHT = 1e-7  # the least curvature, which keeps the arc's coordinates defined
CURVED = 0.5  # radians over one RMS radius, past which the points' circle is a start of its own


class Prior(NamedTuple):
    """The numbers of `axis.Curve` that the score reads, with lengths in its unit."""

    spread: float
    least_reach: float
    length: float
    bend: float
    bend_length: float
    wiggle: float
    smoothness: float
    noise: float
    nu: float
    wiggles: int


class Arc(NamedTuple):
    """A circular arc, by its midpoint, its unit tangent there and its curvature."""

    center: complex
    direction: complex
    curvature: float


class Fit(NamedTuple):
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
def gathered(members: Ints, table: Floats, width: int) -> tuple[Complexes, Floats]:
    """The points (n,) and last column (n,) of some rows of a flattened table, in the table's own order."""
    rows, points, last = members.copy(), np.empty(len(members), np.complex128), np.empty(len(members))
    for i in range(1, len(rows)):  # an insertion sort: engines pass rows that are nearly in order
        row, place = rows[i], i
        while place > 0 and rows[place - 1] > row:
            rows[place], place = rows[place - 1], place - 1
        rows[place] = row
    for i, row in enumerate(rows):
        points[i], last[i] = complex(table[row * width], table[row * width + 1]), table[(row + 1) * width - 1]
    return points, last


@jit()
def fit_axis(points: Complexes, weights: Floats, prior: Prior) -> Fit:
    """Fit points (n,), each of whose noise is σ/weight. The origin is where midpoints are expected."""
    line, circle, radius = _starts(points)
    work = np.empty((2 * prior.wiggles + 10, max(len(points), prior.wiggles + 4)))
    curved = abs(circle.curvature) * radius > CURVED
    best = _descend(points, weights, prior, circle if curved else line, work)
    if curved:
        other = _descend(points, weights, prior, line, work)
        if not best.log_evidence > other.log_evidence:
            return other
    return best


@jit()
def _starts(points: Complexes) -> tuple[Arc, Arc, float]:
    """The principal axis, the algebraic circle (Kåsa 1976) and the RMS radius."""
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
        return line, line, radius
    focus = (power * skew - square * skew.conjugate()) / determinant
    size = math.sqrt(abs(focus) ** 2 + radius**2)
    inward = focus / abs(focus) if abs(focus) > 0 else 1j
    return line, Arc(mean + focus - size * inward, -1j * inward, 1 / size), radius


@jit()
def _descend(points: Complexes, weights: Floats, prior: Prior, arc: Arc, work: Floats) -> Fit:
    """Gauss-Newton steps on the arc. Each arc is scored where it stands, so a bad step cannot inflate the result."""
    n, m = len(points), prior.wiggles
    along, wiggles, local = np.zeros(n), np.zeros(m), np.empty(n, np.complex128)
    normal, solution = np.empty((m + 4, m + 4)), np.empty(m + 4)
    best, best_arc, best_reach, step, share, gain = -np.inf, arc, prior.least_reach, (0.0, 0.0, 0.0), 1.0, 0.0
    for _ in range(MOST_STEPS):
        arc, log_jacobian = _straighten(points, arc, local, work[0], work[1])
        reach, log_along, slack = _integrate_along(work[0, :n], prior)
        value, ahead, pinned = _integrate_across(local, weights, arc.curvature, reach, prior, work, normal, solution)
        value += log_jacobian + log_along + _log_center(arc, prior.spread, slack, pinned)
        value -= n * _log_mass(abs(arc.curvature) * reach)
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
    return Fit(best, best_arc, best_reach, along, wiggles)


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


@jit(_nrt=False)
def _integrate_along(u: Floats, prior: Prior) -> tuple[float, float, float]:
    """Integrate the taper over the midpoint and the reach.

    Returns the reach's posterior mean, the log integral, and roughly the midpoint's posterior variance.
    """
    n, m2, m4, least, rate = len(u), 0.0, 0.0, prior.least_reach, 2 / prior.length
    for value in u:
        m2, m4 = m2 + value**2, m4 + value**4
    excess, bend = max(math.sqrt(math.sqrt(4 * m4 / n)) - least, prior.length / n), 1.0
    for _ in range(5):  # Newton's method on the log of the reach's excess over `least`
        share, pull = excess / (least + excess), 4 * m4 / (least + excess) ** 4
        slope = 2 - rate * excess + share * (pull - n + 1)
        bend = rate * excess + 4 * share**2 * pull + share * (1 - share) * max(n - 1 - pull, 0.0)
        step = min(max(slope / bend, -1.0), 1.0)
        excess *= (2 + step) / (2 - step)
    step = 1.1 / math.sqrt(bend)
    ratio, peak = math.exp(step), least + excess
    top, node = -rate * excess - m4 / peak**4, excess * math.exp(-4 * step)
    total = mean = slack = 0.0
    for _ in range(9):
        reach = least + node
        # ∫exp(-(n·s⁴ + 6·m2·s²)/reach⁴)ds is a Bessel function. This matches both its limits, and is within 0.5%.
        x = 6 * TAPER_AREA**2 * m2 / (math.pi * math.sqrt(n) * reach**2)
        width = reach / math.sqrt(math.sqrt(n * (1 + 1.29 * x / (1 + 0.4 * x) + x * x)))
        term = node**2 * width * math.exp(-rate * node - m4 / reach**4 - top - n * math.log(reach / peak))
        total, mean, slack, node = total + term, mean + term * reach, slack + term * width**2, node * ratio
    log_integral = top + math.log(total * step * rate**2 * TAPER_AREA) - n * math.log(TAPER_AREA * peak)
    return mean / total, log_integral, 0.34 * slack / total


@jit(inline="always")
def _log_center(arc: Arc, spread: float, slack: float, pinned: float) -> float:
    """The midpoint's log prior, averaged over its variance `slack` along an arc whose heading is `pinned` or not."""
    along, across = spread**2 + slack * (1 + pinned) / 2, spread**2 + slack * (1 - pinned) / 2
    z = arc.center * arc.direction.conjugate()
    return -(z.real**2 / along + z.imag**2 / across + math.log(4 * math.pi**2 * along * across)) / 2


@jit(_nrt=False)
def _log_mass(turn: float) -> float:
    """The log of the taper's mass within half a circle either way, when one reach turns by this angle."""
    if turn < 1.6:
        return 0.0
    x, term, total = (math.pi / turn) ** 4, 1.0, 1.0
    for k in range(1, 60):
        term *= x / (0.25 + k)
        total += term
    return math.log(total * 2 / TAPER_AREA * math.pi / turn) - x


@jit(_nrt=False, fastmath=REORDER)
def _integrate_across(
    local: Complexes, weights: Floats, curvature: float, reach: float, prior: Prior, work: Floats, normal: Floats,
    solution: Floats,
) -> tuple[float, float, float]:  # fmt: skip
    """Integrate over the wiggles, the noise and the arc.

    Returns the log integral, what one more step would gain, and how far the points pin the heading, from 0 to 1.
    `solution` receives the wiggles at this arc, then the step in its offset, heading and curvature.
    """
    n, m = len(local), prior.wiggles
    u, v, rows, slopes = work[0], work[1], work[2 : m + 6], work[m + 6 :]
    _fill_polynomials(u, weights, reach, n, m, rows, slopes)
    for i in range(n):
        rows[m + 3, i] = v[i] * weights[i]
    volume = 1.0
    for k in range(m):
        size = reach * prior.wiggle / prior.noise / ((k + 3) * (1 + ((k + 3) * prior.smoothness / reach) ** 2))
        precision = 1 / (size**2 + WIGGLE_FLOOR**2)
        _factor_row(rows, n, normal, k, k, precision, 0.0)
        volume *= precision / normal[k, k] ** 2
    _factor_row(rows, n, normal, m + 3, m, 0.0, 0.0)
    _back_substitute(normal, m + 3, 0, m, solution)

    for i in range(n):
        z, slope = local[i], 0.0
        for k in range(m):
            slope += solution[k] * slopes[k, i]
        stretch = complex(1 - curvature * z.imag, -curvature * z.real)
        stretch *= 1 / max(stretch.real**2 + stretch.imag**2, 1e-15)
        across = complex(1, -slope) * weights[i]  # a change dw alters the residual by Im(across·dw)
        rows[m, i], rows[m + 1, i] = (across * stretch).real, (across * stretch * z).real
        rows[m + 2, i] = (across * (complex(u[i], v[i]) - z * stretch)).imag / curvature
    heading = 2 * prior.noise**2 / math.pi  # a Gaussian as high as the uniform prior, for when the points leave it free
    stiffness = (prior.noise * (reach + prior.bend_length) / prior.bend) ** 2
    _factor_row(rows, n, normal, m, m, 0.0, 0.0)
    _factor_row(rows, n, normal, m + 1, m + 1, heading, 0.0)
    _factor_row(rows, n, normal, m + 2, m + 2, stiffness, 0.0)
    _factor_row(rows, n, normal, m + 3, m + 3, stiffness * curvature**2, -stiffness * curvature)
    _back_substitute(normal, m + 3, m, m + 3, solution)

    pinned = 1 - heading / normal[m + 1, m + 1] ** 2
    gained = normal[m + 3, m] ** 2 + normal[m + 3, m + 1] ** 2 + normal[m + 3, m + 2] ** 2
    scatter, count = prior.nu + (normal[m + 3, m + 3] ** 2 + gained) / prior.noise**2, prior.nu + n - 1 - pinned
    volume *= heading * stiffness / (normal[m, m] * normal[m + 1, m + 1] * normal[m + 2, m + 2]) ** 2
    log_integral = math.lgamma(count / 2) - math.lgamma(prior.nu / 2) - count / 2 * math.log(scatter / 2)
    log_integral += (prior.nu * math.log(prior.nu / 2) - (n - 1) * math.log(2 * math.pi * prior.noise**2)) / 2
    return log_integral + math.log(volume) / 2, count / 2 * gained / prior.noise**2 / scatter, pinned


@jit(inline="always")
def _fill_polynomials(u: Floats, weights: Floats, reach: float, n: int, m: int, rows: Floats, slopes: Floats) -> None:
    """weight·Q(u/reach) and dQ/du for Q₃, Q₄, ... at each point."""
    for i in range(n):
        t, before, value, slope_before, slope = u[i] / reach, 0.0, 1.0, 0.0, 0.0
        for k in range(m + 2):
            low, high = RECURRENCE[k], 1 / RECURRENCE[k + 1]
            slope_before, slope = slope, (value + t * slope - low * slope_before) * high
            before, value = value, (t * value - low * before) * high
            if k >= 2:
                rows[k - 2, i], slopes[k - 2, i] = value * weights[i], slope / reach


@jit(_nrt=False, fastmath=REORDER)
def _factor_row(rows: Floats, n: int, factor: Floats, row: int, until: int, ridge: float, last: float) -> None:
    """The first `until` entries of one row of the Cholesky factor of rows·rowsᵀ, and then its diagonal.

    `ridge` is added to the product's diagonal, and `last` to the entry before it.
    """
    for column in range(until + 1):
        other = row if column == until else column
        total = ridge if column == until else last if column == until - 1 else 0.0
        for i in range(n):
            total += rows[row, i] * rows[other, i]
        for k in range(column):
            total -= factor[row, k] * factor[other, k]
        factor[row, other] = math.sqrt(max(total, ridge, 1e-30)) if column == until else total / factor[other, other]


@jit(inline="always")
def _back_substitute(factor: Floats, target: int, start: int, stop: int, solution: Floats) -> None:
    for k in range(stop - 1, start - 1, -1):
        total = factor[target, k]
        for j in range(k + 1, stop):
            total -= factor[j, k] * solution[j]
        solution[k] = total / factor[k, k]
