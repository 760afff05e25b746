"""Drawing on an aligned face what the makeup sets seldom show, and a model must not take for makeup.

A face is (S, S, 3) RGB or (S, S, 1) grey, in levels from 0 to 255; a mask is (S, S, 1), from 0 to 1.
"""

import math

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .._types import Floats
from .features import CROP_SIZE, SKIN

EYE_X, EYE_Y, MOUTH_Y = 23, 29, 75  # x counts from the middle of the crop, to either side

_Y, _X = np.mgrid[:CROP_SIZE, :CROP_SIZE, :1].astype(np.float32)[:2]
_X -= (CROP_SIZE - 1) / 2
_DARKEST_SKIN = np.array([0.5, 0.4, 0.36], np.float32)  # as a share of light skin's levels


def ovals(x: float, y: float, half_width: float, half_height: float, hardness: float = 3) -> Floats:
    """The mask of a soft oval and its mirror image."""
    radii = cv2.magnitude((np.abs(_X) - x) / half_width, (_Y - y) / half_height).reshape(_X.shape)
    return np.clip((1 - radii) * hardness, 0, 1)


_EYES, _TEETH = ovals(EYE_X, EYE_Y, 10, 4, 2), ovals(0, MOUTH_Y, 16, 6)
_BESIDE_LIPS = 1 - ovals(0, MOUTH_Y + 1, 22, 9, 4)


def darken_skin(face: Floats, rng: Generator) -> Floats:
    """Unlike dim light, pigment spares the eyes, the teeth and the highlights."""
    skin = np.median(face[SKIN][::2, ::2], axis=(0, 1)) + 1
    red, blue = ((face[..., [plane]] + 1) / skin[plane] for plane in (0, -1))
    pale, iris = np.clip((blue / red - 1.03) * 6, 0, 1), np.clip((0.55 - red) * 4, 0, 1)
    spared = np.maximum(_EYES * np.maximum(pale, iris), _TEETH * pale)
    highlights = np.maximum(blue - 1.03, 0) * skin[-1]
    kept = _DARKEST_SKIN[: face.shape[2]] ** rng.uniform(0.3, 1)
    darkened: Floats = face * kept + 0.7 * (face * spared + highlights) * (1 - kept)
    return darkened


def thicken_brows(face: Floats, rng: Generator) -> Floats:
    thick = cv2.erode(face, np.ones((rng.integers(2, 5),) * 2)).reshape(face.shape)
    return _paint(face, thick * rng.uniform(0.7, 1), ovals(EYE_X, rng.uniform(13, 17), 22, 8))


def draw_beard(face: Floats, rng: Generator) -> Floats:
    area = ovals(0, rng.uniform(80, 90), rng.uniform(25, 55), rng.uniform(22, 30)) * _BESIDE_LIPS
    hairs = _strands(24, 64, 0.3, rng)
    tone = float(face.mean()) * 0.5 * rng.random() ** 2
    return _paint(face, tone, np.clip(area * hairs * rng.uniform(0.2, 0.8), 0, 1))


def draw_glasses(face: Floats, rng: Generator) -> Floats:
    width, height, y, line = rng.integers((16, 10, 29, 1), (21, 16, 35, 4)).tolist()
    x = CROP_SIZE // 2 - EYE_X - 2
    angles = np.linspace(0, 2 * np.pi, 24)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rim = np.sign(circle) * np.abs(circle) ** rng.uniform(0.4, 1) * (width, height) + (x, y)
    bridge, arm = [(x + width, y - 4), (CROP_SIZE // 2, y - 5)], [(0, y - 5), (x - width, y - 4)]
    half = np.zeros(face.shape[:2], np.uint8)
    cv2.polylines(
        half, [np.array(path, np.int32) for path in (rim, bridge, arm)], False, 255, line, cv2.LINE_AA
    )
    frame = np.maximum(half, half[:, ::-1]).astype(np.float32)[..., None] / 255
    return _paint(face, 150 * rng.random() ** 3, frame * rng.uniform(0.5, 1))


def cover_edge(face: Floats, rng: Generator) -> Floats:
    """Hair, a hat or the background, reaching in from above or from one side."""
    angle = rng.uniform(-0.3, math.pi + 0.3)
    beyond = _X * math.cos(angle) - (_Y - 50) * math.sin(angle) - rng.uniform(32, 46)
    tint = np.exp(rng.normal((0.1, 0, -0.1), 0.2))[: face.shape[2]]
    paint = 255 * rng.random() ** 2 * tint * _strands(4, 40, 0.25, rng)
    return _paint(face, paint, np.clip(beyond / rng.uniform(2, 8), 0, 1))


def draw_border(face: Floats, rng: Generator) -> Floats:
    """The straight edges of a tight crop that was pasted on a plain ground."""
    left, right, top, bottom = rng.integers((14, 8, 10, 10)) * (rng.random(4) < 0.7)
    inside = np.s_[top : CROP_SIZE - bottom, left : CROP_SIZE - right]
    ground = np.empty_like(face)
    ground[:] = rng.uniform(0, 255) + rng.normal(0, 20, face.shape[2])
    ground[inside] = face[inside]
    return ground


def _strands(rows: int, columns: int, depth: float, rng: Generator) -> Floats:
    noise = cv2.resize(rng.standard_normal((rows, columns), np.float32), (CROP_SIZE, CROP_SIZE))
    return np.asarray(1 + depth * noise[..., None], np.float32)


def _paint(face: Floats, paint: NDArray[np.floating] | float, mask: NDArray[np.floating]) -> Floats:
    return np.asarray(face + (paint - face) * mask, np.float32)
