"""The default scheme's features of a face: colours relative to its own skin, and the directions of edges.

Each side is added to its mirror image, which halves both the length and the noise.
"""

import math

import cv2
import numpy as np

from .._ext import gradients
from .._kernels.moments import color_moments
from .._modality import Descriptor, View
from .._types import Array, Floats, Pixels

CROP_SIZE = 96

_LEVELS = np.arange(256, dtype=np.float32)[None, :, None]
_LEAST_SKIN = 8  # levels
_VEIL = 0.15  # a share of the skin's level, added so that the logarithm does not blow up noise in shadows
_OPPONENT = np.array([[0.3, 0.55, 0.15], [1, -1, 0], [0.5, 0.5, -1]], np.float32)  # light, red, yellow
_LEAST_CONTRAST, _LEAST_COLOUR = 0.05, 0.02

SKIN = np.s_[44:62, 18:78]  # the cheeks and the nose
_SMALL_SKIN, _SMALL_FACE = np.s_[22:31, 9:39], np.s_[8:42, 9:39]  # in the crop at half its size

_CELL = 4
_BLOCKS, _GRID = np.s_[8:92, 4:92], (20, 21)
_MIRRORED_DIRECTIONS = [1, 0, 2, 3, 7, 6, 5, 4]


def describe(crop: Pixels) -> list[View]:
    planes = _relative_planes(crop)
    small = np.atleast_3d(cv2.resize(planes, (CROP_SIZE // 2,) * 2))
    planes = np.atleast_3d(planes)

    # Dividing by the face's own spread undoes the camera's contrast and saturation.
    contrast, *spreads = cv2.meanStdDev(small[_SMALL_FACE])[1].ravel().tolist()
    colour = math.hypot(*spreads) + _LEAST_COLOUR
    units = np.array([contrast + _LEAST_CONTRAST] + [colour] * len(spreads))
    skin = np.sort(small[_SMALL_SKIN].reshape(-1, len(units)).T)

    blocks = color_moments(planes[_BLOCKS], _GRID, _CELL).reshape(*_GRID, -1, 3)
    blocks[..., 0] -= skin[:, skin.shape[1] // 2]
    blocks = blocks[:, :11] + blocks[:, :9:-1]
    moments = blocks.reshape(20, 11, -1) / units.repeat(3)

    brow_to_nose = planes[1 : 1 + gradients.PATCH_SIDE, :, 0]
    left, right = (_edges(side[:, : gradients.PATCH_SIDE]) for side in (brow_to_nose, brow_to_nose[:, ::-1]))
    views = [
        View("eye_moments", moments[:9, :9], (6, 10, 42, 46), 0.25, True),
        View("cheek_moments", moments[9:14, 2:], (14, 46, 50, 66), 0.2, True),
        View("lip_moments", moments[14:, 5:], (26, 66, 50, 90), 0.13, True),
        # How strong the colours really are.
        View("mean_colours", blocks[9::2, 2::2, :, 0], (12, 44, 52, 92), 0.08, True),
        View("eye_edges", (left + right)[1:11, 1:11], (5, 6, 45, 46), 0.3, True),
        View("face_edges", _face_edges(small[..., 0]), (16, 8, 48, 88), 0.12, True),
    ]
    if spreads:
        redness = _face_edges(small[..., 1]) / math.sqrt(colour)
        views.append(View("redness_edges", redness, (16, 8, 48, 88), 0.15, True))
    return views


def _relative_planes(crop: Pixels) -> Floats:
    """Logarithms of each channel over the skin's own, which exposure and white balance do not change."""
    skin = np.array(cv2.mean(crop[SKIN])[: 3 if crop.ndim == 3 else 1], np.float32)
    logs = cv2.LUT(crop, np.log(_LEVELS / (skin + _LEAST_SKIN) + _VEIL))
    return np.asarray(cv2.transform(logs, _OPPONENT) if crop.ndim == 3 else logs, np.float32)


def _edges(patch: Array) -> Floats:
    return np.sqrt(gradients.directions(np.ascontiguousarray(patch), 12))


def _face_edges(plane: Array) -> Floats:
    """Without the rim, which shows hair, background or the end of the picture."""
    edges = _edges(cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE))
    return edges[1:11, 2:6] + edges[1:11, 9:5:-1, _MIRRORED_DIRECTIONS]


DESCRIPTOR = Descriptor("face-colour-edges-1", CROP_SIZE, describe)
