"""Running one call on every display of an experiment."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gestaltzoo.comparisons.batches.batch import Batch, as_failure, as_record, is_failure
from gestaltzoo.comparisons.batches.journal import Journal, code_key, digest, settings_key
from gestaltzoo.comparisons.pool import Tasks, on_cluster, on_cores
from gestaltzoo.displays.checks import InputError, raise_if_interrupted
from gestaltzoo.displays.dots import Seed
from gestaltzoo.displays.files import check_writable
from gestaltzoo.inference.montecarlo import as_seed, available_cores
from gestaltzoo.inference.progress import progress
from gestaltzoo.inference.results import Result, recorded

LOST = "Its worker was lost several times; it may need more memory."


def display_seed(seed: int, name: str) -> int:
    """A display's own seed, which depends on nothing but the run's seed and the display's name."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode(errors="replace")).digest()[:4])


@dataclass(frozen=True)
class _Call:
    """What a worker does with one display."""

    function: Callable[..., Result]
    arguments: dict[str, Any]
    seed: int
    code: str

    def __call__(self, task: tuple[str, Any]) -> str:
        if code_key() != self.code:
            raise InputError("A worker has another version of gestaltzoo; install the same one everywhere.")
        seed = display_seed(self.seed, task[0])
        try:
            return as_record(
                self.function(task[1], **self.arguments, random_seed=seed, progressbar=False, cores=1), seed
            )
        except InputError as error:
            return as_failure(str(error))
        except Exception as error:  # one display must not cost the others their results
            raise_if_interrupted(error)
            return as_failure(f"{type(error).__name__}: {error}")


def run_batch(
    function: Callable[..., Result],
    displays: Mapping[Any, Any],
    /,
    *args: Any,
    random_seed: Seed = None,
    progressbar: bool = True,
    cores: int | None = None,
    client: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Batch:
    """Call `function` on each display, and save the batch to `out` if that is given.

    A display may be an `InputError`, which is reported. The same call goes on from wherever it was interrupted.
    """
    names, dots = list(map(str, displays)), list(displays.values())
    if not names or len(set(names)) < len(names):
        raise InputError("Give at least one display, and each a name of its own.")
    signature, cores = inspect.signature(function), available_cores(cores)
    signature.bind(None, *args, **kwargs)
    arguments = dict(zip(list(signature.parameters)[1:], args, strict=False)) | kwargs
    target, settings = None if out is None else Path(out), settings_key(function, arguments)
    if target:
        check_writable(target)
    asked = None if random_seed is None else as_seed(random_seed)
    run = digest(settings, asked, *([] if target else sorted(names)))
    journal, finished = Journal(target, run), False
    try:
        seed = int(journal.known.get(run) or as_seed(asked))
        journal.add([(run, str(seed))])
        keys = [digest(settings, seed, name, each) for name, each in zip(names, dots, strict=True)]
        records = [
            as_failure(str(each)) if isinstance(each, InputError) else journal.known.get(key, "")
            for key, each in zip(keys, dots, strict=True)
        ]
        left = [row for row, record in enumerate(records) if not record]
        reused = sum(key in journal.known for key in keys)

        with progress(f"{function.__name__.capitalize()}: {len(left):,} displays", progressbar, len(left)) as tick:

            def keep(places: list[int], outcomes: list[str]) -> None:
                done = [(left[place], record) for place, record in zip(places, outcomes, strict=True)]
                journal.add((keys[row], record) for row, record in done if not is_failure(record))
                for row, record in done:
                    records[row] = record
                tick(len(done))

            call, tasks = _Call(function, arguments, seed, code_key()), Tasks([(names[i], dots[i]) for i in left], keep)
            on_cores(call, tasks, cores) if client is None else on_cluster(call, tasks, client, as_failure(LOST))

        described = {
            name: value if isinstance(value, int | float | str) else repr(value) for name, value in arguments.items()
        }
        batch = Batch(
            names=names, records=records, settings=recorded(call=function.__name__, **described, random_seed=seed),
            notes=(f"{reused:,} displays were taken from an earlier run that did not finish.",) * bool(reused),
        )  # fmt: skip
        if len(batch.failures) == len(names) and len(causes := set(batch.failures.values())) == 1:
            finished = not journal.known
            raise InputError(causes.pop())
        if target:
            batch.save(target)
        finished = not (target and batch.failures)  # once the bad displays are mended, only they need to be run
        return batch
    finally:
        journal.close(keep=not finished)
