"""The default scheme's features of a face: colour and edges around the eyes, the cheeks and the lips."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cosmofast.moments import color_moments
from cosmofast.schemes.views import View

CROP_SIZE = 96

_EYE, _CHEEK, _LIP = (4, 8, 44, 48), (8, 44, 48, 68), (24, 64, 48, 92)
_CELL = 4
_LOG = np.log(np.arange(256) + 12).astype(np.float32)
_OPPONENT = np.array([[0.3, 0.55, 0.15], [1, -1, 0], [0.5, 0.5, -1]], np.float32)


def describe(crop: NDArray[np.uint8]) -> list[View]:
    planes = cv2.LUT(crop, _LOG)
    planes = cv2.transform(planes, _OPPONENT) if crop.ndim == 3 else planes[..., None]
    planes -= np.median(planes[44:62:2, 18:78:2], axis=(0, 1))
    variances = planes[12:88, 14:82].var(axis=(0, 1))
    planes[..., 0] /= np.sqrt(variances[0]) + 0.05
    planes[..., 1:] /= np.sqrt(variances[1:].sum()) + 0.02
    views = []
    for box, weight in ((_EYE, 1.0), (_CHEEK, 0.3), (_LIP, 0.3)):
        left, top, right, bottom = box
        halves = np.stack([side[top:bottom, left:right] for side in (planes, planes[:, ::-1])])
        grid = (bottom - top) // _CELL - 1, (right - left) // _CELL - 1
        views.append(
            View(color_moments(halves, grid, _CELL).sum(axis=0).reshape(*grid, -1), box, weight, True)
        )
    return views
