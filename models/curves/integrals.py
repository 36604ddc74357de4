"""The integrals of `laplace` at one arc: along it, by quadrature, and across it, by weighted least squares."""

import math
from typing import NamedTuple

from gestaltzoo.displays.plane import Complexes
from gestaltzoo.displays.types import Floats
from gestaltzoo.models.curves.basis import RECURRENCE, TAPER_AREA, WIGGLE_FLOOR
from gestaltzoo.models.jit import REORDER, jit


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


@jit(_nrt=False)
def integrate_along(u: Floats, prior: Prior) -> tuple[float, float, float]:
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


@jit(_nrt=False)
def log_mass(turn: float) -> float:
    """The log of the taper's mass within half a circle either way, when one reach turns by this angle."""
    if turn < 1.6:
        return 0.0
    x, term, total = (math.pi / turn) ** 4, 1.0, 1.0
    for k in range(1, 60):
        term *= x / (0.25 + k)
        total += term
    return math.log(total * 2 / TAPER_AREA * math.pi / turn) - x


@jit(_nrt=False, fastmath=REORDER)
def integrate_across(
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
