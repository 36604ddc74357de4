"""A part's envelope: the outline that its axis and its ribs predict (Froyen 2014, Eq. 3.9).

A point lies at a distance from the axis, its rib, whose expected length changes evenly from one end to the other. The
error is Student's t, since the part's junctions and corners stray far. Points at distance d from an axis of length L
form a line of length 2L + 2πd, so dividing by that gives a density on the plane. It loses the mass of ribs that cross.
"""

import math
from dataclasses import dataclass

import numpy as np

from gestaltzoo.displays.dots import Floats
from gestaltzoo.displays.plane import Complexes, arc_lengths, as_complex, as_pairs, footpoints

DOF = 4.0
LEAST_SD = 0.002  # of the shape's size


@dataclass(frozen=True, eq=False)
class Envelope:
    """`axis` is a line (m, 2), `radii` (2,) are the expected ribs at its ends, and `sd` is the scale of their error.

    `independence` is the share of the points that count as independent, given how their errors run together.
    """

    axis: Floats
    radii: Floats
    sd: float
    independence: float = 1.0

    @classmethod
    def fit(cls, axis: Floats, radius: float, points: Floats, size: float) -> "Envelope":
        """Adjust an axis and a radius to points (n, 2) in order along the outline. `size` is the shape's.

        The axis's ends may move, and it may bend a little. Each change has a Gaussian prior, at about half a radius.
        """
        from scipy.optimize import least_squares

        line, t = as_complex(axis), np.linspace(0, 1, len(axis))
        chord = line[-1] - line[0]
        across = 1j * chord / (abs(chord) or 1)
        changes = np.array([1 - t, 1j * (1 - t), t, 1j * t, *(across * np.sin(k * np.pi * t) / k for k in (1, 2, 3))])
        changes[4:] *= min(abs(chord) / radius, 1.0) / 2

        def changed(x: Floats, sd: float) -> Envelope:
            return cls(as_pairs(line + radius * x[2:] @ changes), radius * np.exp(x[0] + np.array([-1, 1]) * x[1]), sd)

        def residuals(x: Floats, sd: float) -> Floats:
            z = changed(x, sd).errors(points)[0] / sd
            return np.concatenate((np.sign(z) * np.sqrt((DOF + 1) * np.log1p(z**2 / DOF)), 2 * x))

        x, sd, freedom = np.zeros(2 + len(changes)), 0.15 * radius, max(len(points) - 6, 0)
        for _ in range(3):
            x = least_squares(residuals, x, args=(sd,), method="lm", ftol=1e-3, max_nfev=120).x
            errors = changed(x, sd).errors(points)[0]
            for _ in range(20):  # EM for the t's scale, with one point's worth of prior at a tenth of the radius
                scatter = np.sum(errors**2 * (DOF + 1) / (DOF + (errors / sd) ** 2)) if freedom else 0.0
                sd = max(math.sqrt((scatter + (0.1 * radius) ** 2) / (freedom + 1)), LEAST_SD * size)
        clipped = np.clip(errors / sd, -3, 3)
        memory = max(float(clipped[1:] @ clipped[:-1]) / (float(clipped @ clipped) + 1), 0.0)
        best = changed(x, sd)
        return cls(best.axis, best.radii, sd, (1 - memory) / (1 + memory))

    def errors(self, points: Floats) -> tuple[Floats, Complexes]:
        """How far outside the envelope each point (n, 2) lies, and its rib, from the axis to the point."""
        feet, shares = footpoints(as_complex(self.axis), z := as_complex(points))
        return np.abs(z - feet) - (self.radii[0] + shares * (self.radii[1] - self.radii[0])), z - feet

    def log_density(self, points: Floats) -> Floats:
        """The log density (n,) of one more point of the outline."""
        return self.log_density_of(self.errors(points)[0])

    def log_density_of(self, errors: Floats) -> Floats:
        """The same, from the points' errors."""
        perimeter = 2 * arc_lengths(as_complex(self.axis))[-1] + math.pi * self.radii.sum()
        height = math.exp(math.lgamma((DOF + 1) / 2) - math.lgamma(DOF / 2)) / math.sqrt(DOF * math.pi)
        return math.log(height / (self.sd * perimeter)) - (DOF + 1) / 2 * np.log1p((errors / self.sd) ** 2 / DOF)

    def sketch(self, points: Floats) -> list[Floats]:
        """The axis, and then the rib of each point."""
        return with_ribs(self.axis, points)


def with_ribs(axis: Floats, points: Floats) -> list[Floats]:
    """An axis (m, 2), and then a line from it to each point (n, 2)."""
    feet, _ = footpoints(as_complex(axis), as_complex(points))
    return [axis, *np.stack((as_pairs(feet), points), axis=1)]
