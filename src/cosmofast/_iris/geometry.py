"""The canonical crop of an eye: the iris in the middle, and a margin of sclera."""

import numpy as np

from .._ext.build import kernels
from .._imaging.frames import Frame
from .._imaging.resampling import sample_crop
from .._types import Affine, Circle, Eye, Floats, Pixels

CROP_NAME = "iris-crop-1"
CROP_REACH = 1.4  # half the crop's side, in iris radii: a soft lens ends near 1.2, and slides by 0.15
CROP_SIZE = 240  # for the checks and the default scheme; it keeps a print's dots, 0.035 iris radii apart
MIDDLE = (CROP_SIZE - 1) / 2
RADIUS = CROP_SIZE / 2 / CROP_REACH  # of the iris, in the crop's pixels
FAR = 1e6  # pixels; circles beyond this show nothing more, and would overflow OpenCV's coordinates


def crop_to_image(eye: Eye, size: int) -> Affine:
    """Return the map from the pixels of `cut_iris` to those of the image."""
    x, y, radius = (min(max(float(value), -FAR), FAR) for value in eye.iris)
    step = 2 * CROP_REACH * abs(radius) / size
    corner = step * (size - 1) / 2
    return step, 0, x - corner, 0, step, y - corner


def cut_iris(frame: Frame, eye: Eye, size: int) -> Pixels:
    to_image = crop_to_image(eye, size)
    return sample_crop(frame, to_image, to_image[0], size)


def unwrap(grey: Pixels, circle: Circle, directions: Floats, radii: Floats) -> Floats:
    """Return (rays, radii) samples around the circle's centre; `radii` are multiples of its own."""
    polar = np.empty((len(directions), len(radii)), np.float32)
    kernels.unwrap(np.ascontiguousarray(grey), *circle, directions, radii, polar)
    return polar
