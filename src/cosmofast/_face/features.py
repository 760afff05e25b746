"""The default scheme's features of a face: colours relative to its own skin, and the directions of edges.

Each side is added to its mirror image, which halves both the length and the noise. `_ext/face_features.pxi`
computes them.
"""

import math

import numpy as np

from .._ext.build import kernels
from .._modality import Descriptor, View
from .._types import Floats, Pixels

CROP_SIZE = 96
SKIN = np.s_[44:62, 18:78]  # the cheeks and the nose

# Each view's name, its rows and columns, its depth in grey and in colour, its bounds and its weight.
_VIEWS = (
    ("eye_moments", (9, 9), (3, 9), (6, 10, 42, 46), 0.25),
    ("cheek_moments", (5, 9), (3, 9), (14, 46, 50, 66), 0.2),
    ("lip_moments", (6, 6), (3, 9), (26, 66, 50, 90), 0.13),
    ("mean_colours", (6, 5), (1, 3), (12, 44, 52, 92), 0.08),  # how strong the colours really are
    ("eye_edges", (10, 10), (8, 8), (5, 6, 45, 46), 0.3),
    ("face_edges", (10, 4), (8, 8), (16, 8, 48, 88), 0.12),
    ("redness_edges", (10, 4), (0, 8), (16, 8, 48, 88), 0.15),
)
_SIZES = [[math.prod(grid) * depths[colour] for _, grid, depths, _, _ in _VIEWS] for colour in (0, 1)]


def face_row(crop: Pixels) -> Floats:
    row = np.empty(sum(_SIZES[crop.ndim == 3]), np.float32)
    kernels.describe_face(np.atleast_3d(np.ascontiguousarray(crop)), row)
    return row


def describe(crop: Pixels) -> list[View]:
    parts = np.split(face_row(crop), np.cumsum(_SIZES[crop.ndim == 3])[:-1])
    return [
        View(name, values.reshape(*grid, -1), bounds, weight, mirrored=True)
        for (name, grid, _, bounds, weight), values in zip(_VIEWS, parts, strict=True)
        if values.size
    ]


DESCRIPTOR = Descriptor("face-colour-edges-1", CROP_SIZE, describe, face_row)
