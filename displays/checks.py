"""The error raised for bad input, and the checks on plain arguments."""

import math
from collections.abc import Sequence
from numbers import Integral, Real


class InputError(ValueError):
    """An input or a setting cannot be used. The message names the cause."""


def number_above(name: str, value: object, bound: float) -> float:
    """Return `value` as a float, if it is a finite number greater than `bound`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not bound < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number greater than {bound:g}, not {value!r}.")
    return float(value)


def whole_number(name: str, value: object, least: int = 1) -> int:
    """Return `value` as an int, if it is a whole number no smaller than `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def one_of(name: str, value: str, choices: Sequence[str]) -> str:
    """Return `value`, if it is among `choices`."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def raise_if_interrupted(error: BaseException | None) -> None:
    """Ctrl-C inside a compiled function comes out as the cause of a SystemError. Raise it as itself."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        error = error.__cause__ or error.__context__
