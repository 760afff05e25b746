"""cosmofast detect"""

import argparse
import contextlib
import functools
import hashlib
import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._detection.detector import Detector
from .._support.batches import batch_map
from .._support.progress import bar
from ..datasets import Sample, read_table, walk_images
from .results_file import SUFFIXES, ResultsFile
from .terminal import DONE, SOME_UNJUDGED, check_output, say
from .verdicts import Record, as_record, failure, json_line, load_detector, text_line
from .video import is_camera, is_video, judge_video


def run(arguments: argparse.Namespace) -> int:
    if arguments.resume and (arguments.output is None or any(map(is_camera, arguments.paths))):
        raise ValueError("--resume needs --output, and cannot go on with a camera")
    if (arguments.annotate or arguments.cropped) and any(map(is_video, arguments.paths)):
        raise ValueError("--annotate and --cropped take images, not a video or a camera")
    for table in filter(_is_table, arguments.paths):  # a faulty row stops the run before it has begun
        if not sum(1 for _ in read_table(table, labelled=False)):
            raise ValueError(f"{table} lists no images")
    detector = load_detector(arguments)
    if arguments.annotate:
        Path(arguments.annotate).mkdir(parents=True, exist_ok=True)
    if arguments.output:
        return _write(detector, arguments)
    unjudged = 0
    for record in _records(detector, arguments, None):
        sys.stdout.write(json_line(record) if arguments.json else text_line(record))
        unjudged += _is_failure(record)
    return SOME_UNJUDGED if unjudged else DONE


def _write(detector: Detector, arguments: argparse.Namespace) -> int:
    check_output(arguments.output, *SUFFIXES)
    with contextlib.closing(ResultsFile(arguments.output, arguments.resume)) as results:
        _check_same_settings(detector, arguments, results)
        written, unjudged = 0, results.unjudged
        for record in bar(_records(detector, arguments, results), "judging"):
            results.write(record)
            written, unjudged = written + 1, unjudged + _is_failure(record)
    say(f"wrote {written:,} results to {arguments.output}; {unjudged:,} in it have no verdict")
    return SOME_UNJUDGED if unjudged else DONE


def _is_failure(record: Record) -> bool:
    """A video's frames without a subject are normal."""
    return record["error"] is not None and "frame" not in record


def _check_same_settings(detector: Detector, arguments: argparse.Namespace, results: ResultsFile) -> None:
    """Judge a few recorded images again, so that one file never mixes the verdicts of two models."""
    wanted = {key for key, frame in results.witnesses if not frame}
    images = _samples(itertools.filterfalse(is_video, arguments.paths), arguments.annotate)
    while wanted and (sample := next(images, None)):
        if results.key(sample.path) in wanted:
            wanted.remove(results.key(sample.path))
            results.confirm(_judge(detector, arguments.cropped, None, sample))
    if wanted:
        raise ValueError(
            f"cannot resume {results.path}: it has {min(wanted)}, which is not among these paths"
        )


def _records(detector: Detector, arguments: argparse.Namespace, done: ResultsFile | None) -> Iterator[Record]:
    judge = functools.partial(_judge, detector, arguments.cropped, arguments.annotate)
    for video, paths in itertools.groupby(arguments.paths, is_video):
        if video:
            for record in (record for path in paths for record in judge_video(detector, path)):
                if done and done.already_has(record["path"]):
                    done.confirm(record)
                else:
                    yield record
        else:
            samples = _samples(paths, arguments.annotate)
            yield from batch_map(
                judge, (each for each in samples if not (done and done.already_has(each.path)))
            )


def _is_table(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv")) and Path(path).is_file()


def _samples(paths: Iterable[str], annotated: str | None) -> Iterator[Sample]:
    for path in paths:
        if Path(path).is_dir():
            passed_over = {os.path.realpath(annotated)} - {os.path.realpath(path)} if annotated else ()
            found = walk_images(path, frozenset(passed_over))
            yield from map(Sample, itertools.chain([next(found, path)], found))
        elif _is_table(path):
            yield from (sample for _, sample in read_table(path, labelled=False))
        else:
            yield Sample(path)


def _judge(detector: Detector, cropped: bool, annotated: str | None, sample: Sample) -> Record:
    if Path(sample.path).is_dir():
        return failure(sample.path, "the folder holds no images that can be read")
    circles = detector.cropper.usable_circles(sample.circles)
    result, pixels, detection = detector.inspect(sample.path, cropped=cropped, circles=circles)
    if annotated and pixels is not None:
        from .._detection.annotate import annotate

        # The hash keeps images of one name apart, and the originals safe.
        name = f"{Path(sample.path).stem[:50]}.{hashlib.sha256(os.fsencode(sample.path)).hexdigest()[:8]}.jpg"
        annotate(detector.model, result, pixels, detection).save(Path(annotated, name), quality=92)
    return as_record(sample.path, result)
