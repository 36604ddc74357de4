"""Numba's decorator with this project's settings, typed so that mypy sees through it."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

from gestaltzoo.models.sources import module_key

# Lets sums be reordered into SIMD lanes. Unlike full fastmath, it keeps infinities and NaN meaningful.
REORDER = {"reassoc", "contract", "nsz", "arcp"}


def jit[F: Callable[..., Any]](signature: Any = None, **options: Any) -> Callable[[F], F]:
    """Compile a function on first use, and cache it on disk. One with a signature is called from Python only."""
    settings = {"nogil": True, "error_model": "numpy", **options}
    on_disk = settings.pop("cache", True)

    def decorate(function: F) -> F:
        kernel = numba.njit(**settings)(function)
        if not isinstance(kernel, Dispatcher):  # NUMBA_DISABLE_JIT is set
            return function
        if on_disk:
            with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written to
                cast(Any, kernel)._cache = _Cache(function)

        @cache
        def compiled() -> Any:
            with global_compiler_lock:  # two threads may make the first call at once
                if not kernel.signatures:
                    kernel.compile(signature)
                    kernel.disable_compile()
            return kernel

        return cast(F, kernel if signature is None else wraps(function)(lambda *given: compiled()(*given)))

    return decorate


def inlined[F: Callable[..., Any]](function: F) -> F:
    """`jit` for a small function that allocates nothing. LLVM inlines it, which is quicker to compile than inline=."""
    return jit(forceinline=True, _nrt=False)(function)


class _KeyedFiles(CompileResultCacheImpl):  # type: ignore[misc]
    """Numba watches only a kernel's own file, yet compiles in the functions and constants that it takes from others.

    So the names of a kernel's cache files hold a hash of all those sources. They lie where Numba would put them.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.source = Path(inspect.getfile(function))
        self.key = module_key(self.source) if self.source.is_file() else ""
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{super().get_filename_base(fullname, abiflags)}.{self.key}"


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _KeyedFiles

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Replace what other versions of this file left. On a full disk, the kernel runs without being kept."""
        with suppress(OSError):
            for path in Path(self.cache_path).glob(f"{self._impl.source.stem}.*.nb[ic]"):
                if self._impl.key not in path.name:
                    path.unlink(missing_ok=True)
            super().save_overload(signature, compiled)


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
