"""An evaluation's verdicts as a CSV, for the reader's own analysis."""

import csv
import io
from collections.abc import Iterator

from .._learning.sets import SET_COLUMN
from .._learning.summary import Evaluation, Groups
from .._support.files import replacing
from .._support.text import spreadsheet_text
from ..datasets import Sample
from .outputs import SCORES_COLUMNS


def write_scores(path: str, evaluation: Evaluation, homes: dict[str, str], groups: Groups) -> None:
    """A row for each image in each split that tested it, then one for each refused image."""
    extra = {SET_COLUMN: homes, **{name: groups[name] for name in groups if name not in SCORES_COLUMNS}}
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "surrogateescape", newline="")
        writer = csv.writer(text)
        writer.writerow([*SCORES_COLUMNS, *map(spreadsheet_text, extra)])
        for sample, outcome in _outcomes(evaluation):
            cells = *sample[:3], *outcome, *(values[sample.path] for values in extra.values())
            writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in cells)
        text.detach()


def _outcomes(evaluation: Evaluation) -> Iterator[tuple[Sample, tuple[object, ...]]]:
    for split, (rows, _, choices, scores) in enumerate(evaluation.trials):
        for row, choice, score in zip(rows, choices, scores.tolist(), strict=True):
            yield evaluation.data.samples[row], (split, evaluation.labels[choice], score, None)
    for sample, refusal in evaluation.data.refused:
        yield sample, (None, None, None, refusal.reason)
