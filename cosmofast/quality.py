"""Refusing pictures that cannot be judged. The limits lie well outside what real captures show."""

from collections.abc import Sequence

import cv2
import numpy as np

from .face_quality import eyes_are_covered, is_tinted, mouth_is_covered
from .images import Pixels, has_colour, to_grey
from .iris_focus import MAX_BLUR, pupil_blur

MIN_WIDTH = 40  # pixels across the face or iris
MIN_MEAN = 16  # grey levels
MIN_DEVIATION = 4.0
MAX_CLIPPED = 0.55  # the share of white pixels
MIN_SHARPNESS = 0.25  # fine contrast over coarse; reached by a Gaussian blur of about 3% of the width
MIN_PUPIL_CONTRAST = 0.1

GREY = "the image is grey or of one tint, and this model needs colour"

_SIDE = 40
_WHITE = 250


class Unjudgeable(Exception):
    """A picture that gets no verdict; the message says why."""


def thumbnail(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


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
    levels = to_grey(small).astype(np.float32)
    fine, coarse = (
        cv2.norm(levels, cv2.GaussianBlur(levels, (0, 0), sigma), cv2.NORM_L1) for sigma in (1, 3)
    )
    # A lens's print fades long before the eye as a whole looks blurred.
    if fine < MIN_SHARPNESS * coarse or (noun == "iris" and pupil_blur(to_grey(crop)) > MAX_BLUR):
        raise Unjudgeable(f"the {noun} is too blurred")
    if noun == "face" and eyes_are_covered(small):
        raise Unjudgeable("the eyes are covered")
    if noun == "face" and mouth_is_covered(small):
        raise Unjudgeable("the mouth is covered")


def shows_colour(crop: Pixels, modality: str, aligned: bool) -> bool:
    """Only of a face is it known that true colours cannot all follow the brightness."""
    return has_colour(crop) and not (aligned and modality == "face" and is_tinted(thumbnail(crop)))


def check_pupil(pixels: Pixels, pupil: Sequence[float], iris_radius: float) -> None:
    """Raise Unjudgeable if the circle is no darker, and no lighter, than the ring around it."""
    x, y, r = pupil
    reach = max(min(1.6 * r, iris_radius), 1.2 * r)
    rays = cv2.warpPolar(to_grey(pixels), (16, 32), (x, y), reach, cv2.WARP_FILL_OUTLIERS)
    edge = round(16 * r / reach)
    inside, outside = (float(np.median(part)) for part in (rays[:, :edge], rays[:, edge:]))
    if abs(outside - inside) <= MIN_PUPIL_CONTRAST * outside:
        raise Unjudgeable("the given circles show no pupil")
