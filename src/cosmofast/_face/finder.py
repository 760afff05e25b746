"""Find the faces in a frame.

A detector only proposes places, generously and on a reduced frame. The aligner then settles each proposal
on the full frame and verifies it, so the result hardly depends on which detector was used.
"""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from .._imaging.resampling import Region
from .._types import FilePath, Pixels
from .aligner import SURE_CONFIDENCE, Aligner, crop_guesses
from .geometry import Landmarks, face_size, place_face

LAST_SIDE = 1500  # no search sees more pixels than a square of this side
ZOOM = 2.0  # from one search to the next
MIN_REDUCTION = 1.5  # of the later searches; a smaller face than they find is too small to judge

HAAR_FILE = "haarcascade_frontalface_alt2.xml"
HAAR_WINDOW = 20
HAAR_SCALE_STEP = 1.2
HAAR_TILT = 25.0  # degrees; the cascade itself tolerates about 15
HAAR_EYE_DISTANCE = 0.4  # as a fraction of the cascade's box
HAAR_DROP = 0.08  # how far below the box's centre the aligner's origin lies

YUNET_MIN_SCORE = 0.5
YUNET_STRIDE = 32


class _Search(NamedTuple):
    """One pass of a detector over the frame, reduced by `reduction` and turned by `degrees`."""

    reduction: float
    degrees: float = 0.0
    small_only: bool = False  # an earlier pass has looked for the larger faces


def _reductions(image_shape: tuple[int, ...], first_side: int) -> Iterator[float]:
    side = math.sqrt(image_shape[0] * image_shape[1])
    reduction = max(side / first_side, 1.0)
    yield reduction
    least = max(MIN_REDUCTION, side / LAST_SIDE)
    while reduction > math.sqrt(ZOOM) * least:
        reduction = max(reduction / ZOOM, least)
        yield reduction


def _reduce(image: Pixels, reduction: float, grey: bool) -> tuple[Pixels, Pixels]:
    """Return the reduced frame, and the (x, y) factors that lead back from it."""
    height, width = image.shape[:2]
    region = Region(image, 0, 0, reach=max(height, width), step=reduction, grey=grey)
    size = max(round(width / reduction), 1), max(round(height / reduction), 1)
    return cv2.resize(region.pixels, size), np.divide(region.pixels.shape[1::-1], size) * region.factor


class _Haar:
    """OpenCV's frontal-face cascade."""

    FIRST_SIDE = 144  # the first search sees as many pixels as a square of this side

    def __init__(self) -> None:
        folder = getattr(getattr(cv2, "data", None), "haarcascades", "")
        path = Path(folder, HAAR_FILE)
        if not (hasattr(cv2, "CascadeClassifier") and folder and path.is_file()):
            raise RuntimeError(
                "this OpenCV has no Haar face cascade: install opencv-contrib-python-headless in its place, "
                "or name a YuNet ONNX file"
            )
        # Read here, because OpenCV cannot open non-ASCII paths on Windows.
        storage = cv2.FileStorage(path.read_text("utf-8"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        self._cascade = cv2.CascadeClassifier()
        self._cascade.read(storage.getFirstTopLevelNode())

    @staticmethod
    def rounds(reductions: Iterable[float]) -> Iterator[list[_Search]]:
        first, *finer = reductions
        # Large tilted faces are always sought, so that a small upright one is not judged in their place.
        yield [_Search(first), _Search(ZOOM * first, -HAAR_TILT), _Search(ZOOM * first, HAAR_TILT)]
        yield [_Search(first, degrees, small_only=True) for degrees in (-HAAR_TILT, HAAR_TILT)]
        for reduction in finer:
            yield [_Search(reduction, small_only=True)]
        if finer:  # small tilted faces; only half a zoom further, since every empty frame pays for this
            reduction = first / math.sqrt(ZOOM)
            yield [_Search(reduction, degrees, small_only=True) for degrees in (-HAAR_TILT, HAAR_TILT)]

    def propose(self, image: Pixels, search: _Search) -> list[Landmarks]:
        small, factors = _reduce(image, search.reduction, grey=True)
        # The cascade skips windows of low contrast, which loses dark skin and dim light without this.
        small = cv2.createCLAHE(clipLimit=4.0, tileGridSize=(3, 3)).apply(_stretch(small))
        height, width = small.shape
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), search.degrees, 1)
        if search.degrees:
            small = cv2.warpAffine(small, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
        largest = round(1.5 * ZOOM * HAAR_WINDOW) if search.small_only else max(height, width)
        boxes = self._cascade.detectMultiScale(
            small, HAAR_SCALE_STEP, minNeighbors=0, maxSize=(largest, largest)
        )
        back = cv2.invertAffineTransform(turn)
        guesses = []
        # Sorted, because OpenCV's threads return the boxes in any order.
        for x, y, side, _ in sorted(np.reshape(boxes, (-1, 4)).tolist(), key=lambda box: (-box[2], box)):
            guess = place_face(x + side / 2, y + side * (0.5 + HAAR_DROP), side * HAAR_EYE_DISTANCE)
            guesses.append((guess @ back[:, :2].T + back[:, 2]) * factors)
        return guesses


def _stretch(grey: Pixels) -> Pixels:
    return cv2.normalize(grey, np.empty_like(grey), 0, 255, cv2.NORM_MINMAX)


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


class _YuNet:
    """The YuNet network, run by OpenCV."""

    FIRST_SIDE = 176

    def __init__(self, model: bytes) -> None:
        weights, no_config = np.frombuffer(model, np.uint8), np.empty(0, np.uint8)
        with _no_opencv_warnings():
            self._network = cv2.FaceDetectorYN.create(
                "onnx", weights, no_config, (YUNET_STRIDE,) * 2, YUNET_MIN_SCORE
            )

    @staticmethod
    def rounds(reductions: Iterable[float]) -> Iterator[list[_Search]]:
        return ([_Search(reduction)] for reduction in reductions)

    def propose(self, image: Pixels, search: _Search) -> list[Landmarks]:
        small, factors = _reduce(image, search.reduction, grey=False)
        small = cv2.cvtColor(_stretch(small), cv2.COLOR_RGB2BGR if small.ndim == 3 else cv2.COLOR_GRAY2BGR)
        # OpenCV 4 returns arbitrary boxes when a side is a single stride long.
        below, right = (max(2 * YUNET_STRIDE - side, 0) for side in small.shape[:2])
        small = cv2.copyMakeBorder(small, 0, below, 0, right, cv2.BORDER_CONSTANT)
        self._network.setInputSize((small.shape[1], small.shape[0]))
        rows = self._network.detect(small)[1]
        return (
            []
            if rows is None
            else [row[4:14].reshape(5, 2) * factors for row in rows if np.isfinite(row).all()]
        )


class FaceFinder:
    """Finds faces with OpenCV's Haar cascade, or with the YuNet ONNX file that `yunet` names.

    One finder serves any number of threads, pickles, and keeps working after `fork`.
    """

    def __init__(self, aligner: Aligner, yunet: FilePath | None = None) -> None:
        self._aligner = aligner
        # OpenCV's detectors keep state, so each call borrows one.
        # A list needs no lock that a fork could strand.
        self._idle: list[_Haar | _YuNet] = []
        self._yunet: bytes | None = None
        if yunet is None:
            return
        try:
            self._yunet = Path(yunet).read_bytes()
            self.find(np.zeros((YUNET_STRIDE, YUNET_STRIDE), np.uint8))
        except OSError as error:
            raise ValueError(f"cannot read the YuNet file {os.fspath(yunet)}: {error.strerror}") from error
        except cv2.error as error:
            raise ValueError(
                f"{os.fspath(yunet)} is not a YuNet ONNX file that this OpenCV can run"
            ) from error

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_idle": []}

    @contextlib.contextmanager
    def _detector(self) -> Iterator[_Haar | _YuNet]:
        try:
            detector = self._idle.pop()
        except IndexError:
            detector = _Haar() if self._yunet is None else _YuNet(self._yunet)
        yield detector
        self._idle.append(detector)

    def find(self, image: Pixels) -> list[Landmarks]:
        """Return the landmarks of each face in a uint8 RGB or grey image, the largest face first.

        Faces narrower than about an eighth of the frame are sought only when there is no larger one.
        """
        faces: list[Landmarks] = []
        with self._detector() as detector:
            # Detectors miss a face that fills the picture.
            self._keep_face(faces, image, next(crop_guesses(image.shape)))
            for searches in detector.rounds(_reductions(image.shape, detector.FIRST_SIDE)):
                self._keep_faces(faces, image, detector, searches)
                if faces:
                    break
        return sorted(faces, key=face_size, reverse=True)

    def find_larger(self, image: Pixels, face: Landmarks) -> list[Landmarks]:
        """`find` when one `face` is known. It skips the smaller faces, which take most of the time."""
        faces = [face]
        reduction = face_size(face) / (HAAR_WINDOW * HAAR_EYE_DISTANCE)
        with self._detector() as detector:
            searches = next(
                detector.rounds([max(reduction, next(_reductions(image.shape, detector.FIRST_SIDE)))])
            )
            self._keep_faces(faces, image, detector, searches)
        return sorted(faces, key=face_size, reverse=True)

    def _keep_faces(
        self, faces: list[Landmarks], image: Pixels, detector: _Haar | _YuNet, searches: list[_Search]
    ) -> None:
        for search in searches:
            for guess in detector.propose(image, search):
                self._keep_face(faces, image, guess)

    def _keep_face(self, faces: list[Landmarks], image: Pixels, guess: Landmarks) -> None:
        """Add the face near `guess` to `faces`, if there is one and it is new."""
        if _is_among(faces, guess):
            return
        landmarks, confidence = self._aligner.align_guess(image, guess)
        if confidence >= SURE_CONFIDENCE and not _is_among(faces, landmarks):
            faces.append(landmarks)


def _is_among(faces: list[Landmarks], landmarks: Landmarks) -> bool:
    centre = landmarks.mean(axis=0)
    return any(math.dist(centre, face.mean(axis=0)) < face_size(face) for face in faces)
