"""Ways in which another sensor, or another day, could change a picture of an eye.

Each takes a grey uint8 image, its circles as a (2, 3) array and a generator, and returns the first two.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._types import Array

Sample: TypeAlias = tuple[Array, Array]


def _bytes(image: Array) -> Array:
    return np.clip(image + 0.5, 0, 255).astype(np.uint8)


def _around(image: Array, circle: Array) -> tuple[Array, Array]:
    rows, columns = np.indices(image.shape, np.float32)
    x, y, radius = circle.tolist()
    return (columns - x) / radius, (rows - y) / radius


def _blend(under: Array, over: Array | float, depth: Array) -> Array:
    return under + np.clip(depth + 0.5, 0, 1) * (over - under.astype(np.float32))


def _tone(image: Array, circle: Array, low: float, high: float) -> float:
    """Return the median brightness between two distances from a circle's centre, beside it."""
    u, v = _around(image, circle)
    distance = np.hypot(u, v)
    return float(np.median(image[(low < distance) & (distance < high) & (np.abs(v) < np.abs(u))]))


def _place(
    image: Array, circles: Array, rng: Generator, radius: float, frame: tuple[int, int], border: int
) -> Sample:
    scale = radius / circles[1, 2]
    image = cv2.resize(
        image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    circles = (circles + np.array([0.5, 0.5, 0])) * scale - (0.5, 0.5, 0)
    move = np.rint(rng.uniform(1.3 * radius, np.subtract(frame, 1.3 * radius)) - circles[1, :2])
    grey = int(rng.choice([0, 128, 128, 255]))
    placed = cv2.warpAffine(image, np.c_[np.eye(2), move], frame, borderMode=border, borderValue=grey)
    return placed, circles + np.append(move, 0)


def small(image: Array, circles: Array, rng: Generator) -> Sample:
    return _place(image, circles, rng, rng.uniform(45, 75), (640, 480), cv2.BORDER_REPLICATE)


def bordered(image: Array, circles: Array, rng: Generator) -> Sample:
    return _place(image, circles, rng, rng.uniform(75, 150), (640, 480), cv2.BORDER_CONSTANT)


def masked(image: Array, circles: Array, rng: Generator) -> Sample:
    """Keep only a disc around a dim iris, and paint the rest grey."""
    image, circles = _place(image, circles, rng, rng.uniform(70, 120), (640, 480), cv2.BORDER_REPLICATE)
    outside = np.hypot(*_around(image, circles[1])) > rng.uniform(1.6, 2.4)
    return _bytes(np.where(outside, 128, image * (100 / np.percentile(image, 90)))), circles


def large(image: Array, circles: Array, rng: Generator) -> Sample:
    return _place(image, circles, rng, rng.uniform(110, 330), (1280, 960), cv2.BORDER_REPLICATE)


def gamma(image: Array, circles: Array, rng: Generator) -> Sample:
    return _bytes(255 * (image / image.max()) ** rng.choice([0.5, 2.0])), circles


def faint(image: Array, circles: Array, rng: Generator) -> Sample:
    span = rng.uniform(35, 70) / np.percentile(image, 99)
    return _bytes(image * span + rng.uniform(0, 100) + rng.normal(0, 1, image.shape)), circles


def defocused(image: Array, circles: Array, rng: Generator) -> Sample:
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.02, 0.045) * circles[1, 2]), circles


def noisy(image: Array, circles: Array, rng: Generator) -> Sample:
    return _bytes(image + rng.normal(0, rng.uniform(0.03, 0.08) * np.median(image), image.shape)), circles


def tilted(image: Array, circles: Array, rng: Generator) -> Sample:
    turn = cv2.getRotationMatrix2D(circles[1, :2].tolist(), rng.choice([-1, 1]) * rng.uniform(10, 25), 1)
    turned = cv2.warpAffine(image, turn, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    return turned, np.c_[circles[:, :2] @ turn[:, :2].T + turn[:, 2], circles[:, 2]]


def other_pupil(image: Array, circles: Array, rng: Generator, share: float | None = None) -> Sample:
    """Narrow the pupil to about a fifth of the iris, or widen it to two thirds; or make it this `share`."""
    (x, y, old), radius = circles[0].tolist(), circles[1, 2]
    new = (share or rng.choice([0.2, 0.66]) * rng.uniform(0.9, 1.1)) * radius
    u, v = _around(image, np.array([x, y, 1]))
    distance = np.hypot(u, v) + 1e-3
    stretch = np.interp(distance, [0, new, 0.88 * radius, 1e4], [0, old, 0.88 * radius, 1e4]) / distance
    columns, rows = np.array([x + u * stretch, y + v * stretch], np.float32)
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR), np.array([(x, y, new), circles[1]])


def glancing(image: Array, circles: Array, rng: Generator) -> Sample:
    """Turn the eye aside: both circles narrow, and the pupil moves within the iris."""
    squeeze, move = rng.uniform(0.88, 0.96), rng.uniform(-0.1, 0.1) * circles[1, 2]
    rows, columns = np.indices(image.shape, np.float32)
    x, y, radius = circles[1].tolist()
    columns = x + (columns - x) / squeeze
    columns -= move * np.clip((1 - np.hypot(columns - x, rows - y) / radius) / 0.45, 0, 1)
    turned = cv2.remap(image, columns.astype(np.float32), rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    circles = circles * (1, 1, squeeze**0.7)
    circles[0, 0] = x + (circles[0, 0] + move - x) * squeeze
    return turned, circles


def captioned(image: Array, circles: Array, rng: Generator) -> Sample:
    image, circles = bordered(image, circles, rng)
    for row in (30, 465, int(rng.integers(60, 440))):
        ink = int(rng.choice([0, 255]))
        cv2.putText(image, "ID 0806 OD 09:30 Q=98", (10, row), cv2.FONT_HERSHEY_SIMPLEX, 0.9, ink, 2)
    return image, circles


def glinting(image: Array, circles: Array, rng: Generator) -> Sample:
    u, v = _around(image, circles[1])
    for x, y in rng.normal(0, 0.35, (3, 2)):
        image = _blend(image, 255, (rng.uniform(0.05, 0.13) - np.hypot(u - x, v - y)) / 0.04)
    return _bytes(image), circles


def _lower_lid(image: Array, circles: Array, rng: Generator, reach: float) -> Array:
    """Draw an upper lid, with eyeliner and lashes, down to `reach` pupil radii below the pupil's centre."""
    x, y, radius = circles[1].tolist()
    u, v = _around(image, circles[1])
    lid, arch = (circles[0, 1] - y + reach * circles[0, 2]) / radius, 0.15 if reach < 0 else -0.1
    ink, depth = float(np.percentile(image, 1)), lid + arch * u**2 - v
    lined = _blend(image, ink, depth / 0.04)
    image = _blend(lined, float(np.percentile(image, 75)), (depth - rng.uniform(0.05, 0.25)) / 0.06)
    for along in rng.uniform(-1.5, 1.5, 40):
        root = np.array([along, lid + arch * along**2])
        tip = root + rng.uniform(0.05, 0.35) * np.array([0.5 * along + rng.normal(0, 0.2), 1])
        cv2.line(image, *(np.rint(end * radius + (x, y)).astype(int).tolist() for end in (root, tip)), ink)
    return _bytes(cv2.GaussianBlur(image, (0, 0), 0.8))


def half_closed(image: Array, circles: Array, rng: Generator) -> Sample:
    return _lower_lid(image, circles, rng, -rng.uniform(0.5, 1.1)), circles


def closed(image: Array, circles: Array, rng: Generator) -> Array:
    """Hide the whole pupil: this one is not to be located."""
    return _lower_lid(image, circles, rng, rng.uniform(1, 2))


def turned(image: Array) -> Array:
    """By 50 degrees to one side: this one is not to be judged."""
    return cv2.resize(image, None, fx=np.cos(np.radians(50)), fy=1, interpolation=cv2.INTER_AREA)


def cut_off(image: Array, circles: Array, side: int) -> Array:
    """Lose a quarter of the iris's area beyond the left, top, right or bottom edge: nor is this one."""
    x, y, radius = circles[1]
    left, top, right, bottom = np.rint((x, y, x, y) + 0.404 * radius * np.array([-1, -1, 1, 1])).astype(int)
    return (image[:, left:], image[top:], image[:, :right], image[:bottom])[side]


def ringed(image: Array, circles: Array, rng: Generator) -> Sample:
    """Print a lens whose clear middle, darker than the print or lighter, could pass for the pupil."""
    u, v = _around(image, circles[1])
    distance, inner = np.hypot(u, v), max(rng.uniform(0.5, 0.65), circles[0, 2] / circles[1, 2] + 0.08)
    iris, sclera = _tone(image, circles[1], 0.7, 0.9), _tone(image, circles[1], 1.1, 1.3)
    ink = rng.uniform(0.35, 0.7) * iris if rng.random() < 0.5 else iris + 0.6 * max(sclera - iris, 10)
    dots = cv2.GaussianBlur(rng.standard_normal(image.shape, np.float32), (0, 0), 0.012 * circles[1, 2])
    ink = _blend(ink + 0.1 * iris * np.sign(dots), 0.7 * min(ink, iris), (distance - 0.92) / 0.03)
    lids = np.minimum(v + 0.7 - 0.15 * u**2, 0.9 - 0.15 * u**2 - v)
    return _bytes(
        _blend(image, ink, np.minimum.reduce([distance - inner, 1 - distance, lids]) / 0.02)
    ), circles


def coloured(image: Array, circles: Array, rng: Generator) -> Sample:
    """Imitate visible light: a brown or blue iris, much darker than the sclera, with a window in it."""
    u, v = _around(image, circles[1])
    grey = image * (190 / _tone(image, circles[1], 1.1, 1.3))
    tint = np.array([(0.45, 0.28, 0.18), (0.3, 0.2, 0.15), (0.45, 0.58, 0.7)][rng.integers(3)])
    inside = np.minimum.reduce([1 - np.hypot(u, v), v + 0.75 - 0.15 * u**2, 0.9 - 0.15 * u**2 - v]) / 0.06
    colour = _blend(grey[..., None] * (1, 0.85, 0.75), grey[..., None] * tint, inside[..., None])
    x, y = rng.uniform(-0.4, 0.4, 2)
    window = (0.12 - np.maximum(np.abs(u - x), np.abs(v - y))) / 0.03
    return _bytes(_blend(colour, 220, window[..., None]) + rng.normal(0, 1.5, colour.shape)), circles


VARIANTS: dict[str, Callable[[Array, Array, Generator], Sample]] = {
    variant.__name__: variant
    for variant in (
        *(small, bordered, masked, large, gamma, faint, defocused, noisy),
        *(tilted, other_pupil, glancing, captioned, glinting, half_closed, ringed, coloured),
    )
}
