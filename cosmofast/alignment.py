"""Frame a face the same way wherever it came from: a crop, a detector's box or the previous frame.

A cascade of small regressors reads gradient histograms around the current guess and answers with better
landmarks. The last stage is repeated, so every start near a face settles on the same point, and a verifier
then says whether that point is a face. `training/train_aligner.py` fits them.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ._ext.aligner import dense
from ._ext.gradients import PATCH_SIDE, describe

Landmarks: TypeAlias = NDArray[np.float64]
"""(5, 2) as x, y in image pixels: eyes, nose tip, mouth corners; image-left first in each pair."""

Pixels: TypeAlias = NDArray[Any]
Affine: TypeAlias = NDArray[np.float64]

WEIGHTS_FILE = Path(__file__).with_name("data") / "aligner.npz"

# Face coordinates put the eyes at (-0.5, -0.5) and (0.5, -0.5) and the middle of the mouth at (0, 0.5).
# Pinning all three also undoes the squashing of crops that were resized to a square.
MEAN_FACE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.0, 0.05], [-0.42, 0.5], [0.42, 0.5]])
_FACE_AXES = np.array([[-1, -0.5, 0.25], [1, -0.5, 0.25], [0, 0, 0], [0, 0.5, 0.25], [0, 0.5, 0.25]])

CROP_SPAN = 2.08  # side of the canonical crop, in face coordinates
CROP_DROP = 0.1  # how far its centre lies above the origin
BOX_SPAN = 2.4  # side of a conventional face box, brow to chin
MIN_EYE_DISTANCE = 6.0  # pixels; nothing can be aligned below this
MAX_DISTORTION = 2.2  # no face is stretched or sheared more than this, even half in profile
MIN_VISIBLE_MARGIN = -0.1  # eyes and mouth may lie this far outside the image, in eye distances

MIN_CONFIDENCE = 2.0  # the verifier's log-odds at which a face that is expected there is accepted
SURE_CONFIDENCE = 5.0  # the same for one of many guesses, each of which is a chance to be wrong
CLEAR_CONFIDENCE = 14.0  # below this the landmarks may be on a face but in the wrong place, so try again

_CONFIDENCE = operator.itemgetter(1)
_MAX_REPEATS = 5
_SETTLED = 0.025  # in eye distances; each repeat leaves only a fraction of its own move as error


class Window(NamedTuple):
    """What a stage looks at: `span` face units across, as `cells` x `cells` histograms."""

    span: float
    cells: int


WINDOWS = {"coarse": Window(3.4, 8), "middle": Window(2.4, 8), "fine": Window(2.0, 12)}


def face_to_image(landmarks: Landmarks) -> Affine:
    """Return the (2, 3) affine map from face coordinates to image pixels."""
    return landmarks.T @ _FACE_AXES


def face_size(landmarks: Landmarks) -> float:
    """Return the face's scale in pixels: about the eye distance, but steadier when the head turns."""
    (a, b, _), (c, d, _) = face_to_image(landmarks).tolist()
    return math.sqrt((a * a + b * b + c * c + d * d) / 2)


def place_face(x: float, y: float, size: float, degrees: float = 0.0) -> Landmarks:
    """Return an average face centred on (x, y), with its eyes `size` apart, turned clockwise."""
    cos, sin = size * math.cos(math.radians(degrees)), size * math.sin(math.radians(degrees))
    placed: Landmarks = MEAN_FACE @ np.array([[cos, sin], [-sin, cos]]) + (x, y)
    return placed


@functools.lru_cache(maxsize=16)
def _grid_to_face(side: int, span: float, drop: float = 0.0) -> Affine:
    step = span / side
    corner = (step - span) / 2
    return np.array([[step, 0, corner], [0, step, corner - drop], [0, 0, 1]])


class Region:
    """The pixels around a face, halved until sampling them every `step` image pixels does not alias."""

    def __init__(self, image: Pixels, x: float, y: float, reach: float, step: float, grey: bool) -> None:
        height, width = image.shape[:2]
        self.factor = 1
        while 2 * self.factor <= min(step, height, width):
            self.factor *= 2
        left, right = self._extent(x, reach, width)
        top, bottom = self._extent(y, reach, height)
        self.pixels = image[top:bottom, left:right]
        if grey and image.ndim == 3:
            self.pixels = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)
        for _ in range(self.factor.bit_length() - 1):
            self.pixels = _halve(self.pixels)
        middle = (self.factor - 1) / 2
        self._origin = np.array([[0, 0, left + middle], [0, 0, top + middle]])

    def _extent(self, centre: float, reach: float, length: int) -> tuple[int, int]:
        # Whole blocks on a fixed grid, so that the reduced pixels do not depend on the guess.
        blocks = length // self.factor
        first = min(max(int((centre - reach) / self.factor) - 1, 0), blocks - 1)
        last = min(max(int((centre + reach) / self.factor) + 2, first + 1), blocks)
        return first * self.factor, last * self.factor

    def sample(self, grid_to_image: Affine, side: int) -> Pixels:
        """Return a `side` x `side` grid of samples; the image's border repeats outwards."""
        return cv2.warpAffine(
            self.pixels,
            (grid_to_image - self._origin) / self.factor,
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def _halve(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_AREA)


def grey_region(image: Pixels, landmarks: Landmarks, window: Window) -> Region:
    """Return what the stages from `window` inwards need of the image, with room for the guess to move."""
    x, y = face_to_image(landmarks)[:, 2].tolist()
    span = face_size(landmarks) * window.span
    return Region(image, x, y, reach=0.7 * span, step=1.1 * span / PATCH_SIDE, grey=True)


def read_window(region: Region, to_image: Affine, window: Window) -> NDArray[np.float32]:
    """Return the descriptor of the face that `to_image` claims is there."""
    return describe(
        region.sample(to_image @ _grid_to_face(PATCH_SIDE, window.span), PATCH_SIDE), window.cells
    )


class Network:
    """A perceptron with rectified hidden layers, stored as int8 weights with one scale for each unit."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], name: str) -> None:
        self.layers: list[tuple[NDArray[np.int16], NDArray[np.float32], NDArray[np.float32]]] = []
        while f"{name}.{len(self.layers)}.weights" in arrays:
            layer = f"{name}.{len(self.layers)}"
            weights = np.ascontiguousarray(arrays[f"{layer}.weights"].T, np.int16)
            self.layers.append((weights, arrays[f"{layer}.scales"], arrays[f"{layer}.biases"]))

    def __call__(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        for layer in self.layers:
            values = dense(values, *layer, layer is not self.layers[-1])
        return values


class Aligner:
    """The fitted cascade. It keeps no state, so one instance serves every thread."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.networks = {name: Network(arrays, name) for name in (*WINDOWS, "verifier")}

    def _step(self, stage: str, region: Region, guess: Landmarks) -> tuple[Landmarks, NDArray[np.float32]]:
        to_image = face_to_image(guess)
        descriptor = read_window(region, to_image, WINDOWS[stage])
        shape = MEAN_FACE + self.networks[stage](descriptor).reshape(-1, 2)
        return shape @ to_image[:, :2].T + to_image[:, 2], descriptor

    def approach(self, image: Pixels, guess: Landmarks) -> Landmarks:
        """Bring a guess that may be off by half a face, or by 35 degrees, within reach of `settle`."""
        return self._step("coarse", grey_region(image, guess, WINDOWS["coarse"]), guess)[0]

    def settle(
        self, image: Pixels, guess: Landmarks, close: bool = False
    ) -> tuple[Landmarks, NDArray[np.float32]]:
        """Return the landmarks that a near guess converges to, and the descriptor for the verifier.

        A `close` guess, such as the previous frame's answer, skips the middle stage.
        """
        region = grey_region(image, guess, WINDOWS["middle"])
        if not close:
            guess, _ = self._step("middle", region, guess)
        settled = _SETTLED * face_size(guess)
        for _ in range(_MAX_REPEATS):
            previous = guess
            guess, descriptor = self._step("fine", region, previous)
            if np.abs(guess - previous).max() < settled:
                break
        return guess, descriptor

    def refine(self, image: Pixels, guess: Landmarks, close: bool = False) -> tuple[Landmarks, float]:
        """Return the settled landmarks and the log-odds that they lie on a face."""
        landmarks, descriptor = self.settle(image, guess, close)
        if not is_plausible(landmarks, image.shape):
            return landmarks, -math.inf
        return landmarks, float(self.networks["verifier"](descriptor)[0])


def is_plausible(landmarks: Landmarks, image_shape: tuple[int, ...]) -> bool:
    """Say whether the landmarks have a face's shape and lie in the image."""
    (a, b, _), (c, d, _) = face_to_image(landmarks).tolist()
    area, squares = a * d - b * c, a * a + b * b + c * c + d * d
    if not (area >= MIN_EYE_DISTANCE**2 and squares <= area * (MAX_DISTORTION + 1 / MAX_DISTORTION)):
        return False
    xs, ys = landmarks.T.tolist()
    margin = min(*xs, *ys, image_shape[1] - max(xs), image_shape[0] - max(ys))
    return bool(margin >= MIN_VISIBLE_MARGIN * math.sqrt(area))


@functools.cache
def _bundled() -> Aligner:
    with np.load(WEIGHTS_FILE, allow_pickle=False) as arrays:
        return Aligner(arrays)


def align_guess(image: Pixels, guess: Landmarks) -> tuple[Landmarks, float]:
    """Return the landmarks near a rough guess, such as a detector's, and the log-odds that it is a face."""
    aligner = _bundled()
    first = aligner.refine(image, aligner.approach(image, guess))
    if MIN_CONFIDENCE <= first[1] < CLEAR_CONFIDENCE:
        return max(first, aligner.refine(image, aligner.approach(image, first[0])), key=_CONFIDENCE)
    return first


def crop_guesses(image_shape: tuple[int, ...]) -> Iterator[Landmarks]:
    """Yield the places where a picture of one face may have it, the likeliest first."""
    height, width = image_shape[:2]
    x, y, side = (width - 1) / 2, (height - 1) / 2, min(height, width)
    yield place_face(x, y + 0.04 * side, 0.42 * min(math.sqrt(height * width), 1.2 * side))
    for fraction in (0.3, 0.2, 0.14):
        size = fraction * side
        # Heads sit above the middle of a portrait more often than below it.
        for down, right in ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (-1, 1), (-2, 0)):
            if (abs(down) * 0.7 + 1) * size <= y:
                yield place_face(x + 0.7 * right * size, y + 0.7 * down * size, size)
    for degrees in (-35, 35):
        yield place_face(x, y, 0.33 * side, degrees)


def align_crop(image: Pixels) -> Landmarks | None:
    """Return the landmarks in a picture of one face, from a tight crop to head and shoulders.

    `image` is uint8, RGB or grey. The result is None if it shows no face.
    """
    fallback = None
    for attempt, guess in enumerate(crop_guesses(image.shape)):
        landmarks, confidence = align_guess(image, guess)
        if confidence >= SURE_CONFIDENCE:
            return landmarks
        if attempt == 0 and confidence >= MIN_CONFIDENCE:
            fallback = landmarks
    return fallback


def follow(image: Pixels, landmarks: Landmarks) -> Landmarks | None:
    """Return where the face that had `landmarks` in the previous frame is now, or None if it has gone.

    Only the pixels around the face are read.
    """
    found, confidence = _bundled().refine(image, landmarks, close=True)
    if confidence < CLEAR_CONFIDENCE:  # perhaps a quick move
        found, confidence = max((found, confidence), align_guess(image, landmarks), key=_CONFIDENCE)
    return found if confidence >= MIN_CONFIDENCE else None


def crop_to_image(landmarks: Landmarks, size: int) -> Affine:
    """Return the (2, 3) affine map from the pixels of `cut_face` to those of the image."""
    return face_to_image(landmarks) @ _grid_to_face(size, CROP_SPAN, CROP_DROP)


def cut_face(image: Pixels, landmarks: Landmarks, size: int) -> Pixels:
    """Return the canonical `size` x `size` crop, brows to lower lip, with eyes and mouth in fixed places."""
    (a, b, x), (c, d, y) = crop_to_image(landmarks, 1).tolist()
    step = face_size(landmarks) * CROP_SPAN / size
    reach = max(abs(a) + abs(b), abs(c) + abs(d)) / 2
    region = Region(image, x, y, reach, 0.7 * step, grey=False)
    if step <= 1:
        return region.sample(crop_to_image(landmarks, size), size)
    # Four samples a pixel, each of them free of aliasing, make an area filter at any scale and angle.
    return _halve(region.sample(crop_to_image(landmarks, 2 * size), 2 * size))


def face_box(landmarks: Landmarks, image_shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """Return the upright box (x, y, width, height) around the face, clipped to the image."""
    x, y = crop_to_image(landmarks, 1)[:, 2].tolist()
    half = face_size(landmarks) * BOX_SPAN / 2
    left, right = (min(max(round(x + side), 0), image_shape[1]) for side in (-half, half))
    top, bottom = (min(max(round(y + side), 0), image_shape[0]) for side in (-half, half))
    return left, top, right - left, bottom - top
