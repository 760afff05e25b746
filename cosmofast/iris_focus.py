"""How well an eye is in focus. The pupil's edge is sharp in life, so its width is the camera's blur."""

import math

import numpy as np

from ._ext.iris_search import unwrap
from .images import Pixels
from .iris import CROP_REACH

MAX_BLUR = 0.035  # beyond it a print's texture is gone, and a lens would pass for a bare eye

_ANGLES = np.radians(np.linspace(-10, 190, 20))
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
_STEP, _REACH = 0.012, 7  # iris radii, and steps to either side of the edge
_RADII = (_STEP * np.arange(2, 75)).astype(np.float32)
_RAYS, _AROUND = np.arange(len(_ANGLES))[:, None], np.arange(-_REACH, _REACH + 2)


def pupil_blur(grey: Pixels) -> float:
    """Return the blur of a `cut_iris` crop, as about a Gaussian's sigma in iris radii. Sharp is 0.01."""
    middle, radius = (len(grey) - 1) / 2, len(grey) / 2 / CROP_REACH
    polar = unwrap(grey, middle, middle, radius, _DIRECTIONS, _RADII)
    inner, outer = np.sort(polar[:, :20:2], axis=None), np.sort(polar[:, -12::3], axis=None)
    pupil, iris = inner[len(inner) // 10], outer[len(outer) // 2]
    # Glints lie inside the pupil's edge, so it is the last place where a ray is dark.
    dark = polar[:, -_REACH - 2 : _REACH - 1 : -1] < (pupil + iris) / 2
    near = polar[_RAYS, len(_RADII) - _REACH - 2 - dark.argmax(axis=1)[:, None] + _AROUND]
    widths = np.ptp(near, axis=1) / (np.abs(near[:, 1:] - near[:, :-1]).max(axis=1) + 1e-3)
    sigma = float(np.sort(widths)[len(widths) * 2 // 5]) * _STEP / math.sqrt(2 * math.pi)
    return math.sqrt(max(sigma**2 - (0.45 / radius) ** 2, 0.01**2))  # less the crop's own pixels
