"""Grey and colour pixels."""

import cv2
import numpy as np

from .._types import Pixels

GREY_SPREAD = 2.0  # the mean of |R - G| + |B - G|; faces in colour have ten times as much


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def with_planes(pixels: Pixels, planes: int) -> Pixels:
    if planes == 1:
        return to_grey(pixels)
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def has_colour(pixels: Pixels) -> bool:
    """False also for a grey picture stored in three channels, with a codec's small errors."""
    if pixels.ndim == 2:
        return False
    red, green, blue = cv2.split(pixels)
    spread = cv2.norm(red, green, cv2.NORM_L1) + cv2.norm(blue, green, cv2.NORM_L1)
    return spread > GREY_SPREAD * red.size


def count_planes(pixels: Pixels) -> int:
    return 3 if pixels.ndim == 3 else 1


def black_crop(size: int, planes: int) -> Pixels:
    return with_planes(np.zeros((size, size), np.uint8), planes)
