"""Several object classes that explain one display."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError
from gestaltzoo.inference.problem import Problem
from gestaltzoo.models.clusters.circular import Circular
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.contract import ObjectClass, distinct_names, require_comparable


def rivals(dots: ArrayLike, objects: ObjectClass | Sequence[ObjectClass] | None) -> dict[str, Problem]:
    """Each class with the display, by a distinct name. By default, circular and elliptical objects."""
    classes = (
        [Circular(), Elliptical()] if objects is None else objects if isinstance(objects, list | tuple) else [objects]
    )
    if not classes:
        raise InputError("Give at least one object class.")
    problems = [Problem.of(dots, each) for each in classes]  # type: ignore[arg-type]
    resolved = [problem.objects for problem in problems]
    require_comparable(resolved)
    return dict(zip(distinct_names(resolved), problems, strict=True))
