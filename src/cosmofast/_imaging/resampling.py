"""Reading a picture on another grid, without aliasing."""

import cv2
import numpy as np

from .._ext.build import kernels
from .._types import Affine, Box, Pixels
from .frames import Frame


def sample_crop(frame: Frame, crop_to_image: Affine, step: float, size: int) -> Pixels:
    """Return `size` x `size` samples that lie about `step` pixels apart. The frame's border repeats."""
    crop = np.empty((size, size, frame.planes), np.uint8)
    kernels.cut_crop(frame.native, crop_to_image, step, crop)
    return crop if frame.planes == 3 else crop[..., 0]


def resize(pixels: Pixels, size: int) -> Pixels:
    shrinking = min(pixels.shape[:2]) >= size
    return cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def box_around(x: float, y: float, reach: float, image_shape: tuple[int, ...]) -> Box:
    """The upright square within `reach` of a point, clipped to the image."""
    left, right = (round(min(max(x + side, 0), image_shape[1])) for side in (-reach, reach))
    top, bottom = (round(min(max(y + side, 0), image_shape[0])) for side in (-reach, reach))
    return left, top, right - left, bottom - top
