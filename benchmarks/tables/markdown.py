"""A task's results as Markdown tables."""

from typing import Any

from cosmofast._support.text import printable

from .methods import FEATURE_ROWS, RIVAL_ROWS

_FEATURE_TABLES = {"face": 2, "iris": 3}
_PAPERS_SETS = {"face": "YMU", "iris": "IIIT-Delhi"}


def markdown(result: dict[str, Any]) -> str:
    lines = [f"## {printable(result['task'])}", ""]
    if result["skipped"]:
        return "\n".join([*lines, f"Skipped: {printable(result['skipped'])}.", ""])
    people = f"of {result['subjects']:,} people" if result["subjects"] else "without subject ids"
    lines += [
        f"{result['images']:,} {'aligned' if result['aligned'] else 'unaligned'} crops {people}; "
        f"half-and-half splits: {result['splits']}. "
        f"The claimed figures are the paper's, on {_PAPERS_SETS[result['modality']]}.",
        "",
    ]
    for number, keys in ((_FEATURE_TABLES[result["modality"]], FEATURE_ROWS), (4, RIVAL_ROWS)):
        if rows := [_row(result["rows"][key]) for key in keys if key in result["rows"]]:
            header = "| Method | Claimed CR (%) | Measured CR (%) | Time an image (ms) |"
            lines += [f"### Table {number}", "", header, "|---|--:|--:|--:|", *rows, ""]
    return "\n".join(lines)


def _row(row: dict[str, Any]) -> str:
    claimed = "-" if row["claimed_cr"] is None else f"{row['claimed_cr']:.2f}"
    spread = "" if row["cr"]["std"] is None else f" ± {row['cr']['std']:.1f}"
    return f"| {row['method']} | {claimed} | {row['cr']['mean']:.1f}{spread} | {row['milliseconds']:.2f} |"
