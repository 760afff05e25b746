"""Refusing pictures that cannot be judged. The limits lie well outside what real captures show."""

import cv2
import numpy as np

from .images import Pixels, to_grey
from .iris_focus import MAX_BLUR, pupil_blur

MIN_WIDTH = 40  # pixels across the face or iris
MIN_MEAN = 16  # grey levels
MIN_DEVIATION = 4.0
MAX_CLIPPED = 0.55  # the share of white pixels
MIN_SHARPNESS = 0.25  # fine contrast over coarse; reached by a Gaussian blur of about 3% of the width

GREY = "the image is grey, and this model needs colour"

_SIDE = 40
_WHITE = 250


class Unjudgeable(Exception):
    """A picture that gets no verdict; the message says why."""


def thumbnail(pixels: Pixels) -> Pixels:
    return cv2.resize(to_grey(pixels), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def check_picture(pixels: Pixels, noun: str = "image") -> None:
    """Raise Unjudgeable if the picture is blank or badly exposed."""
    grey = to_grey(pixels)
    mean, deviation = (value.item() for value in cv2.meanStdDev(grey))
    if deviation < 1 or (deviation < MIN_DEVIATION and MIN_MEAN <= mean < _WHITE):
        raise Unjudgeable(f"the {noun} is blank")
    if mean < MIN_MEAN:
        raise Unjudgeable(f"the {noun} is too dark")
    if np.count_nonzero(grey >= _WHITE) > MAX_CLIPPED * grey.size:
        raise Unjudgeable(f"the {noun} is overexposed")


def check_part(crop: Pixels, width: int, noun: str) -> None:
    """Raise Unjudgeable if a located face or iris, `width` pixels across in its picture, is too poor."""
    if width < MIN_WIDTH:
        raise Unjudgeable(
            f"the {noun} is too small: {width} pixels across, and at least {MIN_WIDTH} are needed"
        )
    small = thumbnail(crop)
    check_picture(small, noun)
    levels = small.astype(np.float32)
    fine, coarse = (
        cv2.norm(levels, cv2.GaussianBlur(levels, (0, 0), sigma), cv2.NORM_L1) for sigma in (1, 3)
    )
    # A lens's print fades long before the eye as a whole looks blurred.
    if fine < MIN_SHARPNESS * coarse or (noun == "iris" and pupil_blur(to_grey(crop)) > MAX_BLUR):
        raise Unjudgeable(f"the {noun} is too blurred")
