"""How a job is timed, and the row that it gives."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Row(NamedTuple):
    """One line of the table. `met` is None where the peer is missing."""

    job: str
    ours: str
    peer: str
    result: str
    target: str
    met: bool | None


def cpu_seconds(job: Callable[[], Any], repeats: int = 5) -> float:
    """The least CPU time of a job, after one run to warm it up. Noise only ever adds to it."""
    job()
    return min(timed(job)[1] for _ in range(repeats))


def timed[T](job: Callable[[], T]) -> tuple[T, float]:
    """A job's result, and the CPU time of this process that it took."""
    start = time.process_time()
    return job(), time.process_time() - start


def shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def speedup(job: str, ours: float, peer: str, theirs: float, target: float) -> Row:
    """The row of a job that should be `target` times as fast as its peer."""
    ratio = theirs / ours
    return Row(job, shown(ours), f"{peer}: {shown(theirs)}", f"{ratio:,.1f}x", f"{target:g}x", ratio >= target)
