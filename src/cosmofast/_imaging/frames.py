"""A picture as the kernels read it: the caller's own buffer, wherever that can be read in place."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from .._ext.build import kernels
from .._types import Array, Pixels
from ..errors import ImageError
from .colour import to_grey
from .pixels import array_pixels, check_size, checked_array, to_8_bits

CHANNEL_ORDERS = ("rgb", "bgr", "nv12", "yuyv")

_LAYOUTS = {order: kernels.Layout[order.upper()] for order in (*CHANNEL_ORDERS, "grey")}
_FROM_YUV = {"nv12": cv2.COLOR_YUV2RGB_NV12, "yuyv": cv2.COLOR_YUV2RGB_YUYV}


class Frame:
    """A large JPEG may be decoded at a `reduction`, and then `decode` gives it at another."""

    __slots__ = ("_array", "_order", "_pixels", "decode", "native", "planes", "reduction", "shape")

    def __init__(self, array: Array, channel_order: str | None = "rgb") -> None:
        if channel_order in _FROM_YUV:
            array, order = _checked_yuv(array, channel_order), channel_order
        else:
            array = to_8_bits(checked_array(array, channel_order))
            order = "grey" if array.ndim == 2 else str(channel_order)
            if array.strides[1:] == (3, -1):  # a view such as frame[..., ::-1]
                array, order = array[..., ::-1], "bgr" if order == "rgb" else "rgb"
        try:
            self.native = kernels.Frame(np.atleast_3d(array), _LAYOUTS[order])
        except ValueError:  # its pixels do not lie side by side
            array = array.copy()
            self.native = kernels.Frame(np.atleast_3d(array), _LAYOUTS[order])
        self._array, self._order = array, order
        self.shape, self.planes = (self.native.height, self.native.width), 1 if order == "grey" else 3
        self._pixels: Pixels | None = None
        self.reduction = 1
        self.decode: Callable[[int], Frame] | None = None

    @property
    def pixels(self) -> Pixels:
        """Contiguous RGB or grey, converted on first use."""
        if self._pixels is None:
            conversion = _FROM_YUV.get(self._order)
            self._pixels = (
                array_pixels(self._array, self._order)
                if conversion is None
                else cv2.cvtColor(np.ascontiguousarray(self._array), conversion)
            )
        return self._pixels

    def glimpse(self) -> Pixels:
        """Some four thousand pixels from all over it, in grey: enough to tell its exposure."""
        down, across = (max(side // 64, 1) for side in self.shape)
        few = self._array[: self.shape[0] : down, ::across]
        if self._order in _FROM_YUV:
            return cv2.addWeighted(
                luma := np.atleast_3d(few)[..., 0].copy(), 255 / 219, luma, 0, -16 * 255 / 219
            )
        return to_grey(array_pixels(few, self._order))


def _checked_yuv(image: Array, layout: str) -> Array:
    array = np.asarray(image)
    if layout == "yuyv" and array.ndim == 2 and array.shape[1] % 2 == 0:
        array = array.reshape(len(array), array.shape[1] // 2, 2)
    if layout == "nv12":
        wanted, fits = (
            "(H * 3 / 2, W)",
            array.ndim > 1 and array.shape[2:] in ((), (1,)) and len(array) % 3 == 0,
        )
    else:
        wanted, fits = "(H, W, 2)", array.shape[2:] == (2,)
    if not (fits and array.dtype == np.uint8 and array.size and array.shape[1] % 2 == 0):
        raise ImageError(
            f"{layout} must be uint8 of the shape {wanted}, W even; not {array.dtype} of {array.shape}"
        )
    check_size(array.shape[1], len(array) * 2 // 3 if layout == "nv12" else len(array))
    return array
