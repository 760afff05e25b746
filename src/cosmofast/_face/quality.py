"""Refusing an aligned face that does not show what makeup is judged by. All read a 40 x 40 thumbnail."""

import cv2
import numpy as np

from .._imaging.colour import to_grey
from .._types import Pixels

# An eye's mean and deviation over the cheeks' mean. Eye shadow may be as dark, but leaves the whites.
MIN_EYE_LIGHT, MIN_EYE_CONTRAST = 0.22, 0.09
MIN_MOUTH_LIGHT = 0.3  # its lightest spot over the nose
MIN_LIP_REDNESS = -0.03  # the reddest spot of the mouth over the nose, in log(R / G)
# What the colours vary by, beyond what brightness explains: in levels, and over the face's contrast.
MIN_OWN_COLOUR, MIN_OWN_COLOUR_SHARE = 2.5, 0.08

_EYES = np.s_[9:15, 7:16], np.s_[9:15, 24:33]
_CHEEKS, _BRIDGE, _MOUTH = np.s_[18:24, 8:32], np.s_[8:18, 17:23], np.s_[28:37, 14:26]
_INNER_FACE = np.s_[6:38:2, 8:32:2]
_LOG = np.log(np.arange(256, dtype=np.float32) + 10)
_LIGHT_RED_BLUE = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0, -1, 1]])


def eyes_are_covered(small: Pixels) -> bool:
    """As by dark glasses."""
    grey = to_grey(small)
    light, contrast = np.max([cv2.meanStdDev(grey[eye]) for eye in _EYES], axis=0).ravel()
    cheeks = cv2.mean(grey[_CHEEKS])[0]
    return bool(light < MIN_EYE_LIGHT * cheeks and contrast < MIN_EYE_CONTRAST * cheeks)


def mouth_is_covered(small: Pixels) -> bool:
    """As by a black mask, or one that is less red than skin: lips are redder."""
    grey = to_grey(small)
    if grey[_MOUTH].max() < MIN_MOUTH_LIGHT * cv2.mean(grey[_BRIDGE])[0]:
        return True
    if small.ndim == 2:
        return False
    logs = cv2.LUT(small, _LOG)
    redness = logs[..., 0] - logs[..., 1]
    return bool(redness[_MOUTH].max() - cv2.mean(redness[_BRIDGE])[0] < MIN_LIP_REDNESS)


def is_tinted(small: Pixels) -> bool:
    """Whether the colours only follow the brightness, as in sepia or from a near-infrared camera."""
    planes = small[_INNER_FACE].reshape(-1, 3) @ _LIGHT_RED_BLUE.T
    light, colours = planes[:, :1] / 128 - 1, planes[:, 1:]
    curves = np.hstack([np.ones_like(light), light, light * light])
    fit = cv2.solve(curves, np.ascontiguousarray(colours), flags=cv2.DECOMP_NORMAL | cv2.DECOMP_CHOLESKY)[1]
    own = cv2.norm(colours - curves @ fit) / np.sqrt(colours.size)
    return bool(own < MIN_OWN_COLOUR and own < MIN_OWN_COLOUR_SHARE * 128 * light.std())
