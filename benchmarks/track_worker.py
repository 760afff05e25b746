"""One side of `benchmarks.track`: it answers a job's name with its time, and an empty line with all names."""

import functools
import json
import math
import sys
import time
import traceback

from .frame_jobs import frame_jobs
from .job import OURS, Work
from .kernel_jobs import kernel_jobs
from .product_jobs import product_jobs

SECONDS_A_TURN = 0.03
JOBS = {job.name: job for job in (*kernel_jobs(), *product_jobs(), *frame_jobs()) if job.tracked}


@functools.cache
def prepared(name: str) -> Work:
    return JOBS[name].contenders[OURS]()


def best_time(work: Work) -> float:
    best, end = math.inf, time.perf_counter() + SECONDS_A_TURN
    while (started := time.perf_counter()) < end:
        work()
        best = min(best, time.perf_counter() - started)
    return best


if __name__ == "__main__":
    for name in map(str.strip, sys.stdin):
        try:
            answer = best_time(prepared(name)) if name else list(JOBS)
        except Exception:  # the base may lack what a new job calls
            traceback.print_exc()
            answer = math.nan
        print(json.dumps(answer), flush=True)
