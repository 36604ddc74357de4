"""Writing files without putting what is already there at risk."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from gestaltzoo.displays.checks import InputError


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and move it into place if the block succeeds."""
    target = Path(path).resolve()
    check_writable(target)
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}.partial{target.suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def check_writable(path: Path, *others: Path | None) -> None:
    """Refuse an output that cannot be written, or that is also one of the `others`."""
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device.")
    if not path.resolve().parent.is_dir() or not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder does not exist, or it is read-only.")
    for other in filter(None, others):
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise InputError(f"Writing {path} would overwrite {other}; choose another name.")
