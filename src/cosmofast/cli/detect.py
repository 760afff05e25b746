"""cosmofast detect"""

import argparse
import contextlib
import functools
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .._detection.detector import Detector
from .._detection.result import refused
from .._imaging.stills import DRAWING_MARK, count_pages, read_image
from .._support.batches import batch_map
from .._support.progress import bar
from ..datasets import Sample, read_table, walk_images
from ..errors import ImageError, Reason, Refusal
from .feeds import is_feed, is_live
from .outputs import check_output, drawing_path
from .results_file import SUFFIXES, ResultsFile
from .terminal import DONE, SOME_UNJUDGED, say
from .verdicts import Record, as_record, failure, json_line, load_detector, text_line
from .video import judge_feed


def run(arguments: argparse.Namespace) -> int:
    if arguments.resume and (arguments.output is None or any(map(is_live, arguments.paths))):
        raise ValueError("--resume needs --output, and cannot go on with a camera or standard input")
    if arguments.cropped and any(map(is_feed, arguments.paths)):
        raise ValueError("--cropped takes images, not a video or a camera")
    if (arguments.visits or arguments.zone) and not all(map(is_feed, arguments.paths)):
        raise ValueError("--visits and --zone take only videos, cameras and standard input")
    for table in filter(_is_table, arguments.paths):  # a faulty row stops the run before it has begun
        if not sum(1 for _ in read_table(table, labelled=False)):
            raise ValueError(f"{table} lists no images")
    detector = load_detector(arguments)
    if arguments.annotate:
        _check_apart(arguments.annotate, itertools.filterfalse(is_live, arguments.paths))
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
    with contextlib.closing(ResultsFile(arguments.output, arguments.resume, arguments.visits)) as results:
        _check_same_settings(detector, arguments, results)
        written, unjudged = 0, results.unjudged
        for record in bar(_records(detector, arguments, results), "judging"):
            results.write(record)
            written, unjudged = written + 1, unjudged + _is_failure(record)
    say(f"wrote {written:,} results to {arguments.output}; {unjudged:,} in it have no verdict")
    return SOME_UNJUDGED if unjudged else DONE


def _is_failure(record: Record) -> bool:
    """A video's frames without a subject are normal."""
    return record["error"] is not None and "timestamp" not in record


def _check_apart(drawings: str, paths: Iterable[str]) -> None:
    """Drawings among the photos would be in the way of every later run."""
    target = Path(drawings).resolve()
    for path in paths:
        if Path(path).is_dir():
            among = target.is_relative_to(Path(path).resolve())
        else:
            files = (
                (sample.path for _, sample in read_table(path, labelled=False)) if _is_table(path) else [path]
            )
            among = any(Path(folder).resolve() == target for folder in set(map(os.path.dirname, files)))
        if among:
            raise ValueError(
                f"--annotate {drawings} would put drawings among the inputs in {path}: name another folder"
            )


def _check_same_settings(detector: Detector, arguments: argparse.Namespace, results: ResultsFile) -> None:
    """Judge a few recorded images again, so that one file never mixes the verdicts of two models."""
    videos, images = (list(kind(is_feed, arguments.paths)) for kind in (filter, itertools.filterfalse))
    wanted = {key for key, _ in results.witnesses} - set(map(results.key, videos))
    pages = _pages(_samples(images, arguments.annotate))
    for page in itertools.takewhile(lambda page: wanted or page.number, pages):
        key = results.key(page.sample.path)
        wanted.discard(key)
        if (key, "" if page.number is None else str(page.number)) in results.witnesses:
            results.confirm(_judge(detector, arguments.cropped, None, page))
    if wanted:
        raise ValueError(
            f"cannot resume {results.path}: it has {min(wanted)}, which is not among these paths"
        )


def _records(detector: Detector, arguments: argparse.Namespace, done: ResultsFile | None) -> Iterator[Record]:
    judge = functools.partial(_judge, detector, arguments.cropped, arguments.annotate)
    for video, paths in itertools.groupby(arguments.paths, is_feed):
        if video:
            for record in (record for path in paths for record in judge_feed(detector, path, arguments)):
                if done and done.already_has(record["path"]):
                    done.confirm(record)
                else:
                    yield record
        else:
            pages = _pages(_samples(paths, arguments.annotate, arguments.skipped))
            yield from batch_map(
                judge, (each for each in pages if not (done and done.already_has(each.sample.path)))
            )


def _is_table(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv")) and Path(path).is_file()


def _samples(
    paths: Iterable[str], annotated: str | None, on_skip: Callable[[str], object] | None = None
) -> Iterator[Sample]:
    for path in paths:
        if Path(path).is_dir():
            drawings = frozenset([os.path.realpath(annotated)] if annotated else [])  # a link may lead there
            found = walk_images(path, drawings, on_skip)
            yield from map(Sample, itertools.chain([next(found, path)], found))
        elif _is_table(path):
            yield from (sample for _, sample in read_table(path, labelled=False))
        else:
            yield Sample(path)


class _Page(NamedTuple):
    sample: Sample
    number: int | None  # None in a file of one picture


def _pages(samples: Iterable[Sample]) -> Iterator[_Page]:
    for sample in samples:
        count = 1
        with contextlib.suppress(ImageError):  # judging it will name the fault
            count = count_pages(sample.path) if os.path.isfile(sample.path) else 1
        yield from (_Page(sample, number if count > 1 else None) for number in range(count))


def _judge(detector: Detector, cropped: bool, annotated: str | None, page: _Page) -> Record:
    path, number = page.sample.path, page.number
    if Path(path).is_dir():
        return failure(path, "the folder holds no images that can be read")
    try:
        image = path if number is None else read_image(path, number)
    except ImageError as error:
        return as_record(path, refused(Refusal(Reason.UNREADABLE, str(error))), number)
    circles = detector.cropper.usable_circles(page.sample.circles)
    if not annotated:
        return as_record(path, detector.detect(image, "rgb", cropped=cropped, circles=circles), number)
    from .._detection.annotate import annotate

    result, pixels, detection = detector.inspect(image, "rgb", cropped=cropped, circles=circles)
    if pixels is not None:
        target = drawing_path(annotated, path, ".jpg" if number is None else f".{number}.jpg")
        annotate(detector.model, result, pixels, detection).save(target, quality=92, comment=DRAWING_MARK)
    return as_record(path, result, number)
