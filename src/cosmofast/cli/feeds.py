"""Where a stream's frames come from: a video, a camera, or raw frames on standard input."""

import io
import itertools
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from .._imaging.kinds import is_video_file
from .._imaging.pixels import check_size
from .._types import Array
from ..errors import ImageError

STANDARD_INPUT = "-"

# Each with its channel order, and its shape for a height and a width. FFmpeg's names are taken too.
_RAW_FORMATS: dict[str, tuple[str | None, Callable[[int, int], tuple[int, ...]]]] = {
    "nv12": ("nv12", lambda height, width: (height * 3 // 2, width)),
    "yuyv": ("yuyv", lambda height, width: (height, width, 2)),
    "bgr": ("bgr", lambda height, width: (height, width, 3)),
    "rgb": ("rgb", lambda height, width: (height, width, 3)),
    "grey": (None, lambda height, width: (height, width)),
}
_FFMPEG_NAMES = {"yuyv422": "yuyv", "bgr24": "bgr", "rgb24": "rgb", "gray": "grey"}


class Feed(NamedTuple):
    channel_order: str | None
    frames: Iterable[tuple[float, Array | None]]  # seconds since the first, and None if it is damaged


def is_live(path: str) -> bool:
    is_camera = path.isascii() and path.isdecimal() and len(path) <= 3 and not Path(path).exists()
    return is_camera or path == STANDARD_INPUT


def is_feed(path: str) -> bool:
    return is_live(path) or is_video_file(path)


def open_feed(path: str, raw: str | None) -> Feed:
    """Its frames end with an ImageError if any were lost."""
    if path == STANDARD_INPUT:
        order, shape = _raw_format(raw or "")
        return Feed(order, _timed(_raw_frames(shape)))
    if is_live(path):
        return Feed("bgr", _timed(_camera_frames(path)))
    from .._imaging.video import read_frames

    return Feed("rgb", read_frames(path))


def _timed(frames: Iterator[Array]) -> Iterator[tuple[float, Array]]:
    start = None
    for frame in frames:
        now = time.monotonic()
        start = start or now
        yield round(now - start, 6), frame


def _camera_frames(number: str) -> Iterator[Array]:
    capture, any_came = cv2.VideoCapture(int(number)), False
    try:
        while (frame := capture.read()[1]) is not None:
            any_came = True
            yield frame
    finally:
        capture.release()
    raise ImageError(f"camera {number} {'stopped' if any_came else 'cannot be opened'}")


def _raw_format(text: str) -> tuple[str | None, tuple[int, ...]]:
    match = re.fullmatch(r"([1-9]\d*)x([1-9]\d*):(\w+)", text.lower())
    name = _FFMPEG_NAMES.get(match[3], match[3]) if match else ""
    if not match or name not in _RAW_FORMATS:
        raise ValueError(
            f"frames on standard input need --raw WIDTHxHEIGHT:FORMAT, with one of {', '.join(_RAW_FORMATS)}"
        )
    width, height, (order, shape_for) = int(match[1]), int(match[2]), _RAW_FORMATS[name]
    check_size(width, height)
    if (name == "nv12" and height % 2) or (name in ("nv12", "yuyv") and width % 2):
        raise ValueError(f"{name} frames cannot be {width} x {height}: their chroma needs even sides")
    return order, shape_for(height, width)


def _raw_frames(shape: tuple[int, ...]) -> Iterator[Array]:
    """All in one buffer."""
    frame, source = np.empty(shape, np.uint8), cast(io.BufferedReader, sys.stdin.buffer)
    for number in itertools.count():
        count = source.readinto(frame.data.cast("B"))
        if count == frame.size:
            yield frame
        elif count or not number:
            raise ImageError(
                f"frame {number} is short: standard input ended after {count:,} of its {frame.size:,} bytes; "
                "check the size and format in --raw"
            )
        else:
            return
