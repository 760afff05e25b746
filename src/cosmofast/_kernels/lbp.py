"""Local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._ext.build import kernels
from .._types import Array
from .arguments import mask_stack, real_images
from .grid import block_grid
from .sampling import WORD, Operator, checked_operator, code_count, plan_sampling
from .threads import should_share_images, threads_for

PAPER_OPERATORS = ((8, 1), (8, 2), (16, 2))
MAX_OPERATORS = 16
MAX_PLAIN_POINTS = 16  # in histograms that have a bin for every pattern

_METHODS = {method.name.lower(): method for method in kernels.Method}
_NANOSECONDS_PER_SAMPLE = 0.18


def local_binary_pattern(
    image: ArrayLike,
    P: int,
    R: float,
    method: str = "default",
    *,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Compute each pixel's LBP code: ``skimage.feature.local_binary_pattern``, bit for bit.

    Parameters
    ----------
    image : array of shape (..., H, W)
        Of any real type. Leading axes are a batch.
    P : int
        The number of samples on the circle.
    R : float
        The circle's radius, in pixels.
    method : {"default", "ror", "uniform", "nri_uniform", "var"}
        As in scikit-image. "default" and "ror" take at most 32 samples.
    dtype : dtype, optional
        The result's type: float64, or any type that holds every code, such as uint8 for P = 8.
    out : ndarray, optional
        An array of the image's shape to write to, in place of a new one.

    Returns
    -------
    ndarray of shape (..., H, W)
        The codes, or for "var" the variance of the samples.

    Raises
    ------
    ValueError
        If the shape is that of a colour image, a setting is out of range, or the codes do not fit ``dtype``.
    TypeError
        If the pixels are not real numbers.

    References
    ----------
    T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation invariant texture
    classification with local binary patterns", IEEE Transactions on Pattern Analysis and Machine
    Intelligence 24(7), 2002.

    Examples
    --------
    >>> local_binary_pattern([[1, 2, 3], [4, 5, 6], [7, 8, 9]], 4, 1, dtype="uint8")[1]
    array([9, 9, 8], dtype=uint8)
    """
    images = real_images(image)
    kind = _method_named(method)
    height, width = images.shape[-2:]
    sampling = plan_sampling((_hashable(P, R),), height or 1, width or 1)
    points = sampling.sample_count
    if points > WORD and kind in (kernels.Method.DEFAULT, kernels.Method.ROR):
        raise ValueError(f"method {method!r} takes at most P = {WORD}, as its codes have P bits; got {P}")

    if out is None and dtype is None:
        out = target = np.empty(images.shape)
    else:
        out = _checked_output(out, dtype, images.shape, kind, points)
        writable_in_place = out.flags.c_contiguous and out.flags.aligned
        target = (
            out
            if writable_in_place and not np.may_share_memory(out, images)
            else np.empty_like(out, order="C")
        )
    if images.size:
        threads = threads_for(images.size * points * _NANOSECONDS_PER_SAMPLE)
        stack = (-1, height, width)
        kernels.lbp_codes(images.reshape(stack), sampling, kind, target.reshape(stack), threads)
    if target is not out:
        out[...] = target
    return out


def lbp_histograms(
    images: ArrayLike,
    operators: Sequence[Operator] = PAPER_OPERATORS,
    grid: tuple[int, int] = (3, 3),
    overlap: int = 15,
    method: str = "nri_uniform",
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
) -> NDArray[np.int32]:
    """Count LBP codes in overlapping blocks.

    The counts are exactly those of `local_binary_pattern`, except on float32 images, where up to one code
    in 1,000 may differ.

    Parameters
    ----------
    images : array of shape (..., H, W)
        Of any real type. Leading axes are a batch.
    operators : sequence of (P, R)
        Up to 16 circles, each with its number of samples and its radius.
    grid : (int, int)
        The rows and columns of blocks. They run row by row; see `cosmofast.blocks.block_bounds`.
    overlap : int
        The pixels that neighbouring blocks share.
    method : {"nri_uniform", "uniform", "default", "ror"}
        As in `local_binary_pattern`. The last two take at most 16 samples.
    mask : array of shape (..., H, W), optional
        Count only the pixels where it is true, whatever their neighbours. One may serve a whole batch.
    channel_axis : int, optional
        The axis of the images that holds their channels, each of which gets its own counts.

    Returns
    -------
    int32 ndarray of shape (..., blocks, bins), or (..., C, blocks, bins)
        Each operator in turn has a bin for each code from 0: ``P * (P - 1) + 3`` for "nri_uniform",
        ``P + 2`` for "uniform", and otherwise ``2 ** P``.

    Raises
    ------
    ValueError
        If the shape is that of a colour image, the grid or the mask does not fit, or a setting is
        out of range.
    TypeError
        If the pixels are not real numbers.

    References
    ----------
    T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation invariant texture
    classification with local binary patterns", IEEE Transactions on Pattern Analysis and Machine
    Intelligence 24(7), 2002.

    Examples
    --------
    >>> lbp_histograms(np.zeros((40, 60, 60))).shape
    (40, 9, 361)
    >>> lbp_histograms(np.zeros((128, 128, 3)), [(8, 1)], (8, 8), 0, "uniform", channel_axis=-1).shape
    (3, 64, 10)
    """
    if channel_axis is None:
        images = real_images(images)
    else:
        images = np.moveaxis(real_images(images, ("H", "W", "C")), channel_axis, -3)
    height, width = images.shape[-2:]
    kind, operators = _method_named(method), _operator_tuple(operators)
    if kind == kernels.Method.VAR:
        raise ValueError("method 'var' gives variances, not codes, so it has no histogram")
    if kind < kernels.Method.UNIFORM and max(operators)[0] > MAX_PLAIN_POINTS:
        raise ValueError(f"method {method!r} has 2 ** P bins, and takes at most P = {MAX_PLAIN_POINTS}")
    masks = None if mask is None else mask_stack(mask, images.shape, channel_axis is not None)
    blocks = block_grid(height, width, grid, overlap)
    sampling = plan_sampling(operators, height, width, kind, masks is None)
    shape = (*images.shape[:-2], blocks.block_count, sampling.bin_count)
    if not images.size:
        return np.zeros(shape, np.int32)
    stack = images.reshape(-1, height, width)
    nanoseconds = images.size * sampling.sample_count * _NANOSECONDS_PER_SAMPLE
    threads = threads_for(nanoseconds)
    share = should_share_images(len(stack), threads, nanoseconds)
    counts = np.zeros((threads, *shape) if share and threads > 1 else shape, np.int32)
    kernels.lbp_histograms(stack, masks, sampling, kind, blocks, counts.ravel(), threads, share)
    total: NDArray[np.int32] = counts.sum(axis=0, dtype=np.int32) if share and threads > 1 else counts
    return total


def _method_named(method: str) -> kernels.Method:
    kind = _METHODS.get(method.lower()) if isinstance(method, str) else None
    if kind is None:
        raise ValueError(f"method must be one of {', '.join(_METHODS)}, not {method!r}")
    return kind


def _hashable(points: int, radius: float) -> Operator:
    """An operator fit for the cache of plans, which checks each once."""
    if type(points) is int and type(radius) in (int, float):
        return points, radius
    return checked_operator(points, radius)


def _operator_tuple(operators: Sequence[Operator]) -> tuple[Operator, ...]:
    if operators is PAPER_OPERATORS:
        return PAPER_OPERATORS
    try:
        pairs = [(points, radius) for points, radius in operators]
    except (TypeError, ValueError):
        raise ValueError(f"operators must be a sequence of (P, R) pairs, not {operators!r}") from None
    if not 1 <= len(pairs) <= MAX_OPERATORS:
        raise ValueError(f"there must be from 1 to {MAX_OPERATORS} operators, not {len(pairs)}")
    return tuple([_hashable(*pair) for pair in pairs])


def _checked_output(
    out: Array | None,
    dtype: DTypeLike | None,
    shape: tuple[int, ...],
    kind: kernels.Method,
    points: int,
) -> Array:
    if out is None:
        out = np.empty(shape, dtype)
    elif not isinstance(out, np.ndarray) or out.shape != shape or not out.flags.writeable:
        raise ValueError(f"out must be a writable array of the shape {shape}")
    elif dtype is not None and out.dtype != np.dtype(dtype):
        raise ValueError(f"out is {out.dtype}, but dtype asks for {np.dtype(dtype)}")
    if not out.dtype.isnative or not (out.dtype.kind in "iu" or out.dtype.char in "fd"):
        raise ValueError(f"the result's dtype must be an integer type, float32 or float64, not {out.dtype}")
    if kind == kernels.Method.VAR:
        if out.dtype.kind != "f":
            raise ValueError(f"method 'var' needs a floating-point dtype, not {out.dtype}")
        return out
    largest = code_count(points, kind) - 1
    value_bits = {"f": 24, "d": 53}.get(out.dtype.char, 8 * out.itemsize - (out.dtype.kind == "i"))
    if largest.bit_length() > value_bits:
        raise ValueError(f"the dtype {out.dtype} cannot hold codes up to {largest:,}")
    return out
