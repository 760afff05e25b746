"""Timing work, and telling a slow-down from noise."""

import math
import platform
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

_STANDARD_ERRORS = 4  # wide, as dozens of jobs each get a chance of a false alarm


def best_time(work: Callable[[], object], seconds: float, cycle: int = 1) -> float:
    """The mean time of a call in the quickest cycle of calls, over about so many seconds."""
    best, end = math.inf, time.perf_counter() + seconds
    while (started := time.perf_counter()) < end:
        for _ in range(cycle):
            work()
        best = min(best, time.perf_counter() - started)
    return best / cycle


def median_error(deviations: ArrayLike) -> float:
    """The standard error of the median of some rounds, robust to one that was disturbed."""
    return float(1.25 * 1.48 * np.median(np.abs(deviations)) / np.sqrt(np.size(deviations)))


def noise_band(error: float, least: float) -> float:
    """The relative change that noise explains, from the standard error of the change's logarithm."""
    return max(math.expm1(_STANDARD_ERRORS * error), least)


def chosen(names: Iterable[str], text: str) -> list[str]:
    if not (found := [name for name in names if text in name]):
        raise ValueError(f"no job's name holds {text!r}")
    return found


def processor() -> str:
    facts = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", facts.read_text()) if facts.exists() else None
    return named[1] if named else platform.processor() or platform.machine()
