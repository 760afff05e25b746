"""The default scheme's features of an eye: print in the outer iris, the iris's edge, and a lens's rim.

A natural iris fades smoothly into the sclera, while a print is busy right up to a crisp edge. Each feature
is relative to the eye's own contrast and pooled over sectors by rank, so that lids and lashes count little.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .._ext.iris_search import unwrap
from ..images import to_grey
from ..iris import CROP_REACH
from .views import View

Floats = NDArray[Any]

CROP_SIZE = 240  # keeps a print's dots, which lie 0.035 iris radii apart
MIDDLE = (CROP_SIZE - 1) / 2
RADIUS = CROP_SIZE / 2 / CROP_REACH  # of the iris, in the crop's pixels

# Rays clockwise from a little above the right side to a little above the left: the upper lid has the rest.
_RAYS, _SECTORS = 288, 36
_ANGLES = np.radians(np.linspace(-18, 198, _RAYS))
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
_RADII = (0.424 + 0.012 * np.arange(80)).astype(np.float32)
_EDGE = 48  # the bin at the iris's edge
_SIDE = 12  # sectors on each side, where the lids leave the sclera open


def _box(reach: float) -> tuple[int, int, int, int]:
    near, far = (round(CROP_SIZE / 2 + side * reach * RADIUS) for side in (-1, 1))
    return near, round(CROP_SIZE / 2 - 0.3 * reach * RADIUS), far, far


def describe(crop: NDArray[np.uint8]) -> list[View]:
    grey = to_grey(crop)
    polar = unwrap(grey, MIDDLE, MIDDLE, RADIUS, _DIRECTIONS, _RADII)
    pupil, iris = pupil_and_iris_tones(grey)
    polar *= 1 / max(iris - pupil, 0.2 * iris, 4)
    energies = _ring_energies(polar)
    parts = [
        (energies[:, :, 3:6], 1.0, 1.0),
        (energies[:, :, [1, 2, 7, 8]], 1.3, 0.15),  # these tell the sensor's grain and the iris's own pattern
        (_edge_shape(polar), 1.15, 0.3),
        (_rim(polar), CROP_REACH, 0.1),
    ]
    if crop.ndim == 3:
        parts.append((_colours(crop), 1.0, 0.1))
    return [View(values.reshape(1, 1, -1), _box(reach), weight) for values, reach, weight in parts]


def pupil_and_iris_tones(grey: NDArray[np.uint8]) -> tuple[float, float]:
    """Return the grey levels of the pupil, glints aside, and of the iris in a crop."""
    pupil = np.sort(grey[100:140:2, 100:140:2], axis=None)
    iris = np.sort(
        unwrap(grey, MIDDLE, MIDDLE, RADIUS, _DIRECTIONS[::8].copy(), _RADII[24:40:4].copy()), None
    )
    return float(pupil[len(pupil) // 10]), float(iris[len(iris) // 2])


def _cells(values: Floats, sectors: int, rings: int) -> Floats:
    return cv2.resize(values, (rings, sectors), interpolation=cv2.INTER_AREA)


def _middles(values: Floats, groups: int) -> Floats:
    """Sort along the first axis, drop a sixth at each end, and average the rest in `groups`."""
    trim = len(values) // 6
    kept = np.sort(values, axis=0)[trim : len(values) - trim]
    middles: Floats = kept.reshape(groups, -1, *values.shape[1:]).mean(axis=1)
    return middles


def _ring_energies(polar: Floats) -> Floats:
    """Return (2 ranks, filters, 10 rings) log strengths of texture, along the rings and across them."""
    half = cv2.pyrDown(polar)
    quarter = cv2.pyrDown(half)
    responses = [
        cv2.Sobel(polar, -1, 0, 2),
        cv2.Sobel(half, -1, 0, 2),
        cv2.Sobel(half, -1, 1, 1, scale=4),
        cv2.Sobel(half, -1, 2, 0),
        cv2.Sobel(quarter, -1, 0, 2),
    ]
    cells = np.stack([_cells(np.abs(response), 18, 10) for response in responses], axis=1)
    energies: Floats = np.log(_middles(cells, 2) + 0.01)
    return energies


_AROUND_EDGE = np.arange(-15, 10)
_SIDE_SECTORS = np.r_[:_SIDE, _SECTORS - _SIDE : _SECTORS]


def _edge_shape(polar: Floats) -> Floats:
    """Return how steep and how abrupt the iris's edge is, and how dark the ring inside it."""
    profiles = cv2.GaussianBlur(_cells(polar, _SECTORS, len(_RADII))[_SIDE_SECTORS], (5, 1), 0)
    slopes = np.diff(profiles)
    edges = slopes[:, _EDGE - 8 : _EDGE + 8].argmax(axis=1) + _EDGE - 8
    near = np.take_along_axis(slopes, edges[:, None] + _AROUND_EDGE, axis=1)
    peak, change = np.maximum(near[:, 15], 0) + 0.003, np.abs(near[:, 6:]).sum(axis=1) + 0.05
    shape = [
        np.log(peak),
        np.log(peak / change),
        (peak - near[:, 11]) / change,
        (peak - near[:, 19]) / change,
        np.tanh(3 * near[:, 1:11].sum(axis=1)),
    ]
    return _middles(np.stack(shape, axis=1), 2)


def _arcs() -> Floats:
    """Return (sector x bin, arc) weights that average along the arcs of lenses that sit off centre."""
    starts, slants = np.arange(6, 26), np.linspace(-0.9, 0.9, 9)
    steps = np.arange(10)
    bins = np.clip(np.rint(starts[:, None, None] + slants[:, None] * (steps - 4.5)), 3, 28).astype(int)
    return (steps * 32 + bins).reshape(-1, len(steps)).T.copy()


_ARCS = _arcs()


def _rim(polar: Floats) -> Floats:
    """Return the clearest bright line, dark line and step along an arc on the sclera; clearer side first."""
    sclera = cv2.GaussianBlur(polar[:, _EDGE:], (3, 5), 0)
    lines = cv2.Sobel(sclera, -1, 2, 0, ksize=5, scale=1 / 16)
    steps = cv2.Sobel(lines, -1, 1, 0, ksize=1, scale=0.5)
    clutter = cv2.blur(np.abs(cv2.Sobel(sclera, -1, 0, 1, ksize=1)), (7, 9)) + 0.003
    cells = np.stack([_cells(np.clip(part / clutter, -3, 3), _SECTORS, 32) for part in (lines, steps)])
    sides = np.stack([cells[:, :10], cells[:, :-11:-1]]).reshape(2, 2, -1)
    arcs = sides[..., _ARCS].mean(axis=2)
    return np.sort(np.stack([arcs.max(axis=2), -arcs.min(axis=2), arcs.std(axis=2)], axis=2), axis=0)


def _colours(crop: NDArray[np.uint8]) -> Floats:
    """Return the hue of each ring of the iris, relative to the sclera's."""
    directions, radii = _DIRECTIONS[4::8].copy(), _RADII[4:64:8].copy()
    planes = [unwrap(crop[..., plane], MIDDLE, MIDDLE, RADIUS, directions, radii) for plane in range(3)]
    hues = _middles(np.diff(np.log(np.stack(planes, axis=2) + 12)), 1)[0]
    relative: Floats = hues[:-1] - hues[-1]
    return relative
