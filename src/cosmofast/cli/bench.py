"""cosmofast bench"""

import argparse
import json
import math
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from .._bench.tasks import standard_tasks
from .._bench.timing import chosen, median_error, noise_band, processor
from .info import installation
from .terminal import DONE, SLOWER, say, show

_MOST_ROUNDS, _LEAST_ROUNDS = 7, 3
_SECONDS = 40  # after which no round begins
_LEAST_BAND = 0.15  # two runs are far apart in time, so the machine's drift does not cancel


def run(arguments: argparse.Namespace) -> int:
    names = chosen((task.name for task in standard_tasks()), arguments.k)
    facts = {**installation(), "processor": processor(), "threads": arguments.threads or 1}
    baseline = _read_baseline(arguments.compare, facts, names) if arguments.compare else {}
    jobs: dict[str, dict[str, Any]] = {}
    for name, rounds in _measure(names, facts["threads"]).items():
        jobs[name] = {"seconds": float(np.median(rounds)), "rounds": rounds}
        if name in baseline:
            jobs[name] |= compare(baseline[name], rounds)
    if arguments.json:
        print(json.dumps({**facts, "jobs": jobs}))
    else:
        show("cosmofast {cosmofast}, the {build} build, on {processor}; threads: {threads}".format(**facts))
        for name, job in jobs.items():
            change = f"{job['change']:+7.1%} (noise {job['band']:4.0%})  " if "change" in job else ""
            show(f"{1000 * job['seconds']:9.3f} ms  {change}{name}")
    slower = [name for name, job in jobs.items() if job.get("slower")]
    for name in slower:
        say(f"slower by {jobs[name]['change']:.0%}: {name}")
    return SLOWER if slower else DONE


def compare(before: list[float], after: list[float]) -> dict[str, Any]:
    """Judge one job from its time in each round of two runs."""
    runs = np.log(before), np.log(after)
    band = noise_band(math.hypot(*(median_error(each - np.median(each)) for each in runs)), _LEAST_BAND)
    change = math.expm1(np.median(runs[1]) - np.median(runs[0]))
    return {"change": change, "band": band, "slower": change > band}


def _measure(names: list[str], threads: int) -> dict[str, list[float]]:
    """Each round is a new process, since where its memory happens to lie is part of the noise."""
    command = [sys.executable, "-P", "-m", "cosmofast._bench", str(threads), *names]
    rounds: list[dict[str, float]] = []
    end = time.monotonic() + _SECONDS
    while len(rounds) < (_MOST_ROUNDS if time.monotonic() < end else _LEAST_ROUNDS):
        process = subprocess.run(command, capture_output=True, text=True)
        if process.returncode:
            raise RuntimeError(f"a round ended with status {process.returncode}: {process.stderr[-300:]}")
        rounds.append(json.loads(process.stdout))
    return {name: [each[name] for each in rounds] for name in names}


def _read_baseline(path: str, facts: dict[str, Any], names: list[str]) -> dict[str, list[float]]:
    try:
        saved = json.loads(Path(path).read_bytes())
        times = {name: [float(each) for each in job["rounds"]] for name, job in saved["jobs"].items()}
        setting = {fact: saved[fact] for fact in ("processor", "threads")}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise ValueError(f"{path} is not the output of cosmofast bench --json") from None
    if not all(rounds and all(0 < each < math.inf for each in rounds) for rounds in times.values()):
        raise ValueError(f"{path} has a job whose times are missing, or not positive")
    for fact, value in setting.items():
        if value != facts[fact]:
            raise ValueError(f"{path} has the {fact} {value!r}, and this run {facts[fact]!r}: make a new one")
    if times.keys().isdisjoint(names):
        raise ValueError(f"{path} has none of this run's jobs")
    return times
