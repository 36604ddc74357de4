"""Independent tasks spread over this machine's cores, or over a Dask cluster."""

import signal
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from gestaltzoo.inference.montecarlo import available_cores
from gestaltzoo.inference.progress import progress

CHUNK_SECONDS = 0.2
PATIENCE = 0.1  # seconds that a job runs before workers are started for it
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
MOST_LOSSES = 3


class Tasks[Item, Outcome]:
    """A queue that hands out items in chunks of about `CHUNK_SECONDS`, and passes their outcomes to `on_done`."""

    def __init__(self, items: Sequence[Item], on_done: Callable[[list[int], list[Outcome]], None]) -> None:
        self.items, self.on_done = items, on_done
        self.waiting, self.unfinished, self.size = deque(range(len(items))), len(items), 1
        self.changed = threading.Condition()

    def take(self, workers: int) -> tuple[list[int], list[Item]]:
        """The next chunk's places and items. Chunks shrink towards the end, so that workers finish together."""
        with self.changed:
            size = min(self.size, -(-len(self.waiting) // (2 * workers)))
            places = [self.waiting.popleft() for _ in range(size)]
        return places, [self.items[place] for place in places]

    def finish(self, places: list[int], outcomes: list[Outcome], seconds: float) -> None:
        with self.changed:
            self.on_done(places, outcomes)
            self.size = int(min(max(CHUNK_SECONDS * len(places) / (seconds + 1e-9), 1), 4 * self.size))
            self.unfinished -= len(places)
            self.changed.notify_all()

    def put_back(self, places: list[int]) -> None:
        with self.changed:
            self.waiting.extendleft(places)
            self.changed.notify_all()


def run_chunk[Item, Outcome](function: Callable[[Item], Outcome], items: list[Item]) -> tuple[list[Outcome], float]:
    start = time.perf_counter()
    return [function(item) for item in items], time.perf_counter() - start


def on_cores[Item, Outcome](
    function: Callable[[Item], Outcome], tasks: Tasks[Item, Outcome], cores: int | None
) -> None:
    """This process works through the tasks, and other processes join in as they start.

    So a small job never waits for a worker. What a lost or failing worker held goes back into the queue.
    """
    workers, over = min(available_cores(cores), tasks.unfinished), threading.Event()
    failures: list[BaseException] = []
    started: list[Any] = []

    def feed() -> None:
        losses = 0
        over.wait(PATIENCE)
        while losses < MOST_LOSSES and tasks.waiting and not over.is_set():
            places: list[int] = []
            try:
                executor = _executor(workers - 1)
                started.append(executor)
                executor.submit(run_chunk, function, []).result()  # a worker takes no items until it has started
                while not over.is_set() and (chunk := tasks.take(workers))[0]:
                    places = chunk[0]
                    outcome = executor.submit(run_chunk, function, chunk[1]).result()
                    try:
                        tasks.finish(places, *outcome)
                    except Exception as error:
                        failures.append(error)
                        return
                    places = []
            except Exception:  # if the task itself is at fault, this process will meet the error too
                losses += 1
            finally:
                tasks.put_back(places)

    for _ in range(workers - 1):
        threading.Thread(target=feed, daemon=True).start()
    try:
        while tasks.unfinished and not failures:
            places, items = tasks.take(workers)
            if places:
                tasks.finish(places, *run_chunk(function, items))
            with tasks.changed:
                tasks.changed.wait_for(lambda: tasks.waiting or not tasks.unfinished)
    except BaseException:
        over.set()
        for executor in set(started):
            executor.shutdown(wait=True, kill_workers=True)
        raise
    if failures:
        raise failures[0]


def start_early(function: Callable[..., Any], cores: int | None) -> None:
    """Have the workers import a function now, while this process is busy with something else."""
    for _ in range(helpers := available_cores(cores) - 1):
        _executor(helpers).submit(run_chunk, function, [])


def _executor(workers: int) -> Any:
    """Workers outlive a call, so each compiles once. Unlike multiprocessing's, they need no `__main__` guard."""
    from loky import get_reusable_executor

    return get_reusable_executor(workers, timeout=20, env=ONE_THREAD, initializer=_leave_interrupts_to_parent)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


_one_at_a_time = threading.Lock()


def _run_alone[Item, Outcome](function: Callable[[Item], Outcome], items: list[Item]) -> tuple[list[Outcome], float]:
    with _one_at_a_time:  # PyTensor cannot build graphs on two threads at once
        return run_chunk(function, items)


def on_cluster[Item, Outcome](
    function: Callable[[Item], Outcome], tasks: Tasks[Item, Outcome], client: Any, if_lost: Outcome
) -> None:
    """Keep every worker of a `distributed.Client` busy. Dask reruns what a lost worker held.

    An item that takes several workers down with it gets the outcome `if_lost`.
    """
    from distributed import KilledWorker, wait

    running: dict[Any, list[int]] = {}
    try:
        while tasks.unfinished:
            workers = max(len(client.nthreads()), 1)
            while tasks.waiting and len(running) < 2 * workers + 2:
                places, items = tasks.take(workers)
                running[client.submit(partial(_run_alone, function, items), key=f"gestaltzoo-{uuid.uuid4().hex}")] = (
                    places
                )
            with suppress(TimeoutError):
                wait(list(running), timeout=5, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                places = running.pop(future)
                try:
                    tasks.finish(places, *future.result())
                except KilledWorker:
                    tasks.finish(places, [if_lost] * len(places), CHUNK_SECONDS * len(places))
    finally:
        with suppress(OSError):
            client.cancel(list(running))


def in_parallel[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], cores: int | None, description: str, progressbar: bool
) -> list[Outcome]:
    """`function` of each item, in order."""
    listed = list(items)
    found: dict[int, Outcome] = {}
    with progress(description, progressbar, len(listed)) as tick:

        def keep(places: list[int], outcomes: list[Outcome]) -> None:
            found.update(zip(places, outcomes, strict=True))
            tick(len(places))

        on_cores(function, Tasks(listed, keep), cores)
    return [found[place] for place in range(len(listed))]
