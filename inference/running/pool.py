"""Independent tasks spread over this machine's cores."""

import atexit
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from gestaltzoo.displays.checks import InputError
from gestaltzoo.inference.montecarlo import available_cores
from gestaltzoo.inference.running.fingerprints import fingerprint, imported_key
from gestaltzoo.inference.running.progress import progress

CHUNK_SECONDS = 0.2
PATIENCE = 0.1  # seconds that a job runs before workers are started for it
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
MOST_FAILURES = 3  # of workers that cannot start or cannot take the work, in one place
LOST = "Its worker was lost, also when it ran alone; it may need more memory."


class Tasks[Item, Outcome]:
    """A queue that hands out items in chunks of about `CHUNK_SECONDS`, and passes their outcomes to `on_done`.

    What a lost worker held becomes suspect, and is handed out again an item at a time. A suspect that takes a second
    worker with it gets the outcome `if_lost`, or without one, is an error.
    """

    def __init__(
        self, items: Sequence[Item], on_done: Callable[[list[int], list[Outcome]], None], if_lost: Outcome | None = None
    ) -> None:
        self.items, self.on_done, self.if_lost = items, on_done, if_lost
        self.waiting, self.unfinished, self.size = deque(range(len(items))), len(items), 1
        self.suspects: deque[int] = deque()
        self._suspected: set[int] = set()
        self.changed = threading.Condition()

    def take(self, workers: int) -> list[int]:
        """The next chunk's places. Chunks shrink towards the end, so that workers finish together."""
        with self.changed:
            return [self.waiting.popleft() for _ in range(min(self.size, -(-len(self.waiting) // (2 * workers))))]

    def take_suspect(self) -> list[int]:
        with self.changed:
            return [self.suspects.popleft()] if self.suspects else []

    def at(self, places: list[int]) -> list[Item]:
        return [self.items[place] for place in places]

    def finish(self, places: list[int], outcomes: list[Outcome], seconds: float) -> None:
        with self.changed:
            self.on_done(places, outcomes)
            self.size = int(min(max(CHUNK_SECONDS * len(places) / (seconds + 1e-9), 1), 4 * self.size))
            self.unfinished -= len(places)
            self.changed.notify_all()

    def put_back(self, places: list[int]) -> None:
        with self.changed:
            for place in places:
                (self.suspects if place in self._suspected else self.waiting).appendleft(place)
            self.changed.notify_all()

    def lose(self, places: list[int]) -> None:
        """The worker that held these died."""
        with self.changed:
            if self._suspected.isdisjoint(places):
                self._suspected.update(places)
                self.put_back(places)
            elif self.if_lost is None:
                raise InputError(f"Task {places[0] + 1:,} of {len(self.items):,} has no result. {LOST}")
            else:
                self.finish(places, [self.if_lost], CHUNK_SECONDS)


def run_chunk[Item, Outcome](function: Callable[[Item], Outcome], items: list[Item]) -> tuple[list[Outcome], float]:
    start = time.perf_counter()
    return [function(item) for item in items], time.perf_counter() - start


def on_cores[Item, Outcome](
    function: Callable[[Item], Outcome], tasks: Tasks[Item, Outcome], cores: int | None, *, isolated: bool = False
) -> None:
    """This process works through the tasks, and other processes join in as they start: a small job waits for none.

    Tasks that might end their process are `isolated`, and left to the workers, as suspects always are. What no
    worker can take, this process runs, and so meets the error itself.
    """
    workers, over = min(available_cores(cores), tasks.unfinished), threading.Event()
    feeding = set(range(workers if isolated else workers - 1))
    errors: list[BaseException] = []
    imported = fingerprint(function).imported if feeding else ()
    check = partial(_check, function, imported, imported_key(imported))

    def feed(slot: int) -> None:
        try:
            over.wait(0 if isolated else PATIENCE)
            _feed(slot, function, tasks, workers, check, over)
        except BaseException as error:
            errors.append(error)
        finally:
            with tasks.changed:
                feeding.discard(slot)
                tasks.changed.notify_all()

    def own_turn() -> bool:
        return not feeding or bool(tasks.waiting and not isolated)

    for slot in list(feeding):
        threading.Thread(target=feed, args=(slot,), daemon=True).start()
    try:
        while tasks.unfinished:
            with tasks.changed:
                tasks.changed.wait_for(lambda: errors or not tasks.unfinished or own_turn())
                if errors:
                    raise errors[0]
                places = tasks.take(workers)
                if not feeding and (suspect := tasks.take_suspect()):
                    tasks.lose(suspect)
            if places:
                tasks.finish(places, *run_chunk(function, tasks.at(places)))
    except BaseException:
        over.set()
        for slot in list(feeding):
            _dismiss(slot)
        raise


def _check(function: object, imported: Sequence[str], key: str) -> None:
    """A worker imports the user's modules for itself, so it may have older code, or other values of their globals.

    To be sent `function` makes it import the rest of what it will need.
    """
    if imported_key(imported) != key:
        raise RuntimeError("This worker would run other code than its parent.")


def _feed[Item, Outcome](
    slot: int,
    function: Callable[[Item], Outcome],
    tasks: Tasks[Item, Outcome],
    workers: int,
    check: Callable[[], None],
    over: threading.Event,
) -> None:
    """Keep one worker busy, and replace it when it is lost."""
    failures = 0
    ready: Any = None
    while failures < MOST_FAILURES and (tasks.waiting or tasks.suspects) and not over.is_set():
        from loky.process_executor import TerminatedWorkerError

        places: list[int] = []
        executor: Any = None
        try:
            executor = _executor(slot)
            if executor is not ready:  # a worker takes no items until it has started
                executor.submit(check).result()
                ready = executor
                continue
            places = tasks.take_suspect() or tasks.take(workers)
            outcome = executor.submit(run_chunk, function, tasks.at(places)).result()
        except BaseException as error:
            if over.is_set():
                return
            if _executors.get(slot) is executor:
                _dismiss(slot)
            if places and isinstance(error, TerminatedWorkerError | SystemExit):
                tasks.lose(places)
            else:
                failures += 1
                tasks.put_back(places)
        else:
            if places and not over.is_set():
                tasks.finish(places, *outcome)


def start_early(function: Callable[..., Any], cores: int | None) -> None:
    """Have the workers import a function now, while this process is busy with something else."""
    for slot in range(available_cores(cores) - 1):
        _executor(slot).submit(run_chunk, function, [])


_executors: dict[int, Any] = {}


def _executor(slot: int) -> Any:
    """Workers outlive a call, so each compiles once. Unlike multiprocessing's, they need no `__main__` guard.

    Each has an executor to itself, since the death of one fails all that its executor holds.
    """
    from loky import ProcessPoolExecutor

    if slot not in _executors:
        _executors[slot] = ProcessPoolExecutor(1, timeout=20, env=ONE_THREAD, initializer=_leave_interrupts_to_parent)
    return _executors[slot]


def _dismiss(slot: int) -> None:
    if executor := _executors.pop(slot, None):
        executor.shutdown(wait=True, kill_workers=True)


@atexit.register
def _dismiss_all() -> None:
    """An executor that outlives the interpreter's modules prints a traceback as it is collected."""
    for slot in list(_executors):
        _dismiss(slot)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def in_parallel[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], cores: int | None, description: str, progressbar: bool
) -> list[Outcome]:
    """`function` of each item, in order."""
    listed = list(items)
    found: dict[int, Outcome] = {}
    with progress(description, progressbar, len(listed), at_once=available_cores(cores)) as tick:

        def keep(places: list[int], outcomes: list[Outcome]) -> None:
            found.update(zip(places, outcomes, strict=True))
            tick(len(places))

        on_cores(function, Tasks(listed, keep), cores)
    return [found[place] for place in range(len(listed))]
