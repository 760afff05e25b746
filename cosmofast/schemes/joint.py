"""The default scheme: one linear head over all the views of a crop."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from . import face_features, iris_features
from .arrays import checked
from .views import Features, View, joined

FEATURES: dict[str, Features] = {"face": face_features, "iris": iris_features}


def joint_features(crop: NDArray[np.uint8], modality: str) -> NDArray[np.float32]:
    """The row of features that the head sees, for a crop of `JointHead.crop_size(modality)`."""
    return joined(FEATURES[modality].describe(crop))


class JointHead:
    """Margins are `weights @ (features - centre) + biases`."""

    scheme = "joint"

    @staticmethod
    def crop_size(modality: str) -> int:
        return FEATURES[modality].CROP_SIZE

    def __init__(self, arrays: Mapping[str, NDArray[Any]], modality: str, planes: int, classes: int) -> None:
        self._modality = modality
        size = self.crop_size(modality)
        length = len(self._features(np.zeros((size, size, 3) if planes == 3 else (size, size), np.uint8)))
        self.arrays = {
            "centre": checked(arrays, "centre", (length,), np.float32),
            "weights": checked(arrays, "weights", (classes, length), np.float32),
            "biases": checked(arrays, "biases", (classes,), np.float32),
        }

    def _features(self, crop: NDArray[np.uint8]) -> NDArray[np.float32]:
        return joint_features(crop, self._modality)

    def margins(self, crop: NDArray[np.uint8]) -> NDArray[np.float64]:
        """One margin for each class; the largest names the label."""
        # Not a matrix product, whose rounding depends on how many threads BLAS has.
        terms = self.arrays["weights"] * (self._features(crop) - self.arrays["centre"])
        margins: NDArray[np.float64] = terms.sum(axis=1, dtype=np.float64) + self.arrays["biases"]
        return margins

    def evidence(self, crop: NDArray[np.uint8], weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far each pixel's surroundings moved `weights @ margins` from that of the average crop.

        The map sums to that move. A mirrored view's part is shared equally between its two sides.
        """
        views = FEATURES[self._modality].describe(crop)
        terms = (weights[:, None] * self.arrays["weights"]).sum(axis=0) * (
            joined(views) - self.arrays["centre"]
        )
        evidence = np.zeros(crop.shape[:2])
        starts = np.cumsum([view.values.size for view in views])[:-1]
        for view, view_terms in zip(views, np.split(terms, starts), strict=True):
            left, top, right, bottom = view.box
            spread = _spread(view_terms.reshape(view.values.shape).sum(axis=2), view, len(crop))
            sides = (evidence, evidence[:, ::-1]) if view.mirrored else (evidence,)
            for side in sides:
                side[top:bottom, left:right] += spread / len(sides)
        return evidence


def _spread(cells: NDArray[Any], view: View, size: int) -> NDArray[Any]:
    """Share the cells' total among the pixels of the view's box."""
    left, top, right, bottom = view.box
    read = np.ones((bottom - top, right - left), bool)
    if view.ring:
        radii = np.hypot(*(np.mgrid[top:bottom, left:right] - (size - 1) / 2))
        read = (view.ring[0] <= radii) & (radii <= view.ring[1])
    spread: NDArray[Any] = cv2.resize(cells, read.shape[::-1]) * read * (cells.size / read.sum())
    spread += read * ((cells.sum() - spread.sum()) / read.sum())
    return spread
