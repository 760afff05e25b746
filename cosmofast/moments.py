"""Colour moments (Stricker and Orengo, 1995) of overlapping blocks."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._ext import kernels
from .arguments import real_images
from .blocks import block_grid
from .threads import threads_for

_NANOSECONDS_PER_VALUE = 0.3


def color_moments(
    images: ArrayLike, grid: tuple[int, int] = (3, 3), overlap: int = 15
) -> NDArray[np.float64]:
    """Mean, standard deviation and skewness of each block: (..., H, W, C) -> (..., blocks, C, 3).

    Skewness is the signed cube root of the third central moment, and 0 on a flat block. Blocks run
    row by row (see `cosmofast.blocks.block_bounds`). A NaN or an infinity spoils only the blocks
    and the channel that hold it.

    Examples
    --------
    >>> color_moments(np.full((60, 60, 3), 7))[0, 0]
    array([7., 0., 0.])
    """
    images = real_images(images, ("H", "W", "C"))
    height, width, channels = images.shape[-3:]
    blocks = block_grid(height, width, grid, overlap)
    out = np.empty((*images.shape[:-3], blocks.block_count, channels, 3))
    if images.size:
        threads = threads_for(images.size * _NANOSECONDS_PER_VALUE)
        kernels.color_moments(images.reshape(-1, height, width * channels), channels, blocks, out, threads)
        third = out.reshape(-1)[2::3]
        np.cbrt(third, out=third)  # NumPy's is vectorised, and the C library's is not
    return out
