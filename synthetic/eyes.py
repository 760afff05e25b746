"""Synthetic near-infrared eyes. They exercise the code and support no claim of accuracy."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

LENSES = ("none", "soft", "textured")


def draw_eye(
    rng: Generator,
    lens: str = "none",
    shape: tuple[int, int] = (480, 640),
    person: int | None = None,
    *,
    radius: float | None = None,
    opening: float | None = None,
) -> tuple[NDArray, NDArray]:
    """Return a uint8 picture of one eye, and its true circles: the pupil and the iris, each (x, y, r).

    Eyes of one `person` (an integer) share their iris pattern and tones. `radius` is the iris's, in pixels;
    `opening` is the upper lid's height above the iris's centre, in iris radii, and -1 closes the eye.
    """
    if lens not in LENSES:
        raise ValueError(f"lens must be one of {LENSES}, not {lens!r}")
    traits = np.random.default_rng(rng.integers(2**32) if person is None else person)
    height, width = shape
    radius = radius or rng.uniform(0.2, 0.26) * min(shape)
    opening = rng.uniform(0.75, 1.05) if opening is None else opening
    x, y = (side / 2 + rng.uniform(-0.4, 0.4) * max(side / 2 - 1.4 * radius, 0) for side in (width, height))
    off_x, off_y = rng.uniform(-0.04, 0.04, 2) * radius
    pupil_x, pupil_y, pupil_r = x + off_x, y + off_y, rng.uniform(0.3, 0.45) * radius
    circles = np.array([(pupil_x, pupil_y, pupil_r), (x, y, radius)])

    rows, columns = np.indices(shape, np.float32)
    u, v = (columns - np.float32(x)) / np.float32(radius), (rows - np.float32(y)) / np.float32(radius)
    distance, turn = np.hypot(u, v), np.arctan2(v, u) / np.float32(2 * np.pi) + 0.5
    iris_tone, sclera_tone, skin_tone = traits.uniform((85, 165, 140), (115, 195, 175)).tolist()
    iris = iris_tone + 6 * _pattern(traits, turn, distance, 70, 6) * np.clip(1.3 - distance, 0, 1)
    image = _blend(np.full(shape, sclera_tone, np.float32), iris, (1 - distance) / 0.08)
    if lens == "textured":
        ink = np.where(_pattern(rng, turn, distance, 130, 26) > 0, iris_tone - 50, iris_tone + 30)
        ink = _blend(ink, iris_tone - 45, (distance - 0.92) / 0.03)
        image = _blend(image, ink, np.minimum(distance - 0.55, 1 - distance) / 0.02)
    if lens != "none":
        rim = (distance - rng.uniform(1.16, 1.24)) / 0.014
        image += 22 * np.exp(-((rim + 2) ** 2)) - 40 * np.exp(-(rim**2))
    from_pupil = np.hypot(columns - pupil_x, rows - pupil_y)
    image = _blend(image, rng.uniform(10, 30), (pupil_r - from_pupil) / 2)
    glint = np.hypot(u - rng.uniform(-0.15, 0.15), v - rng.uniform(-0.1, 0.15))
    image = _blend(image, 255, (0.05 - glint) / 0.02)
    image = _add_lids(rng, image, u, v, circles[1], opening, skin_tone)
    image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.005, 0.009) * radius) * rng.uniform(0.85, 1.15)
    return np.clip(image + 2 * rng.standard_normal(shape, np.float32), 0, 255).astype(np.uint8), circles


def _blend(under: NDArray, over: NDArray | float, depth: NDArray) -> NDArray:
    """Show `over` where `depth` is above a half, and `under` where it is below minus a half."""
    return (under + np.clip(depth + 0.5, 0, 1) * (over - under)).astype(np.float32)


def _pattern(rng: Generator, turn: NDArray, distance: NDArray, around: int, outwards: int) -> NDArray:
    noise = rng.standard_normal((outwards, around), np.float32)
    return cv2.remap(noise, turn * around, distance * outwards, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)


def _add_lids(
    rng: Generator, image: NDArray, u: NDArray, v: NDArray, iris: NDArray, opening: float, skin_tone: float
) -> NDArray:
    corner = rng.uniform(2.0, 2.4)
    arch = 1 - (u / corner) ** 2
    inside = np.minimum(v + opening * arch, rng.uniform(0.85, 1) * arch - v)
    inside[arch < 0] = -1
    skin = skin_tone + 4 * cv2.resize(rng.standard_normal((12, 16), np.float32), image.shape[::-1])
    skin -= 70 * np.exp(-(((v + opening * arch + 0.04) / 0.06) ** 2)) * (arch > 0)
    image = _blend(skin, image, inside / 0.03)
    for along in rng.uniform(-0.85, 0.85, 50):
        root = np.array([along * corner, -opening * (1 - along**2)])
        tip = root + rng.uniform(0.1, 0.35) * np.array(
            [along + rng.normal(0, 0.3), rng.choice([-1, -1, 0.5])]
        )
        start, end = (np.rint(point * iris[2] + iris[:2]).astype(int).tolist() for point in (root, tip))
        cv2.line(image, start, end, 45, max(round(iris[2] / 70), 1))
    return image
