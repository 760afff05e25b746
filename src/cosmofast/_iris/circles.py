"""Fit the pupil's and the iris's edges near a guess, and weigh the evidence that they are there.

Both are integro-differential searches (Daugman) on rays whose samples are evenly spaced in log radius.
There an off-centre circle is the same wavy line at every size, so one table of shifts serves all radii.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from .._ext import iris_search
from .._types import Array, Circle, Floats, Pixels

RAYS = 64
MAX_IRIS_TO_PUPIL = 6.0  # ratio of the radii
_PATCH_RADIUS = 11  # a pupil is reduced to between this many pixels and twice as many

# Clockwise from the top, so that the first half is the right side and the second the left.
_ANGLES = (np.arange(RAYS) + 0.5) * (2 * np.pi / RAYS) - np.pi / 2
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
_RIGHT, _DOWN = _DIRECTIONS.T

# The upper lid and its lashes may hide the top of the pupil; the iris's edge is sure only at its sides.
_PUPIL_RAYS = np.minimum(1 + 0.5 * _DOWN, 1)
_IRIS_RAYS = np.clip(1.6 * np.abs(_RIGHT) - 0.3, np.where(_DOWN < 0, 0.05, 0.15), 1).astype(np.float32)


class Tones(NamedTuple):
    """Grey levels outwards through two nested circles."""

    core: float
    beside_core: float
    rim: float
    beyond: float

    @property
    def darkness(self) -> float:
        """How much of the whole rise lies between the core and the rim."""
        return (self.rim - self.core) / max(self.beyond - self.core, 1)

    @property
    def is_hole_in_glints(self) -> bool:
        """Whether the outer circle is the pupil, and the core only what a ring of lamps leaves dark in it."""
        return self.darkness < 0.35 and self.beside_core - self.rim > 0.5 * (self.rim - self.core)


def reduced_grey(pixels: Pixels, factor: int) -> Pixels:
    """Return the brightest channel, whichever that is, of the image reduced by a power of two.

    In visible light that channel also shows the pupil of a dark iris best.
    """
    for _ in range(factor.bit_length() - 1):
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    if pixels.ndim == 2:
        return pixels
    first, second, third = cv2.split(pixels)
    return cv2.max(cv2.max(first, second), third)


def _block_extent(centre: float, reach: float, length: int, block: int) -> tuple[int, int]:
    """At least two whole blocks, on a fixed grid, so that the reduced pixels do not depend on the guess."""
    blocks = length // block
    first = min(max(int((centre - reach) / block) - 1, 0), blocks - 2)
    last = min(max(int((centre + reach) / block) + 2, first + 2), blocks)
    return first * block, last * block


class Patch:
    """The grey pixels within `reach` of a pupil, at a scale that suits it. The image is at least 2 x 2."""

    def __init__(self, pixels: Pixels, pupil: Circle, reach: float) -> None:
        self._factor = 1
        while 2 * self._factor * _PATCH_RADIUS <= pupil.r and 4 * self._factor <= min(pixels.shape[:2]):
            self._factor *= 2
        left, right = _block_extent(pupil.x, reach, pixels.shape[1], self._factor)
        top, bottom = _block_extent(pupil.y, reach, pixels.shape[0], self._factor)
        self._grey = reduced_grey(pixels[top:bottom, left:right], self._factor)
        self._left, self._top = left + (self._factor - 1) / 2, top + (self._factor - 1) / 2

    def rays(self, circle: Circle, radii: Floats) -> Floats:
        """Return (RAYS, radii) samples around the circle's centre; `radii` are multiples of its own."""
        x, y = (circle.x - self._left) / self._factor, (circle.y - self._top) / self._factor
        return iris_search.unwrap(self._grey, x, y, circle.r / self._factor, _DIRECTIONS, radii)


class Search:
    """Circles from `low` to `high` times a guess's radius, up to `wander` of their own radius off centre."""

    def __init__(
        self, low: float, high: float, step: float, wander: float, rays: Array, slant_penalty: float
    ) -> None:
        self._low, self._step, self._rays, self._slant_penalty = low, step, rays, slant_penalty
        logs = math.log(low) + step * np.arange(-2, round(math.log(high / low) / step) + 2)
        self._samples = np.exp(logs).astype(np.float32)  # differences use up two at each end
        self.ratios = self._samples[2:-2]
        steps = round(wander / step)
        grid = np.mgrid[-steps : steps + 1, -steps : steps + 1].reshape(2, -1).T
        self.offsets = np.ascontiguousarray(step * grid[np.square(grid).sum(axis=1) <= steps**2], np.float32)
        x, y = self.offsets.T[..., None]
        distances = x * _RIGHT + y * _DOWN + np.sqrt(1 - (x * _DOWN - y * _RIGHT) ** 2)
        self._shifts = np.rint(np.log(distances) / step).astype(np.int32)

    def best(
        self, patch: Patch, guess: Circle, priors: Array | None = None, radius: float | None = None
    ) -> Circle | None:
        """Return the circle with most edge on both its sides; only those near `radius`, if it is given."""
        first, count = 0, len(self.ratios)
        if radius is not None:
            middle = round(math.log(radius / guess.r / self._low) / self._step)
            first, count = min(max(middle - _NEAR_BINS // 2, 0), count - _NEAR_BINS), _NEAR_BINS
        polar = patch.rays(guess, self._samples[first : first + count + 4])
        scores = iris_search.sum_along(
            iris_search.outward_edges(polar, self._rays, self._slant_penalty), self._shifts
        )
        if priors is not None:
            scores *= priors[:, first : first + count]
        peak = iris_search.soft_peak(scores, self.offsets, 0.87, 5.5 * self._step, 3)
        if peak is None:
            return None
        radius = guess.r * self._low * math.exp(self._step * (first + peak[2]))
        return Circle(guess.x + peak[0] * radius, guess.y + peak[1] * radius, radius)


_NEAR_BINS = 25
_PUPIL = Search(0.6, 1.6, 0.04, 0.32, _PUPIL_RAYS, slant_penalty=0.5)
_INNER = Search(0.17, 0.8, 0.05, 0.35, _PUPIL_RAYS, slant_penalty=0.5)
_IRIS = Search(1.15, MAX_IRIS_TO_PUPIL, 0.026, 0.18, _IRIS_RAYS, slant_penalty=0.25)


def _iris_priors() -> Floats:
    """An iris is nearly concentric with its pupil and some 2.5 times as wide, hardly ever under 1.4.

    The lids hide its top and bottom and pull the fit upwards, so its height leans more on the pupil's.
    """
    x, y = _IRIS.offsets.T[..., None]
    logs = np.log(_IRIS.ratios)
    sizes = np.clip((logs - 0.18) / 0.17, 0, 1) / (1 + 0.6 * (logs - math.log(2.5)) ** 2)
    return np.ascontiguousarray(sizes / (1 + 12 * x**2 + 25 * (y - 0.025) ** 2), np.float32)


_IRIS_PRIORS = _iris_priors()


def fit_pupil(patch: Patch, guess: Circle) -> Circle | None:
    """Return the dark disc near `guess`, starting again from each answer that moved far."""
    for _ in range(3):
        pupil = _PUPIL.best(patch, guess)
        if pupil is None or math.dist(pupil, guess) < 0.1 * pupil.r:
            break
        guess = pupil
    return pupil


def fit_inner_disc(patch: Patch, disc: Circle) -> Circle | None:
    """Return the best dark disc well inside `disc`."""
    return _INNER.best(patch, disc)


def fit_iris(patch: Patch, pupil: Circle, radius: float | None = None) -> Circle | None:
    """Return the iris's outer edge around `pupil`: of any size, or within a third of `radius`."""
    return _IRIS.best(patch, pupil, _IRIS_PRIORS, radius)


def fit_smaller_iris(patch: Patch, pupil: Circle, limit: float) -> Circle | None:
    """Return the best outer edge around `pupil` whose radius is under `limit`."""
    return _IRIS.best(patch, pupil, _IRIS_PRIORS * (_IRIS.ratios * pupil.r < limit))


_RING = np.exp(0.04 * np.arange(-9, 10)).astype(np.float32)
RING_REACH = float(_RING[-1])  # how far the evidence looks, in the circle's radii
_PUPIL_WITNESSES = np.clip(1.1 + 1.2 * _DOWN, 0.1, 1)
_PUPIL_WITNESSES /= _PUPIL_WITNESSES.sum()
_IRIS_WITNESSES = _IRIS_RAYS * np.clip(1 + 1.5 * _DOWN, 0.2, 1)
_IRIS_WITNESSES /= _IRIS_WITNESSES.sum()
_CORE = np.array([0.3, 0.5, 0.7], np.float32)
_PADDING = np.array([1.15, 1.22, 1.3], np.float32)
_BESIDE_CORE = np.array([1.35], np.float32)
_RIM_AND_BEYOND = np.array([0.88, 1.15], np.float32)

# A doubt is roughly the log-odds against an eye, plus a constant. A crisp pupil excuses a faint iris, but
# earns too little to make up for a missing one.


def pupil_doubt(patch: Patch, pupil: Circle) -> float:
    sharpness, roundness = iris_search.ring_evidence(patch.rays(pupil, _RING), _PUPIL_WITNESSES, noise=0.9)
    credit = min(25 * max(sharpness - 0.6, 0), 50 * max(roundness - 0.87, 0), 2.5)
    return 13.6 * max(0.6 - sharpness, 0) + 10.1 * max(0.87 - roundness, 0) - credit


def iris_doubt(patch: Patch, iris: Circle) -> float:
    sharpness, roundness = iris_search.ring_evidence(patch.rays(iris, _RING), _IRIS_WITNESSES, noise=0.3)
    return 16.7 * max(0.45 - sharpness, 0) + 17.4 * max(0.7 - roundness, 0)


def core_tones(patch: Patch, core: Circle, disc: Circle) -> Tones:
    """Return the grey levels from the middle of `core` to beyond the `disc` around it."""
    inside = np.sort(patch.rays(core, _CORE), axis=None)
    rings = np.hstack([patch.rays(core, _BESIDE_CORE), patch.rays(disc, _RIM_AND_BEYOND)])
    centre = float(inside[len(inside) * 3 // 10])  # below the glints
    return Tones(centre, *np.sort(rings, axis=0)[RAYS // 2].tolist())


def ends_in_padding(patch: Patch, circle: Circle) -> bool:
    """Say whether one flat grey lies beyond much of the circle, as where a camera masks its picture."""
    beyond = patch.rays(circle, _PADDING)
    flat = (np.ptp(beyond, axis=1) < 0.3) & (beyond[:, 0] < 245)  # white may be an overexposed sclera
    return bool(flat @ _IRIS_WITNESSES > 0.6)
