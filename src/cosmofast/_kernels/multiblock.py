"""Multi-block local binary patterns (Zhang, Chu, Xiang, Liao and Li, 2007)."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._ext.build import kernels
from .arguments import KERNEL_TYPES, real_images
from .threads import threads_for

_NANOSECONDS_PER_CODE = 30


def multiblock_lbp(
    int_image: ArrayLike, r: ArrayLike, c: ArrayLike, width: ArrayLike, height: ArrayLike
) -> int | NDArray[np.uint8]:
    """Compare the sums of eight blocks with that of the one amid them: ``skimage.feature.multiblock_lbp``.

    Parameters
    ----------
    int_image : array of shape (..., H, W)
        An integral image. As in scikit-image, its values are rounded to float32. Leading axes are a batch.
    r, c : int or integer array
        The top left corner of the 3 x 3 blocks.
    width, height : int or integer array
        Of each block. The four are broadcast together, so one call can give a whole map of codes.

    Returns
    -------
    int, or uint8 ndarray of shape (..., places)
        The top left block has the highest bit, and the others follow clockwise.

    Raises
    ------
    ValueError
        If some blocks do not lie in the image.
    TypeError
        If a place is no whole number.

    References
    ----------
    L. Zhang, R. Chu, S. Xiang, S. Liao and S. Z. Li, "Face detection based on multi-block LBP
    representation", International Conference on Biometrics, 2007.

    Examples
    --------
    >>> integral = np.arange(36).reshape(6, 6).cumsum(axis=0).cumsum(axis=1)
    >>> multiblock_lbp(integral, 0, 0, 2, 2)
    30
    >>> multiblock_lbp(integral, *np.ogrid[:4, :4], 1, 1).shape
    (4, 4)
    """
    # Scripts call it for each pixel, so the usual case is checked as cheaply as can be.
    if type(int_image) is np.ndarray and int_image.ndim == 2 and int_image.dtype in KERNEL_TYPES:
        code = kernels.multiblock_code(int_image, r, c, width, height)
        if code >= 0:
            return code
    images, given = real_images(int_image), [np.asarray(each) for each in (r, c, width, height)]
    if any(each.dtype.kind not in "iu" for each in given):
        raise TypeError("r, c, width and height must be whole numbers")
    places = np.stack(np.broadcast_arrays(*given), axis=-1, dtype=np.int64)
    codes, listed = np.empty((*images.shape[:-2], *places.shape[:-1]), np.uint8), places.reshape(-1, 4)
    if codes.size:
        stack = images.reshape(math.prod(images.shape[:-2]), *images.shape[-2:])
        threads = threads_for(codes.size * _NANOSECONDS_PER_CODE)
        if (
            misfit := kernels.multiblock_codes(stack, np.ascontiguousarray(listed), codes.ravel(), threads)
        ) >= 0:
            raise ValueError(
                "the 3 x 3 blocks of r={}, c={}, width={}, height={} ".format(*listed[misfit])
                + f"do not lie in an image of the shape {images.shape[-2:]}"
            )
    return codes if codes.ndim else int(codes)
