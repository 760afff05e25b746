"""The same lens, or none, on another iris and before another camera."""

import cv2
import numpy as np
from numpy.random import Generator

from .._imaging.colour import to_grey
from .._modality import Augmentation
from .._types import Array, Pixels
from .geometry import CROP_SIZE, MIDDLE, RADIUS
from .rays import tones

_ROWS, _COLUMNS = (np.indices((CROP_SIZE, CROP_SIZE, 1), np.float32)[:2] - MIDDLE) / RADIUS
_DISTANCE = np.hypot(_ROWS, _COLUMNS)


def _between(radii: list[float], values: list[float]) -> Array:
    return np.interp(_DISTANCE, radii, values).astype(np.float32)


_IRIS = _between([0.95, 1.05], [1, 0])
_EDGE = _between([0.86, 0.94, 1.06, 1.12], [0, 1, 1, 0])
_CRYPTS = _between([0.3, 0.45, 0.65, 0.95], [0, 1, 1, 0])


def augment(crop: Pixels, rng: Generator) -> Pixels:
    pupil, iris, _ = tones(to_grey(crop))
    # From here the pupil is 0 and the iris 1.
    levels = (_reframed(crop.astype(np.float32), rng) - pupil) / max(iris - pupil, 4)
    levels = _other_camera(_other_eye(levels, rng), rng)
    black = rng.uniform(0, 40)
    exposed = black + levels * rng.uniform(25, 120)
    return np.clip(exposed + 0.5, 0, 255).astype(np.uint8).reshape(crop.shape)


def _planes(image: Array) -> Array:
    return image.reshape(CROP_SIZE, CROP_SIZE, -1)


def _blurred(image: Array, sigma: float) -> Array:
    return _planes(cv2.GaussianBlur(image, (0, 0), sigma))


def _reframed(image: Array, rng: Generator) -> Array:
    """Mirror and turn the eye, and miss its circle as the locator may."""
    warp = cv2.getRotationMatrix2D((MIDDLE, MIDDLE), rng.normal(0, 6), np.exp(rng.normal(0, 0.025)))
    warp[:, 2] = warp[:, 2] + rng.normal(0, (1, 2))
    image = cv2.flip(image, 1) if rng.random() < 0.5 else image
    return _planes(cv2.warpAffine(image, warp, image.shape[:2], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE))


def _other_eye(levels: Array, rng: Generator) -> Array:
    if rng.random() < 0.5:  # not every print ends crisply, so the texture alone must be enough
        levels += _EDGE * (_blurred(levels, rng.uniform(1, 3.5)) - levels)
    if rng.random() < 0.5:  # a lighter or darker iris against the sclera
        levels += rng.uniform(-0.7, 0.7) * (1 - _IRIS) * np.clip(_blurred(levels, 2) - 1, 0, 1)
    if rng.random() < 0.5:
        cells = int(rng.integers(30, 70))
        pattern = cv2.resize(rng.standard_normal((cells, cells), np.float32), levels.shape[:2])
        levels *= 1 + rng.uniform(0, 0.1) * _CRYPTS * _planes(pattern)
    if rng.random() < 0.3:
        levels *= 1 - rng.uniform(0.3, 0.8) * _lashes(rng)
    return levels


def _lashes(rng: Generator) -> Array:
    """Return how much of each pixel the lashes of a drooping lid cover."""
    across = rng.uniform(-1.4, 1.4, 50)
    roots = np.c_[across, rng.uniform(-0.7, -0.3) + 0.15 * across**2]
    tips = roots + rng.uniform(0.1, 0.6, (50, 1)) * np.c_[rng.normal(0.5 * across, 0.25), np.ones(50)]
    lines = np.rint(np.stack([roots, tips], axis=1) * RADIUS + MIDDLE).astype(np.int32)
    return _blurred(cv2.polylines(np.zeros(_DISTANCE.shape, np.float32), list(lines), False, (1.0,)), 0.7)


def _other_camera(levels: Array, rng: Generator) -> Array:
    """Change the tone curve, the contrast, the focus, the noise and the sharpening."""
    toe = rng.uniform(0.1, 0.5)
    curved = ((np.maximum(levels, 0) + toe) / (1 + toe)) ** float(np.exp(rng.normal(0, 0.3)))
    # A black level above the pupil's raises every contrast.
    levels = np.maximum(curved - rng.uniform(0, 0.55), 0) if rng.random() < 0.5 else curved
    levels -= levels.min()
    levels /= max(float(np.median(levels[170:190:2, 90:150:4])), 0.2)
    if rng.random() < 0.15:  # some cameras raise the local contrast
        lit = np.maximum(levels, 0.8)
        levels += rng.uniform(0, 1.2) * (lit - _planes(cv2.blur(lit, (31, 31))))
    if rng.random() < 0.6:
        levels = _blurred(levels, 0.4 * 8 ** rng.random())
    if rng.random() < 0.7:
        noise = _blurred(rng.standard_normal(levels.shape[:2], np.float32), rng.uniform(0.2, 0.9))
        levels += noise * float(rng.uniform(0, 0.05) / noise.std())
    if rng.random() < 0.35:
        levels += rng.uniform(0, 1.5) * (levels - _blurred(levels, rng.uniform(0.8, 2)))
    return levels


AUGMENTATION = Augmentation(copies=16, ridge=1.0, augment=augment)
