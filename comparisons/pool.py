"""Independent tasks spread over worker processes."""

from collections.abc import Callable, Iterable, Iterator

from gestaltzoo.inference.montecarlo import available_cores
from gestaltzoo.inference.progress import progress


def on_workers[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], workers: int, *, ordered: bool = True
) -> Iterator[Outcome]:
    """Yield each outcome when it is ready. Workers are kept between calls, so each compiles once."""
    if workers <= 1:
        return map(function, items)
    from joblib import Parallel, delayed  # unlike multiprocessing, it needs no `__main__` guard in a user's script

    parallel = Parallel(workers, return_as="generator" if ordered else "generator_unordered", max_nbytes=None)
    outcomes: Iterator[Outcome] = parallel(map(delayed(function), items))
    return outcomes


def in_parallel[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], cores: int | None, description: str, progressbar: bool
) -> list[Outcome]:
    """`function` of each item, in order."""
    tasks, outcomes = list(items), []
    with progress(description, progressbar, len(tasks)) as tick:
        for outcome in on_workers(function, tasks, min(available_cores(cores), len(tasks))):
            outcomes.append(outcome)
            tick()
    return outcomes
