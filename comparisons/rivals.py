"""Several object classes that explain one display."""

from collections import Counter
from collections.abc import Sequence

from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError
from gestaltzoo.inference.problem import Problem
from gestaltzoo.models.circular import Circular
from gestaltzoo.models.contract import ObjectClass
from gestaltzoo.models.elliptical import Elliptical


def rivals(dots: ArrayLike, objects: ObjectClass | Sequence[ObjectClass] | None) -> dict[str, Problem]:
    """Each class with the display, by a distinct name. By default, circular and elliptical objects."""
    classes = (
        [Circular(), Elliptical()] if objects is None else objects if isinstance(objects, list | tuple) else [objects]
    )
    if not classes:
        raise InputError("Give at least one object class.")
    problems = [Problem.of(dots, each) for each in classes]  # type: ignore[arg-type]
    _require_comparable([problem.objects for problem in problems])
    repeats = Counter(problem.objects.name for problem in problems)
    return {
        problem.objects.name + (f" {i}" if repeats[problem.objects.name] > 1 else ""): problem
        for i, problem in enumerate(problems, start=1)
    }


def _require_comparable(classes: list[ObjectClass]) -> None:
    for each in classes:
        if each.score_is == "published":
            raise InputError(
                f"The score of {each.name} is maximised over curves, so it is not an evidence and cannot be checked or "
                "compared as one; use gz.Contour() or gz.Part()."
            )
        if each.explains != classes[0].explains:
            raise InputError(
                f"{classes[0].name.capitalize()} objects explain {classes[0].explains} and {each.name} objects explain "
                f"{each.explains}, so their evidences cannot be compared."
            )
