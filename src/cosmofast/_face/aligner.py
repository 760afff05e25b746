"""Frame a face the same way wherever it came from: a crop, a detector's box or the previous frame.

A cascade of small regressors reads gradient histograms around the current guess and answers with better
landmarks. The last stage is repeated, so every start near a face settles on the same point, and a verifier
then says whether that point is a face. `training/train_aligner.py` fits them.
"""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._ext import aligner, gradients
from .._imaging.resampling import Region
from .._types import Affine, Array, Floats, Pixels
from .geometry import MEAN_FACE, Landmarks, face_size, face_to_image, grid_to_face, place_face

WEIGHTS_FOLDER = Path(__file__).parent.parent / "data"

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


def grey_region(image: Pixels, landmarks: Landmarks, window: Window) -> Region:
    """Return what the stages from `window` inwards need of the image, with room for the guess to move."""
    x, y = face_to_image(landmarks)[:, 2].tolist()
    span = face_size(landmarks) * window.span
    return Region(image, x, y, reach=0.7 * span, step=1.1 * span / gradients.PATCH_SIDE, grey=True)


def read_window(region: Region, to_image: Affine, window: Window) -> Floats:
    """Return the descriptor of the face that `to_image` claims is there."""
    return gradients.describe(
        region.sample(to_image @ grid_to_face(gradients.PATCH_SIDE, window.span), gradients.PATCH_SIDE),
        window.cells,
    )


class Network:
    """A perceptron with rectified hidden layers, stored as int8 weights with one scale for each unit."""

    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        self.layers: list[tuple[NDArray[np.int16], Floats, Floats]] = []
        while f"{name}.{len(self.layers)}.weights" in arrays:
            layer = f"{name}.{len(self.layers)}"
            weights = np.ascontiguousarray(arrays[f"{layer}.weights"].T, np.int16)
            self.layers.append((weights, arrays[f"{layer}.scales"], arrays[f"{layer}.biases"]))

    def __call__(self, values: Floats) -> Floats:
        for layer in self.layers:
            values = aligner.dense(values, *layer, layer is not self.layers[-1])
        return values


class Cascade:
    """The fitted networks. They keep no state, so one instance serves every thread."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.networks = {name: Network(arrays, name) for name in (*WINDOWS, "verifier")}

    def _step(self, stage: str, region: Region, guess: Landmarks) -> tuple[Landmarks, Floats]:
        to_image = face_to_image(guess)
        descriptor = read_window(region, to_image, WINDOWS[stage])
        shape = MEAN_FACE + self.networks[stage](descriptor).reshape(-1, 2)
        return shape @ to_image[:, :2].T + to_image[:, 2], descriptor

    def approach(self, image: Pixels, guess: Landmarks) -> Landmarks:
        """Bring a guess that may be off by half a face, or by 35 degrees, within reach of `settle`."""
        return self._step("coarse", grey_region(image, guess, WINDOWS["coarse"]), guess)[0]

    def settle(self, image: Pixels, guess: Landmarks, close: bool = False) -> tuple[Landmarks, Floats]:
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


@functools.cache
def _load_cascade(name: str) -> Cascade:
    with np.load(WEIGHTS_FOLDER / f"{name}.npz", allow_pickle=False) as arrays:
        return Cascade(arrays)


@dataclasses.dataclass(frozen=True)
class Aligner:
    """Aligns with the bundled weights of this name, which are read on first use."""

    name: str

    def align_guess(self, image: Pixels, guess: Landmarks) -> tuple[Landmarks, float]:
        """Return the landmarks near a rough guess, such as a finder's, and the log-odds that it is a face."""
        cascade = _load_cascade(self.name)
        first = cascade.refine(image, cascade.approach(image, guess))
        if MIN_CONFIDENCE <= first[1] < CLEAR_CONFIDENCE:
            return max(first, cascade.refine(image, cascade.approach(image, first[0])), key=_CONFIDENCE)
        return first

    def align_crop(self, image: Pixels) -> Landmarks | None:
        """Return the landmarks in a picture of one face, from a tight crop to head and shoulders, if any."""
        fallback = None
        for attempt, guess in enumerate(crop_guesses(image.shape)):
            landmarks, confidence = self.align_guess(image, guess)
            if confidence >= SURE_CONFIDENCE:
                return landmarks
            if attempt == 0 and confidence >= MIN_CONFIDENCE:
                fallback = landmarks
        return fallback

    def follow(self, image: Pixels, landmarks: Landmarks) -> Landmarks | None:
        """Return where the face that had `landmarks` in the previous frame is now, or None if it has gone."""
        found, confidence = _load_cascade(self.name).refine(image, landmarks, close=True)
        if confidence < CLEAR_CONFIDENCE:  # perhaps a quick move
            found, confidence = max((found, confidence), self.align_guess(image, landmarks), key=_CONFIDENCE)
        return found if confidence >= MIN_CONFIDENCE else None

    def sees_face(self, image: Pixels, x: float, y: float, eye_distance: float) -> bool:
        """Say whether an upright face of about this size is centred near (x, y)."""
        return self.align_guess(image, place_face(x, y, eye_distance))[1] >= MIN_CONFIDENCE
