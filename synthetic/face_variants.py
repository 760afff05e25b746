"""A face crop as other lights, cameras and framings would show it.

These change the picture before it is aligned, and share no code with the copies that training makes.
"""

from collections.abc import Callable

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator

from cosmofast._face.geometry import face_size, face_to_image
from cosmofast._face.modality import FACE_2
from cosmofast._imaging.frames import Frame
from cosmofast._types import Pixels

FRAME = (640, 480)
_WALLS = [
    cv2.resize(skimage.data.immunohistochemistry(), FRAME),
    cv2.resize(skimage.data.chelsea()[:, 380:], FRAME),
]


def _lit(*gains: float) -> Callable[[Pixels], Pixels]:
    return lambda image: cv2.transform(image, np.diag(gains))


def _darker_skin(image: Pixels) -> Pixels:
    """A brown tone curve that spares the whites. It is no substitute for photos of dark skin."""
    curves = np.linspace(0, 1, 256)[:, None] ** (1.7, 2.0, 2.1) * (170, 160, 155)
    return cv2.LUT(image, np.rint(curves).astype(np.uint8)[None])


def _side_light(image: Pixels) -> Pixels:
    return cv2.convertScaleAbs(image * np.linspace(0.4, 1.1, image.shape[1])[:, None])


def _jpeg(image: Pixels) -> Pixels:
    stored = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 25])[1]
    return cv2.cvtColor(cv2.imdecode(stored, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def _tight(image: Pixels) -> Pixels:
    axes = face_to_image(FACE_2.aligner.align_centre(Frame(image)).landmarks)
    (x, y), half = axes[2::3], 0.95 * face_size(axes)
    left, top = max(int(x - half), 0), max(int(y - half), 0)
    return np.ascontiguousarray(image[top : int(y + half), left : int(x + half)])


def _loose(image: Pixels) -> Pixels:
    return cv2.copyMakeBorder(image, *[len(image) // 3] * 4, cv2.BORDER_CONSTANT, value=(110, 110, 110))


VARIANTS: dict[str, Callable[[Pixels], Pixels]] = {
    "warm light": _lit(1, 0.8, 0.55),
    "cold light": _lit(0.7, 0.87, 1.1),
    "dim light": _lit(0.3, 0.3, 0.3),
    "side light": _side_light,
    "darker skin": _darker_skin,
    "blur": lambda image: cv2.GaussianBlur(image, (0, 0), 0.012 * len(image)),
    "JPEG quality 25": _jpeg,
    "64 pixels wide": lambda image: cv2.resize(image, (64, 64), interpolation=cv2.INTER_AREA),
    "tight framing": _tight,
    "loose framing": _loose,
}


def in_frame(image: Pixels, rng: Generator) -> Pixels:
    """The crop 130 to 320 pixels wide and tilted by up to 10 degrees, on a plain or a patterned wall."""
    plain = np.full((*FRAME[::-1], 3), rng.integers(30, 226) + rng.integers(-30, 30, 3), np.uint8)
    frame = plain if rng.random() < 0.5 else _WALLS[rng.integers(len(_WALLS))].copy()
    side, middle = rng.uniform(130, 320), np.array(image.shape[1::-1]) / 2
    warp = cv2.getRotationMatrix2D(middle.tolist(), rng.uniform(-10, 10), side / len(image))
    warp[:, 2] += rng.uniform(0.6 * side, np.subtract(FRAME, 0.6 * side)) - middle
    return cv2.warpAffine(image, warp, FRAME, frame, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
