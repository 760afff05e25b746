"""Refusing pictures that cannot be judged. The limits lie well outside what real captures show."""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from .._ext.build import kernels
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


class Measures(NamedTuple):
    """Of a crop, from a 40 x 40 thumbnail; `_ext/inspection.pxi` has the regions. Levels run to 255."""

    mean: float
    deviation: float
    white_share: float
    detail: float  # the distance from a copy blurred by one pixel
    outline: float  # the same for three
    colour_spread: float  # the mean of |R - G| + |B - G|
    # These mean something only in an aligned face.
    own_colour: float  # what the colours vary by, beyond what the brightness explains
    face_contrast: float


def measure(crop: Pixels) -> Measures:
    planes = np.atleast_3d(np.ascontiguousarray(crop))
    return Measures._make(kernels.inspect_crop(planes, *_filters(len(crop))))


@functools.lru_cache(maxsize=8)
def _filters(size: int) -> list[kernels.Filter]:
    edges = np.linspace(0, size, _SIDE + 1)[:, None]
    areas = np.diff(np.clip(edges - np.arange(size), 0, 1), axis=0) * _SIDE / size
    blurs = (cv2.GaussianBlur(np.eye(_SIDE), (1, 8 * sigma + 1), sigma) for sigma in (1, 3))
    return [kernels.Filter(weights.astype(np.float32)) for weights in (areas, *blurs)]


def check_picture(pixels: Pixels) -> None:
    """Raise Refusal if the picture is blank or badly exposed."""
    grey = to_grey(pixels)
    mean, deviation = (value.item() for value in cv2.meanStdDev(grey))
    check_exposure(mean, deviation, np.count_nonzero(grey >= _WHITE) / grey.size, "image")


def check_exposure(mean: float, deviation: float, white_share: float, noun: str) -> None:
    if deviation < 1 or (deviation < MIN_DEVIATION and MIN_MEAN <= mean < _WHITE):
        raise Refusal(Reason.BLANK, f"the {noun} is blank")
    if mean < MIN_MEAN:
        raise Refusal(Reason.TOO_DARK, f"the {noun} is too dark")
    if white_share > MAX_CLIPPED:
        raise Refusal(Reason.OVEREXPOSED, f"the {noun} is overexposed")


def check_width(width: int, noun: str) -> None:
    if width < MIN_WIDTH:
        raise Refusal(
            Reason.TOO_SMALL,
            f"the {noun} is too small: {width} pixels across, and at least {MIN_WIDTH} are needed",
        )


def check_focus(measures: Measures, noun: str) -> None:
    if measures.detail < MIN_SHARPNESS * measures.outline:
        raise Refusal(Reason.BLURRED, f"the {noun} is too blurred")
