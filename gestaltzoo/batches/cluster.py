"""Independent tasks spread over a Dask cluster."""

import sys
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from gestaltzoo.displays.checks import InputError
from gestaltzoo.inference.running.fingerprints import file_hash, fingerprint
from gestaltzoo.inference.running.pool import Tasks, run_chunk

_one_at_a_time = threading.Lock()
_first_seen: dict[str, tuple[Any, str]] = {}


def _versions(modules: set[str]) -> dict[str, str]:
    """A hash of each module's file, as it was when this process first used what it has loaded."""
    for name in modules:
        module = sys.modules[name]
        if name not in _first_seen or _first_seen[name][0] is not module.__spec__:  # reloading makes a new spec
            _first_seen[name] = module.__spec__, file_hash(module)
    return {name: _first_seen[name][1] for name in modules}


def _run_alone[Item, Outcome](
    function: Callable[[Item], Outcome], items: list[Item], versions: dict[str, str]
) -> tuple[list[Outcome], float]:
    with _one_at_a_time:  # PyTensor cannot build graphs on two threads at once
        found = _versions(versions.keys() & sys.modules.keys())
        if stale := [name for name in found if found[name] != versions[name]]:
            raise InputError(
                f"A worker has another version of the module {stale[0]}; update it, and restart the workers."
            )
        return run_chunk(function, items)


def on_cluster[Item, Outcome](function: Callable[[Item], Outcome], tasks: Tasks[Item, Outcome], client: Any) -> None:
    """Keep every worker of a `distributed.Client` busy. Dask reruns what a lost worker held, a few times.

    When it gives up, it blames whole chunks, and those that waited beside them. So once all else is done, each such
    item is tied to a worker that has nothing else of ours, and only the loss of that worker is held against it.
    """
    from distributed import KilledWorker, wait

    versions = _versions({name.partition(":")[0] for name in fingerprint(function).imported})
    running: dict[Any, tuple[list[int], str | None]] = {}

    def submit(places: list[int], worker: str | None = None) -> None:
        work, key = partial(_run_alone, function, tasks.at(places), versions), f"gestaltzoo-{uuid.uuid4().hex}"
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
