"""Anything that users pass as an image, as a frame or as pixels. A station fed arrays imports no decoder."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, Union, cast

import numpy as np

from .._types import Array, ImageFile, Pixels
from ..errors import ImageError
from .frames import CHANNEL_ORDERS, Frame

if TYPE_CHECKING:
    from PIL import Image

ImageSource: TypeAlias = Union[ImageFile, Array, "Image.Image"]


def as_frame(image: ImageSource, channel_order: str | None = "rgb", least_side: int | None = None) -> Frame:
    """`channel_order` describes an array. A JPEG may be reduced, as long as its sides keep `least_side`."""
    if channel_order is not None and channel_order not in CHANNEL_ORDERS:
        raise ValueError(f"channel_order must be one of {', '.join(CHANNEL_ORDERS)}, not {channel_order!r}")
    if isinstance(image, np.ndarray) or not is_encoded(image):
        return Frame(cast(Array, image), channel_order)
    from . import kinds, stills

    if _is_pillow_image(image):
        return Frame(stills.pillow_pixels(image))
    if isinstance(image, str | os.PathLike) and kinds.is_video_file(os.fspath(image)):
        raise ImageError("the file is a video: give its frames to a stream, or it to 'cosmofast detect'")
    return stills.read_frame(cast(ImageFile, image), least_side)


def as_pixels(image: ImageSource, channel_order: str | None = "rgb") -> Pixels:
    """Return any image as contiguous uint8 sRGB or grey."""
    return as_frame(image, channel_order).pixels


def is_encoded(image: object) -> bool:
    """Whether it may yet fail to decode; a Pillow image reads its file only when asked."""
    if isinstance(image, memoryview):
        return image.ndim == 1
    return (
        isinstance(image, str | os.PathLike | bytes | bytearray)
        or hasattr(image, "read")
        or _is_pillow_image(image)
    )


def _is_pillow_image(image: object) -> TypeGuard[Image.Image]:
    return hasattr(image, "getexif")
