"""Colour moments (Stricker and Orengo, 1995) of overlapping blocks."""

import numpy as np
from numpy.typing import ArrayLike

from .._ext.build import kernels
from .._types import Doubles
from .arguments import mask_stack, real_images
from .grid import block_grid
from .threads import threads_for

_NANOSECONDS_PER_VALUE = 0.3


def color_moments(
    images: ArrayLike, grid: tuple[int, int] = (3, 3), overlap: int = 15, *, mask: ArrayLike | None = None
) -> Doubles:
    """Compute the mean, standard deviation and skewness of each block and channel.

    A NaN or an infinity spoils only the blocks and the channel that hold it.

    Parameters
    ----------
    images : array of shape (..., H, W, C)
        Of any real type. Leading axes are a batch.
    grid : (int, int)
        The rows and columns of blocks. They run row by row; see `cosmofast.blocks.block_bounds`.
    overlap : int
        The pixels that neighbouring blocks share.
    mask : array of shape (..., H, W), optional
        Use only the pixels where it is true. One may serve a whole batch. A block with none gets NaN.

    Returns
    -------
    float64 ndarray of shape (..., blocks, C, 3)
        Skewness is the signed cube root of the third central moment, and 0 on a flat block.

    Raises
    ------
    ValueError
        If the grid or the mask does not fit, or the array has masked values.
    TypeError
        If the pixels are not real numbers.

    References
    ----------
    M. Stricker and M. Orengo, "Similarity of color images", Proceedings of SPIE 2420, 1995.

    Examples
    --------
    >>> color_moments(np.full((60, 60, 3), 7))[0, 0]
    array([7., 0., 0.])
    """
    images = real_images(images, ("H", "W", "C"))
    height, width, channels = images.shape[-3:]
    blocks = block_grid(height, width, grid, overlap)
    masks = None if mask is None else mask_stack(mask, images.shape[:-1])
    out = np.empty((*images.shape[:-3], blocks.block_count, channels, 3))
    if images.size:
        threads = threads_for(images.size * _NANOSECONDS_PER_VALUE)
        flat = out.ravel()
        kernels.color_moments(
            images.reshape(-1, height, width * channels), masks, channels, blocks, flat, threads
        )
        third = flat[2::3]
        np.cbrt(third, out=third)  # NumPy's is vectorised, and the C library's is not
    return out
