"""A hash of a call's settings that is the same in every process, and changes with anything that they would run.

A pickle will not do. It holds what differs from run to run, such as the state of SciPy's global generator, and of a
class that can be imported it holds only the name. Here a library's code goes by its name, file and version. A user's
own goes by its bytecode, together with the functions, constants and modules that this refers to.
"""

import dis
import hashlib
import importlib.util
import os
import pkgutil
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

TRUSTED = ("gestaltzoo", "numpy", "pandas", "scipy", "pymc", "pytensor", "cloudpickle")
# What Python keeps in a class for its own use, or derives from the rest.
BOOKKEEPING = {
    "__dict__", "__weakref__", "__doc__", "__module__", "__firstlineno__", "__slotnames__", "__annotations__",
    "__annotate_func__", "__annotations_cache__", "__dataclass_fields__", "__dataclass_params__", "_abc_impl",
}  # fmt: skip


class Fingerprint(NamedTuple):
    key: str
    has_own_code: bool
    """Whether it holds a function or a class that is neither this package's nor that of a library which it uses."""
    imported: tuple[str, ...] = ()
    """What it takes from the user's modules, as `module:name`. Another process imports these, and is not sent them."""


def fingerprint(value: object) -> Fingerprint:
    """Of something that cannot be described, the key is random, so that nothing is ever taken to equal it."""
    walk = _Walk()
    try:
        walk.add(value)
    except Exception:
        return Fingerprint(os.urandom(16).hex(), True)
    return Fingerprint(walk.hash.hexdigest()[:32], walk.has_own_code, tuple(sorted(walk.imported)))


def imported_key(names: Sequence[str]) -> str:
    """A hash of what those names stand for in this process."""
    found = []
    for name in names:
        with suppress(AttributeError, ValueError):  # what has no such name is sent whole
            found.append(pkgutil.resolve_name(name))
    return fingerprint(found).key


class _Walk:
    def __init__(self) -> None:
        self.hash, self.has_own_code = hashlib.sha256(), False
        self.imported: set[str] = set()
        self._open: list[int] = []
        self._seen: dict[Any, int] = {}

    def add(self, value: Any) -> None:
        if value is None or value is ... or type(value) in (bool, int, float, complex, str, bytes):
            self.hash.update(value.hex().encode() if isinstance(value, bytes) else ascii(value).encode())
        elif id(value) in self._open:
            self.add(("a cycle", self._open.index(id(value))))
        else:
            self._open.append(id(value))
            self.hash.update(f"{type(value).__name__}(".encode())
            for part in self._parts(value):
                self.add(part)
            self._open.pop()
        self.hash.update(b";")

    def _parts(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return value
        if type(value) is dict:
            return value.items()
        if type(value) in (set, frozenset):
            return sorted(fingerprint(each).key for each in value)
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, CodeType):
            arguments = value.co_argcount, value.co_kwonlyargcount, value.co_varnames
            return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable, arguments
        if isinstance(value, ModuleType):
            return value.__name__, _release(value) if _is_installed(value) else file_hash(value)
        if isinstance(value, type | FunctionType):
            return self._code(value)
        if isinstance(value, cached_property):
            return [value.func]
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):  # compiled by Numba, or cached
            return type(value), value.__wrapped__
        if (graphs := sys.modules.get("pytensor.graph.basic")) and isinstance(value, graphs.Variable):
            return _symbolic(value)
        return _reduced(value)

    def _code(self, value: Any) -> Any:
        if value in self._seen:
            return [self._seen[value]]
        self._seen[value] = len(self._seen)
        module = sys.modules.get(value.__module__)
        if module and _is_installed(module):
            self.has_own_code |= _top(module) not in {*sys.stdlib_module_names, *TRUSTED}
            if "<" not in value.__qualname__:
                return value.__qualname__, module
        else:
            self.has_own_code = True
            if module and module.__name__ != "__main__":
                self.imported.add(f"{module.__name__}:{value.__qualname__}")
        if isinstance(value, type):
            return (
                value.__name__,
                value.__bases__,
                sorted(item for item in vars(value).items() if item[0] not in BOOKKEEPING),
            )
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return (
            value.__code__,
            value.__defaults__,
            value.__kwdefaults__,
            vars(value),
            cells,
            list(_referred(value, self.imported)),
        )


def _referred(function: FunctionType, imported: set[str]) -> Iterator[tuple[str, Any]]:
    """The globals and imports that a function names, and what it may take from those that are the user's modules."""
    codes, found = [function.__code__], {}
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
        for i, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                found[step.argval] = function.__globals__[step.argval]
            elif step.opname == "IMPORT_NAME":
                name = importlib.util.resolve_name(
                    "." * steps[i - 2].argval + step.argval, function.__globals__.get("__package__")
                )
                spec = importlib.util.find_spec(name.partition(".")[0])
                if spec and not _is_library(spec.name, spec.origin):
                    found[f"import {name}"] = __import__(name, fromlist=steps[i - 1].argval)
    names, waiting = sorted({name for code in codes for name in code.co_names}), sorted(found.items())
    opened = set()
    for name, value in waiting:
        yield name, value
        if isinstance(value, ModuleType) and not _is_installed(value) and value not in opened:
            opened.add(value)
            waiting += [(each, vars(value)[each]) for each in names if each in vars(value)]
            imported.update(f"{value.__name__}:{each}" for each in names if each in vars(value))


def _symbolic(variable: Any) -> Any:
    """A PyMC distribution, without the names, tracebacks and generators that each copy has to itself."""
    if variable.owner:
        return variable.owner.op, variable.owner.inputs, variable.index
    value = variable.get_value() if hasattr(variable, "get_value") else getattr(variable, "data", None)
    return str(variable.type), None if isinstance(value, np.random.Generator) else value


def _reduced(value: Any) -> Any:
    """What a pickle would make it from."""
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return getattr(value, "__module__", None), reduced
    make, arguments, state, items, pairs = [*reduced, None, None, None][:5]
    if isinstance(state, dict):
        # A SciPy distribution holds a generator, by default NumPy's global one, on which its density does not depend.
        from_scipy = any(kind.__module__.startswith("scipy.") for kind in type(value).__mro__)
        state = dict(sorted(item for item in state.items() if not (from_scipy and item[0] == "_random_state")))
    return make, arguments, state, list(items or ()), list(pairs or ())


def _top(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


def _is_installed(module: ModuleType) -> bool:
    return _is_library(_top(module), getattr(module, "__file__", None))


@cache
def _is_library(package: str, file: str | None) -> bool:
    if package in ("gestaltzoo", "__main__") or file in (None, "built-in", "frozen"):
        return package == "gestaltzoo" or package in sys.stdlib_module_names
    folders = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    return any(Path(str(file)).is_relative_to(folder) for folder in folders)


@cache
def _release(module: ModuleType) -> str:
    """A library's version and file. This package has a hash of its own."""
    return f"{vars(sys.modules[_top(module)]).get('__version__')} {file_hash(module)}"


def file_hash(module: ModuleType) -> str:
    path = Path(getattr(module, "__file__", None) or "")
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.suffix == ".py" and path.is_file() else ""
