"""Time a base commit and the working tree alternately, and fail on a slow-down.

    python -m benchmarks.track main

Each round starts three processes: two of the base and one of the working tree. How far the two of the base
disagree is the noise. Both sides run the working tree's jobs.
"""

import argparse
import contextlib
import datetime
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosmofast._bench.timing import chosen, median_error, noise_band, processor

from . import history
from .track_worker import JOBS

ROOT = Path(__file__).resolve().parent.parent
LEAST_BAND = 0.05  # the layout of a new binary alone moves times by a few percent
TURNS = 4


def compare(base: ArrayLike, twin: ArrayLike, head: ArrayLike) -> dict[str, Any]:
    """Judge one job from its time in each round, in the two base processes and in the head's."""
    base, twin, head = np.log([base, twin, head])
    band = noise_band(median_error(twin - base), LEAST_BAND)
    change = float(np.expm1(np.median(head - (base + twin) / 2)))
    return {
        "base_seconds": float(np.exp(np.median(base))),
        "head_seconds": float(np.exp(np.median(head))),
        "change": change,
        "band": band,
        "slower": change > band,
    }


def build(commit: str | None, folder: Path) -> Path:
    """Install a commit, or the working tree, into a folder of its own."""
    source, site = folder / "source", folder / "site"
    if commit is None:
        listed = _output("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    else:
        _output("git", "archive", "-o", f"{folder}.zip", commit)
        shutil.unpack_archive(f"{folder}.zip", source)
    _output(sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(site), str(source))
    # The working tree's jobs and their pictures, which the base may lack.
    package = ROOT / "src" / "cosmofast"
    shutil.copytree(package / "_bench", site / "cosmofast" / "_bench", dirs_exist_ok=True)
    for picture in package.glob("data/*.jpg"):
        shutil.copy(picture, site / "cosmofast" / "data")
    return site


def _output(*command: str) -> str:
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{run.stderr}")
    return run.stdout


@contextlib.contextmanager
def worker(site: Path) -> Iterator["subprocess.Popen[str]"]:
    paths = os.pathsep.join([str(site), str(ROOT)])
    environment = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    command = [sys.executable, "-m", "benchmarks.track_worker"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, cwd=site, env=environment, **pipes) as process:
        yield process


def ask(process: "subprocess.Popen[str]", job: str) -> float | None:
    print(job, file=process.stdin)
    return json.loads(process.stdout.readline())


def measure(base: Path, head: Path, rounds: int, names: list[str]) -> dict[str, np.ndarray]:
    """For each job, its (3, rounds) times; NaN where a side cannot run it."""
    times: dict[str, list[np.ndarray]] = {}
    rng = np.random.default_rng(0)
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        with worker(base) as first, worker(base) as twin, worker(head) as changed:
            sides = first, twin, changed
            for side in sides:  # all have started before any is timed
                ask(side, "")
            for name in names:
                best = np.full(3, np.inf)
                for side in np.concatenate([rng.permutation(3) for _ in range(TURNS)]):
                    best[side] = np.minimum(best[side], ask(sides[side], name))
                times.setdefault(name, []).append(best)
    return {name: np.transpose(rows) for name, rows in times.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("base", help="the commit to compare with")
    parser.add_argument("--rounds", type=int, choices=range(3, 100), default=7, metavar="N")
    parser.add_argument("-k", default="", metavar="TEXT", help="only the jobs whose name holds this")
    parser.add_argument("--json", type=Path, default=Path("benchmark-results/tracking.json"))
    parser.add_argument("--history", type=Path, default=Path("benchmark-results/history.jsonl"))
    arguments = parser.parse_args()
    try:
        names = chosen(JOBS, arguments.k)
    except ValueError as error:
        parser.error(f"{error}. The tracked jobs are:\n" + "\n".join(JOBS))
    run = {
        "date": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "base": _output("git", "rev-parse", "--verify", "--short", f"{arguments.base}^{{commit}}").strip(),
        "head": _output("git", "describe", "--always", "--dirty", "--exclude=*").strip(),
        "processor": processor(),
    }
    with tempfile.TemporaryDirectory() as folder:
        base, head = build(arguments.base, Path(folder, "base")), build(None, Path(folder, "head"))
        times = measure(base, head, arguments.rounds, names)
    verdicts, failed = {}, False
    print("| Work | Change | Noise band | |\n|---|--:|--:|---|")
    for name, sides in times.items():
        if np.isnan(sides).any():
            broken = bool(np.isnan(sides[-1]).any())
            print(f"| {name} | | | {'**broken**' if broken else 'new'} |")
            failed |= broken
            continue
        verdict = verdicts[name] = {**compare(*sides), "seconds": sides.tolist()}
        remark = "**slower**" if verdict["slower"] else ""
        print(f"| {name} | {verdict['change']:+.1%} | {verdict['band']:.1%} | {remark} |")
        failed |= verdict["slower"]
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps(verdicts, indent=1))
    history.record(arguments.history, {**run, "jobs": verdicts})
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
