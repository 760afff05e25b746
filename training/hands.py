"""Real hands, cut from the photos of EgoHands, to paste over faces."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._types import Doubles, Floats

TRAINING, TEST = slice(10), slice(10, None)  # of the photos
MIN_AREA = 3000  # pixels


def read_hands(folder: Path, photos: slice) -> list[Floats]:
    """Each is RGB and then its opacity, scaled to an area of 70 x 70 pixels."""
    hands = []
    for path in sorted(folder.glob("rgb/*.jpg"))[photos]:
        photo = cv2.imread(str(path))[..., ::-1]
        mask = cv2.imread(str(folder / "mask" / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE) > 127
        _, parts, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
        for part, (x, y, width, height, area) in enumerate(boxes):
            if part and area > MIN_AREA:
                hand = np.dstack([photo, parts == part])[y : y + height, x : x + width].astype(np.float32)
                zoom = 70 / area**0.5
                hands.append(cv2.resize(hand, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    return hands


def place_hand(
    hand: Floats, shape: tuple[int, ...], middle: Doubles, side: float, rng: Generator
) -> tuple[Floats, Floats]:
    """Its colours and its opacity in a picture, turned at random, with the area of a square of this side."""
    hand = cv2.flip(hand, 1) if rng.random() < 0.5 else hand
    depths = cv2.distanceTransform(np.pad(hand[..., 3] > 0.5, 1).astype(np.uint8), cv2.DIST_L2, 3)
    palm = np.unravel_index(depths.argmax(), depths.shape)[::-1]
    warp = cv2.getRotationMatrix2D(tuple(map(float, palm)), rng.uniform(0, 360), side / 70)
    warp[:, 2] += middle - palm
    placed = cv2.warpAffine(hand, warp, shape[1::-1])
    return placed[..., :3], placed[..., 3]
