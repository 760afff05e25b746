"""The same face as another camera, under another light, might have shown it."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .._modality import Augmentation
from .._types import Floats, Pixels
from .drawing import cover_edge, darken_skin, draw_beard, draw_border, draw_glasses, thicken_brows

_LEVELS = np.linspace(0, 1, 256)[:, None]
_WARMER = np.array([1, 0, -1.3])
_TO_GREY = np.array([[0.3, 0.59, 0.11]] * 3)


def augment(crop: Pixels, rng: Generator) -> Pixels:
    face = np.atleast_3d(crop).astype(np.float32)
    for change, chance in _OF_THE_SCENE:
        if rng.random() < chance:
            face = change(face, rng)
    return photograph(_to_pixels(face).reshape(crop.shape), rng)


def photograph(crop: Pixels, rng: Generator) -> Pixels:
    """Change only what a camera does."""
    for step, chance in _OF_THE_CAMERA:
        if rng.random() < chance:
            crop = step(crop, rng)
    return crop


def _to_pixels(levels: NDArray[np.floating]) -> Pixels:
    return np.clip(levels + 0.5, 0, 255).astype(np.uint8)


def _shade(face: Floats, rng: Generator) -> Floats:
    gains = np.exp(rng.normal(0, 0.15, (3, 3, 1)) + rng.normal(0, 0.02, (3, 3, face.shape[2])))
    return face * np.asarray(cv2.resize(gains, face.shape[:2]), np.float32).reshape(face.shape)


def _misalign(crop: Pixels, rng: Generator) -> Pixels:
    size = len(crop)
    skew = rng.normal(0, 0.022, (2, 2))
    warp = np.column_stack([np.eye(2) + skew, rng.normal(0, 0.9, 2) - skew.sum(axis=1) * size / 2])
    return cv2.warpAffine(crop, warp, (size, size), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _saturate(crop: Pixels, rng: Generator) -> Pixels:
    saturation = np.exp(rng.normal(0, 0.25))
    return (
        cv2.transform(crop, saturation * np.eye(3) + (1 - saturation) * _TO_GREY) if crop.ndim == 3 else crop
    )


def _expose(crop: Pixels, rng: Generator) -> Pixels:
    """Another exposure, tone curve, black level and white balance."""
    cast = rng.normal(0, 0.13) * _WARMER + rng.normal(0, 0.04, 3) if crop.ndim == 3 else 0
    curves = 255 * np.exp(rng.normal(-0.1, 0.2) + cast) * _LEVELS ** np.exp(rng.normal(0, 0.2))
    return cv2.LUT(crop, _to_pixels(curves + rng.normal(0, 8))[None])


def _refocus(crop: Pixels, rng: Generator) -> Pixels:
    if rng.random() < 0.7:
        return cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.4, 1.7))
    sharpening = rng.uniform(0.3, 1.2)
    return cv2.addWeighted(crop, 1 + sharpening, cv2.GaussianBlur(crop, (0, 0), 1), -sharpening, 0)


def _add_noise(crop: Pixels, rng: Generator) -> Pixels:
    return _to_pixels(crop + rng.standard_normal(crop.shape, np.float32) * rng.uniform(1, 6))


def _compress(crop: Pixels, rng: Generator) -> Pixels:
    """JPEG, at another resolution so that its blocks fall anywhere."""
    side, quality = rng.integers((64, 20), (128, 80)).tolist()
    order = np.s_[..., ::-1] if crop.ndim == 3 else np.s_[...]
    stored = cv2.imencode(".jpg", cv2.resize(crop, (side, side))[order], [cv2.IMWRITE_JPEG_QUALITY, quality])[
        1
    ]
    return cv2.resize(np.asarray(cv2.imdecode(stored, cv2.IMREAD_UNCHANGED))[order], crop.shape[:2])


# Each change with its chance, in the order in which light meets them.
_OF_THE_SCENE = (
    (cover_edge, 0.35),
    (darken_skin, 0.2),
    (thicken_brows, 0.15),
    (draw_beard, 0.12),
    (draw_glasses, 0.12),
    (_shade, 0.4),
    (draw_border, 0.25),
)
_OF_THE_CAMERA = (
    (_misalign, 1.0),
    (_saturate, 0.5),
    (_expose, 0.8),
    (_refocus, 0.5),
    (_add_noise, 0.2),
    (_compress, 0.25),
)


AUGMENTATION = Augmentation(copies=8, ridge=0.45, augment=augment)
