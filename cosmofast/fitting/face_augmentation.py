"""The same face as another camera, under another light, might have shown it."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

COPIES = 4
RIDGE = 1.0


def augment(crop: NDArray[np.uint8], rng: Generator) -> NDArray[np.uint8]:
    size = len(crop)
    warp = cv2.getRotationMatrix2D((size / 2, size / 2), rng.normal(0, 1), np.exp(rng.normal(0, 0.015)))
    warp[:, 2] = warp[:, 2] + rng.normal(0, 0.5, 2)
    moved = cv2.warpAffine(crop, warp, (size, size), borderMode=cv2.BORDER_REPLICATE)
    curve = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.15)) * 255 * rng.uniform(0.6, 1.1)
    return np.asarray(cv2.LUT(moved, np.clip(curve + 0.5, 0, 255).astype(np.uint8)), np.uint8)
