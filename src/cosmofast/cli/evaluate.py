"""cosmofast evaluate"""

import argparse
import importlib.util
import json

from .._learning.crops import cut_samples
from .._learning.evaluation import evaluate_model, evaluate_scheme
from .._learning.rates import MEANINGS, RATES
from .._learning.sets import SET_COLUMN, Sets
from .._learning.summary import Evaluation, Summary, group_table
from .._models.schemes import DEFAULT_SCHEME, scheme_named
from .._support.files import replacing
from .._support.progress import bar
from .data import read_sets, report_refusals, training_crops
from .outputs import REPORT_FILE, SCORES_FILE, check_replaceable
from .scores_file import write_scores
from .terminal import say, show
from .verdicts import load_detector

DEFAULT_SPLITS = 10


def run(arguments: argparse.Namespace) -> int:
    if arguments.scores:
        check_replaceable(arguments.scores, SCORES_FILE)
    if arguments.report:
        check_replaceable(arguments.report, REPORT_FILE)
        if not importlib.util.find_spec("matplotlib"):
            raise ValueError("--report needs matplotlib: pip install matplotlib")
    sets = read_sets(arguments)
    groups = {SET_COLUMN: sets.homes} if len(sets.names) > 1 else {}
    groups |= {column: sets.column(column) for column in arguments.by}
    evaluation = (_of_model if arguments.model else _of_scheme)(arguments, sets)
    status = report_refusals(evaluation.data.refused)
    summary = evaluation.summary(groups)
    if arguments.json:
        print(json.dumps(summary))
    else:
        _show(summary, evaluation.labels[evaluation.clean], bool(arguments.model))
    if arguments.scores:
        write_scores(arguments.scores, evaluation, sets.homes, groups)
    if arguments.report:
        from .._learning.report import html_report

        with replacing(arguments.report) as file:
            file.write(html_report(evaluation, summary, sets.title).encode())
    return status


def _of_scheme(arguments: argparse.Namespace, sets: Sets) -> Evaluation:
    if arguments.threshold is not None or arguments.false_alarm_rate is not None:
        raise ValueError("--threshold and --false-alarm-rate need --model")
    if len({sample.label for sample in sets.samples}) == 1:
        raise ValueError(
            "the data has only one class, so it can only test a trained model: name one with --model"
        )
    scheme = arguments.scheme or DEFAULT_SCHEME
    data = training_crops(arguments, sets.samples, scheme_named(scheme))
    if not data.has_subjects:
        say("the data has no subject ids, so it is split by image: if people recur, the figures are too good")
    splits = arguments.splits or DEFAULT_SPLITS
    return evaluate_scheme(data, scheme, splits, arguments.seed, arguments.clean_label, bar)


def _of_model(arguments: argparse.Namespace, sets: Sets) -> Evaluation:
    if arguments.scheme or arguments.splits:
        raise ValueError("--model tests a trained model, so it takes no --scheme or --splits")
    detector = load_detector(arguments)
    model, recipe = detector.model, detector.cropper.recipe
    data = cut_samples(sets.samples, recipe, arguments.cropped, model.planes, bar, needs_most=False)
    if not len(model.fingerprints):
        say("the model does not record its training images: make sure that none of their people is here")
    return evaluate_model(
        data, model, data.fingerprints(sets.homes), detector.threshold, arguments.clean_label
    )


def _show(summary: Summary, clean: str, trained: bool) -> None:
    people = f"{summary['subjects']:,} subjects" if summary["subjects"] else "no subject ids"
    protocol = "a trained model" if trained else f"{summary['splits']} half-and-half splits"
    show(
        f"{summary['scheme']} scheme, {summary['modality']}: {summary['images']:,} images "
        f"({summary['refused']:,} more refused), {people}, {protocol}"
    )
    show("      mean %   std   95% interval     meaning")
    for name in RATES:
        if (rate := summary[name]) is None:
            continue
        spread, (low, high) = "-" if rate["std"] is None else f"{rate['std']:.2f}", rate["interval"]
        interval = f"{low:.1f} to {high:.1f}"
        show(f"{name.upper():4}{rate['mean']:8.2f}{spread:>6}   {interval:17}{MEANINGS[name]}")
    show("--false-alarm-rate aims at FRR, not FAR. Refused images are in none of these rates.")
    for label, own in summary["classes"].items():
        error = (
            "untested"
            if own["error"] is None
            else f"{own['error']:.1f}% {'flagged' if label == clean else 'passed as clean'}"
        )
        show(f"{label}: {error}; {own['refused']:,} refused ({own['refused_share']:.1f}%)")
    for label, counts in zip(summary["labels"], summary["confusion"], strict=True):
        verdicts = ", ".join(
            f"{count:,} {name}" for count, name in zip(counts, summary["labels"], strict=True)
        )
        if any(counts):
            show(f"{label} was judged: {verdicts}")
    if summary["reasons"]:
        show(
            f"refused as: {', '.join(f'{count:,} {reason}' for reason, count in summary['reasons'].items())}"
        )
    for column, groups in summary["groups"].items():
        rows = group_table(column, groups)
        width = max(len(row[0]) for row in rows)
        show("")
        for group, *cells in rows:
            show(group.ljust(width) + "".join(cell.rjust(11) for cell in cells))
