"""How many threads a job gets."""

import math
import os
import threading

import threadpoolctl

from .._ext.processors import unbind, usable_processors
from .arguments import whole_number

MAX_THREADS = 1024
# Starting a thread costs tens of microseconds, and far more on a busy machine.
MIN_NANOSECONDS_PER_THREAD = 400_000
_NANOSECONDS_TO_START = 30_000
_MAX_NANOSECONDS_PER_TASK = 50_000_000  # Ctrl-C is heard between tasks


class _ThisThread(threading.local):
    in_pool = False
    limit: int | None = None  # from threadpoolctl; like OpenMP's, it holds for the thread that set it


_this_thread = _ThisThread()
_chosen: int | None = None
_first_in_environment = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
_from_environment = int(_first_in_environment) if _first_in_environment.isdecimal() else 0


class _Unlimited(int):
    """A count that no limit set. threadpoolctl hands it back to end its limit."""


class _Controller(threadpoolctl.LibController):
    """Lets threadpoolctl limit our threads along with OpenMP's."""

    user_api, internal_api = "openmp", "cosmofast"
    filename_prefixes, check_symbols = ("runtime.",), ("cosmofast_vector_bits",)

    def get_num_threads(self) -> int:
        return _this_thread.limit or _Unlimited(get_num_threads())

    def set_num_threads(self, num_threads: int) -> None:
        _this_thread.limit = None if isinstance(num_threads, _Unlimited) else max(int(num_threads), 1)

    def get_version(self) -> None:
        return None


threadpoolctl.register(_Controller)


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
        processors that CPU affinity and control groups' quotas allow.

    Examples
    --------
    >>> get_num_threads() >= 1
    True
    """
    if _this_thread.in_pool:
        return 1
    return _this_thread.limit or _chosen or _from_environment or usable_processors()


def threads_for(nanoseconds: float) -> int:
    """The threads worth starting for a kernel that would take about this long on one."""
    if nanoseconds < 2 * MIN_NANOSECONDS_PER_THREAD:
        return 1
    # They start one after another, so beyond the root the last would come too late to help.
    worthwhile = min(
        nanoseconds / MIN_NANOSECONDS_PER_THREAD, 2 + math.sqrt(nanoseconds / _NANOSECONDS_TO_START)
    )
    return min(int(worthwhile), get_num_threads())


def should_share_images(count: int, threads: int, nanoseconds: float) -> bool:
    """Whether whole images are too few to keep the threads evenly busy, or too long to wait for."""
    return (threads > 1 and count < 8 * threads) or nanoseconds > count * _MAX_NANOSECONDS_PER_TASK


def work_alone() -> None:
    """Give jobs started on this thread no others: it is one of a pool."""
    _this_thread.in_pool = True
    unbind()
