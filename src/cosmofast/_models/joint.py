"""The default scheme: one head over all the views of a crop."""

from collections.abc import Mapping

import cv2
import numpy as np

from .._ext.build import kernels
from .._imaging.colour import black_crop
from .._modality import Modality, View, joined
from .._types import Array, Doubles, Floats, Pixels
from .arrays import checked
from .hidden_layer import HiddenLayer
from .scheme import Scheme


class JointFeatures:
    """A modality's views, joined end to end."""

    def __init__(self, modality: Modality) -> None:
        self.name, self.crop_size, self.views, self._row = modality.descriptor

    def __call__(self, crop: Pixels) -> Floats:
        return self._row(crop)

    def column_names(self, planes: int) -> list[str]:
        return [
            f"{view.name}_row{row}_column{column}_{depth}"
            for view in self.views(black_crop(self.crop_size, planes))
            for row, column, depth in np.ndindex(view.values.shape)
        ]


class JointHead:
    """Margins are `weights @ (features - centre) + biases`, plus `gains` times any hidden layer's lead."""

    def __init__(self, arrays: Mapping[str, Array], modality: Modality, planes: int, classes: int) -> None:
        self._features = JointFeatures(modality)
        length = len(self._features(black_crop(self._features.crop_size, planes)))
        self.arrays = {
            "centre": checked(arrays, "centre", (length,), np.float32),
            "weights": checked(arrays, "weights", (classes, length), np.float32),
            "biases": checked(arrays, "biases", (classes,), np.float32),
        }
        self._hidden = HiddenLayer(arrays, length) if arrays.keys() - self.arrays.keys() else None
        self.regions = self._hidden.regions if self._hidden else ()
        if self._hidden:
            self.arrays |= {"gains": checked(arrays, "gains", (classes,), np.float32), **self._hidden.arrays}

    def outputs(self, crop: Pixels) -> list[float]:
        return self.outputs_of(self._features(crop))

    def outputs_of(self, row: Floats) -> list[float]:
        arrays, margins = self.arrays, self.arrays["biases"].astype(np.float64)
        kernels.linear_margins(arrays["weights"], arrays["centre"], row, margins)
        outputs: list[float] = margins.tolist()
        if self._hidden is None:
            return outputs
        lead, regions = self._hidden(row - arrays["centre"])
        return [
            each + gain * lead for each, gain in zip(outputs, arrays["gains"].tolist(), strict=True)
        ] + regions

    def evidence(self, crop: Pixels, weights: Doubles) -> Doubles:
        """How far each pixel's surroundings moved `weights @ margins` from that of the average crop.

        The map sums to that move. A mirrored view's part is shared equally between its two sides.
        """
        views = self._features.views(crop)
        centred = joined(views) - self.arrays["centre"]
        terms = (weights[:, None] * self.arrays["weights"]).sum(axis=0) * centred
        if self._hidden:
            terms += weights @ self.arrays["gains"] * self._hidden.terms(centred)
        evidence = np.zeros(crop.shape[:2])
        starts = np.cumsum([view.values.size for view in views])[:-1]
        for view, view_terms in zip(views, np.split(terms, starts), strict=True):
            left, top, right, bottom = view.bounds
            spread = _spread(view_terms.reshape(view.values.shape).sum(axis=2), view, len(crop))
            sides = (evidence, evidence[:, ::-1]) if view.mirrored else (evidence,)
            for side in sides:
                side[top:bottom, left:right] += spread / len(sides)
        return evidence


def _spread(cells: Array, view: View, size: int) -> Array:
    """Share the cells' total among the pixels of the view's bounds."""
    left, top, right, bottom = view.bounds
    read = np.ones((bottom - top, right - left), bool)
    if view.ring:
        radii = np.hypot(*(np.mgrid[top:bottom, left:right] - (size - 1) / 2))
        read = (view.ring[0] <= radii) & (radii <= view.ring[1])
    spread: Array = cv2.resize(cells, read.shape[::-1]) * read * (cells.size / read.sum())
    spread += read * ((cells.sum() - spread.sum()) / read.sum())
    return spread


JOINT = Scheme("joint", JointFeatures, JointHead)
