"""Judging a video file or a camera, frame by frame."""

import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from .._detection.detector import Detector
from .._detection.result import refused
from .._imaging.kinds import is_video_file
from .._imaging.pixels import array_pixels
from .._types import Pixels
from ..errors import ImageError, Reason, Refusal
from .verdicts import Record, as_record, failure


def is_camera(path: str) -> bool:
    return path.isascii() and path.isdecimal() and len(path) <= 3 and not Path(path).exists()


def is_video(path: str) -> bool:
    return is_camera(path) or is_video_file(path)


def judge_video(detector: Detector, path: str) -> Iterator[Record]:
    """A record for each frame, then one without a frame number if the video failed or showed nobody."""
    from .._imaging.video import read_frames

    stream, judged = detector.stream("rgb"), False
    try:
        for number, (seconds, pixels) in enumerate(
            _camera_frames(path) if is_camera(path) else read_frames(path)
        ):
            if pixels is None:
                stream.reset()
                result = refused(Refusal(Reason.UNREADABLE, "the frame is damaged"))
            else:
                result = stream.update(pixels)
            judged |= result.error is None
            yield as_record(path, result, number, seconds)
    except ImageError as error:
        yield failure(path, str(error))
    else:
        if not judged:
            yield failure(path, "no frame could be judged", Reason.NOT_FOUND)


def _camera_frames(number: str) -> Iterator[tuple[float, Pixels]]:
    capture, start = cv2.VideoCapture(int(number)), None
    try:
        while (frame := capture.read()[1]) is not None:
            now = time.monotonic()
            start = start or now
            yield round(now - start, 6), array_pixels(frame, "bgr")
    finally:
        capture.release()
    raise ImageError(f"camera {number} {'stopped' if start else 'cannot be opened'}")
