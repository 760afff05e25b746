"""Circles that are darker inside than outside: where they may be, and exactly where they are."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cosmofast._ext.iris_search import sum_along, vote_for_discs
from cosmofast.images import Pixels

RAYS = 64
STEP = 0.025
_ANGLES = (np.arange(RAYS) + 0.5) * (2 * np.pi / RAYS)
_COS, _SIN = np.cos(_ANGLES), np.sin(_ANGLES)
_SIDES = np.clip(1.6 * np.abs(_COS) - 0.3, 0.1, 1).astype(np.float32)
_RADII = np.array([3.2, 4, 5, 6.3], np.float32)


class Circle(NamedTuple):
    """A centre and a radius in pixels; (0, 0) is the middle of the top-left pixel."""

    x: float
    y: float
    r: float


def _halve(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
    return cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def _reduce(pixels: Pixels, factor: int) -> Pixels:
    for _ in range(factor.bit_length() - 1):
        pixels = _halve(pixels)
    if pixels.ndim == 3:
        return np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    return pixels


def dark_discs(pixels: Pixels) -> list[Circle]:
    """Return the likeliest dark discs, best first."""
    factor = 1
    while pixels.shape[0] * pixels.shape[1] > (200 * factor) ** 2 and min(pixels.shape[:2]) > 32 * factor:
        factor *= 2
    level = cv2.morphologyEx(_reduce(pixels, factor), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    level = cv2.normalize(level, level, 0, 255, cv2.NORM_MINMAX)
    found = []
    while min(level.shape) >= 12:
        smooth = cv2.GaussianBlur(level, (3, 3), 0)
        darkness = 1 - smooth.astype(np.float32) / 300
        for radius, votes in zip(_RADII.tolist(), vote_for_discs(smooth, _RADII, 20), strict=True):
            _, score, _, (x, y) = cv2.minMaxLoc(cv2.GaussianBlur(votes, (5, 5), 0) * darkness)
            disc = Circle((x + 0.5) * factor - 0.5, (y + 0.5) * factor - 0.5, radius * factor)
            found.append((score / radius, disc))
        level, factor = _halve(level), 2 * factor
    discs: list[Circle] = []
    for _, disc in sorted(found, reverse=True):
        if all(math.dist(disc, other) > 0.45 * max(disc.r, other.r) for other in discs):
            discs.append(disc)
    return discs


@functools.cache
def _curves(reach: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    grid = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    offsets = grid[(grid**2).sum(1) <= reach**2] * STEP
    u, v = offsets.T[..., None]
    distance = u * _COS + v * _SIN + np.sqrt(1 - (u * _SIN - v * _COS) ** 2)
    return offsets, np.rint(np.log(distance) / STEP).astype(np.int32)


def _edges(pixels: Pixels, around: Circle, low: float, high: float, blur: float) -> NDArray[Any]:
    factor = 1
    while 40 * factor < around.r * math.sqrt(low * high) and min(pixels.shape[:2]) > 16 * factor:
        factor *= 2
    radii = around.r * low * np.exp(STEP * np.arange(math.log(high / low) / STEP)) / factor
    xs = (np.outer(_COS, radii) + (around.x + 0.5) / factor - 0.5).astype(np.float32)
    ys = (np.outer(_SIN, radii) + (around.y + 0.5) / factor - 0.5).astype(np.float32)
    polar = cv2.remap(_reduce(pixels, factor), xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    smooth = cv2.GaussianBlur(cv2.medianBlur(polar, 3).astype(np.float32), (0, 0), blur, sigmaY=0.6)
    across, along = np.gradient(smooth)
    length = np.hypot(across / 2, along)
    edges: NDArray[Any] = np.maximum(along - np.abs(across) / 2, 0) / (length + 3 * np.median(length) + 0.3)
    return edges


def _search(edges: NDArray[Any], around: Circle, low: float, reach: int) -> tuple[Circle, float]:
    offsets, shifts = _curves(reach)
    sums = sum_along(edges, shifts) - 4 * np.hypot(*offsets.T)[:, None]
    curve, step = np.unravel_index(sums.argmax(), sums.shape)
    radius = around.r * low * math.exp(STEP * step)
    u, v = offsets[curve].tolist()
    return Circle(around.x + u * radius, around.y + v * radius, radius), float(sums[curve, step])


def fit_pupil(pixels: Pixels, seed: Circle) -> tuple[Circle, float]:
    """Return the pupil's edge near `seed`, and the share of it that the image supports."""
    circle, total = _search(_edges(pixels, seed, 0.6, 1.6, 1.0), seed, 0.6, 10)
    return circle, total / RAYS


def fit_limbus(pixels: Pixels, pupil: Circle) -> tuple[Circle, float]:
    """Return the iris's outer edge around `pupil`, and the share of it that the image supports."""
    circle, total = _search(_edges(pixels, pupil, 1.25, 5.5, 1.5) * _SIDES[:, None], pupil, 1.25, 6)
    return circle, total / float(_SIDES.sum())
