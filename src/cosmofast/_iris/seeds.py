"""Where a pupil may be: the dark discs of every size in a small copy of the image."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from .._ext import iris_search
from .._types import Circle, Pixels
from .circles import reduced_grey

_MAX_PIXELS = 200 * 200
_RADII = np.array([3.2, 4, 5, 6.3], np.float32)  # one octave; halving the image gives the next
_GLINT = np.ones((7, 7), np.uint8)
_LIFT_SHADOWS = (255 * ((np.arange(256) + 4) / 259) ** 0.6).astype(np.uint8)
_DARKNESS = np.linspace(1, 0.5, 256, dtype=np.float32)


def dark_discs(pixels: Pixels, count: int) -> list[Circle]:
    """Return at most `count` different dark discs, the likeliest first."""
    discs: list[Circle] = []
    for _, disc in sorted(_scored_discs(pixels), reverse=True):
        if all(math.dist(disc, other) > 0.45 * max(disc.r, other.r) for other in discs):
            discs.append(disc)
            if len(discs) == count:
                break
    return discs


def _scored_discs(pixels: Pixels) -> Iterator[tuple[float, Circle]]:
    height, width = pixels.shape[:2]
    factor = 1
    while height * width > _MAX_PIXELS * factor**2 and min(height, width) >= 2 * factor:
        factor *= 2
    level = _even_tones(cv2.morphologyEx(reduced_grey(pixels, factor), cv2.MORPH_OPEN, _GLINT))
    while min(level.shape) >= 12:
        smooth: Pixels = cv2.GaussianBlur(level, (3, 3), 0)
        darkness = cv2.LUT(smooth, _DARKNESS)
        for radius, votes in zip(_RADII.tolist(), iris_search.vote_for_discs(smooth, _RADII), strict=True):
            scores = cv2.GaussianBlur(votes, (3, 3), 0) * darkness
            for _ in range(2):
                y, x = divmod(int(scores.argmax()), scores.shape[1])
                disc = Circle((x + 0.5) * factor - 0.5, (y + 0.5) * factor - 0.5, radius * factor)
                yield float(scores[y, x]) / (radius**0.5 * factor**0.1), disc
                scores[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4] = 0
        level, factor = reduced_grey(level, 2), 2 * factor


def _even_tones(grey: Pixels) -> Pixels:
    """Give every sensor about the same contrast, also where a white border sets the range."""
    stretched = cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX)
    return cv2.LUT(cv2.addWeighted(stretched, 0.5, cv2.equalizeHist(stretched), 0.5, 0), _LIFT_SHADOWS)
