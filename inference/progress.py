"""Progress bars. They go to standard error, and only where someone is watching."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

type Tick = Callable[..., None]
"""Advances a bar by one step, or by as many as it is given."""


def no_tick(steps: int = 1) -> None:
    """Report nothing."""


@cache
def _console() -> Any:
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def progress(description: str, enabled: bool, total: int | None = None) -> Iterator[Tick]:
    """Show a bar while the block runs, and yield the function that advances it. Without `total`, it pulses."""
    if not enabled or not (_console().is_terminal or _console().is_jupyter):
        yield no_tick
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=_console(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps=1: bar.advance(task, steps)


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
