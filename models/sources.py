"""Hashes of this package's source, which tell what was worked out by this code from what was worked out by another."""

import hashlib
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

# Installed, the folders lie inside the package. In a clone they lie beside it.
FOLDERS = Path(__file__).parents[1]
PACKAGE = Path(sys.modules["gestaltzoo"].__path__[0])
MENTION = re.compile(rb"gestaltzoo((?:\.\w+)+)")


@cache
def module_key(path: Path) -> str:
    """A hash of a source file and of every file of this package that it imports, directly or through others."""
    found, waiting = {path}, [path]
    while waiting:
        new = _imported(waiting.pop()) - found
        found |= new
        waiting += new
    return _key(found)


@cache
def package_key() -> str:
    """A hash of the whole package, which is the same in a clone and in an install of it."""
    folders = {PACKAGE, *(each.parent for each in FOLDERS.glob("*/__init__.py"))}
    return _key({path for folder in folders for path in folder.rglob("*.py")})


@cache
def _digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def _key(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(sorted(map(_digest, paths)))).hexdigest()[:16]


@cache
def _imported(path: Path) -> frozenset[Path]:
    """The files that a source names. Imports are absolute, by a lint rule."""
    return frozenset[Path]().union(*map(_named, MENTION.findall(path.read_bytes())))


@cache
def _named(mention: bytes) -> frozenset[Path]:
    """A folder stands for all its files."""
    place = FOLDERS
    for name in mention.decode().split(".")[1:]:
        if (file := place / f"{name}.py").is_file():
            return frozenset([file])
        place /= name
    return frozenset(place.rglob("*.py"))
