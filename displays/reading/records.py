"""One set of dots among nested values, as columns: a matrix, pairs, {x, y} objects or {x: [...], y: [...]}."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.layout import is_data
from gestaltzoo.displays.reading.names import twins
from gestaltzoo.displays.reading.table import Column, as_column


@dataclass
class MatlabObject:
    """A value that only MATLAB can open."""

    is_table: bool


def is_scalar(value: Any) -> bool:
    return not isinstance(value, list | tuple | dict | np.ndarray)


def vector(value: Any) -> Sequence[Any] | Column | None:
    """The value as a flat sequence, if it is one."""
    if isinstance(value, np.ndarray):
        return value.ravel() if value.size == max(value.shape, default=0) else None
    return value if isinstance(value, list | tuple) and all(map(is_scalar, value)) else None


def vectors(record: Mapping[str, Any], length: int) -> dict[str, Column]:
    """The entries of a record that hold one value for each of `length` things."""
    flat = {name: vector(value) for name, value in record.items()}
    return {name: as_column(each) for name, each in flat.items() if each is not None and len(each) == length}


def axes(record: Any, *, scalar: bool) -> tuple[str, str] | None:
    """The names of a record's x and y, if they hold one value each (`scalar`), or if they hold many."""
    names = list(map(str, record)) if isinstance(record, dict) else []
    pairs = [(names[i], names[j]) for i, j in twins(names) if is_scalar(record[names[i]]) == scalar]
    return min(pairs, key=lambda pair: len(pair[0]), default=None)


def is_dots(value: Any) -> bool:
    """Whether the value is laid out as one set of dots, even if some of them are faulty."""
    if isinstance(value, np.ndarray):
        return value.ndim == 2 and (min(value.shape) > 1 or value.size == 2) and value.dtype.kind in "fiu"
    if isinstance(value, dict):
        return axes(value, scalar=False) is not None
    return isinstance(value, list | tuple) and any(_is_dot(item) for item in value)


def _is_dot(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return len(item) > 1 and all(map(is_scalar, item)) and any(map(_is_number, item))
    return axes(item, scalar=True) is not None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and is_data(value))


def dot_columns(value: Any) -> dict[str, Column]:
    """Two columns without names are called x and y, and more are numbered from 1."""
    if not is_dots(value):
        raise InputError(f"It is {holding(value)}, not a set of dots.")
    if pair := axes(value, scalar=False):
        x, y = (vector(value[name]) for name in pair)
        if x is None or y is None or len(x) != len(y):
            sizes = " and ".join(f"{name} is {holding(value[name])}" for name in pair)
            raise InputError(f"x and y have different lengths: {sizes}.")
        if not len(x):
            raise InputError("It has no dots.")
        return vectors(value, len(x))
    if isinstance(value, np.ndarray):
        columns = list(value.T)
    elif all(isinstance(item, dict) for item in value):
        names = dict.fromkeys(name for item in value for name in item)
        return {name: as_column([item.get(name) for item in value]) for name in names}
    else:
        width = len(next(filter(_is_dot, value)))
        for i, item in enumerate(value, start=1):
            if not isinstance(item, list | tuple) or len(item) != width or vector(item) is None:
                raise InputError(f"Dot {i} is {holding(item)}, unlike the others.")
        columns = [as_column(column) for column in zip(*value, strict=True)]
    return dict(zip("xy" if len(columns) == 2 else map(str, range(1, len(columns) + 1)), columns, strict=True))


def holding(value: Any, depth: int = 3) -> str:
    """What a value holds, in a few words."""
    if isinstance(value, np.ndarray):
        return f"a {' x '.join(map(str, value.shape)) or 'one-number'} array"
    if isinstance(value, dict):
        entries = [f"{name!r}: {holding(item, depth - 1)}" if depth > 0 else repr(name) for name, item in value.items()]
        return "{" + ", ".join(entries[:8]) + (", ...}" if len(entries) > 8 else "}")
    if isinstance(value, list | tuple):
        nested = value and depth > 0 and not is_scalar(value[0])
        return f"a list of {len(value)}" + (f", the first {holding(value[0], depth - 1)}" if nested else "")
    if isinstance(value, MatlabObject):
        return "a MATLAB table (save it with writetable)" if value.is_table else "a MATLAB object"
    return "empty" if value is None else "text" if isinstance(value, str) else "a number"
