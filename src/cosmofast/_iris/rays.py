"""Reading an eye's crop along rays, where the lids leave it open."""

import numpy as np

from .._modality import View
from .._types import Array, Circle, Pixels
from .geometry import CROP_SIZE, MIDDLE, RADIUS, unwrap

IRIS = Circle(MIDDLE, MIDDLE, RADIUS)
# Clockwise from a little above the right side to a little above the left: the upper lid has the rest.
_ANGLES = np.radians(np.linspace(-18, 198, 288))
DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
RADII = (0.424 + 0.012 * np.arange(80)).astype(np.float32)
SECTORS = 36
SIDE_SECTORS = np.r_[:12, SECTORS - 12 : SECTORS]  # where the sclera shows
_FEW_DIRECTIONS = DIRECTIONS[4::8].copy()  # one ray a sector
_IRIS_AND_SCLERA = np.array([0.7, 0.77, 0.84, 1.12, 1.18, 1.24], np.float32)


def tones(grey: Pixels) -> tuple[float, float, float]:
    """Return the grey levels of the pupil, glints aside, of the iris and of the sclera in a crop."""
    pupil = np.sort(grey[100:140:2, 100:140:2], axis=None)
    rings = unwrap(grey, IRIS, _FEW_DIRECTIONS[SIDE_SECTORS], _IRIS_AND_SCLERA)
    iris, sclera = np.sort(rings.T.reshape(2, -1))[:, rings.size // 4].tolist()
    return float(pupil[len(pupil) // 10]), iris, sclera


def ring_view(name: str, values: Array, start: float, reach: float, weight: float) -> View:
    """One cell over what the rays cover, from `start` to `reach` iris radii."""
    left, top, right = (round(CROP_SIZE / 2 + side * reach * RADIUS) for side in (-1, -0.3, 1))
    return View(
        name,
        values.reshape(1, 1, -1),
        (left, top, right, right),
        weight,
        ring=(start * RADIUS, reach * RADIUS),
    )


def middles(values: Array, groups: int) -> Array:
    """Sort along the first axis, drop a sixth at each end, and average the rest in `groups`."""
    trim = len(values) // 6
    kept = np.sort(values, axis=0)[trim : len(values) - trim]
    means: Array = kept.reshape(groups, -1, *values.shape[1:]).mean(axis=1)
    return means


def hues(crop: Pixels) -> Array:
    """Return the hue of each ring of the iris, relative to the sclera's."""
    radii = RADII[4:64:8].copy()
    planes = [unwrap(crop[..., plane], IRIS, _FEW_DIRECTIONS, radii) for plane in range(3)]
    rings = middles(np.diff(np.log(np.stack(planes, axis=2) + 12)), 1)[0]
    relative: Array = rings[:-1] - rings[-1]
    return relative
