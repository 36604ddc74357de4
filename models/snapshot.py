"""A copy of an object class, since a result works some things out only when they are asked for."""

from copy import copy
from typing import Any

import numpy as np

from gestaltzoo.models.contract import ScoredClass


def snapshot(value: Any) -> Any:
    """The settings as they are now, whatever is later assigned or changed in place.

    Unlike a deep copy, it shares what is not a setting and may not be copied, such as an open file or a module.
    """
    if isinstance(value, ScoredClass):
        own = copy(value)
        vars(own).update(snapshot(vars(value)))
        return own
    if type(value) is dict:
        return {key: snapshot(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(snapshot, value))
    return value.copy() if isinstance(value, np.ndarray) else value
