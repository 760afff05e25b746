"""Turning arrays into uint8 pixels: (H, W, 3) RGB or (H, W) grey."""

import math

import cv2
import numpy as np

from .._types import Array, Pixels
from ..errors import ImageError

MAX_PIXELS = 120_000_000  # above any phone's default; 360 MB as RGB
SENSOR_BITS = (8, 10, 12, 14, 16)

_TO_RGB = {("rgb", 4): cv2.COLOR_RGBA2RGB, ("bgr", 3): cv2.COLOR_BGR2RGB, ("bgr", 4): cv2.COLOR_BGRA2RGB}
_FLOAT_OVERSHOOT = 0.25  # resampling and sharpening leave values a little outside their range


def array_pixels(image: object, channel_order: str | None = "rgb") -> Pixels:
    """Return an array as contiguous uint8 RGB or grey. `channel_order` describes one of colour."""
    array = np.ascontiguousarray(to_8_bits(checked_array(image, channel_order)))
    conversion = _TO_RGB.get((str(channel_order), array.shape[2])) if array.ndim == 3 else None
    return array if conversion is None else cv2.cvtColor(array, conversion)


def checked_array(image: object, channel_order: str | None) -> Array:
    """Return `image` as a (H, W) or (H, W, 3 or 4) array, its values untouched."""
    array = np.asarray(image)
    if array.dtype.kind not in "iuf":
        found = f"an array of {array.dtype}" if isinstance(image, np.ndarray) else type(image).__name__
        raise ImageError(f"an image must be a file, a Pillow image or an array of numbers, not {found}")
    if array.ndim == 3 and array.shape[2] in (1, 2):
        array = array[..., 0]
    if not array.size or array.ndim not in (2, 3) or array.shape[2:] not in ((), (3,), (4,)):
        raise ImageError(f"an image must have the shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    check_size(array.shape[1], array.shape[0])
    if array.ndim == 3 and channel_order is None:
        raise ValueError("a colour array needs channel_order: 'bgr' from OpenCV, 'rgb' from most others")
    return array


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"the image is {width} x {height}; the limit is {MAX_PIXELS:,} pixels")


def to_8_bits(array: Array) -> Pixels:
    """Scale by the narrowest usual range that holds the values: 0 to 1, or that of a sensor's bits."""
    if array.dtype == np.uint8:
        return array
    array = array[..., :3] if array.ndim == 3 else array
    low, high = float(array.min()), float(array.max())
    if not math.isfinite(low + high):
        raise ImageError("the image holds NaN or infinite values")
    slack = _FLOAT_OVERSHOOT if array.dtype.kind == "f" else 0
    # Hot pixels, up to a whole line of them, are clipped and do not set the range.
    hot = min(array.size // min(array.shape[:2]), array.size // 100)
    for white in [1] * (array.dtype.kind == "f") + [2**bits - 1 for bits in SENSOR_BITS]:
        top = (1 + slack) * white
        if -low <= slack * min(white, high) and (high <= top or np.count_nonzero(array > top) <= hot):
            return np.clip(array.astype(np.float32) * (255 / white) + 0.5, 0, 255).astype(np.uint8)
    raise ImageError(
        f"pixel values must run from 0 to 1, 255 or at most 65,535, not from {low:g} to {high:g}"
    )
