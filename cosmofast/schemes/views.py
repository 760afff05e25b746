"""What the default scheme asks of a modality's features."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class View(NamedTuple):
    """One family of features, on a grid of cells over one part of the crop."""

    values: NDArray[np.floating]  # (rows, columns, depth)
    box: tuple[int, int, int, int]  # left, top, right, bottom of the grid, in the crop's pixels
    weight: float = 1.0  # its share of the variance that the head sees, whatever its length
    mirrored: bool = False  # the values are the sum over the box and over its mirror image
    ring: tuple[float, float] | None = None  # radii about the crop's middle, if it reads only between them


class Features(Protocol):
    """A module that describes the crops of one modality."""

    CROP_SIZE: int

    def describe(self, crop: NDArray[np.uint8]) -> list[View]:
        """Finite views of a (S, S, 3) RGB or (S, S) grey crop; only their values depend on its content."""


def joined(views: list[View]) -> NDArray[np.float32]:
    return np.concatenate([view.values.ravel() for view in views], dtype=np.float32)
