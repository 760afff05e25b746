"""A face's landmarks, its own coordinates, and the crop that they define. Plain floats are the quickest."""

import math
from typing import NamedTuple, TypeAlias

from .._types import Affine

Landmarks: TypeAlias = tuple[float, ...]
"""x and y in image pixels of the eyes, nose tip and mouth corners; image-left first in each pair."""

# Face coordinates put the eyes at (-0.5, -0.5) and (0.5, -0.5) and the middle of the mouth at (0, 0.5).
# Pinning all three also undoes the squashing of crops that were resized to a square.
MEAN_FACE = (-0.5, -0.5, 0.5, -0.5, 0.0, 0.05, -0.42, 0.5, 0.42, 0.5)
BOX_SPAN = 2.4  # side of a conventional face box, brow to chin


def face_to_image(landmarks: Landmarks) -> Affine:
    x0, y0, x1, y1, _, _, x3, y3, x4, y4 = landmarks
    return (
        *(x1 - x0, (x3 + x4 - x0 - x1) / 2, (x0 + x1 + x3 + x4) / 4),
        *(y1 - y0, (y3 + y4 - y0 - y1) / 2, (y0 + y1 + y3 + y4) / 4),
    )


def face_size(to_image: Affine) -> float:
    """Return the face's scale in pixels: about the eye distance, but steadier when the head turns."""
    a, b, _, c, d, _ = to_image
    return math.sqrt((a * a + b * b + c * c + d * d) / 2)


def place_face(x: float, y: float, size: float) -> Landmarks:
    """Return an average upright face centred on (x, y), with its eyes `size` apart."""
    return tuple([size * value + origin for value, origin in zip(MEAN_FACE, (x, y) * 5, strict=True)])


class FaceCrop(NamedTuple):
    """A square in face coordinates, so that the eyes and the mouth fall in fixed places."""

    name: str
    span: float  # its side
    drop: float  # how far its centre lies above the origin

    def to_image(self, face_to_image: Affine, size: int) -> Affine:
        a, b, x, c, d, y = face_to_image
        step = self.span / size
        left = (step - self.span) / 2
        top = left - self.drop
        return a * step, b * step, a * left + b * top + x, c * step, d * step, c * left + d * top + y
