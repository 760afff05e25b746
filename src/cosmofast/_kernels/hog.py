"""Histograms of oriented gradients (Dalal and Triggs, 2005)."""

import functools
import math
import operator

import numpy as np
from numpy.typing import ArrayLike

from .._ext.build import WIDEST_LANES, kernels
from .._types import Array, Floats
from .arguments import real_images, unmasked, whole_number
from .threads import threads_for

MAX_ORIENTATIONS = 1024

_NORMS = dict(zip(("L1", "L1-sqrt", "L2", "L2-Hys"), kernels.BlockNorm, strict=True))
_NANOSECONDS_PER_VALUE = 1.5


def hog(
    image: ArrayLike,
    orientations: int = 9,
    pixels_per_cell: tuple[int, int] = (8, 8),
    cells_per_block: tuple[int, int] = (3, 3),
    block_norm: str = "L2-Hys",
    visualize: bool = False,
    transform_sqrt: bool = False,
    feature_vector: bool = True,
    *,
    channel_axis: int | None = None,
) -> Array | tuple[Array, Array]:
    """Compute histograms of oriented gradients: ``skimage.feature.hog``, to within single precision.

    Parameters
    ----------
    image : array of shape (..., H, W), or with a ``channel_axis``
        Of any real type. Leading axes are a batch.
    orientations : int
        The number of bins over half a circle.
    pixels_per_cell, cells_per_block : (int, int)
        Each as rows and columns.
    block_norm : {"L2-Hys", "L2", "L1", "L1-sqrt"}
        How each block is normalised.
    visualize : bool
        Also return a picture of the cells' histograms.
    transform_sqrt : bool
        Take the pixels' square roots first.
    feature_vector : bool
        Flatten each image's result.
    channel_axis : int, optional
        The axis of the channels. Each pixel takes the one in which its gradient is longest.

    Returns
    -------
    features : ndarray of shape (..., block rows, block columns, cell rows, cell columns, orientations)
        Or (..., values). It is float32 for a float32 or float16 image, and otherwise float64.
    picture : ndarray of shape (..., H, W)
        Only if ``visualize`` is true.

    Raises
    ------
    ValueError
        If the image is smaller than a block, is in colour without a ``channel_axis``, or a setting is out
        of range.

    References
    ----------
    N. Dalal and B. Triggs, "Histograms of oriented gradients for human detection", IEEE Conference on
    Computer Vision and Pattern Recognition, 2005.

    Examples
    --------
    >>> hog(np.zeros((10, 64, 64))).shape
    (10, 2916)
    """
    given = np.atleast_2d(unmasked(image))
    if given.dtype.kind == "c":
        raise ValueError("complex valued input is not supported")
    if channel_axis is None:
        images = real_images(given)[..., None]
    else:
        images = np.moveaxis(real_images(given, ("H", "W", "C")), channel_axis, -1)
    *batch, height, width, channels = images.shape
    bins = whole_number(orientations, "orientations", 1, MAX_ORIENTATIONS)
    cell, block = _pair(pixels_per_cell, "pixels_per_cell"), _pair(cells_per_block, "cells_per_block")
    rows, columns, count = height // cell[0], width // cell[1], math.prod(batch)
    if rows < block[0] or columns < block[1] or not channels:
        raise ValueError(
            "The input image is too small given the values of pixels_per_cell and cells_per_block. "
            f"It should have at least: {block[0] * cell[0]} rows and {block[1] * cell[1]} cols."
        )
    if block_norm not in _NORMS:
        raise ValueError(f"Selected block normalization method is invalid: use one of {', '.join(_NORMS)}")

    shape = rows - block[0] + 1, columns - block[1] + 1, *block, bins
    out = np.empty((count, shape[0], math.prod(shape[1:])), np.float32 if given.dtype.char in "ef" else float)
    cells = np.zeros(count * rows * columns * bins + WIDEST_LANES, np.float32)
    if count:
        stack, threads = images.reshape(count, height, -1), threads_for(images.size * _NANOSECONDS_PER_VALUE)
        edges = _edges(bins, images.dtype.kind != "f" and images.itemsize <= 2 and not transform_sqrt)
        kernels.hog(
            stack,
            channels,
            cell,
            block,
            edges,
            _NORMS[block_norm],
            transform_sqrt,
            cells,
            out,
            np.arctan2,
            threads,
        )
    features = out.reshape(*batch, *((math.prod(shape),) if feature_vector else shape))
    if not visualize:
        return features
    pictures = _draw(cells[:-WIDEST_LANES].reshape(count, rows, columns, bins), cell, height, width)
    return features, pictures.astype(out.dtype, copy=False).reshape(*batch, height, width)


def _pair(values: tuple[int, int], name: str) -> tuple[int, int]:
    rows, columns = map(operator.index, values)
    if min(rows, columns) < 1:
        raise ValueError(f"{name} must be two whole numbers from 1, not {values!r}")
    return rows, columns


@functools.lru_cache(maxsize=16)
def _edges(bins: int, is_whole: bool) -> Floats:
    """Gradients of small whole numbers often lie on an upright or diagonal edge, and their side is exact."""
    degrees = 180 / bins * np.arange(bins)
    directions, exact = (
        np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]),
        degrees % 45 == 0,
    )
    return np.concatenate(
        [*np.where(exact, np.rint(directions) + 0.0, directions), exact & is_whole], dtype=np.float32
    )


def _draw(cells: Floats, cell: tuple[int, int], height: int, width: int) -> Array:
    """A line through each cell for each bin, by Bresenham's rule, across that bin's gradients."""
    count, rows, columns, bins = cells.shape
    pictures, radius = np.zeros((count, height, width)), max(min(cell) // 2 - 1, 0)
    y, x = (np.arange(length) * side + side // 2 for length, side in zip((rows, columns), cell, strict=True))
    for index, angle in enumerate(np.pi * (np.arange(bins) + 0.5) / bins):
        down, across = radius * np.cos(angle), radius * np.sin(angle)
        top, bottom = ((y[:, None] + side * down).astype(int) for side in (-1, 1))
        left, right = ((x + side * across).astype(int) for side in (1, -1))
        steps = np.maximum(abs(bottom - top), abs(right - left))
        for step in range(steps.max() + 1):
            row, column = (
                start
                + np.sign(stop - start) * ((2 * abs(stop - start) * step + steps) // (2 * steps.clip(1)))
                for start, stop in ((top, bottom), (left, right))
            )
            drawn = step <= steps
            pictures[:, row[drawn], column[drawn]] += cells[:, drawn, index]
    return pictures
