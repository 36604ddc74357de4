"""The curve rows of the speed table, beside the dissertation's method: Nelder-Mead, with a 1,000-point quadrature.

No program of that method is public, so the peer is written here from appendix 5.4 of Froyen (2014), in vectorised NumPy
with SciPy's Nelder-Mead at MATLAB's `fminsearch` defaults. It starts from a straight line along the dots or, for a
part, along the centres of their inscribed circles, as ours does.
"""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import minimize
from scipy.special import gammaln
from timing import Row, cpu_seconds, shown, speedup, timed

import gestaltzoo as gz
from gestaltzoo.displays.outlines.circles import inscribed_circles
from gestaltzoo.displays.plane import as_complex, as_pairs, outward_normals
from gestaltzoo.displays.stimuli.specimens import wandering

BASIS = BSpline([0, 0, 0, 0, 1 / 3, 2 / 3, 1, 1, 1, 1], np.eye(6), 3)
TRACE, SLOPE, BEND = (BASIS(np.linspace(0, 1, 1000), order) for order in range(3))
TARGET = 100
SAMPLED_MERGES = 24
TIE = 0.02  # nats: the peer's sums over 1,000 points are only this close to the integrals


def log_score(q, feet, points, normals, c) -> float:
    """Eq. 5.11, for control points (6, 2) and the basis at each point's foot (n, 6)."""
    ribs = points - feet @ q
    lengths = np.hypot(*ribs.T) * np.where((ribs * normals).sum(axis=1) < 0, -1, 1)
    n, mean = len(points), lengths.mean()
    scatter = c.nu * c.sigma + np.square(lengths - mean).sum() + n * c.kappa / (c.kappa + n) * (c.mu - mean) ** 2
    value = gammaln((c.nu + n) / 2) - gammaln(c.nu / 2) + np.log(c.kappa / (c.kappa + n) / np.pi**n) / 2
    value += (c.nu * np.log(c.nu * c.sigma) - (c.nu + n) * np.log(scatter)) / 2 + np.log(c.lambda1 * c.lambda2)
    return value - (c.lambda1 * np.square(SLOPE @ q).sum() + c.lambda2 * np.square(BEND @ q).sum()) / 1000


def nelder_mead(points, normals, places, c) -> float:
    """Footpoints and Nelder-Mead in turn, until three rounds gain less than 0.001 nats.

    Each curve is scored with its own footpoints. Those of the curve before can flatter it.
    """
    points, places = ((each - places.mean(axis=0)) / c.unit for each in (points, places))
    axis = np.linalg.svd(places, full_matrices=False)[2][0]
    q = np.outer(np.interp([0, 1, 3, 6, 8, 9], [0, 9], np.sort(places @ axis)[[0, -1]]), axis) + 0.01
    scores = []
    while len(scores) < 100 and not (len(scores) > 3 and max(scores[-3:]) < max(scores[:-3]) + 1e-3):
        feet = TRACE[np.square(points[:, None] - TRACE @ q).sum(axis=2).argmin(axis=1)]
        scores.append(log_score(q, feet, points, normals, c))
        q = minimize(
            lambda x, feet: -log_score(x.reshape(6, 2), feet, points, normals, c), q.ravel(), (feet,), "Nelder-Mead"
        ).x.reshape(6, 2)
    return max(scores)


def _row(job: str, ours: float, theirs: float, gains: np.ndarray) -> Row:
    held = f"{theirs / ours:,.0f}x; optimum as good in {(gains > -TIE).sum()} of {len(gains)}"
    held += f", median {np.median(gains):+.2f} nats, worst {gains.min():+.2f}"
    met = theirs / ours >= TARGET and bool((gains > -TIE).all())
    return Row(job, shown(ours), f"Nelder-Mead: {shown(theirs)}", held, f"{TARGET}x, optimum as good", met)


def curves() -> Iterator[Row]:
    """The published score of one contour, and the parts of an outline, each with the zoo's own class beside it."""
    displays = [wandering(n, random_seed=n) for n in range(4, 24, 2)]
    published = [gz.Contour.published().resolve(dots) for dots in displays]
    pairs = list(zip(displays, published, strict=True))
    peer, theirs = timed(lambda: [nelder_mead(dots, 0 * dots, dots, c) for dots, c in pairs])
    gains = np.array([c.log_marginal(dots) for dots, c in pairs]) - peer

    def score_each(classes: list[gz.ObjectClass]) -> float:
        """Every scorer is new, so that no score is remembered."""
        scorers = [[c.scorer(dots) for dots, c in zip(displays, classes, strict=True)] for _ in range(6)]
        return cpu_seconds(lambda: [each.of(np.arange(len(each.points))) for each in scorers.pop()]) / len(displays)

    yield _row("published curve score, 4 to 22 dots", score_each(published), theirs / len(displays), gains)
    laplace = score_each([gz.Contour().resolve(dots) for dots in displays])
    yield speedup("Contour's Laplace score, the same dots", laplace, "Nelder-Mead", theirs / len(displays), TARGET)

    # The peer would take a quarter of an hour, so it is timed on a sample of the tree's nodes, evenly by their order.
    shape = gz.silhouette("animal")
    found, normals = gz.parts(shape, gz.Part.published()), as_pairs(outward_normals(as_complex(shape.points)))
    nodes = np.linspace(len(shape), 2 * len(shape) - 2, SAMPLED_MERGES).astype(int)
    groups = [found.tree.members(node) for node in nodes]
    table = np.array([shape.points, normals, inscribed_circles(shape)[:, :2]])
    peer, theirs = timed(lambda: [nelder_mead(*table[:, rows], found.objects) for rows in groups])
    theirs *= found.tree.pairs_scored / len(nodes)
    ours = cpu_seconds(lambda: gz.parts(shape, gz.Part.published()))
    yield _row("published parts, 120 points (peer from 24 merges)", ours, theirs, found.tree.scores[nodes] - peer)
    yield speedup("Part, the same outline", cpu_seconds(lambda: gz.parts(shape)), "Nelder-Mead", theirs, TARGET)


if __name__ == "__main__":
    for row in curves():
        print(*row, sep=" | ", flush=True)
