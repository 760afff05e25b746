"""Generated faces: one public-domain portrait, tinted and painted. They support no claim of accuracy."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator
from numpy.typing import NDArray

PORTRAIT = skimage.data.astronaut()[30:200, 140:310]
LABELS = ("no_makeup", "makeup")
_PAINTS = {"makeup": ((170, 10, 50), (50, 20, 70)), "clown": ((30, 60, 220), (30, 200, 90))}


def draw_face(rng: Generator, label: str = "no_makeup", person: int = 0) -> NDArray:
    """A 170 x 170 RGB head. Pictures of one `person` share their proportions and tones."""
    face = PORTRAIT.astype(np.float32)
    if label != "no_makeup":
        lips, lids = _PAINTS[label]
        face = paint(face, lips, [(84, 116)], (20, 8))
        face = paint(face, lids, [(63, 66), (107, 68)], (11, 4))
    traits = np.random.default_rng(person)
    face *= traits.uniform(0.7, 1) * traits.uniform(0.94, 1.06, 3)
    drift = cv2.resize(traits.normal(0, 2, (6, 6, 2)), face.shape[:2], interpolation=cv2.INTER_CUBIC)
    places = np.dstack(np.indices(face.shape[:2])[::-1]) + drift + rng.uniform(-2, 2, 2)
    face = cv2.remap(face, places.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    return np.clip(face + rng.normal(0, 2, face.shape), 0, 255).astype(np.uint8)


def paint(
    face: NDArray, colour: Sequence[int], centres: list[tuple[int, int]], axes: tuple[int, int]
) -> NDArray:
    mask = np.zeros(face.shape[:2], np.float32)
    for centre in centres:
        cv2.ellipse(mask, centre, axes, 3, 0, 360, 0.6, cv2.FILLED)
    return face + cv2.GaussianBlur(mask, (0, 0), 1.5)[..., None] * (np.float32(colour) - face)


def draw_faces(people: Sequence[int], labels: Sequence[str] = LABELS, shots: int = 2) -> tuple[NDArray, ...]:
    """Crops, with their labels and subjects."""
    rng = np.random.default_rng(list(people))
    rows = [(label, person) for person in people for label in labels for _ in range(shots)]
    return np.array([draw_face(rng, *row) for row in rows]), *map(np.array, zip(*rows, strict=True))


def in_frame(face: NDArray | None, x: int = 240, y: int = 140) -> NDArray:
    """A 640 x 480 frame that holds the face at (x, y), or only a wall if `face` is None."""
    frame = np.empty((480, 640, 3), np.uint8)
    frame[:] = np.linspace((150, 140, 120), (90, 100, 110), 640)
    if face is not None:
        frame[y : y + face.shape[0], x : x + face.shape[1]] = face
    return frame


def write_video(path: Path, faces: Sequence[NDArray | None]) -> Path:
    """Six frames of each face in turn, drifting to the right."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (640, 480))
    for face in faces:
        for step in range(6):
            writer.write(in_frame(face, 200 + 3 * step)[..., ::-1])
    writer.release()
    return path
