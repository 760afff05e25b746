"""The pictures that jobs work on, all made from the two that come with the package."""

import functools
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Shape = tuple[int, ...]
Size = tuple[int, int]
Person = tuple[int, float, float, float]  # a number; the head's left, top and side, in frame heights

SIZES = {"480p": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
# Enough different frames that none is still in the cache when its turn comes again.
FRAMES = 24


@functools.cache
def _bundled(name: str) -> Array:
    return np.asarray(Image.open(Path(__file__).parent.parent / "data" / name))


def _portrait() -> Array:
    return cv2.cvtColor(_bundled("astronaut.jpg"), cv2.COLOR_RGB2BGR)


def eye() -> Array:
    """A drawn near-infrared frame of 640 x 480."""
    return _bundled("drawn-eye.jpg")


def photos(shape: Shape, dtype: str) -> Array:
    """Overlapping views of one photo. Floats get noise, as filtered images have no ties."""
    count, (height, width) = int(np.prod(shape[:-2])), shape[-2:]
    side = max(height, width, 128)
    photo = np.tile(cv2.resize(_portrait()[..., 1], (min(side, 512),) * 2), (side // 512 + 2,) * 2)
    stack = np.array([photo[k % 61 :, k % 67 :][:height, :width] for k in range(count)], dtype)
    if stack.dtype.kind == "f":
        stack += np.random.default_rng(0).random(stack.shape, np.float32)
    return stack.reshape(shape)


def colour_photos(shape: Shape, dtype: str) -> Array:
    return np.ascontiguousarray(np.moveaxis(photos((shape[-1], *shape[:-1]), dtype), 0, -1))


def room(size: Size, step: int = 0) -> Array:
    """The clutter around the portrait's face, panning, under a sensor's noise; in BGR."""
    photo = _portrait()
    views = photo[220:], photo[:, 310:].swapaxes(0, 1), photo[:, :140].swapaxes(0, 1), photo[:219:-1, ::-1]
    left, right, third, fourth = (cv2.resize(view, (size[0] // 2, size[1] // 2)) for view in views)
    frame = np.roll(np.vstack([np.hstack([left, right]), np.hstack([third, fourth])]), 7 * step, axis=1)
    return cv2.add(frame, np.random.default_rng(step).integers(0, 6, frame.shape, np.uint8))


def with_people(frame: Array, people: list[Person]) -> Array:
    """People differ in their tint, and every other one is mirrored."""
    for person, *shares in people:
        x, y, side = (round(share * len(frame)) for share in shares)
        tinted = _portrait()[30:200, 140:310] * np.random.default_rng(person).uniform(0.8, 0.95, 3)
        head = cv2.resize(tinted.astype(np.uint8)[:, :: -1 if person % 2 else 1], (side, side))
        seen = frame[y : y + side, x : x + side]
        seen[...] = head[: len(seen), : seen.shape[1]]
    return frame


def _nobody(step: int) -> list[Person]:
    return []


def _arriving(step: int) -> list[Person]:
    """Two people in turn walk up, and go. The first and the last frames of each are empty."""
    person, moment = divmod(step, FRAMES // 2)
    return [(person, 0.3 + 0.02 * moment, 0.15, 0.2 + 0.055 * moment)] if 0 < moment < FRAMES // 2 - 1 else []


def _crowd(step: int) -> list[Person]:
    behind = [(person, 0.01 + 0.26 * person + 0.001 * step, 0.02, 0.24) for person in range(5)]
    return [*behind, (5, 0.3 + 0.002 * step, 0.35, 0.6)]


SCENES = {"empty": _nobody, "people arriving and leaving": _arriving, "six people": _crowd}


@functools.lru_cache(maxsize=1)
def frames(scene: str, size: Size) -> list[Array]:
    return [with_people(room(size, step), SCENES[scene](step)) for step in range(FRAMES)]
