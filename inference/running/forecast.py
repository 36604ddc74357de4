"""How long a piece of work has left, judged from its pace."""

import math
import threading
import time
from collections.abc import Callable

SETTLING = 3.0  # seconds after a first step, which may have waited for a compiler, before its pace is believed
FIRST_STEP = 30.0  # seconds after which a first step that has not ended says something about the rest

type Rehearsal = tuple[Callable[[], object], float]
"""A small copy of work that reports no steps, and how many times as long the work itself takes."""


def clock() -> float:
    return time.monotonic()


class Forecast:
    """Work of `total` steps of equal cost, `at_once` of which run side by side."""

    def __init__(self, description: str, total: float | None, at_once: int, rehearsal: Rehearsal | None) -> None:
        self.description, self.at_once, self.rehearsal = description, at_once, rehearsal
        self._lock = threading.Lock()
        self._begin(total)
        self.opened, self._rounds = self.start, (total or 0) / at_once

    def _begin(self, total: float | None) -> None:
        self.total, self.start, self.done, self._ticks, self._rounds = total, clock(), 0.0, 0, 0.0
        self._first = self._last = (self.start, 0.0)
        self._rehearsed: float | None = None

    def tick(self, steps: float = 1, *, total: float | None = None) -> None:
        """Count finished steps. With `total`, a new phase of that many steps begins first."""
        with self._lock:
            if total is not None:
                self._begin(total)
            if steps:
                self.done, self._ticks = self.done + steps, self._ticks + 1
                self._last = clock(), self.done
                self._first = self._last if self._ticks == 1 else self._first

    def rehearse(self) -> None:
        """Time the small copy, once. Processor time leaves out any wait for a core or for a compiler."""
        rehearsal, self.rehearsal = self.rehearsal, None
        if rehearsal:
            start = time.thread_time()
            rehearsal[0]()
            self._rehearsed = (time.thread_time() - start) * rehearsal[1]

    def left(self) -> float | None:
        """Seconds, or None if there is no telling."""
        with self._lock:
            now, (first, at_first), (last, done) = clock(), self._first, self._last
            if self._rehearsed is not None:
                end = self.start + self._rehearsed
            elif not self.total or not done:
                return None
            elif self._ticks > 2 * self.at_once:
                end = last + (self.total - done) * (last - first) / (done - at_first)
            elif now - first > SETTLING:
                end = last + (self.total - done) * (last - self.start) / done
            else:
                return None
        return end - now if end > now else None

    def outlook(self) -> str:
        """The same in words, or nothing."""
        left, elapsed = self.left(), clock() - self.start
        if left is not None:
            return f"about {duration(left)} left"
        if not self.done and self._rounds > 1 and elapsed > FIRST_STEP:
            return f"over {duration(elapsed * (self._rounds - 1))} left, if all steps are as slow as the first"
        return ""


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{round(seconds / size):,} {unit}"
    return f"{math.ceil(seconds)} s"
