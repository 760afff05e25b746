"""Turning files, arrays and Pillow images into uint8 pixels: (H, W, 3) RGB or (H, W) grey."""

from __future__ import annotations

import contextlib
import os
import re
import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, Union

import cv2
import numpy as np

from .._types import Array, FilePath, Pixels
from ..errors import ImageError

if TYPE_CHECKING:
    from PIL import Image

ImageSource: TypeAlias = Union[FilePath, Array, "Image.Image"]

MAX_PIXELS = 120_000_000  # above any phone's default; 360 MB as RGB
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "JPEG2000")
SENSOR_BITS = (8, 10, 12, 14, 16)

# HEIC is not read, but a photo in it must get an error, not be passed over.
_IMAGE_NAME = re.compile(r"\.(jpe?g|jpe|jfif|png|bmp|tiff?|webp|p[pg]m|gif|jp2|avif|hei[cf])$", re.IGNORECASE)
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, TypeError, struct.error, cv2.error)
_TO_RGB = {("rgb", 4): cv2.COLOR_RGBA2RGB, ("bgr", 3): cv2.COLOR_BGR2RGB, ("bgr", 4): cv2.COLOR_BGRA2RGB}
_DEEP_COLOUR = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
_FLOAT_OVERSHOOT = 0.25  # resampling and sharpening leave values a little outside their range


def as_pixels(image: ImageSource, channel_order: str | None = "rgb") -> Pixels:
    """Return any image as contiguous uint8 RGB or grey. `channel_order` describes a colour array."""
    if channel_order not in ("rgb", "bgr", None):
        raise ValueError(f"channel_order must be 'rgb' or 'bgr', not {channel_order!r}")
    if isinstance(image, str | os.PathLike):
        return read_image(image)
    if is_pillow_image(image):
        with _naming_faults():  # Pillow decodes only now
            return _from_pillow(image, in_place=False)
    array = checked_array(image, channel_order)
    array = np.ascontiguousarray(_to_8_bits(array))
    conversion = _TO_RGB.get((str(channel_order), array.shape[2])) if array.ndim == 3 else None
    return array if conversion is None else cv2.cvtColor(array, conversion)


def checked_array(image: ImageSource, channel_order: str | None) -> Array:
    """Return `image` as a (H, W) or (H, W, 3 or 4) array, its values untouched."""
    array = np.asarray(image)
    if array.dtype.kind not in "iuf":
        found = f"an array of {array.dtype}" if isinstance(image, np.ndarray) else type(image).__name__
        raise ImageError(f"an image must be a path, a Pillow image or an array of numbers, not {found}")
    if array.ndim == 3 and array.shape[2] in (1, 2):
        array = array[..., 0]
    if not array.size or array.ndim not in (2, 3) or array.shape[2:] not in ((), (3,), (4,)):
        raise ImageError(f"an image must have the shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    _check_size(array.shape[1], array.shape[0])
    if array.ndim == 3 and channel_order is None:
        raise ValueError("a colour array needs channel_order: 'bgr' from OpenCV, 'rgb' from most others")
    return array


def read_image(path: FilePath) -> Pixels:
    """Decode a file, whatever its extension, and turn it upright by its EXIF orientation."""
    from PIL import Image  # a station fed by a camera never needs it

    with _naming_faults(path), Image.open(path, formats=FORMATS) as image:
        deep_colour = re.search(r"RGB[AX]?;16", str(getattr(image, "tile", "")))
        pixels = _from_pillow(image, in_place=True)
        if deep_colour:  # Pillow keeps the upper bytes, which are nearly empty in 10- and 12-bit data
            return as_pixels(np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), _DEEP_COLOUR)), "bgr")
        return pixels


@contextlib.contextmanager
def _naming_faults(path: FilePath | None = None) -> Iterator[None]:
    from PIL import Image

    try:
        yield
    except ImageError:
        raise
    except Image.DecompressionBombError:
        raise ImageError(f"the image has more than {MAX_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        if path and not os.path.getsize(path):
            raise ImageError("the file is empty") from None
        raise ImageError(f"the file is not an image ({', '.join(FORMATS)})") from None
    except _DECODING_ERRORS as error:
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"cannot read the file: {error.strerror}") from error
        raise ImageError(f"the image is truncated or damaged: {error}") from error


def is_pillow_image(image: object) -> TypeGuard[Image.Image]:
    return hasattr(image, "getexif")


def is_image_file(path: str) -> bool:
    """Whether the file is named like an image, or else begins like one."""
    from PIL import Image

    if _IMAGE_NAME.search(path):
        return True
    try:
        Image.open(path, formats=FORMATS).close()
    except (*_DECODING_ERRORS, Image.DecompressionBombError):
        return False
    return True


def _from_pillow(image: Image.Image, in_place: bool) -> Pixels:
    """A large photo takes as long to copy as to decode, so it is copied no more than it must be."""
    from PIL import ImageOps

    _check_size(*image.size)
    image = ImageOps.exif_transpose(image, in_place=in_place) or image
    if image.mode not in ("L", "RGB") and image.mode[0] not in "IF":  # Pillow would clip deep grey
        image = image.convert({"1": "L", "LA": "L", "P": "RGBA"}.get(image.mode, "RGB"))
    return as_pixels(np.asarray(image))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"the image is {width} x {height}; the limit is {MAX_PIXELS:,} pixels")


def _to_8_bits(array: Array) -> Pixels:
    """Scale by the narrowest usual range that holds the values: 0 to 1, or that of a sensor's bits."""
    if array.dtype == np.uint8:
        return array
    array = array[..., :3] if array.ndim == 3 else array
    low, high = float(array.min()), float(array.max())
    slack = _FLOAT_OVERSHOOT if array.dtype.kind == "f" else 0
    for white in [1] * (array.dtype.kind == "f") + [2**bits - 1 for bits in SENSOR_BITS]:
        if -slack * white <= low and high <= (1 + slack) * white and -low <= slack * high:
            return np.clip(array.astype(np.float32) * (255 / white) + 0.5, 0, 255).astype(np.uint8)
    if not np.isfinite([low, high]).all():
        raise ImageError("the image holds NaN or infinite values")
    raise ImageError(
        f"pixel values must run from 0 to 1, 255 or at most 65,535, not from {low:g} to {high:g}"
    )
