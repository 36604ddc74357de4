"""Numba's decorator with this project's settings, typed so that mypy sees through it."""

from collections.abc import Callable
from typing import Any, cast

import numba

# Lets sums be reordered into SIMD lanes. Unlike full fastmath, it keeps infinities and NaN meaningful.
REORDER = {"reassoc", "contract", "nsz", "arcp"}


def jit[F: Callable[..., Any]](signature: Any = None, **options: Any) -> Callable[[F], F]:
    """Compile a function on first use, or at import if it has a signature, and cache it on disk."""
    settings = {"cache": True, "nogil": True, "error_model": "numpy", **options}
    return cast(Callable[[F], F], numba.njit(signature, **settings))
