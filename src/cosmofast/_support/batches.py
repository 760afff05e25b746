"""Mapping over many items, in order and with bounded memory: on threads, or on a backend of joblib's."""

import collections
import itertools
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TypeVar

from .._kernels.threads import get_num_threads, work_alone

T = TypeVar("T")
R = TypeVar("R")

_TRIAL_SECONDS = 0.02
_LEAST_GAIN = 1.1  # for which the threads are doubled
_ITEMS_BETWEEN_TRIALS = 500  # for each thread
_ITEMS_A_TASK = 8
_TASKS_A_WORKER = 16  # in one round; results wait in memory only until their round is read


def parallel_map(function: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> Iterator[R]:
    """`map` on a pool of threads that runs only a little ahead of its reader."""
    threads = threads or get_num_threads()
    if threads == 1:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: collections.deque[Future[R]] = collections.deque()
    with ThreadPoolExecutor(threads, initializer=work_alone) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def image_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on as many threads as prove to help.

    Large images gain from many. Small ones spend their time under Python's lock, and lose.
    """
    items = iter(items)
    for first in items:
        yield function(first)  # untimed, as it fills the caches
        most, best, best_rate, threads = get_num_threads(), 1, 0.0, 1
        while best < most:
            rate = yield from _trial(function, items, threads)
            if rate <= _LEAST_GAIN * best_rate:
                break
            best, best_rate, threads = threads, rate, min(2 * threads, most)
        yield from parallel_map(function, itertools.islice(items, _ITEMS_BETWEEN_TRIALS * best), best)


def _trial(function: Callable[[T], R], items: Iterator[T], threads: int) -> Generator[R, None, float]:
    """Map a few items, and return how many were done in a second."""
    started, done = time.perf_counter(), 0

    def few() -> Iterator[T]:
        for count, item in enumerate(items, 1):
            yield item
            if count >= 2 * threads and time.perf_counter() - started > _TRIAL_SECONDS:
                return

    for result in parallel_map(function, few(), threads):
        done += 1
        yield result
    return done and done / (time.perf_counter() - started)


def batch_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`image_map`, or the same on the processes or cluster of an enclosing `joblib.parallel_config`."""
    if "joblib" in sys.modules:  # otherwise nothing is configured, and it is slow to import
        from joblib.parallel import ThreadingBackend, get_active_backend

        backend, jobs = get_active_backend(prefer="threads")
        if not isinstance(backend, ThreadingBackend):
            yield from _on_joblib(function, iter(items), jobs or -1)
            return
    yield from image_map(function, items)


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
