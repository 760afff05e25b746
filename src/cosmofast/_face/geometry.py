"""A face's landmarks, its own coordinates, and the crop that they define."""

import functools
import math
from typing import NamedTuple, TypeAlias

import numpy as np

from .._imaging.resampling import box_around, sample_crop
from .._types import Affine, Box, Doubles, Pixels

Landmarks: TypeAlias = Doubles
"""(5, 2) as x, y in image pixels: eyes, nose tip, mouth corners; image-left first in each pair."""

# Face coordinates put the eyes at (-0.5, -0.5) and (0.5, -0.5) and the middle of the mouth at (0, 0.5).
# Pinning all three also undoes the squashing of crops that were resized to a square.
MEAN_FACE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.0, 0.05], [-0.42, 0.5], [0.42, 0.5]])
_FACE_AXES = np.array([[-1, -0.5, 0.25], [1, -0.5, 0.25], [0, 0, 0], [0, 0.5, 0.25], [0, 0.5, 0.25]])

BOX_SPAN = 2.4  # side of a conventional face box, brow to chin


def face_to_image(landmarks: Landmarks) -> Affine:
    """Return the (2, 3) affine map from face coordinates to image pixels."""
    return landmarks.T @ _FACE_AXES


def face_size(landmarks: Landmarks) -> float:
    """Return the face's scale in pixels: about the eye distance, but steadier when the head turns."""
    (a, b, _), (c, d, _) = face_to_image(landmarks).tolist()
    return math.sqrt((a * a + b * b + c * c + d * d) / 2)


def place_face(x: float, y: float, size: float, degrees: float = 0.0) -> Landmarks:
    """Return an average face centred on (x, y), with its eyes `size` apart, turned clockwise."""
    cos, sin = size * math.cos(math.radians(degrees)), size * math.sin(math.radians(degrees))
    placed: Landmarks = MEAN_FACE @ np.array([[cos, sin], [-sin, cos]]) + (x, y)
    return placed


@functools.lru_cache(maxsize=16)
def grid_to_face(side: int, span: float, drop: float = 0.0) -> Affine:
    step = span / side
    corner = (step - span) / 2
    return np.array([[step, 0, corner], [0, step, corner - drop], [0, 0, 1]])


class FaceCrop(NamedTuple):
    """A square in face coordinates, so that the eyes and the mouth fall in fixed places."""

    name: str
    span: float  # its side
    drop: float  # how far its centre lies above the origin

    def to_image(self, landmarks: Landmarks, size: int) -> Affine:
        return face_to_image(landmarks) @ grid_to_face(size, self.span, self.drop)

    def cut(self, image: Pixels, landmarks: Landmarks, size: int) -> Pixels:
        to_image = functools.partial(self.to_image, landmarks)
        return sample_crop(image, to_image, face_size(landmarks) * self.span, size)

    def box(self, landmarks: Landmarks, image_shape: tuple[int, ...]) -> Box:
        x, y = self.to_image(landmarks, 1)[:, 2].tolist()
        return box_around(x, y, face_size(landmarks) * BOX_SPAN / 2, image_shape)
