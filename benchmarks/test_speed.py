"""Every job under pytest-benchmark. `--benchmark-disable` runs each once, untimed."""

import time
import tracemalloc

import cv2
import pytest
from threadpoolctl import threadpool_limits

import cosmofast as cf
from cosmofast._ext.build import BUILD

from .frame_jobs import frame_jobs
from .job import OURS
from .kernel_jobs import kernel_jobs
from .product_jobs import product_jobs

SECONDS_A_CONTENDER = 0.2
TURNS = 5  # contenders take turns, so that a slow spell of the machine does not fall on one alone

CASES = [
    pytest.param(job, who, turn, id=f"{job.name}: {who}: {turn}")
    for job in (*kernel_jobs(), *product_jobs(), *frame_jobs())
    for turn in range(TURNS)
    for who in job.contenders
]


@pytest.fixture(scope="module")
def slow_jobs():
    return set()


def peak_bytes(work):
    """Of what Python, NumPy and our kernels allocate, the result included."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("job", "who", "turn"), CASES)
def test_speed(benchmark, slow_jobs, job, who, turn):
    if turn and (benchmark.disabled or (job.name, who) in slow_jobs):
        pytest.skip("one turn is enough")
    cv2.setNumThreads(1)
    cf.set_num_threads(job.threads if who == OURS else 1)
    with threadpool_limits(1, "blas"):
        work = job.contenders[who]()
        if benchmark.disabled:
            benchmark(work)
            return
        started = time.perf_counter()
        work()
        seconds = time.perf_counter() - started
        if seconds > 5:
            slow_jobs.add((job.name, who))
        rounds = max(min(int(SECONDS_A_CONTENDER / seconds), 2000), 1 if seconds > 1 else 3)
        benchmark.group = job.name
        benchmark.pedantic(work, rounds=rounds, warmup_rounds=rounds // 5)
        benchmark.extra_info.update(who=who, target=job.target, build=BUILD)
        if not turn and not job.name.startswith("new process"):
            benchmark.extra_info["peak_bytes"] = peak_bytes(work)
