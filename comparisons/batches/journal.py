"""The file in which a batch keeps its finished displays, so that it can go on after an interruption.

It is only ever added to, a line for each display, so whatever stops a run can spoil the last line at most. A line's
key is a hash of the dots, the display's name, the seed, the settings and the code: a stale line is never found.
"""

import hashlib
import inspect
import json
import os
import pickle
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from gestaltzoo.displays.checks import InputError

HEADER = "gestaltzoo journal 1\n"


class Journal:
    """`known` maps the keys of an earlier run to its records, each a line of JSON."""

    def __init__(self, out: Path | None, settings: str) -> None:
        """It lies beside the output, or without one in the user's cache."""
        import platformdirs

        self.known: dict[str, str] = {}
        self.path = (
            out.with_name(f"{out.name}.journal") if out else platformdirs.user_cache_path("gestaltzoo") / settings
        )
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open(self.path, "a+b", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
        except OSError as error:
            if out:
                raise InputError(f"Cannot write {self.path}: {error.strerror}.") from None
            self._file = open(os.devnull, "a+b", buffering=0)  # noqa: SIM115
        self._file.seek(0)
        lines = self._file.read().decode(errors="replace").splitlines(keepends=True)
        if lines and lines[0] != HEADER:
            self._file.close()
            raise InputError(f"{self.path} is in the way of this run's journal; move it, or choose another output.")
        self._file.write(b"\n" if lines else HEADER.encode())
        for key, _, record in (line.rstrip().partition(" ") for line in lines[1:]):
            if _is_json(record):
                self.known.setdefault(key, record)

    def add(self, entries: Iterable[tuple[str, str]]) -> None:
        self._file.write("".join(f"{key} {record}\n" for key, record in entries).encode())

    def close(self, *, keep: bool) -> None:
        self._file.close()
        if not keep and self._file.name != os.devnull:
            self.path.unlink(missing_ok=True)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def digest(*parts: object) -> str:
    return hashlib.sha256(pickle.dumps(parts, protocol=5)).hexdigest()[:32]


def settings_key(function: Any, arguments: dict[str, Any]) -> str:
    """A hash of a call, with this package's code and that of any class of the user's own."""
    import cloudpickle

    values = [each for value in arguments.values() for each in (value if isinstance(value, list | tuple) else [value])]
    sources = []
    for module in dict.fromkeys(inspect.getmodule(type(value)) for value in values):
        path = Path(getattr(module, "__file__", None) or "")
        sources.append(path.read_bytes() if path.is_file() else b"")
    return digest(code_key(), function.__name__, cloudpickle.dumps(sorted(arguments.items())), sources)


@cache
def code_key() -> str:
    """A hash of the code that works out results."""
    names = ("displays", "models", "inference", "comparisons")
    folders = [Path(import_module(f"gestaltzoo.{name}").__path__[0]) for name in names]
    return digest(*(path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py"))))
