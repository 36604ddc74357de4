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
    repeats = Counter(problem.objects.name for problem in problems)
    return {
        problem.objects.name + (f" {i}" if repeats[problem.objects.name] > 1 else ""): problem
        for i, problem in enumerate(problems, start=1)
    }
