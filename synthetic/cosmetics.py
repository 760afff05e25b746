"""Makeup for testing, put on an adult's picture before it is aligned. It shares no code with training's."""

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._types import Array, Doubles, Pixels

_ALONG = np.linspace(-1, 1, 21)
_VIVID = ((190, 20, 40), (210, 30, 100), (140, 15, 45), (220, 40, 30), (115, 20, 80))
_DARK = ((20, 18, 20), (50, 30, 25), (50, 25, 70), (25, 35, 80))


def _mask(shape: tuple[int, ...], outlines: list[Array], blur: float) -> Array:
    """Outlines are complex numbers."""
    paths = [np.rint(8 * np.c_[outline.real, outline.imag]).astype(np.int32) for outline in outlines]
    mask = cv2.fillPoly(np.zeros(shape[:2], np.uint8), paths, 255, cv2.LINE_AA, 3)
    return cv2.GaussianBlur(mask / 255, (0, 0), blur)[..., None]


def _almond(middle: complex, half: complex, above: float, below: float) -> Array:
    arch = 1 - _ALONG**2
    return middle + half * np.r_[_ALONG - 1j * above * arch, (_ALONG + 1j * below * arch)[::-1]]


def _tinted(image: Pixels, mask: Array, colour: tuple[int, int, int], lightness: float) -> Pixels:
    """In CIELAB: the colour's hue, and only a share of its lightness."""
    own, given = (
        cv2.cvtColor(np.uint8(each), cv2.COLOR_RGB2Lab).astype(float) for each in (image, [[colour]])
    )
    return cv2.cvtColor(
        cv2.convertScaleAbs(own + mask * (given - own) * (lightness, 1, 1)), cv2.COLOR_Lab2RGB
    )


def with_lipstick(image: Pixels, landmarks: Doubles, rng: Generator) -> Pixels:
    left, right = landmarks[3:] @ (1, 1j)
    lips = _almond((left + right) / 2, (right - left) / 2, rng.uniform(0.22, 0.32), rng.uniform(0.36, 0.48))
    mask = _mask(image.shape, [lips], 0.02 * abs(right - left)) * rng.uniform(0.6, 0.85)
    return _tinted(image, mask, _VIVID[rng.integers(len(_VIVID))], 0.5)


def with_eye_makeup(image: Pixels, landmarks: Doubles, rng: Generator) -> Pixels:
    eyes = landmarks[:2] @ (1, 1j)
    across = eyes[1] - eyes[0]
    height, distance = rng.uniform(0.55, 0.8), abs(across)
    shadow = _mask(image.shape, [_almond(eye, 0.33 * across, height, 0.33) for eye in eyes], 0.03 * distance)
    opening = _mask(image.shape, [_almond(eye, 0.2 * across, 0.35, 0.25) for eye in eyes], 0.01 * distance)
    return _tinted(image, shadow * (1 - opening) * rng.uniform(0.6, 0.85), _DARK[rng.integers(len(_DARK))], 1)


def swapped(host: Pixels, donor: Pixels) -> Pixels:
    """Two aligned 96 x 96 crops: the host with the donor's eyes and lips, joined by Poisson blending."""
    cheeks = np.s_[44:62, 18:78]
    donor = cv2.convertScaleAbs(donor * (host[cheeks].mean(axis=(0, 1)) / donor[cheeks].mean(axis=(0, 1))))
    for left, top, right, bottom in ((5, 17, 45, 41), (51, 17, 91, 41), (20, 61, 76, 91)):
        patch, middle = donor[top:bottom, left:right], ((left + right) // 2, (top + bottom) // 2)
        host = cv2.seamlessClone(
            patch, host, np.full(patch.shape[:2], 255, np.uint8), middle, cv2.NORMAL_CLONE
        )
    return host
