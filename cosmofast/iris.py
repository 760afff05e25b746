"""Find the pupil and the iris in a picture of one eye, follow them in video, and cut the canonical crop."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cosmofast.alignment import Region
from cosmofast.images import ImageSource, Pixels, as_pixels
from cosmofast.iris_circles import Circle, dark_discs, fit_limbus, fit_pupil

__all__ = ["Circle", "Eye", "crop_to_image", "cut_iris", "follow_iris", "iris_box", "locate_iris"]

CROP_REACH = 1.35  # half the crop's side, in iris radii: a soft lens ends at 1.15 to 1.25
_FAR = 1e6  # pixels; circles beyond this show nothing more, and would overflow OpenCV's coordinates


class Eye(NamedTuple):
    """The two edges of an iris, in image pixels."""

    pupil: Circle
    iris: Circle


def locate_iris(image: ImageSource, channel_order: str | None = None) -> Eye | None:
    """Return the pupil and iris circles in a picture of one open eye, or None if it shows none."""
    pixels = as_pixels(image, channel_order or "rgb")
    if min(pixels.shape[:2]) < 48:
        return None
    found = [_eye_at(pixels, seed) for seed in dark_discs(pixels)[:3]]
    return max(found, key=lambda pair: pair[1], default=(None, 0))[0]


def follow_iris(pixels: Pixels, eye: Eye) -> Eye | None:
    """Return where the previous frame's `eye` is now, or None if it has gone or closed."""
    return _eye_at(pixels, eye.pupil)[0]


def _eye_at(pixels: Pixels, seed: Circle) -> tuple[Eye | None, float]:
    pupil, pupil_support = fit_pupil(pixels, seed)
    if pupil_support < 0.4:
        return None, 0
    iris, iris_support = fit_limbus(pixels, pupil)
    if iris_support < 0.08 or iris.r < max(20, 0.07 * min(pixels.shape[:2])):
        return None, 0
    return Eye(pupil, iris), pupil_support + iris_support


def crop_to_image(eye: Eye, size: int) -> NDArray[np.float64]:
    """Return the (2, 3) affine map from the pixels of `cut_iris` to those of the image."""
    x, y, radius = (min(max(float(value), -_FAR), _FAR) for value in eye.iris)
    step = 2 * CROP_REACH * abs(radius) / size
    corner = step * (size - 1) / 2
    return np.array([[step, 0, x - corner], [0, step, y - corner]])


def cut_iris(pixels: Pixels, eye: Eye, size: int) -> Pixels:
    """Return the canonical `size` x `size` crop: the iris in the middle, and a margin of sclera."""
    (side, _, x), (_, _, y) = crop_to_image(eye, 1).tolist()
    step = side / size
    region = Region(pixels, x, y, side / 2, 0.7 * step, grey=False)
    if step <= 1:
        return region.sample(crop_to_image(eye, size), size)
    doubled = region.sample(crop_to_image(eye, 2 * size), 2 * size)
    return cv2.resize(doubled, (size, size), interpolation=cv2.INTER_AREA)


def iris_box(eye: Eye, image_shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """Return the box (x, y, width, height) around the iris, clipped to the image."""
    x, y, radius = eye.iris
    reach = (-math.fabs(radius), math.fabs(radius))
    left, right = (round(min(max(float(x) + side, 0), image_shape[1])) for side in reach)
    top, bottom = (round(min(max(float(y) + side, 0), image_shape[0])) for side in reach)
    return left, top, right - left, bottom - top
