"""The types that several floors share."""

import os
from collections.abc import Sequence
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Hashes: TypeAlias = NDArray[np.uint64]

Pixels: TypeAlias = NDArray[Any]
"""uint8, (H, W, 3) RGB or (H, W) grey. OpenCV's stubs do not carry the element type."""

Affine: TypeAlias = tuple[float, ...]
"""The six numbers of a (2, 3) map from one grid's x and y to another's, row by row."""

Box: TypeAlias = tuple[int, int, int, int]
"""x, y, width and height."""

Circles: TypeAlias = Sequence[Sequence[float]]
"""A user's (pupil, iris), each (x, y, r), not yet checked."""

Label: TypeAlias = str | int | float | bool
FilePath: TypeAlias = str | os.PathLike[str]
ImageFile: TypeAlias = FilePath | bytes | bytearray | memoryview | IO[bytes]


class Circle(NamedTuple):
    """A centre and a radius in pixels; (0, 0) is the middle of the top-left pixel.

    Attributes
    ----------
    x, y : float
        The centre, from the left and from the top.
    r : float
        The radius.
    """

    x: float
    y: float
    r: float


class Eye(NamedTuple):
    """The two edges of an iris.

    Attributes
    ----------
    pupil, iris : Circle
        The inner edge and the outer.
    """

    pupil: Circle
    iris: Circle
