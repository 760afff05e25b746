"""The default scheme's features of an eye: the texture of each ring, how the iris ends, and a lens's rim.

A natural iris fades smoothly into the sclera, while a print is busy all around, right up to a crisp edge.
Cells under a lid, in the pupil or with a glint are masked, and the rest of each ring are pooled by rank, so
that lashes count little. All is relative to the eye's own contrast. `_ext/iris_features.pxi` computes them.
"""

import numpy as np

from .._ext.build import kernels
from .._imaging.colour import to_grey
from .._modality import Descriptor, View
from .._types import Floats, Pixels
from .geometry import CROP_REACH, CROP_SIZE
from .rays import hues, ring_view

_RING = 3 * 16  # ranks, and what each cell has
# Each view's name, its length, its inner and outer radius, and its weight.
_VIEWS = (
    ("inner_texture", 2 * _RING, 0.42, 0.62, 0.1),
    ("outer_texture", 3 * _RING, 0.62, 0.9, 1.0),
    ("edge_texture", 2 * _RING, 0.9, 1.1, 0.4),
    ("sclera_texture", 3 * _RING, 1.1, CROP_REACH, 0.3),
    ("edge_and_rim", 30, 0.85, CROP_REACH, 0.5),
    ("focus_and_tones", 4, 0.25, 0.6, 0.1),
)
_ENDS = np.cumsum([length for _, length, *_ in _VIEWS]).tolist()


def iris_row(crop: Pixels) -> Floats:
    row = np.empty(_ENDS[-1], np.float32)
    kernels.describe_eye(np.ascontiguousarray(to_grey(crop)), row)
    return row if crop.ndim == 2 else np.append(row, hues(crop))


def describe(crop: Pixels) -> list[View]:
    views = zip((*_VIEWS, ("hue", 14, 0.45, 1.1, 0.1)), np.split(iris_row(crop), _ENDS), strict=True)
    return [ring_view(name, values, *rest) for (name, _, *rest), values in views if values.size]


DESCRIPTOR = Descriptor("iris-print-2", CROP_SIZE, describe, iris_row)
