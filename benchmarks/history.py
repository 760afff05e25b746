"""The tracker's runs so far, one JSON object a line, and their chart."""

import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def record(path: Path, run: dict[str, Any]) -> None:
    """Add a run, and draw the chart beside the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        print(json.dumps(run), file=file)
    runs = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    chart(runs).savefig(path.with_suffix(".svg"), metadata={"Date": None})


def chart(runs: list[dict[str, Any]]) -> Figure:
    """A panel for each job, with a line for each processor. A cross marks a slow-down."""
    names = list(dict.fromkeys(name for run in runs for name in run["jobs"]))
    figure = Figure((9, 1.2 + 1.1 * len(names)), layout="constrained")
    panels = figure.subplots(max(len(names), 1), sharex=True, squeeze=False)[:, 0]
    for name, axes in zip(names, panels, strict=False):
        for colour, processor in enumerate(dict.fromkeys(run["processor"] for run in runs)):
            jobs = {
                place: run["jobs"][name]
                for place, run in enumerate(runs)
                if run["processor"] == processor and name in run["jobs"]
            }
            times = {place: 1000 * job["head_seconds"] for place, job in jobs.items()}
            slower = [place for place, job in jobs.items() if job["slower"]]
            axes.plot(list(times), list(times.values()), f"C{colour}.-", label=processor)
            axes.plot(slower, [times[place] for place in slower], "x", color="#b3261e", markersize=10)
        axes.set_title(name, loc="left", fontsize=9)
        axes.set(ylabel="ms", ylim=(0, 1.2 * axes.get_ylim()[1]))
    panels[-1].set_xticks(range(len(runs)), [run["head"] for run in runs], rotation=90)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", fontsize=8)
    return figure
