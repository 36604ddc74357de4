"""`model`: the PyMC model of a grouping hypothesis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from gestaltzoo.displays.checks import InputError, whole_number
from gestaltzoo.inference.problem import Problem
from gestaltzoo.inference.tempered.route import model_of
from gestaltzoo.models.contract import ObjectClass, with_model
from gestaltzoo.models.priors.contract import GroupingPrior
from gestaltzoo.models.priors.processes import as_prior

if TYPE_CHECKING:
    import pymc as pm


def model(
    dots: ArrayLike,
    objects: ObjectClass | None = None,
    *,
    k: int | None = None,
    labels: ArrayLike | None = None,
    alpha: Any = None,
    prior: GroupingPrior | None = None,
    truncation: int | None = None,
) -> pm.Model:
    """The PyMC model of a grouping hypothesis. Its observed variable is "dots", with one log likelihood a dot.

    Give `k` for a mixture of that many objects, `labels` for a given grouping, or none of them for one object. Give
    `prior`, or `alpha` for the Dirichlet process, for a mixture that is cut off at `truncation` objects: the model's
    `truncation_error` is then the prior probability that the dots need more, by default below 0.005.
    """
    problem = Problem.of(dots, objects)
    if alpha is None and prior is None and truncation is None:
        return model_of(problem, problem.hypothesis(k, labels))
    if (alpha is None and prior is None) or k is not None or labels is not None:
        raise InputError("Give just one of k, labels, alpha and prior; truncation goes with the last two.")
    from gestaltzoo.models.hypotheses import truncated_model

    cut = None if truncation is None else whole_number("truncation", truncation, 2)
    return truncated_model(problem.points, with_model(problem.objects), as_prior(prior, alpha), cut)
