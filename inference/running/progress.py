"""Progress, on standard error: a bar in a terminal or a notebook, and in a log, a few lines about whatever is long."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Protocol

from gestaltzoo.inference.running import forecast
from gestaltzoo.inference.running.forecast import Forecast, Rehearsal, duration

if TYPE_CHECKING:
    from gestaltzoo.inference.problem import Problem

LONG = 60.0  # seconds. A log hears of work that will take longer,
QUIET = 10.0  # though not before this many have passed,
OVERDUE = 45.0  # and of any work that has lasted this long.
GAPS = (30.0, 600.0)  # Between these, each line comes after as long again as the work has run.
BEAT = 1.0
REHEARSAL = 16  # one dot in this many


class Tick(Protocol):
    def __call__(self, steps: float = 1, *, total: float | None = None) -> None:
        """Count finished steps, from any thread. With `total`, a new phase of that many steps begins first."""


def no_tick(steps: float = 1, *, total: float | None = None) -> None:
    """Report nothing."""


_open: ContextVar[list[Forecast] | None] = ContextVar("open", default=None)


@cache
def _console() -> Any:
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def progress(
    description: str, enabled: bool, total: float | None = None, *, at_once: int = 1, rehearsal: Rehearsal | None = None
) -> Iterator[Tick]:
    """Report on the block while it runs, and yield the function that counts its steps. Blocks may be nested.

    The estimate takes the `total` steps to cost alike, with `at_once` of them running side by side. Work that has no
    steps gives a `rehearsal`, which is run on another thread, and only if the work turns out not to be quick.
    """
    if not enabled:
        yield no_tick
        return
    work, shown = Forecast(description, total, at_once, rehearsal), _console().is_terminal or _console().is_jupyter
    with ExitStack() as stack:
        if (blocks := _open.get()) is None:
            blocks, over = [], threading.Event()
            stack.callback(_open.reset, _open.set(blocks))
            stack.callback(over.set)
            threading.Thread(target=_watch, args=(blocks, over, not shown), daemon=True).start()
        blocks.append(work)
        stack.callback(blocks.remove, work)
        if shown:
            stack.enter_context(_bar(work))
        yield work.tick


def rehearsed[Found](
    description: str, enabled: bool, problem: "Problem", work: Callable[["Problem"], Found], power: int = 1
) -> Found:
    """Do work that counts no steps, and whose time grows as this power of N. A few of the dots show how long it is."""
    few = partial(replace, problem, points=problem.points[::REHEARSAL])
    with progress(description, enabled, rehearsal=(lambda: work(few()), REHEARSAL**power)):
        return work(problem)


def _bar(work: Forecast) -> Any:
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def row() -> Any:
        grid, times = Table.grid(padding=(0, 1)), [duration(forecast.clock() - work.opened), work.outlook()]
        bar = ProgressBar(work.total, work.done, width=30)
        grid.add_row(Text(work.description), bar, Text(", ".join(filter(None, times))))
        return grid

    return Live(get_renderable=row, console=_console(), transient=True, redirect_stdout=False, refresh_per_second=8)


def _watch(blocks: list[Forecast], over: threading.Event, to_log: bool) -> None:
    log = Log()
    while not over.wait(BEAT):
        for work in list(blocks):
            if forecast.clock() - work.opened > QUIET / 2:
                with suppress(Exception):  # an estimate is never worth a run
                    work.rehearse()
        if to_log and (line := log.line(list(blocks))):
            with suppress(OSError, ValueError):
                print(line, file=sys.stderr, flush=True)


class Log:
    """Decides when a log gets a line."""

    def __init__(self) -> None:
        self._due, self._estimated = QUIET, True

    def line(self, blocks: list[Forecast]) -> str:
        """About these blocks, the outermost first; or nothing, if it is not yet time."""
        if not blocks:
            return ""
        elapsed, outlooks = forecast.clock() - blocks[0].opened, [work.outlook() for work in blocks]
        longest = max(work.left() or 0 for work in blocks)
        due = elapsed >= self._due or (any(outlooks) and not self._estimated)
        if not due or not (elapsed + longest > LONG or elapsed > OVERDUE):
            return ""
        self._due, self._estimated = elapsed + min(max(elapsed, GAPS[0]), GAPS[1]), any(outlooks)
        parts = [
            ", ".join(
                filter(None, [work.description, f"{work.done / work.total:.0%} done" if work.total else "", outlook])
            )
            for work, outlook in zip(blocks, outlooks, strict=True)
        ]
        return f"After {duration(elapsed)}. {'. '.join(parts)}."


@contextmanager
def quiet_pymc() -> Iterator[None]:
    """Keep PyMC from announcing what it samples."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
