"""Writing files without putting what is already there at risk."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from gestaltzoo.displays.checks import InputError

# The suffixes of each format. A name with no suffix claims no format, and gets the first that its output can have.
NETCDF = (".nc", ".nc4", ".netcdf", ".cdf", ".h5", ".hdf5")
TABLE = (".csv", ".tsv", ".txt", ".xlsx")
PAGE = (".html", ".htm")


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[None]:
    """Turn whatever the system has against a path, from a full disk to a loop of links, into one sentence."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and move it into place if the block succeeds."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        with writing(path):
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_file(path: str | PathLike[str], content: bytes | memoryview) -> None:
    """Whatever was at `path` stays whole until the new file is."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def suffix_of(path: str | PathLike[str]) -> str:
    """The format that a name claims, in lower case. The end of a number, as in alpha-0.5, claims none."""
    suffix = Path(path).suffix.lower()
    return "" if suffix[1:].isdigit() else suffix


def check_output(path: str | PathLike[str], suffixes: tuple[str, ...], *others: Path | None) -> None:
    """The same as `check_writable`, and refuse a name that claims a format which this output cannot have."""
    check_writable(path, *others)
    if (suffix := suffix_of(path)) and suffix not in suffixes:
        usual = [each for each in suffixes if each not in (*NETCDF[1:], *PAGE[1:])]
        raise InputError(f"Cannot write {path} as {suffix}; end its name in {' or '.join(usual)}.")


def check_writable(path: str | PathLike[str], *others: Path | None) -> None:
    """Refuse an output that cannot be written, or that is also one of the `others`, by any name or link."""
    if "\0" in os.fspath(path):
        raise InputError(f"Cannot write {os.fspath(path)!r}: a name cannot hold a null character.")
    with writing(path):
        target = Path(os.path.realpath(path))
        try:
            found = os.stat(path)
        except FileNotFoundError:
            found = None
        if found and not stat.S_ISREG(found.st_mode):
            raise InputError(f"Cannot write {path}: it is a folder or a device.")
        if not target.parent.is_dir() or not all(
            os.access(each, os.W_OK) for each in [target.parent, *[target] * bool(found)]
        ):
            raise InputError(f"Cannot write {path}: its folder does not exist, or it is read-only.")
    for other in filter(None, others):
        with suppress(OSError):  # what cannot be reached cannot be overwritten
            if target == Path(os.path.realpath(other)) or target.samefile(other):
                raise InputError(f"Writing {path} would overwrite {other}; choose another name.")
