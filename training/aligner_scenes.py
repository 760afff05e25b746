"""Grey training scenes for the face aligner: faces in varied surroundings and light, and non-faces."""

from __future__ import annotations

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator
from sklearn.datasets import load_sample_images

from cosmofast._face.geometry import Landmarks, face_size, face_to_image
from cosmofast._types import Pixels

MIRRORED_ORDER = [1, 0, 2, 4, 3]
# scikit-image's other photographs are left out, so that the tests can use them as unseen non-faces.
PHOTOGRAPHS = ("brick", "coffee", "coins", "grass", "gravel", "hubble_deep_field", "page", "rocket")


def to_grey(image: Pixels, rng: Generator) -> Pixels:
    """Mix the channels at random, as a colour cast or another sensor would."""
    return image if image.ndim == 2 else cv2.transform(image, rng.dirichlet((2, 4, 1))[None])


def stock_photographs() -> list[Pixels]:
    """Return the photographs without people that ship with scikit-image and scikit-learn."""
    photographs = [getattr(skimage.data, name)() for name in PHOTOGRAPHS]
    return [*photographs, *skimage.data.stereo_motorcycle()[:2], *load_sample_images().images]


def _smooth_noise(side: int, cells: int, rng: Generator) -> Pixels:
    return cv2.resize(
        rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )


def _random_view(image: Pixels, side: int, least: float, rng: Generator, tilt: float = 180) -> Pixels:
    height, width = image.shape[:2]
    extent = int(min(height, width) * least ** rng.random())
    top, left = rng.integers(height - extent + 1), rng.integers(width - extent + 1)
    skip = max(1, extent // (2 * side))
    view = cv2.resize(image[top : top + extent : skip, left : left + extent : skip], (2 * side, 2 * side))
    view = cv2.resize(to_grey(view, rng), (side, side), interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(-tilt, tilt), 1)
    view = cv2.warpAffine(view, turn, (side, side), borderMode=cv2.BORDER_REFLECT)
    return cv2.flip(view, 1) if rng.random() < 0.5 else view


def background(photographs: list[Pixels], side: int, rng: Generator) -> Pixels:
    """Return part of a photograph, noise of some grain, or overlapping shapes."""
    kind = rng.random()
    if kind < 0.6:
        return _random_view(photographs[rng.integers(len(photographs))], side, 0.12, rng)
    if kind < 0.8:
        noise = _smooth_noise(side, int(2 * (side / 2) ** rng.random()), rng)
        return np.clip(rng.uniform(30, 220) + rng.uniform(0, 70) * noise, 0, 255).astype(np.uint8)
    canvas = np.full((side, side), rng.integers(256), np.uint8)
    for _ in range(rng.integers(25)):
        box = (rng.uniform(0, side, 2).tolist(), (side * 0.03 ** rng.random(2)).tolist(), rng.uniform(0, 180))
        cv2.ellipse(canvas, box, int(rng.integers(256)), int(rng.choice([-1, -1, 1, 2])))
    return canvas


def degrade(scene: Pixels, rng: Generator) -> Pixels:
    """Vary tone (dark skin and dim light included), shading, focus and noise."""
    side = len(scene)
    values = cv2.LUT(scene, (np.linspace(0, 1, 256) ** np.exp(rng.normal(0.1, 0.4))).astype(np.float32))
    values *= np.exp(_smooth_noise(side, int(rng.integers(2, 6)), rng) * rng.uniform(0, 0.35))
    if rng.random() < 0.3:
        values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.5, 2.0))
    gain = 280 * 0.15 ** (rng.random() ** 2)
    values = values * gain + rng.uniform(0, 0.3) * max(255 - gain, 0)
    if rng.random() < 0.4:
        values += rng.standard_normal(values.shape, np.float32) * rng.uniform(0, 4)
    return np.clip(values, 0, 255).astype(np.uint8)


def _accessorise(face: Pixels, landmarks: Landmarks, rng: Generator) -> Pixels:
    """Draw glasses, a beard, or something in front of the face; the sets have few of any."""
    to_image, size = face_to_image(landmarks), face_size(landmarks)

    def oval(canvas: Pixels, x: float, y: float, width: float, height: float, tone: int, line: int) -> None:
        angle = np.degrees(np.arctan2(to_image[1, 0], to_image[0, 0]))
        cv2.ellipse(
            canvas, ((to_image @ (x, y, 1)).tolist(), (width * size, height * size), angle), tone, line
        )

    drawn = face.copy()
    if rng.random() < 0.15:
        width, height, drop = rng.uniform(0.75, 0.95), rng.uniform(0.45, 0.8), rng.uniform(-0.5, -0.38)
        tone, line = int(255 * rng.random() ** 3), 1 + int(size * rng.uniform(0, 0.09))
        for x in (-0.52, 0.52):
            oval(drawn, x, drop, width, height, tone, line)
        oval(drawn, 0, drop - 0.1, 0.25, 0.02, tone, line)
    if rng.random() < 0.12:
        mask = np.zeros_like(face)
        oval(mask, 0, 0.75, rng.uniform(1, 2.2), rng.uniform(0.9, 1.2), int(rng.integers(100, 240)), -1)
        oval(mask, 0, 0.53, 0.75, 0.25, 0, -1)
        hair = np.clip(rng.normal(200 * rng.random() ** 3, 20, face.shape), 0, 255).astype(np.uint8)
        drawn = _blend(hair, drawn, cv2.GaussianBlur(mask, (0, 0), 0.05 * size))
    if rng.random() < 0.1:
        (x, y), (width, height) = rng.uniform(-1, 1, 2), rng.uniform(0.1, 0.7, 2)
        oval(drawn, x, y, width, height, int(rng.integers(256)), -1)
    return drawn


def _blend(front: Pixels, back: Pixels, mask: Pixels) -> Pixels:
    weight = mask.astype(np.float32) / 255
    return cv2.blendLinear(front, back, weight, 1 - weight)


def face_scene(
    image: Pixels, landmarks: Landmarks, photographs: list[Pixels], rng: Generator
) -> tuple[Pixels, Landmarks]:
    """Return a face as a bare crop or set against a background, and its landmarks there."""
    side = int(rng.uniform(48, 100))
    face = cv2.resize(to_grey(image, rng), (side, side), interpolation=cv2.INTER_AREA)
    landmarks = (landmarks + 0.5) * side / image.shape[1::-1] - 0.5
    if rng.random() < 0.5:
        face, landmarks = cv2.flip(face, 1), (landmarks * (-1, 1) + (side - 1, 0))[MIRRORED_ORDER]
    face = _accessorise(face, landmarks, rng)
    if rng.random() < 0.35:
        trim = int(rng.uniform(0, 0.1) * side)
        return degrade(face[trim : side - trim, trim : side - trim], rng), landmarks - trim
    pad = side // 2
    border = int(rng.choice([cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT]))
    face = cv2.copyMakeBorder(face, pad, pad, pad, pad, border)
    mask = np.zeros_like(face)
    if rng.random() < 0.3:
        mask[pad:-pad, pad:-pad] = 255
    else:  # a head: taller than the crop, which stops at the brow
        axes = (side * rng.uniform(0.9, 1.3), side * rng.uniform(1.15, 1.7))
        cv2.ellipse(mask, ((pad + side / 2, pad + side * 0.45), axes, 0), 255, -1)
        mask = cv2.blur(mask, (int(rng.integers(1, 10)),) * 2)
    return degrade(_blend(face, background(photographs, len(face), rng), mask), rng), landmarks + pad


def other_scene(
    photographs: list[Pixels], others: list[Pixels], faces: list[Pixels], rng: Generator
) -> Pixels:
    """Return something that is no face: a background, one of `others`, or a small part of a face."""
    kind, side = rng.random(), 96
    if kind < 0.15 and others:
        scene = _random_view(others[rng.integers(len(others))], side, 0.5, rng, tilt=20)
    elif kind < 0.25:
        face = faces[rng.integers(len(faces))]
        part = len(face) // 2
        top, left = rng.integers(part, size=2)
        scene = _random_view(face[top : top + part, left : left + part], side, 0.7, rng, tilt=20)
    elif kind < 0.32:
        scene = cv2.flip(_random_view(faces[rng.integers(len(faces))], side, 0.9, rng, tilt=50), 0)
    else:
        scene = background(photographs, side, rng)
    return degrade(scene, rng)
