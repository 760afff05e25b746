"""One round of `cosmofast bench`. It takes the threads and the jobs' names, and prints their times."""

import json
import sys

import cv2

import cosmofast as cf

from .tasks import standard_tasks
from .timing import best_time

_SECONDS_A_JOB = 0.1

if __name__ == "__main__":
    threads, *names = sys.argv[1:]
    cf.set_num_threads(int(threads))
    cv2.setNumThreads(int(threads))
    times = {}
    for task in standard_tasks():
        if task.name in names:
            work = task.prepare()
            best_time(work, _SECONDS_A_JOB / 10, task.cycle)  # plans are made, and models loaded
            times[task.name] = best_time(work, _SECONDS_A_JOB, task.cycle)
    print(json.dumps(times))
