"""A part's envelope: the outline that its axis and its ribs predict (Froyen 2014, Eq. 3.9).

A point lies at a distance from the axis, its rib, whose expected length changes smoothly from one end to the other. The
error is Student's t, since the part's junctions and corners stray far. Points at distance d from an axis of length L
form a line of length 2L + 2πd, so dividing by that gives a density on the plane. It loses the mass of ribs that cross.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from gestaltzoo.displays.plane import Complexes, arc_lengths, as_complex, as_pairs, footpoints
from gestaltzoo.displays.types import Floats

DOF = 4.0
LEAST_SD = 0.002  # of the shape's size


@dataclass(frozen=True, eq=False)
class Envelope:
    """A fitted part.

    Attributes
    ----------
    axis, radii
        (m, 2) and (m,): a line, and the expected rib at each of its points.
    sd
        The scale of the ribs' error.
    independence
        The share of the points that count as independent, given how their errors run together.
    variants
        The same envelope, moved by one posterior sd in each of its independent directions.
    """

    axis: Floats
    radii: Floats
    sd: float
    independence: float = 1.0
    variants: tuple["Envelope", ...] = ()

    @classmethod
    def fit(cls, axis: Floats, radius: float, points: Floats, size: float) -> "Envelope":
        """Adjust an axis and a radius to points (n, 2) in order along the outline. `size` is the shape's.

        The axis's ends may move, it may bend a little, and the radius may taper or swell, each under a Gaussian prior.
        """
        from scipy.optimize import least_squares

        line, t = as_complex(axis), np.linspace(0, 1, len(axis))
        chord = line[-1] - line[0]
        elongation = min(abs(chord) / (2 * radius), 1.0)
        across = 0.1j * radius * elongation * chord / (abs(chord) or 1)
        moves = [0.25 * radius * way * share for share in (1 - t, t) for way in (1, 1j)]
        moves += [across * np.sin(k * np.pi * t) for k in (1, 2)]
        widths = 0.3 * np.array([1 + 0 * t, elongation * (2 * t - 1), elongation * (2 * t - 1) ** 2])

        def changed(x: Floats, sd: float) -> Envelope:
            return cls(as_pairs(line + x[3:] @ moves), radius * np.exp(x[:3] @ widths), sd)

        def residuals(x: Floats, sd: float, independence: float) -> Floats:
            z = changed(x, sd).errors(points)[0] / sd
            return np.concatenate((np.sign(z) * np.sqrt(independence * (DOF + 1) * np.log1p(z**2 / DOF)), x))

        x, sd, independence, freedom = np.zeros(9), 0.15 * radius, 0.3, max(len(points) - 6, 0)
        for _ in range(3):
            found = least_squares(residuals, x, args=(sd, independence), method="lm", ftol=1e-3, max_nfev=120)
            errors = changed(x := found.x, sd).errors(points)[0]
            for _ in range(20):  # EM for the t's scale, with one point's worth of prior
                scatter = np.sum(errors**2 * (DOF + 1) / (DOF + (errors / sd) ** 2)) if freedom else 0.0
                sd = max(math.sqrt((scatter + (0.1 * radius) ** 2) / (freedom + 1)), LEAST_SD * size)
            clipped = np.clip(errors / sd, -3, 3)
            memory = max(float(clipped[1:] @ clipped[:-1]) / (float(clipped @ clipped) + 1), 0.0)
            independence = (1 - memory) / (1 + memory)
        _, stiffness, directions = np.linalg.svd(np.asarray(found.jac), full_matrices=False)
        variants = tuple(changed(x + each, sd) for each in directions / stiffness[:, None])
        return replace(changed(x, sd), independence=independence, variants=variants)

    def errors(self, points: Floats) -> tuple[Floats, Complexes]:
        """How far outside the envelope each point (n, 2) lies, and its rib, from the axis to the point."""
        feet, shares = footpoints(as_complex(self.axis), z := as_complex(points))
        return np.abs(z - feet) - np.interp(shares, np.linspace(0, 1, len(self.radii)), self.radii), z - feet

    def doubts(self, points: Floats) -> Floats:
        """How each variant changes each point's error, (n, variants)."""
        return np.column_stack([each.errors(points)[0] for each in self.variants]) - self.errors(points)[0][:, None]

    def log_density(self, points: Floats) -> Floats:
        """The log density (n,) of one more point of the outline."""
        return self.log_density_of(self.errors(points)[0])

    def log_density_of(self, errors: Floats) -> Floats:
        """The same, from the points' errors."""
        perimeter = 2 * arc_lengths(as_complex(self.axis))[-1] + math.pi * (self.radii[0] + self.radii[-1])
        height = math.exp(math.lgamma((DOF + 1) / 2) - math.lgamma(DOF / 2)) / math.sqrt(DOF * math.pi)
        return np.asarray(
            np.log(height / (self.sd * perimeter)) - (DOF + 1) / 2 * np.log1p((errors / self.sd) ** 2 / DOF)
        )

    def sketch(self, points: Floats) -> list[Floats]:
        """The axis, and then the rib of each point."""
        return with_ribs(self.axis, points)


def with_ribs(axis: Floats, points: Floats) -> list[Floats]:
    """An axis (m, 2), and then a line from it to each point (n, 2)."""
    feet, _ = footpoints(as_complex(axis), as_complex(points))
    return [axis, *np.stack((as_pairs(feet), points), axis=1)]
