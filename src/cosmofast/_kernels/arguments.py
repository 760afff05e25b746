"""Checks that the kernels' wrappers share."""

import math
import operator

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array

# Counts and positions inside one image are 32-bit in the kernels.
MAX_KERNEL_PIXELS = 2**31 - 2**16
_MAX_CHANNELS = 4
KERNEL_TYPES = frozenset(np.dtype(code) for code in "?bhilqBHILQfd")


def whole_number(value: float, name: str, least: int, most: int) -> int:
    try:
        number = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        if not (isinstance(value, float | np.floating) and float(value).is_integer()):
            raise TypeError(f"{name} must be a whole number, not {value!r}") from None
        number = int(value)
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most:,}, not {number}")
    return number


def real_images(images: ArrayLike, axes: tuple[str, ...] = ("H", "W")) -> Array:
    """`images` as an array that the kernels can read; only unusual types are copied."""
    array = images if type(images) is np.ndarray else unmasked(images)
    if array.ndim < len(axes):
        raise ValueError(f"images must have the shape (..., {', '.join(axes)}), not {array.shape}")
    if array.ndim > len(axes) == 2 and 0 < array.shape[-1] <= _MAX_CHANNELS < min(array.shape[-3:-1]):
        raise ValueError(
            f"the shape {array.shape} looks like a colour image, not a batch of thin ones: pass one channel, "
            "as image[..., 0], or all as a batch, as np.moveaxis(image, -1, 0)"
        )
    if array.shape[-len(axes)] * array.shape[1 - len(axes)] > MAX_KERNEL_PIXELS:
        raise ValueError(f"an image may have {MAX_KERNEL_PIXELS:,} pixels; got the shape {array.shape}")
    if array.dtype in KERNEL_TYPES and array.flags.aligned:
        return array
    if array.dtype.kind not in "biuf":
        raise TypeError(f"images must hold real numbers, not {array.dtype}")
    native = array.dtype.newbyteorder("=")
    return array.astype(native if native in KERNEL_TYPES else np.float64)


def mask_stack(mask: ArrayLike, shape: tuple[int, ...], has_channels: bool = False) -> Array:
    """(n, H, W) bools with contiguous rows, for images of the shape (..., H, W) or (..., C, H, W)."""
    masks = np.ascontiguousarray(unmasked(mask))
    if masks.dtype.kind not in "biuf":
        raise TypeError(f"the mask must hold bools or numbers, not {masks.dtype}")
    wanted = (*shape[:-3], *shape[-2:]) if has_channels else shape
    if masks.shape not in (wanted, wanted[-2:]):
        raise ValueError(
            f"the mask must have the shape {wanted[-2:]}, or one for each image; not {masks.shape}"
        )
    masks = masks.astype(bool, copy=False)
    masks = np.broadcast_to(masks[..., None, :, :] if has_channels else masks, shape)
    return masks.reshape(math.prod(shape[:-2]), *shape[-2:])


def unmasked(images: ArrayLike) -> Array:
    if any(map(np.ma.is_masked, images if isinstance(images, list | tuple) else [images])):
        raise ValueError(
            "a masked array's mask would be ignored: pass image.filled(value), crop it, or use mask="
        )
    return np.asarray(images)
