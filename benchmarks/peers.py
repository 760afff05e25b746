"""The kernels' jobs, done as fast as the usual libraries allow."""

import functools
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from skimage import feature

from cosmofast.blocks import block_bounds

Array = NDArray[Any]

PAPER_OPERATORS = ((8, 1), (8, 2), (16, 2))


def local_binary_pattern(image: Array, points: int, radius: float, method: str) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it advises against floating-point images
        return feature.local_binary_pattern(image, points, radius, method)


@functools.cache
def _blocks(height: int, width: int) -> list[tuple[slice, slice]]:
    rows, columns = (list(map(slice, *block_bounds(side, 3, 15))) for side in (height, width))
    return [(down, across) for down in rows for across in columns]


def lbp_histograms(images: Array) -> Array:
    """(n, H, W) -> (n, 9, 361), with one `bincount` a block over all images and operators."""
    bins = [points * (points - 1) + 3 for points, _ in PAPER_OPERATORS]
    codes = np.array(
        [[local_binary_pattern(image, *op, "nri_uniform") for op in PAPER_OPERATORS] for image in images],
        np.intp,
    )
    codes += (np.arange(len(images))[:, None] * sum(bins) + np.cumsum([0, *bins[:-1]]))[..., None, None]
    counts = [
        np.bincount(codes[..., down, across].ravel(), minlength=len(images) * sum(bins))
        for down, across in _blocks(*images.shape[1:])
    ]
    return np.reshape(counts, (9, len(images), -1)).swapaxes(0, 1)


def uniform_grid(image: Array) -> Array:
    """(H, W) -> (64, 10), as face recognition scripts count it."""
    bands = np.split(local_binary_pattern(image, 8, 1, "uniform"), 8)
    return np.array([np.histogram(cell, 10, (0, 10))[0] for band in bands for cell in np.hsplit(band, 8)])


def color_moments(images: Array) -> Array:
    """(n, H, W, C) -> (n, 9, C, 3). With the channels first, every sum runs over contiguous memory."""
    planes = np.ascontiguousarray(np.moveaxis(images, -1, 1), np.result_type(images, np.float32))
    moments = []
    for down, across in _blocks(*images.shape[1:3]):
        values = planes[..., down, across].reshape(*planes.shape[:2], -1)
        mean = values.mean(axis=-1)
        deviations = values - mean[..., None]
        squares = deviations * deviations
        third = np.einsum("nci,nci->nc", squares, deviations) / values.shape[-1]
        moments.append(np.stack([mean, np.sqrt(squares.mean(axis=-1)), np.cbrt(third)], axis=-1))
    return np.stack(moments, axis=1)


def plain_color_moments(images: Array) -> Array:
    """The same, vectorised over the batch in the layout that it comes in."""
    moments = []
    for down, across in _blocks(*images.shape[1:3]):
        block = images[:, down, across]
        mean = block.mean(axis=(1, 2))
        deviations = block - mean[:, None, None]
        squares = deviations * deviations
        third = (squares * deviations).mean(axis=(1, 2))
        moments.append(np.stack([mean, np.sqrt(squares.mean(axis=(1, 2))), np.cbrt(third)], axis=-1))
    return np.stack(moments, axis=1)


@functools.lru_cache(maxsize=1)
def _filters(height: int, width: int) -> Array:
    down, across = fft.fftfreq(height)[:, None], fft.fftfreq(width)
    with np.errstate(divide="ignore"):
        radii = np.log(np.hypot(down, across) * 3 * 1.7 ** np.arange(5)[:, None, None])
    turns = np.angle(np.exp(1j * (np.arctan2(-down, across) - np.arange(8)[:, None, None] * np.pi / 8)))
    radial = np.exp(-(radii**2) / (2 * np.log(0.65) ** 2)).astype(np.float32)
    angular = np.exp(-(turns**2) / (2 * (np.pi / 8 / 1.3) ** 2)).astype(np.float32)
    filters = (radial[:, None] * angular).reshape(40, height, width)
    filters[filters < 1e-12] = 0  # denormals would slow the transforms
    return filters


def log_gabor(images: Array) -> Array:
    """(n, H, W) -> (n, 40, H, W), in one batched complex64 transform."""
    spectra = fft.fft2(images.astype(np.float32, copy=False))
    return np.abs(fft.ifft2(spectra[:, None] * _filters(*images.shape[1:]), overwrite_x=True))
