"""Reading a picture on another grid, without aliasing."""

from collections.abc import Callable

import cv2
import numpy as np

from .._types import Affine, Box, Pixels


def block_extent(centre: float, reach: float, length: int, block: int, least: int = 1) -> tuple[int, int]:
    """The pixels within `reach`, in whole blocks on a fixed grid, so that reducing them ignores `centre`."""
    blocks = length // block
    first = min(max(int((centre - reach) / block) - 1, 0), blocks - least)
    last = min(max(int((centre + reach) / block) + 2, first + least), blocks)
    return first * block, last * block


class Region:
    """The pixels around a point, halved until sampling them every `step` image pixels does not alias."""

    def __init__(self, image: Pixels, x: float, y: float, reach: float, step: float, grey: bool) -> None:
        height, width = image.shape[:2]
        self.factor = 1
        while 2 * self.factor <= min(step, height, width):
            self.factor *= 2
        left, right = block_extent(x, reach, width, self.factor)
        top, bottom = block_extent(y, reach, height, self.factor)
        self.pixels = image[top:bottom, left:right]
        if grey and image.ndim == 3:
            self.pixels = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)
        for _ in range(self.factor.bit_length() - 1):
            self.pixels = halve(self.pixels)
        middle = (self.factor - 1) / 2
        self._origin = np.array([[0, 0, left + middle], [0, 0, top + middle]])

    def sample(self, grid_to_image: Affine, side: int) -> Pixels:
        """Return a `side` x `side` grid of samples; the image's border repeats outwards."""
        return cv2.warpAffine(
            self.pixels,
            (grid_to_image - self._origin) / self.factor,
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def halve(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_AREA)


def sample_crop(image: Pixels, crop_to_image: Callable[[int], Affine], side: float, size: int) -> Pixels:
    """Return `size` x `size` samples of a square that is about `side` image pixels across."""
    (a, b, x), (c, d, y) = crop_to_image(1).tolist()
    step, reach = side / size, max(abs(a) + abs(b), abs(c) + abs(d)) / 2
    region = Region(image, x, y, reach, 0.7 * step, grey=False)
    if step <= 1:
        return region.sample(crop_to_image(size), size)
    # Four samples a pixel, each of them free of aliasing, make an area filter at any scale and angle.
    return halve(region.sample(crop_to_image(2 * size), 2 * size))


def resize(pixels: Pixels, size: int) -> Pixels:
    shrinking = min(pixels.shape[:2]) >= size
    return cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def box_around(x: float, y: float, reach: float, image_shape: tuple[int, ...]) -> Box:
    """The upright square within `reach` of a point, clipped to the image."""
    left, right = (round(min(max(x + side, 0), image_shape[1])) for side in (-reach, reach))
    top, bottom = (round(min(max(y + side, 0), image_shape[0])) for side in (-reach, reach))
    return left, top, right - left, bottom - top
