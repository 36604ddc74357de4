"""EM for Gaussian mixtures in the plane, from many starts.

The dots are (2, N), whitened, so that the floor on a component's covariance is a floor on its eigenvalues. A
mixture is (K, 6): each component's weight, mean x and y, and covariance xx, xy, yy. Rows may be padded past the N-th
dot, so that a short one fills whole SIMD lanes; the padding has no share in any component.
"""

import math

import numpy as np

from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.models.jit import REORDER, jit
from gestaltzoo.models.logs import quick_exp

COLLAPSED = 1e-12  # a variance below this, with the floor off, marks a fit as degenerate
LANES = 16
TOLERANCE = 3e-8  # nats a dot
ROUNDS = ((6, 3), (20, 3), (5000, 1))  # EM steps for each start in a round, and the factor by which starts are then cut


@jit(fastmath=True)
def expect(dots: Floats, n_dots: int, mixture: Floats, shares: Floats, work: Floats) -> float:
    """Fill `shares` (K, N) with each component's share of each dot, and return the log likelihood."""
    n = dots.shape[1]
    for i in range(n):
        work[0, i], work[1, i] = -1e300, 0.0
    for k in range(len(mixture)):
        x, y, xx, xy, yy = mixture[k, 1], mixture[k, 2], mixture[k, 3], mixture[k, 4], mixture[k, 5]
        half = 0.5 / (xx * yy - xy * xy)
        height = 0.5 * math.log(mixture[k, 0] ** 2 * half / (2 * math.pi**2))
        for i in range(n):
            dx, dy = dots[0, i] - x, dots[1, i] - y
            shares[k, i] = height - half * (dx * (yy * dx - 2 * xy * dy) + xx * dy * dy)
            work[0, i] = max(work[0, i], shares[k, i])
    for k in range(len(mixture)):
        for i in range(n):
            shares[k, i] = quick_exp(shares[k, i] - work[0, i])
            work[1, i] += shares[k, i]
    for i in range(n):
        work[2, i] = (i < n_dots) / work[1, i]
    for k in range(len(mixture)):
        for i in range(n):
            shares[k, i] *= work[2, i]
    total = 0.0
    for start in range(0, n_dots, 64):  # one logarithm for 64 dots
        product = 1.0
        for i in range(min(64, n_dots - start)):
            total += work[0, start + i]
            product *= work[1, start + i]
        total += math.log(product)
    return total


@jit(fastmath=REORDER)
def maximise(
    dots: Floats,
    n: int,
    shares: Floats,
    circular: bool,
    floor: float,
    mixture: Floats,
    kappa: float = 0.0,
    nu: float = 0.0,
) -> bool:
    """Fill `mixture` with the best components for these shares. Returns whether the floor held one up.

    With `nu` above 0 they maximise the posterior, under a prior whose mean is the origin and whose scale is 1. The dots
    may then lie far out, so sums are taken about the centres that `mixture` holds.
    """
    floored, prior = False, 1.0 if nu > 0 else 0.0
    for k in range(len(mixture)):
        x0, y0 = (mixture[k, 1], mixture[k, 2]) if prior else (0.0, 0.0)
        total, x, y = 1e-30, -kappa * x0, -kappa * y0
        xx, xy, yy = prior + kappa * x0 * x0, kappa * x0 * y0, prior + kappa * y0 * y0
        for i in range(dots.shape[1]):
            dx, dy = dots[0, i] - x0, dots[1, i] - y0
            weighted_x, weighted_y = shares[k, i] * dx, shares[k, i] * dy
            total, x, y = total + shares[k, i], x + weighted_x, y + weighted_y
            xx, xy, yy = xx + weighted_x * dx, xy + weighted_x * dy, yy + weighted_y * dy
        dx, dy, freedom = x / (total + kappa), y / (total + kappa), total + nu + prior
        xx, xy, yy = (xx - x * dx) / freedom, (xy - x * dy) / freedom, (yy - y * dy) / freedom
        if circular:
            xx, xy, yy = (xx + yy) / 2, 0.0, (xx + yy) / 2
        middle, gap = (xx + yy) / 2, math.sqrt(((xx - yy) / 2) ** 2 + xy * xy)
        if middle - gap < floor:  # raise the eigenvalues to the floor, keeping the axes
            floored, large = True, max(middle + gap, floor)
            shrink = (large - floor) / (2 * gap) if large > floor else 0.0
            xx, xy, yy = large - shrink * (middle + gap - xx), shrink * xy, large - shrink * (middle + gap - yy)
        for column, value in enumerate(((total + prior) / (n + prior * len(mixture)), x0 + dx, y0 + dy, xx, xy, yy)):
            mixture[k, column] = value
    return floored


@jit()
def _seed_by_distance(dots: Floats, chances: Floats, shares: Floats, nearest: Floats) -> None:
    """k-means++ seeds, each with the dots nearest to it."""
    nearest.fill(1.0)
    for k in range(len(shares)):
        left, seed = chances[k] * nearest.sum(), 0
        while seed < len(nearest) - 1 and left >= nearest[seed]:
            left, seed = left - nearest[seed], seed + 1
        for i in range(len(nearest)):
            distance = (dots[0, i] - dots[0, seed]) ** 2 + (dots[1, i] - dots[1, seed]) ** 2
            if k == 0 or distance < nearest[i]:
                nearest[i] = distance
                _give(shares, i, k)


@jit(_nrt=False)
def _give(shares: Floats, dot: int, component: int) -> None:
    for k in range(len(shares)):
        shares[k, dot] = k == component


@jit()
def _split(dots: Floats, component: int, lengthwise: bool, shares: Floats) -> None:
    """Give the last component one side of another, cut across or along that one's long axis."""
    n, fitted = dots.shape[1], np.empty((1, 6))
    maximise(dots, n, shares[component : component + 1], False, 0.0, fitted)
    angle = math.atan2(2 * fitted[0, 4], fitted[0, 3] - fitted[0, 5]) / 2 + lengthwise * math.pi / 2
    for i in range(n):
        if (dots[0, i] - fitted[0, 1]) * math.cos(angle) + (dots[1, i] - fitted[0, 2]) * math.sin(angle) > 0:
            shares[-1, i], shares[component, i] = shares[component, i], 0.0


@jit()
def _carve(dots: Floats, chances: Floats, along_line: bool, shares: Floats, distances: Floats) -> None:
    """Give the last component the dots nearest to one dot, or to the line through two."""
    n = len(distances)
    a, b = int(chances[0] * n), int(chances[1] * n)
    run, rise = dots[0, b] - dots[0, a], dots[1, b] - dots[1, a]
    for i in range(n):
        dx, dy = dots[0, i] - dots[0, a], dots[1, i] - dots[1, a]
        distances[i] = (dx * rise - dy * run) ** 2 * along_line + 1e-3 * (dx * dx + dy * dy)
    ranked = np.sort(distances[:: max(n // 256, 1)])
    reach = ranked[min(1 + int(chances[2] ** 2 * len(ranked) / len(shares)), len(ranked) - 1)]
    for i in range(n):
        if distances[i] <= reach:
            _give(shares, i, len(shares) - 1)


@jit()
def _start(dots: Floats, shape: Floats, index: int, chances: Floats, smaller: Floats, shares: Floats) -> None:
    """Fill `shares` (K, N) with the start numbered `index`. `smaller` holds those of the best fit with K - 1.

    `shape` is the dots before whitening, with no padding. Lengthwise cuts, lines and whitened distances find the
    elongated clusters that plain k-means cuts across.
    """
    for k in range(len(shares)):
        for i in range(dots.shape[1]):
            shares[k, i] = smaller[k, i] if k < len(smaller) else 0.0
    kind, scratch = (index - 2 * len(smaller)) % 4, np.empty(shape.shape[1])
    if index < 2 * len(smaller):
        _split(shape, index // 2, index % 2 == 1, shares)
    elif kind % 2 == 0:
        _seed_by_distance(shape if kind == 0 else dots, chances, shares, scratch)
    else:
        _carve(dots, chances, kind == 1, shares, scratch)


@jit(_nrt=False)
def _climb(
    dots: Floats, n: int, mixture: Floats, circular: bool, floor: float, steps: int, shares: Floats, work: Floats
) -> float:
    """Improve `mixture` in place, and return its log likelihood: -inf if it collapses with the floor off."""
    reached = expect(dots, n, mixture, shares, work)
    for _ in range(steps):
        if maximise(dots, n, shares, circular, floor, mixture) and floor == COLLAPSED:
            return -np.inf
        before, reached = reached, expect(dots, n, mixture, shares, work)
        if reached - before < TOLERANCE * n:
            break
    return reached


@jit()
def fit_mixtures(
    whitener: Floats, shape: Floats, k_max: int, circular: bool, floor: float, chances: Floats
) -> tuple[Floats, Floats, Floats]:
    """The best fits with 1..k_max components: log likelihoods, whether the floor binds, and the last mixture.

    They are fits to `whitener` @ `shape`. Each K has 2(K - 1) starts that split a component of the fit before, and one
    more for each row of `chances`.
    """
    n, width = shape.shape[1], -(-shape.shape[1] // LANES) * LANES
    dots, shares, work = np.zeros((2, width)), np.zeros((1, width)), np.empty((3, width))
    for i in range(n):
        shares[0, i] = 1.0
        for axis in range(2):
            dots[axis, i] = whitener[axis, 0] * shape[0, i] + whitener[axis, 1] * shape[1, i]
    log_likelihoods, floored, best = np.empty(k_max), np.empty(k_max), np.empty((1, 6))
    for k in range(1, k_max + 1):
        leading = np.arange(2 * (k - 1) + len(chances) if k > 1 else 1)
        smaller, shares = shares, np.empty((k, width)) if k > 1 else shares
        mixtures, reached = np.empty((len(leading), k, 6)), np.empty(len(leading))
        for i in range(len(leading)):
            if k > 1:
                _start(dots, shape, i, chances[(i - 2 * (k - 1)) % len(chances)], smaller, shares)
            maximise(dots, n, shares, circular, floor, mixtures[i])
        for steps, thinning in ROUNDS:
            for start in leading:
                reached[start] = _climb(dots, n, mixtures[start], circular, floor, steps, shares, work)
            leading = _leaders(leading, reached, len(leading) if floor == COLLAPSED else -(-len(leading) // thinning))
        log_likelihoods[k - 1], best = reached[leading[0]], mixtures[leading[0]]
        expect(dots, n, best, shares, work)
        floored[k - 1] = maximise(dots, n, shares, circular, floor, np.empty((k, 6)))
    return log_likelihoods, floored, best


@jit()
def _leaders(leading: Ints, reached: Floats, count: int) -> Ints:
    """The best `count` starts, best first, passing over any that has reached the same fit as a better one."""
    for i in range(1, len(leading)):
        while i > 0 and reached[leading[i]] > reached[leading[i - 1]]:
            leading[i], leading[i - 1], i = leading[i - 1], leading[i], i - 1
    kept, last = 1, reached[leading[0]]
    for start in leading[1:]:
        if last - reached[start] > 1e-6:
            leading[kept], kept = start, kept + 1
        last = reached[start]
    return leading[: min(kept, count)]
