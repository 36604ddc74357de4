"""What the studies of the dissertation's chapter 3 share: each claim is tested on its score and on the zoo's."""

from collections.abc import Callable, Mapping

from gestaltzoo.displays.outlines.outline import outline
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.outlines.parts import Parts, parts
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.curves.contour import Contour
from gestaltzoo.models.curves.part import Part
from gestaltzoo.models.priors.processes import ALPHA
from gestaltzoo.reports.study import Claim

PUBLISHED, OURS = "published score", "zoo's class"
CONTOURS: dict[str, tuple[ScoredClass, float]] = {
    PUBLISHED: (Contour.published(unit=1), 0.1),
    OURS: (Contour(unit=1), ALPHA),
}
"""Each with its alpha."""
PARTS: dict[str, ScoredClass] = {PUBLISHED: Part.published(), OURS: Part()}

CONTOUR_PRIORS = (
    "Nothing is tuned here. The published score has the constants of section 3.4.1 and alpha = 0.1. The dissertation "
    "gives no unit of length, so ours is the spacing of the dots. The zoo's class is `Contour` with its defaults and "
    f"alpha = {ALPHA}, by its fast score."
)
PART_PRIORS = (
    "Nothing is tuned here. The published score has the constants of section 3.4.2 and alpha = 0.001. The dissertation "
    "gives no unit of length, so ours is a quarter of the outline's RMS radius. The score depends on that unit, and on "
    "how its curve is searched for, so a failure is that of our reading of it. The zoo's class is `Part` with its "
    f"defaults and alpha = {ALPHA}. Outlines have 120 points, and the posterior is the greedy tree's."
)
REDRAWN = "The dissertation's stimuli were not published, so ours are drawn from its descriptions."


def for_each[Found](claim: str, found: Mapping[str, Found], test: Callable[[Found], tuple[str, object]]) -> list[Claim]:
    """One claim, tested on each score's findings."""
    tested = {name: test(own) for name, own in found.items()}
    return [Claim(f"{claim} ({name.capitalize()}.)", told, bool(held)) for name, (told, held) in tested.items()]


def parts_of(points: Floats, objects: ScoredClass, spatial_scale: float = 1.0) -> Parts:
    """The parts of an outline's very points, so that their known sources still apply."""
    return parts(outline(points, None), objects, spatial_scale=spatial_scale, progressbar=False)
