"""Whether an eye can be judged: its focus, and the circles that a user gives for it."""

import math

import cv2
import numpy as np

from .._ext import iris_search
from .._imaging.colour import to_grey
from .._types import Circle, Circles, Eye, Pixels
from ..errors import Reason, Refusal
from .geometry import CROP_REACH

MAX_BLUR = 0.035  # beyond it a print's texture is gone, and a lens would pass for a bare eye
MIN_PUPIL_CONTRAST = 0.1

_ANGLES = np.radians(np.linspace(-10, 190, 20))
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
_STEP, _REACH = 0.012, 7  # iris radii, and steps to either side of the edge
_RADII = (_STEP * np.arange(2, 75)).astype(np.float32)
_RAYS, _AROUND = np.arange(len(_ANGLES))[:, None], np.arange(-_REACH, _REACH + 2)


def pupil_blur(grey: Pixels) -> float:
    """Return the blur of a `cut_iris` crop, as about a Gaussian's sigma in iris radii. Sharp is 0.01.

    The pupil's edge is sharp in life, so its width is the camera's blur.
    """
    middle, radius = (len(grey) - 1) / 2, len(grey) / 2 / CROP_REACH
    polar = iris_search.unwrap(grey, middle, middle, radius, _DIRECTIONS, _RADII)
    inner, outer = np.sort(polar[:, :20:2], axis=None), np.sort(polar[:, -12::3], axis=None)
    pupil, iris = inner[len(inner) // 10], outer[len(outer) // 2]
    # Glints lie inside the pupil's edge, so it is the last place where a ray is dark.
    dark = polar[:, -_REACH - 2 : _REACH - 1 : -1] < (pupil + iris) / 2
    near = polar[_RAYS, len(_RADII) - _REACH - 2 - dark.argmax(axis=1)[:, None] + _AROUND]
    widths = np.ptp(near, axis=1) / (np.abs(near[:, 1:] - near[:, :-1]).max(axis=1) + 1e-3)
    sigma = float(np.sort(widths)[len(widths) * 2 // 5]) * _STEP / math.sqrt(2 * math.pi)
    return math.sqrt(max(sigma**2 - (0.45 / radius) ** 2, 0.01**2))  # less the crop's own pixels


def checked_eye(circles: Circles, image_shape: tuple[int, ...]) -> Eye:
    try:
        pupil, outer = (Circle(*map(float, circle)) for circle in circles)
    except (TypeError, ValueError):
        raise ValueError(f"circles must be (pupil, iris), each (x, y, r), not {circles!r}") from None
    height, width = image_shape[:2]
    if not (0 <= outer.x < width and 0 <= outer.y < height and outer.r <= max(height, width)):
        raise Refusal(
            Reason.BAD_CIRCLES, f"the given iris {tuple(outer)} lies outside the {width} x {height} image"
        )
    if not (0 < pupil.r < outer.r and np.hypot(pupil.x - outer.x, pupil.y - outer.y) < outer.r):
        raise Refusal(
            Reason.BAD_CIRCLES, f"the given pupil {tuple(pupil)} does not lie inside the iris {tuple(outer)}"
        )
    return Eye(pupil, outer)


def check_pupil(pixels: Pixels, pupil: Circle, iris_radius: float) -> None:
    """Raise Unjudgeable if the circle is no darker, and no lighter, than the ring around it."""
    x, y, r = pupil
    reach = max(min(1.6 * r, iris_radius), 1.2 * r)
    rays = cv2.warpPolar(to_grey(pixels), (16, 32), (x, y), reach, cv2.WARP_FILL_OUTLIERS)
    edge = round(16 * r / reach)
    inside, outside = (float(np.median(part)) for part in (rays[:, :edge], rays[:, edge:]))
    if abs(outside - inside) <= MIN_PUPIL_CONTRAST * outside:
        raise Refusal(Reason.BAD_CIRCLES, "the given circles show no pupil")
