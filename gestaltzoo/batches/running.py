"""Running one call on every display of an experiment."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from operator import length_hint
from pathlib import Path
from typing import Any

from gestaltzoo.batches.batch import Batch, as_failure, as_record, is_failure
from gestaltzoo.batches.cluster import on_cluster
from gestaltzoo.batches.journal import Journal, digest
from gestaltzoo.displays.checks import InputError, raise_if_interrupted
from gestaltzoo.displays.dots import Display
from gestaltzoo.displays.files import NETCDF, TABLE, check_output
from gestaltzoo.displays.types import Seed
from gestaltzoo.inference.montecarlo import as_seed, available_cores, display_seed
from gestaltzoo.inference.results.result import Result, files_behind, recorded
from gestaltzoo.inference.running.fingerprints import fingerprint
from gestaltzoo.inference.running.pool import LOST, Tasks, on_cores
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.models.sources import package_key

LARGE = 1_000  # dots, past which a display might use up its process's memory


@dataclass(frozen=True)
class _Call:
    """What a worker does with one display."""

    function: Callable[..., Result]
    arguments: dict[str, Any]
    seed: int
    code: str

    def __call__(self, task: tuple[str, Any]) -> str:
        if package_key() != self.code:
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


def _content(display: Any) -> Any:
    """A display without the place that it was read from."""
    if not isinstance(display, Display):
        return display
    return [getattr(display, each.name) for each in fields(display) if each.name != "source"]


def _is_small(display: Any) -> bool:
    """Whether this package's code, run on it, will leave the process alive."""
    known = isinstance(display, Display | list | tuple) or type(display).__module__.startswith(("numpy", "pandas"))
    return known and length_hint(display if getattr(display, "ndim", 1) else ()) <= LARGE


def _described(value: Any) -> Any:
    """A setting as a batch records it. SciPy's own words for a distribution give only its address."""
    if hasattr(value, "logpdf") and hasattr(value, "dist"):
        return f"{value.dist.name}{value.args}{value.kwds or ''}"
    return value if isinstance(value, int | float | str) else repr(value)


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
    signature, at_once = inspect.signature(function), available_cores(cores)
    signature.bind(None, *args, **kwargs)
    arguments = dict(zip(list(signature.parameters)[1:], args, strict=False)) | kwargs
    target, inputs = None if out is None else Path(out), files_behind(dots)
    if target:
        check_output(target, NETCDF + TABLE, *inputs)
    settings, has_own_code, _ = fingerprint((package_key(), function.__name__, sorted(arguments.items())))
    asked = None if random_seed is None else as_seed(random_seed)
    run = digest(settings, asked, *([] if target else sorted(names)))
    journal, finished = Journal(target, run), False
    try:
        seed = int(journal.known.get(run) or as_seed(asked))
        journal.add([(run, str(seed))])
        keys = [digest(settings, seed, name, _content(each)) for name, each in zip(names, dots, strict=True)]
        records = [
            as_failure(str(each)) if isinstance(each, InputError) else journal.known.get(key, "")
            for key, each in zip(keys, dots, strict=True)
        ]
        left = [row for row, record in enumerate(records) if not record]
        reused = sum(key in journal.known for key in keys)

        call = _Call(function, arguments, seed, package_key())
        title = f"{function.__name__.capitalize()}: {len(left):,} displays"
        at_once = at_once if client is None else max(len(client.nthreads()), 1)
        with progress(title, progressbar, len(left), at_once=at_once) as tick:

            def keep(rows: list[int], places: list[int], outcomes: list[str]) -> None:
                done = [(rows[place], record) for place, record in zip(places, outcomes, strict=True)]
                journal.add((keys[row], record) for row, record in done if not is_failure(record))
                for row, record in done:
                    records[row] = record
                tick(len(done))

            def tasks(rows: list[int]) -> Tasks[tuple[str, Any], str]:
                return Tasks([(names[row], dots[row]) for row in rows], partial(keep, rows), as_failure(LOST))

            if client is not None:
                on_cluster(call, tasks(left), client)
            else:
                # A display that might end its process never runs in this one, unless that is all that was asked for.
                risky = {row for row in left if cores != 1 and (has_own_code or not _is_small(dots[row]))}
                on_cores(call, tasks([row for row in left if row not in risky]), cores)
                on_cores(call, tasks(sorted(risky)), cores, isolated=True)

        described = {name: _described(value) for name, value in arguments.items()}
        batch = Batch(
            names=names, records=records, settings=recorded(call=function.__name__, **described, random_seed=seed),
            inputs=inputs,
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
