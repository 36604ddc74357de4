"""A model zoo for Bayesian perceptual grouping.

Each name is imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0.dev0"

if TYPE_CHECKING:
    from gestaltzoo.comparisons.validation import Validation as Validation
    from gestaltzoo.comparisons.validation import validate as validate
    from gestaltzoo.displays.checks import InputError as InputError
    from gestaltzoo.displays.dots import Display as Display
    from gestaltzoo.displays.reading import example as example
    from gestaltzoo.displays.reading import read as read
    from gestaltzoo.displays.reading import read_many as read_many
    from gestaltzoo.displays.stimuli import blobs as blobs
    from gestaltzoo.inference.grouping import Grouping as Grouping
    from gestaltzoo.inference.problem import model as model
    from gestaltzoo.inference.results import Count as Count
    from gestaltzoo.inference.results import Evidence as Evidence
    from gestaltzoo.inference.routes.evidence import count as count
    from gestaltzoo.inference.routes.evidence import evidence as evidence
    from gestaltzoo.inference.routes.group import group as group
    from gestaltzoo.inference.smc.kernel import BatchedKernel as BatchedKernel
    from gestaltzoo.inference.smc.sampler import smc as smc
    from gestaltzoo.inference.tree import Tree as Tree
    from gestaltzoo.models.circular import Circular as Circular
    from gestaltzoo.models.contract import ObjectClass as ObjectClass
    from gestaltzoo.models.elliptical import Elliptical as Elliptical

_MODULES = {
    "comparisons.validation": ("Validation", "validate"),
    "displays.checks": ("InputError",),
    "displays.dots": ("Display",),
    "displays.reading": ("example", "read", "read_many"),
    "displays.stimuli": ("blobs",),
    "inference.grouping": ("Grouping",),
    "inference.problem": ("model",),
    "inference.results": ("Count", "Evidence"),
    "inference.routes.evidence": ("count", "evidence"),
    "inference.routes.group": ("group",),
    "inference.smc.kernel": ("BatchedKernel",),
    "inference.smc.sampler": ("smc",),
    "inference.tree": ("Tree",),
    "models.circular": ("Circular",),
    "models.contract": ("ObjectClass",),
    "models.elliptical": ("Elliptical",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gestaltzoo' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"gestaltzoo.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*_HOMES, "__version__"])
