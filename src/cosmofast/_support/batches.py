"""Mapping over many items, in order and with bounded memory: on threads, or on a backend of joblib's."""

import collections
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .._kernels.threads import get_num_threads, work_alone

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_A_TASK = 16  # handing a task over takes half as long as judging a small crop
_TASKS_A_WORKER = 16  # in one round; results wait in memory only until their round is read


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on a pool of threads that runs only a little ahead of its reader. One item starts no pool."""
    threads, items = get_num_threads(), iter(items)
    first = list(itertools.islice(items, min(threads, 2)))
    if len(first) < 2:
        yield from map(function, itertools.chain(first, items))
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    items, pending = itertools.chain(first, items), collections.deque[Future[list[R]]]()
    with ThreadPoolExecutor(threads, initializer=work_alone) as pool:
        for number in itertools.count():
            # Tasks start small, so that a few long items are still shared.
            task = list(itertools.islice(items, min(1 + number // (8 * threads), _ITEMS_A_TASK)))
            if not task:
                break
            pending.append(pool.submit(_map_list, function, task))
            if len(pending) > 2 * threads:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def batch_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`parallel_map`, or the same on the processes or cluster of an enclosing `joblib.parallel_config`."""
    if "joblib" in sys.modules:  # otherwise nothing is configured, and it is slow to import
        from joblib.parallel import ThreadingBackend, get_active_backend

        backend, jobs = get_active_backend(prefer="threads")
        if not isinstance(backend, ThreadingBackend):
            yield from _on_joblib(function, iter(items), jobs or -1)
            return
    yield from parallel_map(function, items)


def _on_joblib(function: Callable[[T], R], items: Iterator[T], jobs: int) -> Iterator[R]:
    from joblib import Parallel, delayed, effective_n_jobs

    tasks = (
        delayed(_map_list)(function, batch)
        for batch in iter(lambda: list(itertools.islice(items, _ITEMS_A_TASK)), [])
    )
    with Parallel(jobs) as parallel:
        while round_of_tasks := list(itertools.islice(tasks, _TASKS_A_WORKER * effective_n_jobs(jobs))):
            yield from itertools.chain.from_iterable(parallel(round_of_tasks))


def _map_list(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]
