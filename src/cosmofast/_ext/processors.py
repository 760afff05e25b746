"""The processors that this process may use."""

import contextlib
import ctypes
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import threadpoolctl

# With any of these, loading an OpenMP runtime, as scikit-learn does, pins the thread to one processor, and
# the threads that it starts inherit that.
_OPENMP_BINDS = hasattr(os, "sched_getaffinity") and any(
    os.environ.get(name, "false").strip().lower() != "false"
    for name in ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY")
)


def _openmp_places() -> set[int]:
    """What a loaded OpenMP runtime was allowed before it pinned anything."""
    processors: set[int] = set()
    for runtime in threadpoolctl.ThreadpoolController().select(internal_api="openmp").lib_controllers:
        for place in range(runtime.dynlib.omp_get_num_places()):
            numbers = (ctypes.c_int * runtime.dynlib.omp_get_place_num_procs(place))()
            runtime.dynlib.omp_get_place_proc_ids(place, numbers)
            processors.update(numbers)
    return processors


_UNBOUND = os.sched_getaffinity(0) | _openmp_places() if _OPENMP_BINDS else None


def unbind() -> None:
    """Let this thread run wherever the process could before OpenMP pinned it."""
    if _UNBOUND:
        os.sched_setaffinity(0, _UNBOUND)


@contextlib.contextmanager
def unbound() -> Iterator[None]:
    """For starting threads."""
    before = _UNBOUND and os.sched_getaffinity(0)
    unbind()
    try:
        yield
    finally:
        if before:
            os.sched_setaffinity(0, before)


def usable_processors() -> int:
    allowed = (
        len(_UNBOUND or os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    return min(allowed, cgroup_quota() or allowed)


@functools.cache
def cgroup_quota(
    root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> int | None:
    """The least processors' worth of time that this process's control groups, or those above, grant."""
    groups = {PurePosixPath("/")}
    with contextlib.suppress(OSError):
        for _, controllers, group in (line.split(":", 2) for line in membership.read_text().splitlines()):
            if not controllers or "cpu" in controllers.split(","):
                groups |= {PurePosixPath(group), *PurePosixPath(group).parents}
    quotas = []
    for place in (each.relative_to("/") for each in groups):
        version_1 = root / "cpu" / place
        for files in (
            [root / place / "cpu.max"],
            [version_1 / "cpu.cfs_quota_us", version_1 / "cpu.cfs_period_us"],
        ):
            with contextlib.suppress(OSError, ValueError):  # absent, or "max"
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                quotas += [math.ceil(quota / period)] * (quota > 0)
    return min(quotas, default=None)
