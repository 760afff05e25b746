"""The canonical crop of an eye: the iris in the middle, and a margin of sclera."""

import functools

import numpy as np

from .._imaging.resampling import box_around, sample_crop
from .._types import Affine, Box, Eye, Pixels

CROP_NAME = "iris-crop-1"
CROP_REACH = 1.4  # half the crop's side, in iris radii: a soft lens ends near 1.2, and slides by 0.15
FAR = 1e6  # pixels; circles beyond this show nothing more, and would overflow OpenCV's coordinates


def crop_to_image(eye: Eye, size: int) -> Affine:
    """Return the map from the pixels of `cut_iris` to those of the image."""
    x, y, radius = (min(max(float(value), -FAR), FAR) for value in eye.iris)
    step = 2 * CROP_REACH * abs(radius) / size
    corner = step * (size - 1) / 2
    return np.array([[step, 0, x - corner], [0, step, y - corner]])


def cut_iris(pixels: Pixels, eye: Eye, size: int) -> Pixels:
    to_image = functools.partial(crop_to_image, eye)
    return sample_crop(pixels, to_image, float(to_image(1)[0, 0]), size)


def iris_box(eye: Eye, image_shape: tuple[int, ...]) -> Box:
    x, y, radius = map(float, eye.iris)
    return box_around(x, y, abs(radius), image_shape)
