"""Numba's decorator with this project's settings, typed so that mypy sees through it."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, cast

import numba
from numba.core import event
from numba.core.dispatcher import Dispatcher

# Lets sums be reordered into SIMD lanes. Unlike full fastmath, it keeps infinities and NaN meaningful.
REORDER = {"reassoc", "contract", "nsz", "arcp"}


def jit[F: Callable[..., Any]](signature: Any = None, **options: Any) -> Callable[[F], F]:
    """Compile a function on first use, and cache it on disk. One with a signature is called from Python only."""

    def decorate(function: F) -> F:
        settings = {"cache": _can_cache(), "nogil": True, "error_model": "numpy", **options}
        compiled = cache(lambda: numba.njit(signature, **settings)(function))
        return cast(F, compiled() if signature is None else wraps(function)(lambda *given: compiled()(*given)))

    return decorate


def inlined[F: Callable[..., Any]](function: F) -> F:
    """`jit` for a small function that allocates nothing. LLVM inlines it, which is quicker to compile than inline=."""
    return jit(forceinline=True, _nrt=False)(function)


@cache
def _can_cache() -> bool:
    """False where neither the package's folder nor the user's cache can be written to."""
    try:
        numba.njit(cache=True)(lambda: None)
    except RuntimeError:
        return False
    return True


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when a function of this package is not in the cache."""

    said = False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        ours = isinstance(dispatcher, Dispatcher) and str(dispatcher.py_func.__module__).startswith("gestaltzoo.")
        if ours and dispatcher.stats.cache_path and not self.said:
            self.said = True
            print(
                "gestaltzoo is compiling its kernels. This happens once, and later runs start quickly.", file=sys.stderr
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
