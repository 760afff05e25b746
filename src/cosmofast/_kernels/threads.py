"""How many threads a job gets."""

import functools
import math
import os
import threading
from pathlib import Path

from .._ext import runtime
from .arguments import whole_number

MAX_THREADS = 1024
# Waking a thread costs tens of microseconds, and far more on a busy machine.
MIN_NANOSECONDS_PER_THREAD = 400_000

_worker = threading.local()
_chosen: int | None = None
_first_in_environment = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
_from_environment = int(_first_in_environment) if _first_in_environment.isdecimal() else 0
_untouched_limit = _from_environment or runtime.openmp_processors()
_openmp_works = runtime.has_openmp()


def _after_fork() -> None:
    global _openmp_works
    _openmp_works = runtime.can_end_threads()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=runtime.end_threads, after_in_child=_after_fork)


def set_num_threads(n: int | None) -> None:
    """Limit the threads that this process uses. Results never depend on it.

    Parameters
    ----------
    n : int or None
        The most threads, from 1 to 1,024. None restores the default.

    Raises
    ------
    ValueError
        If ``n`` is out of range.

    Examples
    --------
    >>> set_num_threads(1)
    >>> get_num_threads()
    1
    >>> set_num_threads(None)
    """
    global _chosen
    _chosen = None if n is None else whole_number(n, "the number of threads", 1, MAX_THREADS)


def get_num_threads() -> int:
    """Say how many threads a job started now would use at most.

    Returns
    -------
    int
        The first of these that is set: a threadpoolctl limit, `set_num_threads`, ``OMP_NUM_THREADS``, the
        processors that CPU affinity and the container's quota allow.

    Examples
    --------
    >>> get_num_threads() >= 1
    True
    """
    if getattr(_worker, "in_pool", False):
        return 1
    limit = runtime.openmp_limit()
    if runtime.has_openmp() and limit != _untouched_limit:
        return limit
    return _chosen or _from_environment or _usable_processors()


def threads_for(nanoseconds: float) -> int:
    """The threads worth starting for a kernel that would take about this long on one."""
    worthwhile = int(nanoseconds // MIN_NANOSECONDS_PER_THREAD)
    return min(worthwhile, get_num_threads()) if worthwhile > 1 and _openmp_works else 1


def should_share_images(count: int, threads: int) -> bool:
    """Whether there are too few images to keep the threads evenly busy with whole ones."""
    return threads > 1 and count < 8 * threads


def work_alone() -> None:
    """Give jobs started on this thread no others: it is one of a pool."""
    _worker.in_pool = True


def _usable_processors() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, container_quota() or allowed)


@functools.cache
def container_quota(root: Path = Path("/sys/fs/cgroup")) -> int | None:
    """The processors' worth of time that the control group (version 2 or 1) grants, if it is limited."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((root / name).read_text() for name in names).split())
        except (OSError, ValueError):  # absent, or "max"
            continue
        if quota > 0:
            return math.ceil(quota / period)
    return None
