"""Run the benchmarks, and write their JSON, table and chart: python -m benchmarks.run"""

import argparse
import json
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
from matplotlib.figure import Figure

from .job import OURS

LIBRARIES = ("numpy", "scipy", "scikit-image", "scikit-learn", "mahotas")


class Timing(NamedTuple):
    median: float
    p99: float | None
    peak_bytes: int | None


class Row(NamedTuple):
    name: str
    target: float | None
    ours: Timing
    peers: dict[str, Timing]

    def speed_up(self, peer: str) -> float:
        return self.peers[peer].median / self.ours.median


def read_rows(results: dict[str, Any]) -> list[Row]:
    turns: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for turn in results["benchmarks"]:
        turns.setdefault(turn["group"], {}).setdefault(turn["extra_info"]["who"], []).append(turn)
    rows = []
    for name, contenders in turns.items():
        timings = {who: _timing(each) for who, each in contenders.items()}
        if OURS in timings:
            rows.append(Row(name, contenders[OURS][0]["extra_info"]["target"], timings.pop(OURS), timings))
    return rows


def _timing(turns: list[dict[str, Any]]) -> Timing:
    """The quietest turn's median; the 99th percentile is over all turns."""
    times = np.concatenate([turn["stats"]["data"] for turn in turns])
    p99 = float(np.percentile(times, 99)) if len(times) >= 300 else None
    return Timing(
        min(turn["stats"]["median"] for turn in turns), p99, turns[0]["extra_info"].get("peak_bytes")
    )


def _seconds(value: float | None) -> str:
    if value is None:
        return ""
    unit, factor = next((pair for pair in (("s", 1), ("ms", 1e3)) if value * pair[1] >= 0.9995), ("µs", 1e6))
    return f"{value * factor:.3g} {unit}"


def _megabytes(timing: Timing) -> str:
    if timing.peak_bytes is None:
        return ""
    return np.format_float_positional(timing.peak_bytes / 1e6, 2, fractional=False, trim="-")


def table(rows: list[Row]) -> str:
    lines = [
        "| Work | Time | p99 | MB | Peer | Its time | Its MB | Speed-up | Target |",
        "|---|--:|--:|--:|---|--:|--:|--:|--:|",
    ]
    for row in rows:
        cells = [row.name, _seconds(row.ours.median), _seconds(row.ours.p99), _megabytes(row.ours)]
        if not row.peers:
            lines.append(f"| {' | '.join(cells + [''] * 5)} |")
        for index, (peer, timing) in enumerate(row.peers.items()):
            ratio, target = row.speed_up(peer), ""
            if row.target and not index:
                target = f"{row.target:.3g}x" + (" **missed**" if ratio < row.target else "")
            theirs = [peer, _seconds(timing.median), _megabytes(timing), f"{ratio:.3g}x", target]
            lines.append(f"| {' | '.join(([''] * 4 if index else cells) + theirs)} |")
    return "\n".join(lines)


def page(results: dict[str, Any], rows: list[Row]) -> str:
    machine = results["machine_info"]
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES)
    return f"""# Benchmarks

Written by `python -m benchmarks.run`; [performance.md](performance.md) gives the method. One thread unless
stated. {machine["cpu"].get("brand_raw", machine["machine"])}, {machine["cpu"]["count"]} cores, the
`{results["benchmarks"][0]["extra_info"]["build"]}` build, Python {machine["python_version"]}, {versions}.

![Speed-ups over the peers](benchmarks.svg)

{table(rows)}
"""


def chart(rows: list[Row]) -> Figure:
    """The rows whose target is a speed-up over another library."""
    shown = [row for row in rows if row.peers and (row.target or 0) > 2]
    figure = Figure((9, 1 + 0.27 * len(shown)), layout="constrained")
    axes, names = figure.subplots(), [row.name for row in shown]
    ratios = [row.speed_up(next(iter(row.peers))) for row in shown]
    labels = [f"{ratio:.3g}x {next(iter(row.peers))}" for ratio, row in zip(ratios, shown, strict=True)]
    targets = np.array([row.target for row in shown], float)
    axes.bar_label(axes.barh(names, ratios, color="#8db4e8"), labels, padding=12, fontsize=8)
    axes.plot(targets, names, "|", color="#b3261e", markersize=11, markeredgewidth=2)
    axes.set(xscale="log", xlim=(1, 900), ylim=(len(shown), -1), xlabel="Times faster; red marks the target")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.tick_params(axis="y", labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options, such as -k, go to pytest.")
    parser.add_argument("--output", type=Path, default=Path("benchmark-results"), help="the folder to write")
    arguments, for_pytest = parser.parse_known_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    raw = arguments.output / "benchmarks.json"
    tests = str(Path(__file__).with_name("test_speed.py"))
    if status := pytest.main(
        [tests, "-q", "-rfE", "--benchmark-quiet", f"--benchmark-json={raw}", *for_pytest]
    ):
        return int(status)
    results = json.loads(raw.read_text())
    rows = read_rows(results)
    (arguments.output / "benchmarks.md").write_text(page(results, rows), encoding="utf-8")
    chart(rows).savefig(arguments.output / "benchmarks.svg", metadata={"Date": None})
    print(table(rows))
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
