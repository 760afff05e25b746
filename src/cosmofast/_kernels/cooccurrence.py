"""Grey-level co-occurrence matrices and their properties (Haralick, Shanmugam and Dinstein, 1973)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._ext.build import kernels
from .._types import Array, Doubles
from .arguments import mask_stack, real_images, unmasked, whole_number
from .threads import should_share_images, threads_for

MAX_LEVELS = 2**16 - 1

_PROPERTIES = {"ASM" if each.name == "ASM" else each.name.lower(): each for each in kernels.Property}
_NANOSECONDS_PER_PAIR, _NANOSECONDS_PER_ENTRY = 0.5, 0.2


def graycomatrix(
    image: ArrayLike,
    distances: ArrayLike,
    angles: ArrayLike,
    levels: int | None = None,
    symmetric: bool = False,
    normed: bool = False,
    *,
    mask: ArrayLike | None = None,
) -> Array:
    """Count the pairs of grey levels at some offsets: ``skimage.feature.graycomatrix``, count for count.

    Parameters
    ----------
    image : integer array of shape (..., H, W)
        With values from 0 to below ``levels``. Leading axes are a batch.
    distances, angles : sequence of float
        In pixels and in radians. Each distance is taken at each angle.
    levels : int, optional
        By default 256, for 8-bit images only.
    symmetric : bool
        Count each pair in both orders.
    normed : bool
        Divide each matrix by its sum.
    mask : array of shape (..., H, W), optional
        Count a pair only if this is true at both its pixels; the others may hold any value. One mask may
        serve a whole batch.

    Returns
    -------
    ndarray of shape (..., levels, levels, distances, angles)
        Of uint32, or if it is ``normed`` of float64.

    Raises
    ------
    ValueError
        If the image is empty, of floats or in colour, a value is out of range, or the mask does not fit.

    References
    ----------
    R. M. Haralick, K. Shanmugam and I. Dinstein, "Textural features for image classification", IEEE
    Transactions on Systems, Man, and Cybernetics 3(6), 1973.

    Examples
    --------
    >>> graycomatrix([[0, 0, 1], [1, 1, 1]], [1], [0], levels=2)[..., 0, 0]
    array([[1, 1],
           [0, 2]], dtype=uint32)
    """
    images = real_images(image)
    lengths, turns = _numbers(distances, "distances"), _numbers(angles, "angles")
    *batch, height, width = images.shape
    if not height * width:
        raise ValueError("The parameter `image` cannot be an empty array")
    if images.dtype.kind == "f":
        raise ValueError(
            "Float images are not supported by graycomatrix. Convert the image to an unsigned integer type."
        )
    if levels is None and images.dtype.char not in "bB":
        raise ValueError(
            "The levels argument is required for data types other than uint8. "
            "The resulting matrix will be at least levels ** 2 in size."
        )
    levels = 256 if levels is None else whole_number(levels, "levels", 1, MAX_LEVELS)
    masks = None if mask is None else mask_stack(mask, images.shape)
    stack = _checked_levels(images.reshape(-1, height, width), masks, levels)

    entries, pairs = levels * levels * len(lengths) * len(turns), images.size * len(lengths) * len(turns)
    nanoseconds = pairs * _NANOSECONDS_PER_PAIR
    threads = threads_for(nanoseconds)
    # Each thread that shares an image needs a matrix of its own.
    share = pairs > 4 * threads * entries * len(stack) and should_share_images(
        len(stack), threads, nanoseconds
    )
    in_place = not (symmetric or normed or share) and masks is None
    out = (np.zeros if in_place else np.empty)(
        (len(stack), levels, entries // levels), float if normed else np.uint32
    )
    if len(stack):
        kernels.graycomatrix(stack, lengths, turns, levels, symmetric, normed, in_place, out, threads, share)
    return out.reshape(*batch, levels, levels, len(lengths), len(turns))


def _numbers(values: ArrayLike, name: str) -> Doubles:
    numbers = np.asarray(values, float, "C")
    if not numbers.size:
        raise ValueError(f"The parameter `{name}` cannot be an empty array")
    if numbers.ndim != 1:
        raise ValueError(f"The parameter `{name}` must be a 1-dimensional array")
    if not math.isfinite(sum(numbers.tolist())):
        raise ValueError(f"{name} must be finite, not {values!r}")
    return numbers


def _checked_levels(images: Array, masks: Array | None, levels: int) -> Array:
    """Contiguous uint8 or uint16, in which a masked pixel has the level `levels`."""
    counted = images if masks is None else images[masks]
    if images.dtype.kind == "i" and counted.min(initial=0) < 0:
        raise ValueError("Negative-valued images are not supported.")
    if (images.itemsize > 1 or levels < 256) and int(counted.max(initial=0)) >= levels:
        raise ValueError(
            "The maximum grayscale value in the image should be smaller than the number of levels."
        )
    if masks is not None:
        return np.ascontiguousarray(np.where(masks, images.astype(np.uint16), np.uint16(levels)))
    return np.ascontiguousarray(images, np.uint8 if levels <= 256 or images.itemsize == 1 else np.uint16)


def graycoprops(P: ArrayLike, prop: str = "contrast") -> Doubles:
    """Compute a texture property of co-occurrence matrices: ``skimage.feature.graycoprops``.

    Parameters
    ----------
    P : array of shape (..., levels, levels, distances, angles)
        From `graycomatrix`. Each matrix is first divided by its sum. Leading axes are a batch.
    prop : str
        One of "contrast", "dissimilarity", "homogeneity", "ASM", "energy", "correlation", "mean",
        "variance", "std" and "entropy".

    Returns
    -------
    float64 ndarray of shape (..., distances, angles)
        The property of each matrix.

    Raises
    ------
    ValueError
        If the matrices are empty or not square, or the property is unknown.

    Examples
    --------
    >>> graycoprops(graycomatrix([[0, 0, 1], [1, 1, 1]], [1], [0], levels=2), "contrast")
    array([[0.25]])
    """
    matrices = unmasked(P)
    if matrices.ndim < 4:
        raise ValueError("The parameter `P` must be a 4-dimensional array")
    *batch, levels, columns, distances, angles = matrices.shape
    if not levels * columns * distances * angles:
        raise ValueError("The parameter `P` cannot be an empty array")
    if levels != columns:
        raise ValueError("num_level and num_level2 must be equal.")
    if prop not in _PROPERTIES:
        raise ValueError(f"{prop} is an invalid property")
    stack = real_images(matrices.reshape(-1, levels, levels * distances * angles), ("n", "levels", "columns"))
    out = np.empty((*batch, distances, angles))
    if out.size:
        kernels.graycoprops(
            stack, _PROPERTIES[prop], out.ravel(), threads_for(stack.size * _NANOSECONDS_PER_ENTRY)
        )
    return out
