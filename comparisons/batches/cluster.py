"""Independent tasks spread over a Dask cluster."""

import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from gestaltzoo.comparisons.pool import Tasks, run_chunk

_one_at_a_time = threading.Lock()


def _run_alone[Item, Outcome](function: Callable[[Item], Outcome], items: list[Item]) -> tuple[list[Outcome], float]:
    with _one_at_a_time:  # PyTensor cannot build graphs on two threads at once
        return run_chunk(function, items)


def on_cluster[Item, Outcome](function: Callable[[Item], Outcome], tasks: Tasks[Item, Outcome], client: Any) -> None:
    """Keep every worker of a `distributed.Client` busy. Dask reruns what a lost worker held, a few times.

    When it gives up, it blames whole chunks, and those that waited beside them. So once all else is done, each such
    item is tied to a worker that has nothing else of ours, and only the loss of that worker is held against it.
    """
    from distributed import KilledWorker, wait

    running: dict[Any, tuple[list[int], str | None]] = {}

    def submit(places: list[int], worker: str | None = None) -> None:
        work, key = partial(_run_alone, function, tasks.at(places)), f"gestaltzoo-{uuid.uuid4().hex}"
        running[client.submit(work, key=key, workers=worker)] = places, worker

    try:
        while tasks.unfinished:
            workers = set(client.nthreads())
            for future, (places, worker) in list(running.items()):
                try:
                    if future.done():
                        tasks.finish(places, *future.result(timeout=30))
                    elif worker is None or worker in workers:
                        continue
                    else:
                        future.cancel()
                        tasks.lose(places)
                except KilledWorker:
                    tasks.lose(places)
                except TimeoutError:  # its worker was lost with the result in hand
                    continue
                del running[future]
            while tasks.waiting and len(running) < 2 * max(len(workers), 1) + 2:
                submit(tasks.take(max(len(workers), 1)))
            if None not in (busy := {worker for _, worker in running.values()}):
                for worker in set(client.nthreads()) - busy if tasks.suspects else ():
                    if suspect := tasks.take_suspect():
                        submit(suspect, worker)
            if running:
                with suppress(TimeoutError):
                    wait(list(running), timeout=1, return_when="FIRST_COMPLETED")
            elif tasks.suspects:  # no worker is up; a task that any may take also tells an adaptive cluster to grow
                client.submit(int, pure=False).result()
    finally:
        with suppress(OSError):
            client.cancel(list(running))
