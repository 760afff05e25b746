"""Judging a feed, frame by frame or visit by visit."""

import argparse
import contextlib
from collections.abc import Iterator

from .._detection.detector import Detector
from .._imaging.sources import as_pixels
from ..errors import ImageError, Reason, Refusal
from .feeds import is_live, open_feed
from .outputs import drawing_path
from .verdicts import Record, as_record, failure, visit_record


def judge_feed(detector: Detector, path: str, arguments: argparse.Namespace) -> Iterator[Record]:
    """A record for each frame or visit, then one without a time if the feed failed or showed nobody."""
    feed, judged, fault = open_feed(path, arguments.raw), False, None
    stream = detector.stream(feed.channel_order, min_size=arguments.min_size, zone=arguments.zone)
    with contextlib.ExitStack() as stack:
        film = None
        if arguments.annotate:
            from .._detection.annotate import annotate
            from .._imaging.video import Film

            film = stack.enter_context(
                contextlib.closing(Film(drawing_path(arguments.annotate, path, ".mp4")))
            )
        try:
            for number, (seconds, frame) in enumerate(feed.frames):
                if frame is None:
                    result = stream.skip(Refusal(Reason.UNREADABLE, "the frame is damaged"))
                else:
                    result, detection = stream.inspect(frame, seconds)
                    if film:
                        film.add(
                            annotate(detector.model, result, as_pixels(frame, feed.channel_order), detection),
                            seconds,
                        )
                judged |= result.error is None
                if not arguments.visits:
                    yield as_record(path, result, number, seconds)
                elif stream.ended_visit:
                    yield visit_record(path, stream.ended_visit)
        except (ImageError, KeyboardInterrupt) as error:
            fault = error
    stream.reset()
    if arguments.visits and stream.ended_visit:  # after Ctrl-C too, as a log must lose nobody
        yield visit_record(path, stream.ended_visit)
    if isinstance(fault, KeyboardInterrupt):
        raise fault
    if fault:
        yield failure(path, str(fault))
    elif not judged and not is_live(path):
        yield failure(path, "no frame could be judged", Reason.NOT_FOUND)
