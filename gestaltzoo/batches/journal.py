"""The file in which a batch keeps its finished displays, so that it can go on after an interruption.

It is only ever added to, a line for each display, so whatever stops a run can spoil the last line at most. A line's
key is a hash of the dots, the display's name, the seed, the settings and the code: a stale line is never found.
"""

import hashlib
import json
import os
import pickle
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.files import writing

HEADER = b"gestaltzoo journal 1\n"
LONGEST_NAME = 255  # bytes


class Journal:
    """`known` maps the keys of an earlier run to its records, each a line of JSON."""

    def __init__(self, out: Path | None, settings: str) -> None:
        """It lies beside the output. Without one it lies in the user's cache, and a run can do without it."""
        import platformdirs

        self.known: dict[str, str] = {}
        self.path = _beside(out) if out else platformdirs.user_cache_path("gestaltzoo") / settings
        self._needed = out is not None
        self._file: BinaryIO | None = None
        with self._writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            file = open(self.path, "a+b", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
            file.seek(0)
            if not HEADER.startswith(start := file.read(len(HEADER))):
                file.close()
                raise InputError(f"{self.path} is in the way of this run's journal; move it, or choose another output.")
            text = start + file.read()
            whole = text[: text.rfind(b"\n") + 1]  # a line that was cut short may still look like JSON
            file.truncate(len(whole))
            self._file, self._header, self._empty = file, b"" if whole else HEADER, not whole
            for key, _, record in (line.partition(" ") for line in whole.decode(errors="replace").splitlines()[1:]):
                if _is_json(record):
                    self.known.setdefault(key, record)

    def _writing(self) -> AbstractContextManager[None]:
        return writing(self.path) if self._needed else suppress(OSError)

    def add(self, entries: Iterable[tuple[str, str]]) -> None:
        if self._file:
            with self._writing():
                text = self._header + "".join(f"{key} {record}\n" for key, record in entries).encode()
                while text:  # a disk that fills up takes a part, and says why only at the next write
                    text = text[self._file.write(text) :]
                self._header, self._empty = b"", False

    def close(self, *, keep: bool) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
                if not keep or self._empty:
                    self.path.unlink()


def _beside(out: Path) -> Path:
    name = f"{out.name}.journal"
    return out.with_name(name if len(os.fsencode(name)) <= LONGEST_NAME else f"{digest(out.name)}.journal")


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def digest(*parts: object) -> str:
    return hashlib.sha256(pickle.dumps(parts, protocol=5)).hexdigest()[:32]
