"""Print the paper's tables for a labelled set: its claimed CR, the measured CR and the time an image."""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import Any

from cosmofast._learning.train import checked_classes
from cosmofast._models.modalities import MODALITIES
from cosmofast._support.progress import bar
from cosmofast.cli.data import report_refusals
from cosmofast.cli.terminal import FAILED, say
from cosmofast.datasets import load_samples
from cosmofast.datasets.labels import clean_index
from cosmofast.errors import DataError

from .markdown import markdown
from .measure import measure
from .methods import METHODS
from .tasks import Skipped, Task, cut_for_each_scheme, lens_tasks, make_task


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tables", description=__doc__)
    add = parser.add_argument
    add("data", metavar="DATA", help="a folder of class folders, a CSV, or an unpacked YMU or IIIT-Delhi set")
    add("--cropped", action="store_true", help="each image is already the face or iris")
    add("--modality", choices=MODALITIES, help="default: what is found in most images")
    add("--clean-label", metavar="LABEL", help="the class without a cosmetic, if its name does not say")
    add("--splits", type=int, default=10, metavar="N", help="half-and-half splits (default: 10)")
    add("--rows", nargs="+", choices=METHODS, metavar="ROW", help=f"only some of: {', '.join(METHODS)}")
    add("--json", action="store_true", help="print one object a task, with all five rates of every split")
    arguments = parser.parse_args(argv)
    if arguments.splits < 1:
        parser.error("--splits must be at least 1")
    return arguments


def run(arguments: argparse.Namespace) -> int:
    samples = load_samples(arguments.data)
    labels = checked_classes([str(sample.label) for sample in samples])[0].tolist()
    clean = clean_index(labels, arguments.clean_label)
    if clean is None:
        raise DataError(f"which of {labels} is the class without a cosmetic? Name it with --clean-label")
    crops = cut_for_each_scheme(samples, arguments.modality, arguments.cropped)
    modality = crops["paper"].recipe.modality.name
    status = report_refusals(crops["paper"].refused)
    if not crops["paper"].has_subjects:
        say("without subject ids the split is by image, which flatters every row if people recur")

    if modality == "iris":
        tasks = list(lens_tasks(crops, labels[clean], arguments.splits))
    else:
        tasks = [make_task("Makeup", "makeup", crops, labels[clean], arguments.splits)]
    keys = [key for key in METHODS if key in (arguments.rows or METHODS)]
    for task in tasks:
        result = {"task": task.title, "modality": modality, **_outcome(task, keys)}
        print(json.dumps(result) if arguments.json else markdown(result), flush=True)
    if all(isinstance(task, Skipped) for task in tasks):
        raise DataError("every task was skipped")
    return status


def _outcome(task: Task | Skipped, keys: list[str]) -> dict[str, Any]:
    if isinstance(task, Skipped):
        return {"skipped": task.reason}
    data = task.crops["paper"]
    return {
        "skipped": None,
        "images": len(data.samples),
        "subjects": len(set(data.people)) if data.has_subjects else None,
        "aligned": data.recipe.aligned,
        "splits": len(task.splits),
        "rows": {key: measure(METHODS[key], task) for key in bar(keys, task.title)},
    }


def main(argv: Sequence[str] | None = None) -> int:
    """The status is 0, or 1 if an image was damaged, or 2 after an error."""
    try:
        return run(parse(argv))
    except (ValueError, OSError) as error:
        say(f"error: {error}")
        return FAILED


if __name__ == "__main__":
    sys.exit(main())
