"""Judging a video file or a camera, frame by frame."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import cv2

from .._detection.detector import Detector
from .._detection.result import Result
from ..errors import ImageError, Reason
from .verdicts import Record, as_record, failure

_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts", ".3gp")
_MIN_SHARE_READ = 0.9  # of the stated frames; many containers only estimate their number


def is_camera(path: str) -> bool:
    return path.isascii() and path.isdecimal() and len(path) <= 3 and not Path(path).exists()


def is_video(path: str) -> bool:
    return is_camera(path) or (path.lower().endswith(_SUFFIXES) and Path(path).is_file())


def judge_video(detector: Detector, path: str) -> Iterator[Record]:
    """A record for each frame, then one without a frame number if the video failed or showed nobody."""
    camera = is_camera(path)
    # An absolute path, so that FFmpeg cannot take a file's name for a URL.
    capture = (
        cv2.VideoCapture(int(path))
        if camera
        else cv2.VideoCapture(str(Path(path).absolute()), cv2.CAP_FFMPEG)
    )
    stream, judged = detector.stream("bgr"), False
    with contextlib.ExitStack() as stack:
        stack.callback(capture.release)
        stated = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        for number in itertools.count():
            more, frame = capture.read()
            if not more:
                break
            try:
                result = stream.update(frame)
            except ImageError as error:
                result = Result(error=str(error), reason=Reason.UNREADABLE)
            judged |= result.error is None
            yield as_record(path, result, number)
    if camera:
        yield failure(path, f"camera {path} {'stopped' if number else 'cannot be opened'}")
    elif not number:
        yield failure(path, "the file is not a video that can be read")
    elif number < _MIN_SHARE_READ * stated:
        yield failure(path, f"the video is truncated: it has {number} of its {stated} frames")
    elif not judged:
        yield failure(path, "no frame could be judged", Reason.NOT_FOUND)
