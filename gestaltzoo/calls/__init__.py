"""The public calls, each of which takes one display or many."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, Protocol, cast, overload

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import Display
from gestaltzoo.inference.results.result import Result, files_behind

if TYPE_CHECKING:
    import xarray as xr

MANY = """

Given many displays, as a mapping from names to dots or as a list, it returns one xarray Dataset with a `display`
dimension. They run on `cores` processes, or on the Dask cluster of `client`; `out` names a .nc file or a table.
A display that fails has its cause in `error`. An interrupted call goes on from where it stopped.
"""


class ForMany[**Arguments, One](Protocol):
    @overload
    def __call__(self, dots: Mapping[Any, Any], *args: Any, **kwargs: Any) -> "xr.Dataset": ...
    @overload
    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> One: ...


def guarding[**Arguments, One: Result](
    function: Callable[Arguments, One], n_inputs: int = 1
) -> Callable[Arguments, One]:
    """Let a result know which files its first arguments came from, so that it is never written over one of them."""
    names = list(inspect.signature(function).parameters)[:n_inputs]

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> One:
        result = function(*args, **kwargs)
        object.__setattr__(result, "inputs", files_behind([*args[:n_inputs], *map(kwargs.get, names)]))
        return result

    call.__module__ = "gestaltzoo"  # where pickle finds it
    return call


def for_many[**Arguments, One: Result](function: Callable[Arguments, One]) -> ForMany[Arguments, One]:
    """Let a function of one display take many."""
    for_one = guarding(function)

    @wraps(function)
    def call(dots: Any, *args: Any, **kwargs: Any) -> Any:
        if (displays := _named(dots)) is None:
            return cast(Any, for_one)(dots, *args, **kwargs)
        from gestaltzoo.batches.running import run_batch

        batch = run_batch(function, displays, *args, **kwargs)
        if batch.failures:
            name, cause = next(iter(batch.failures.items()))
            message = f"{len(batch.failures):,} displays have no result; see `error`. The first is {name!r}: {cause}"
            warnings.warn(message, stacklevel=2)
        return batch.dataset

    call.__doc__ = inspect.cleandoc(function.__doc__ or "") + MANY
    call.__module__ = "gestaltzoo"  # where pickle finds it
    return cast(ForMany[Arguments, One], call)


def _named(dots: Any) -> Mapping[Any, Any] | None:
    """The displays by name, or None for one display. Those without names are numbered from 1."""
    if isinstance(dots, Mapping):
        if {str(key).lower() for key in dots} == {"x", "y"}:
            raise InputError("Give x and y as the two columns of an array or a DataFrame.")
        return dots
    if not (isinstance(dots, list | tuple) or getattr(dots, "ndim", 0) == 3) or not len(dots):
        return None
    first = dots[0]
    if not (isinstance(first, Display) or getattr(first, "ndim", 0) == 2 or _is_nested(first)):
        return None
    names = [getattr(each, "name", None) if isinstance(each, Display) else None for each in dots]
    distinct = None not in names and len(set(names)) == len(names)
    return dict(zip(names if distinct else range(1, len(dots) + 1), dots, strict=True))


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and np.ndim(value[0]) == 1
