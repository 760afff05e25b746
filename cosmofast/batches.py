"""Running a long batch through joblib, so that its backends apply: threads by default, or Dask."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .threads import get_num_threads

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_A_TASK = 8
_TASKS_A_WORKER = 16  # in one round; results wait in memory only until their round is read


def batch_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, in order and with bounded memory, on the backend of any enclosing `joblib.parallel_config`."""
    items = iter(items)
    first = list(itertools.islice(items, 2))
    if len(first) < 2:  # importing joblib takes longer than one image
        yield from map(function, first)
        return
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend

    items = itertools.chain(first, items)
    tasks = (
        delayed(_map_list)(function, batch)
        for batch in iter(lambda: list(itertools.islice(items, _ITEMS_A_TASK)), [])
    )
    jobs = get_active_backend()[1] or get_num_threads()
    with Parallel(jobs, prefer="threads") as parallel:
        while round_of_tasks := list(itertools.islice(tasks, _TASKS_A_WORKER * effective_n_jobs(jobs))):
            yield from itertools.chain.from_iterable(parallel(round_of_tasks))


def _map_list(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]
