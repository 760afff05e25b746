"""The features `iris-print-1`, which saved models name: print, the iris's edge, and a lens's rim.

A natural iris fades smoothly into the sclera, while a print is busy right up to a crisp edge. Each feature
is relative to the eye's own contrast and pooled over sectors by rank, so that lids and lashes count little.
"""

import cv2
import numpy as np

from .._imaging.colour import to_grey
from .._modality import Descriptor, View, joined
from .._types import Array, Floats, Indices, Pixels
from .geometry import CROP_REACH, CROP_SIZE, unwrap
from .quality import sight_of
from .rays import DIRECTIONS, IRIS, RADII, SECTORS, SIDE_SECTORS, hues, middles, ring_view, tones

_EDGE = 48  # the bin at the iris's edge


def describe(crop: Pixels) -> list[View]:
    grey = to_grey(crop)
    pupil, iris, sclera = tones(grey)
    polar = unwrap(grey, IRIS, DIRECTIONS, RADII)
    polar *= 1 / max(0.8 * (iris - pupil) + 0.25 * max(sclera - iris, 0), 0.2 * iris, 4)
    texture, grain = _texture(polar)
    views = [
        ring_view("print_strength", _print_strength(texture, grain), 0.65, 1.0, weight=1.0),
        # Each filter on its own is more of a brand's or a sensor's: it takes many images to earn a say.
        ring_view(
            "texture", np.log(np.concatenate([texture.ravel(), grain.ravel()]) + 0.1), 0.55, 1.0, weight=0.1
        ),
        ring_view("iris_edge", _edge_shape(polar), 0.85, 1.1, weight=0.3),
        ring_view("rim", _rim(polar), 1.05, CROP_REACH, weight=0.1),
        # Out of focus, less texture is enough.
        ring_view("focus", np.array([sight_of(grey).blur / 0.01]), 0.25, 0.6, weight=0.15),
    ]
    return [*views, ring_view("hue", hues(crop), 0.45, 1.1, weight=0.1)] if crop.ndim == 3 else views


def _cells(values: Array, sectors: int, rings: int) -> Array:
    return cv2.resize(values, (rings, sectors), interpolation=cv2.INTER_AREA)


# (halvings, order of the derivative along a ray, around the ring), and the response of a plain bare iris.
_FILTERS = {
    (0, 0, 2): 0.08,
    (0, 1, 1): 0.035,
    (1, 0, 2): 0.075,
    (1, 1, 1): 0.034,
    (2, 0, 2): 0.08,
    (0, 2, 0): 0.1,
    (1, 2, 0): 0.09,
}
_BLIND_TO_EDGE = slice(5)  # the filters that do not respond to the iris's own edge
_USUAL = np.array(list(_FILTERS.values()), np.float32)[:, None]


def _texture(polar: Array) -> tuple[Array, Array]:
    """Return each filter's strength in the iris, (2 ranks, filters, 5 rings), and on the smoothest sclera."""
    half = cv2.pyrDown(polar)
    levels = polar, half, cv2.pyrDown(half)
    responses = (cv2.Sobel(levels[level], -1, along, around) for level, along, around in _FILTERS)
    cells = np.stack([_cells(np.abs(response), 18, 10) for response in responses]) / _USUAL[..., None]
    iris = np.sort(cells[..., 1:6], axis=1)[:, 3:13].reshape(len(cells), 2, 5, 5).mean(axis=2)
    sclera = np.sort(cells[..., 7:9].reshape(len(cells), -1))[:, 3:9].mean(axis=1, keepdims=True)
    return iris.swapaxes(0, 1), sclera


def _print_strength(texture: Array, grain: Array) -> Array:
    """Return, for the outer rings, a soft maximum over the filters of what the sensor's grain leaves.

    Dots, streaks and blotches all raise it, so a model that has seen one brand of lens knows the others.
    """
    excess = (np.maximum(texture**2 - (1.25 * grain) ** 2, 0) + 0.25) ** 2
    return np.log(np.hstack([excess[:, :, 1:4].mean(axis=1), excess[:, _BLIND_TO_EDGE, 2:].mean(axis=1)])) / 4


_AROUND_EDGE = np.arange(-15, 10)


def _edge_shape(polar: Array) -> Array:
    """Return how steep and how abrupt the iris's edge is, and how dark the ring inside it."""
    profiles = cv2.GaussianBlur(_cells(polar, SECTORS, len(RADII))[SIDE_SECTORS], (5, 1), 0)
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
    return middles(np.stack(shape, axis=1), 2)


_ARC = 10  # sectors
_SCLERA_BINS = len(RADII) - _EDGE


def _arcs() -> Indices:
    """Return (sectors, arcs) flat indices of the cells along the rims of lenses, centred or not."""
    middles, slants, sectors = np.arange(6, 26), np.linspace(-0.9, 0.9, 9), np.arange(_ARC)
    bins = np.rint(middles[:, None, None] + slants[:, None] * (sectors - sectors.mean()))
    cells = sectors * _SCLERA_BINS + np.clip(bins, 3, _SCLERA_BINS - 4)
    return np.ascontiguousarray(cells.reshape(-1, _ARC).T, np.intp)


_ARCS = _arcs()


def _rim(polar: Array) -> Array:
    """Return how clearly a line or a step follows an arc on the sclera, on the fainter side and the other."""
    rays = _ARC * len(DIRECTIONS) // SECTORS
    sclera = cv2.GaussianBlur(np.vstack([polar[:rays, _EDGE:], polar[-rays:, _EDGE:]]), (3, 5), 0)
    lines = cv2.Sobel(sclera, -1, 2, 0, ksize=5, scale=1 / 16)
    steps = cv2.Sobel(lines, -1, 1, 0, ksize=1, scale=0.5)
    # Lids, lashes and vessels cross the arcs, and a rim does not.
    clutter = cv2.blur(np.abs(cv2.Sobel(sclera, -1, 0, 1, ksize=1)), (7, 9)) + 0.003
    clear = (np.stack([lines, steps]) / clutter).clip(-3, 3).reshape(-1, _SCLERA_BINS)
    arcs = _cells(clear, 4 * _ARC, _SCLERA_BINS).reshape(2, 2, -1).take(_ARCS, axis=2).mean(axis=2)
    return np.sort(np.stack([arcs.max(axis=2), -arcs.min(axis=2), arcs.std(axis=2)]), axis=2)


def iris_row(crop: Pixels) -> Floats:
    return joined(describe(crop))


DESCRIPTOR = Descriptor("iris-print-1", CROP_SIZE, describe, iris_row)
