"""Finding faces with the YuNet network, run by OpenCV."""

import contextlib
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from .._imaging.frames import Frame
from .._types import Array, FilePath, Pixels
from .aligner import ALIGNER_2, AlignedFace
from .finder import Found, Search
from .geometry import Landmarks, face_size, face_to_image

MIN_SCORE = 0.5
LEAST_WIDTH = 24  # pixels across the smallest face that it finds reliably
MAX_PIXELS = 1500**2  # in one search
_STRIDE = 32


@contextlib.contextmanager
def _no_opencv_warnings() -> Iterator[None]:
    """OpenCV 5 warns about a setting that its own YuNet class makes."""
    log = getattr(cv2.utils, "logging", None)
    # Only the thread that lowered the level restores it.
    if log is None or (level := log.getLogLevel()) <= log.LOG_LEVEL_ERROR:
        yield
        return
    log.setLogLevel(log.LOG_LEVEL_ERROR)
    try:
        yield
    finally:
        log.setLogLevel(level)


class YuNetFinder:
    """A `FaceFinder` from an ONNX file."""

    def __init__(self, path: FilePath) -> None:
        # OpenCV's networks keep state, so each call borrows one. A list has no lock for a fork to strand.
        self._idle: list[cv2.FaceDetectorYN] = []
        try:
            self._weights = np.frombuffer(Path(path).read_bytes(), np.uint8)
            self._propose(np.zeros((_STRIDE, _STRIDE), np.uint8))
        except OSError as error:
            raise ValueError(f"cannot read the YuNet file {os.fspath(path)}: {error.strerror}") from error
        except cv2.error as error:
            raise ValueError(
                f"{os.fspath(path)} is not a YuNet ONNX file that this OpenCV can run"
            ) from error

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_idle": []}

    def find(self, frame: Frame, search: Search, known: Sequence[Landmarks] = ()) -> Found:
        (height, width), small = frame.shape, frame.pixels
        reduction = max(search.least / LEAST_WIDTH, math.sqrt(height * width / MAX_PIXELS), 1)
        size = max(round(width / reduction), 1), max(round(height / reduction), 1)
        # Four samples a pixel alias little, and take far less time than an area filter.
        small = cv2.resize(cv2.resize(small, (2 * size[0], 2 * size[1])), size)
        proposals = self._propose(np.ascontiguousarray(np.rot90(small, search.turns)))
        for turn in reversed(range(search.turns)):
            proposals = np.stack([size[turn % 2] - 1 - proposals[..., 1], proposals[..., 0]], axis=-1)
        guesses = (proposals * np.divide((width, height), size)).reshape(-1, 10).tolist()

        limits, faces, faint = ALIGNER_2.limits, list[AlignedFace](), list[AlignedFace]()
        for index, guess in enumerate([*known, *map(tuple, guesses)]):
            is_known = index < len(known)
            if not _is_among(faces, guess):
                face = ALIGNER_2.align(frame, guess, close=is_known)
                needed = limits.min_confidence if is_known else limits.sure_confidence
                if face.confidence >= needed and not _is_among(faces, face.landmarks):
                    faces.append(face)
                elif face.confidence >= limits.faint_confidence:
                    faint.append(face)
        return Found(faces, faint)

    def _propose(self, small: Pixels) -> Array:
        """(faces, 5, 2)"""
        try:
            network = self._idle.pop()
        except IndexError:
            with _no_opencv_warnings():
                no_config = np.empty(0, np.uint8)
                network = cv2.FaceDetectorYN.create(
                    "onnx", self._weights, no_config, (_STRIDE,) * 2, MIN_SCORE
                )
        small = cv2.normalize(small, np.empty_like(small), 0, 255, cv2.NORM_MINMAX)
        small = cv2.cvtColor(small, cv2.COLOR_RGB2BGR if small.ndim == 3 else cv2.COLOR_GRAY2BGR)
        # OpenCV 4 returns arbitrary boxes when a side is a single stride long.
        below, right = (max(2 * _STRIDE - side, 0) for side in small.shape[:2])
        small = cv2.copyMakeBorder(small, 0, below, 0, right, cv2.BORDER_CONSTANT)
        network.setInputSize((small.shape[1], small.shape[0]))
        rows = network.detect(small)[1]
        self._idle.append(network)
        points = np.empty((0, 10)) if rows is None else rows[:, 4:14]
        return points[np.isfinite(points).all(axis=1)].reshape(-1, 5, 2)


def _is_among(faces: Sequence[AlignedFace], landmarks: Landmarks) -> bool:
    """Whether it is one of the faces, or a part of one."""
    own = face_to_image(landmarks)
    return any(
        max(math.dist(own[2::3], other[2::3]), face_size(own) / 1.6) < face_size(other)
        for other in (face_to_image(face.landmarks) for face in faces)
    )
