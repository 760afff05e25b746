"""One side of `benchmarks.track`: it answers a job's name with its time, and an empty line with null."""

import functools
import json
import math
import sys
import traceback

from cosmofast._bench.timing import best_time

from .frame_jobs import frame_jobs
from .job import OURS, Work
from .kernel_jobs import kernel_jobs
from .product_jobs import product_jobs

SECONDS_A_TURN = 0.03
JOBS = {job.name: job for job in (*kernel_jobs(), *product_jobs(), *frame_jobs()) if job.tracked}


@functools.cache
def prepared(name: str) -> Work:
    return JOBS[name].contenders[OURS]()


if __name__ == "__main__":
    for name in map(str.strip, sys.stdin):
        try:
            answer = best_time(prepared(name), SECONDS_A_TURN, JOBS[name].cycle) if name else None
        except Exception:  # the base may lack what a new job calls
            traceback.print_exc()
            answer = math.nan
        print(json.dumps(answer), flush=True)
