"""Telling whether two crops show one subject, a few frames apart. This is no face recognition."""

import cv2
import numpy as np

from .._types import Floats, Pixels

_SIDE = 12
_ROWS = np.r_[:5, 7:12]  # without the middle, which a hand over the eyes or the mouth reaches too


def look_of(crop: Pixels) -> Floats:
    """(2, values): the top and the bottom of a thumbnail, each free of exposure and contrast."""
    halves = np.asarray(
        cv2.resize(crop, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)[_ROWS], np.float32
    ).reshape(2, -1)
    for half in halves:
        half -= cv2.mean(half)[0]
        half /= cv2.norm(half) or 1
    return halves


def changes(look: Floats, other: Floats) -> tuple[float, float]:
    """Of each half, from 0 to 2."""
    if look.shape != other.shape:
        return 2, 2
    return cv2.norm(look[0], other[0]), cv2.norm(look[1], other[1])
