"""What lies behind an occluder (Froyen 2014, section 3.4.3).

The parts of the visible outline predict a field of where its points may lie. The dissertation stops there, and asks for
that field to be joined with good continuation. Here the hidden contour is the smooth bridge between the inducers, moved
along its normals by a sum of sines. Good continuation is the prior on those sines, and the field is their likelihood.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import on_places
from gestaltzoo.displays.labels import renumber
from gestaltzoo.displays.outlines.circles import roughness
from gestaltzoo.displays.outlines.outline import Outline
from gestaltzoo.displays.plane import Complexes, arc_lengths, as_complex, as_pairs, evenly, outward_normals
from gestaltzoo.displays.types import Floats, Ints
from gestaltzoo.inference.groupings.predictive import seats_of_groupings
from gestaltzoo.inference.outlines.parts import Parts, parts
from gestaltzoo.inference.results.result import Result
from gestaltzoo.inference.results.tables import Section, Table, counted
from gestaltzoo.models.curves.part import Part
from gestaltzoo.models.curves.ribs import DOF, Envelope
from gestaltzoo.models.logs import normalised
from gestaltzoo.models.priors.processes import ALPHA

N_NODES = 49
SINES = np.arange(1, 13)
STRAY = 0.3  # the sd of the first sine, for the bridge's length. The kth has 1/k² of it.
KINK = 0.4  # radians: the sd of the turn at an inducer, where the outline has no noise
STARTS = (0.0, -1.0, 1.0)  # the first sine, in sds
WORST_FIT = 0.2  # an envelope's sd over its radius, at which it predicts nothing
UNEXPLAINED = 0.05  # the chance that a hidden point belongs to none of the parts in view
NOTE = "sd does not allow for a part or a bump that is wholly hidden, so on natural shapes it is too small."


class Stretch(NamedTuple):
    """One hidden stretch, from the point before it to the point after."""

    contour: Floats
    """(M, 2): the most probable contour."""
    normals: Floats
    """(M, 2): the outward direction along which `sd` is measured."""
    sd: Floats
    """(M,): how far the true contour is expected to lie from it, the outline's own noise included."""
    bridge: Floats
    """(M, 2): what the inducers alone suggest."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Completion(Result):
    """An occluded outline, completed.

    Attributes
    ----------
    parts
        The parts of the visible points alone.
    labels, envelopes
        Each visible point's part, and those parts, after joining the ones that are one part when the hidden stretches
        are bridged. A part that the occluder cuts in two is then whole, and predicts no end behind it.
    """

    parts: Parts
    labels: Ints
    envelopes: tuple[Envelope, ...]
    stretches: tuple[Stretch, ...]

    @property
    def contour(self) -> Floats:
        """(M, 2): the most probable hidden contour, stretch after stretch."""
        return np.concatenate([each.contour for each in self.stretches])

    @property
    def sd(self) -> Floats:
        """(M,): its uncertainty."""
        return np.concatenate([each.sd for each in self.stretches])

    @property
    def completed(self) -> Floats:
        """The whole outline: the visible points with the hidden contours between them."""
        assert isinstance(self.parts.objects, Part)
        pieces = np.split(self.parts.points, np.add(self.parts.objects.whole.gaps, 1))
        hidden = [each.contour[1:-1] for each in self.stretches]
        return np.concatenate([*(each for pair in zip(pieces, hidden, strict=False) for each in pair), pieces[-1]])

    def field(self, where: ArrayLike) -> Floats:
        """The density (...) of one more point of the outline at `where` (..., 2), given the most probable parts."""
        seats = np.roll([chance for _, chance in seats_of_groupings(self.labels[None], self.parts.prior)], -1)

        part = self.parts.objects
        assert isinstance(part, Part)

        def density(places: Floats) -> Floats:
            fields = [each.log_density(places) for each in self.envelopes]
            return np.asarray(seats / seats.sum() @ np.exp([*fields, part.log_field(places[:0], places)]))

        return on_places(density, where)

    def sections(self) -> list[Section]:
        rows = [
            (str(i), *(f"{x:.4g}" for x in (
                arc_lengths(as_complex(each.contour))[-1], *each.contour[N_NODES // 2], each.sd.max(),
                np.linalg.norm(each.contour - each.bridge, axis=1).max(),
            )))
            for i, each in enumerate(self.stretches)
        ]  # fmt: skip
        title = f"The most probable hidden contour, given {counted(len(self.envelopes), 'part')} in view."
        return [Table(title, ("stretch", "length", "middle x", "middle y", "largest sd", "from local guess"), rows)]

    def _summary(self) -> dict[str, Any]:
        stretches = [each._asdict() for each in self.stretches]
        return {"contour": self.contour, "sd": self.sd, "stretches": stretches, "parts": self.parts._summary()}


def complete(
    shape: Outline,
    objects: Part | None = None,
    alpha: float = ALPHA,
    *,
    spatial_scale: float = 1.0,
    progressbar: bool = True,
) -> Completion:
    """Complete an outline that has hidden stretches. The other arguments are those of `parts`."""
    if not isinstance(shape, Outline) or not shape.gaps:
        raise InputError("Nothing is hidden: make the outline with occluded, occluder or closed=False.")
    if objects is not None and not isinstance(objects, Part):
        raise InputError(f"Completion needs a density of points, so objects must be gz.Part(), not {objects!r}.")
    found = parts(shape, objects, alpha, spatial_scale=spatial_scale, progressbar=progressbar)
    ring, rows = shape.closed()
    bridged = parts(Outline(as_pairs(ring)), objects, alpha, spatial_scale=spatial_scale, progressbar=progressbar)
    assert isinstance(found.objects, Part)
    joined = [np.bincount(bridged.labels[rows][found.labels == label]).argmax() for label in np.unique(found.labels)]
    labels = renumber(np.array(joined)[found.labels])
    envelopes = tuple(found.objects.envelope(found.points[labels == label]) for label in np.unique(labels))
    stretches = tuple(
        _Gap(shape, gap, envelopes, np.bincount(labels) / len(rows)).most_probable() for gap in shape.gaps
    )
    return Completion(
        parts=found, labels=labels, envelopes=envelopes, stretches=stretches, settings=found.settings, notes=(NOTE,)
    )


class _Gap:
    """The posterior over one hidden stretch's sines, and over the doubts about each envelope."""

    def __init__(self, shape: Outline, gap: int, envelopes: tuple[Envelope, ...], shares: Floats) -> None:
        (ring, rows), self.envelopes, self.shares = shape.closed(), envelopes, shares
        self.bridge, self.noise = evenly(shape.bridge(gap), N_NODES), roughness(ring, rows)
        tangents = np.exp(1j * np.angle(np.gradient(self.bridge)))
        self.normals: Complexes = 1j * tangents * np.sign((outward_normals(ring)[rows[gap]] / tangents[0]).imag)
        length = max(arc_lengths(self.bridge)[-1], 1e-6 * shape.step)
        # Hidden points whose errors would run together, as the visible ones' do, count as fewer.
        self.count = length / shape.step * float(shares @ [each.independence for each in envelopes]) / N_NODES
        self.log_floor = math.log(UNEXPLAINED / (len(ring) * shape.step * 2 * np.std(ring)))

        doubts = block_diag(*(each.doubts(as_pairs(self.bridge)) for each in envelopes))
        self.doubts = np.pad(doubts, ((0, 0), (len(SINES), 0))).reshape(len(envelopes), N_NODES, -1)
        sines = np.sin(np.pi * np.outer(np.linspace(0, 1, N_NODES), SINES))
        self.basis = np.pad(sines, ((0, 0), (0, doubts.shape[1])))
        kinks = np.pi * SINES * np.array([[1.0], [-1.0]]) ** SINES / length / math.hypot(KINK, self.noise / shape.step)
        self.prior = block_diag(np.diag((SINES**2 / (STRAY * length)) ** 2) + kinks.T @ kinks, np.eye(doubts.shape[1]))

    def _linearised(self, x: Floats) -> tuple[float, Floats, Floats]:
        """The log posterior, and EM's precision and gradient there."""
        contour = as_pairs(self.bridge + self.normals * (self.basis @ x))
        errors, ribs = map(np.array, zip(*(each.errors(contour) for each in self.envelopes), strict=True))
        errors, facing = errors + self.doubts @ x, np.cos(np.angle(ribs / self.normals))
        terms = np.array([each.log_density_of(error) for each, error in zip(self.envelopes, errors, strict=True)])
        terms += np.log(self.shares)[:, None]
        terms[facing <= 0] = -np.inf  # a part's far side, or its end inside another part, is no outline here
        totals = np.logaddexp(np.logaddexp.reduce(terms), self.log_floor)
        sds = np.array([[each.sd] for each in self.envelopes])
        weights = (self.count * np.exp(terms - totals) * (DOF + 1) / (DOF * sds**2 + errors**2)).ravel()
        slopes = (facing[..., None] * self.basis + self.doubts).reshape(-1, len(x))
        precision = self.prior + slopes.T * weights @ slopes
        gradient = -self.prior @ x - slopes.T @ (weights * errors.ravel())
        return float(self.count * totals.sum() - x @ self.prior @ x / 2), precision, gradient

    def _mode(self, start: float) -> tuple[float, Floats, Floats]:
        """The log mass, place and covariance of the mode that EM reaches."""
        x = np.linalg.inv(self.prior)[0]
        x = start * x / math.sqrt(x[0])
        for _ in range(60):
            height, precision, gradient = self._linearised(x)
            x = x + (step := np.linalg.solve(precision, gradient))
            if step @ gradient < 1e-6:
                break
        return height - np.linalg.slogdet(precision)[1] / 2, x, np.linalg.inv(precision)

    def most_probable(self) -> Stretch:
        """The heaviest mode. Its sd counts every mode, each by Laplace's method."""
        masses, places, covariances = map(np.array, zip(*map(self._mode, STARTS), strict=True))
        weights, offsets = normalised(masses), places @ self.basis.T
        best = offsets[weights.argmax()]
        variance = weights @ (((self.basis @ covariances) * self.basis).sum(axis=2) + (offsets - best) ** 2)
        # The worse the parts fit what is in view, the likelier it is that they say nothing about what is hidden.
        misfit = float(self.shares @ [each.sd / each.radii.mean() for each in self.envelopes])
        useless = min((misfit / WORST_FIT) ** 2, 1.0)
        alone = ((self.basis @ np.linalg.inv(self.prior)) * self.basis).sum(axis=1) + best**2
        sd = np.sqrt((1 - useless) * variance + useless * alone + self.noise**2)
        return Stretch(as_pairs(self.bridge + self.normals * best), as_pairs(self.normals), sd, as_pairs(self.bridge))
