"""The canonical crop of an eye: the iris in the middle, and a margin of sclera."""

from .._imaging.frames import Frame
from .._imaging.resampling import sample_crop
from .._types import Affine, Eye, Pixels

CROP_NAME = "iris-crop-1"
CROP_REACH = 1.4  # half the crop's side, in iris radii: a soft lens ends near 1.2, and slides by 0.15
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
