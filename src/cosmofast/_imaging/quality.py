"""Refusing pictures that cannot be judged. The limits lie well outside what real captures show."""

import cv2
import numpy as np

from .._types import Pixels
from ..errors import Reason, Refusal
from .colour import to_grey

MIN_WIDTH = 40  # pixels across the face or iris
MIN_MEAN = 16  # grey levels
MIN_DEVIATION = 4.0
MAX_CLIPPED = 0.55  # the share of white pixels
MIN_SHARPNESS = 0.25  # fine contrast over coarse; reached by a Gaussian blur of about 3% of the width

_SIDE = 40
_WHITE = 250


def make_thumbnail(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def check_picture(pixels: Pixels, noun: str = "image") -> None:
    """Raise Unjudgeable if the picture is blank or badly exposed."""
    grey = to_grey(pixels)
    mean, deviation = (value.item() for value in cv2.meanStdDev(grey))
    if deviation < 1 or (deviation < MIN_DEVIATION and MIN_MEAN <= mean < _WHITE):
        raise Refusal(Reason.BLANK, f"the {noun} is blank")
    if mean < MIN_MEAN:
        raise Refusal(Reason.TOO_DARK, f"the {noun} is too dark")
    if np.count_nonzero(grey >= _WHITE) > MAX_CLIPPED * grey.size:
        raise Refusal(Reason.OVEREXPOSED, f"the {noun} is overexposed")


def check_width(width: int, noun: str) -> None:
    if width < MIN_WIDTH:
        raise Refusal(
            Reason.TOO_SMALL,
            f"the {noun} is too small: {width} pixels across, and at least {MIN_WIDTH} are needed",
        )


def check_focus(thumbnail: Pixels, noun: str) -> None:
    levels = to_grey(thumbnail).astype(np.float32)
    fine, coarse = (
        cv2.norm(levels, cv2.GaussianBlur(levels, (0, 0), sigma), cv2.NORM_L1) for sigma in (1, 3)
    )
    if fine < MIN_SHARPNESS * coarse:
        raise Refusal(Reason.BLURRED, f"the {noun} is too blurred")
