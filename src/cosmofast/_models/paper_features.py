"""Steps 1 to 4 of the paper: from a 60 x 60 crop to LBP counts and colour moments."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from .._ext.build import kernels
from .._kernels.gabor import Shapes, cached_bank
from .._kernels.grid import block_grid
from .._kernels.lbp import PAPER_OPERATORS
from .._kernels.moments import color_moments
from .._kernels.sampling import plan_sampling
from .._types import Array, Doubles, Floats, Pixels

CROP_SIZE = 60
SCALES, ORIENTATIONS = 5, 8
FILTERS = SCALES * ORIENTATIONS
BLOCKS = 9
BINS = 361
CORNER_BLOCKS = [0, 2, 6, 8]  # these tile the crop, so their counts add up to the global histogram


def normalised_planes(crop: Pixels) -> Floats:
    """Equalised luminance, then Cr and Cb if the crop has colour, each with mean 0 and variance 1."""
    luminance, *chroma = cv2.split(cv2.cvtColor(crop, cv2.COLOR_RGB2YCrCb)) if crop.ndim == 3 else [crop]
    planes = np.empty((1 + len(chroma), *luminance.shape), np.float32)
    for out, plane in zip(planes, [cv2.equalizeHist(luminance), *chroma], strict=True):
        mean, deviation = (value.item() for value in cv2.meanStdDev(plane))
        np.subtract(plane, mean, out=out, dtype=np.float32)
        out *= 1 / (deviation or 1)
    return planes


def plane_moments(maps: Array, grid: tuple[int, int] = (3, 3), overlap: int = 15) -> Doubles:
    """(planes, maps, H, W) -> (maps, blocks, planes, 3), without interleaving the planes first."""
    return color_moments(maps[..., None], grid, overlap)[..., 0, :].transpose(1, 2, 0, 3)


def describe(crop: Pixels) -> tuple[NDArray[np.int32], Doubles]:
    """For each filter: its (9 x 361) block counts and its (9 x planes x 3) moments, both flattened."""
    planes = normalised_planes(crop)
    counts, moments = (
        np.empty((FILTERS, BLOCKS * BINS), np.int32),
        np.empty((FILTERS, len(planes), BLOCKS, 3)),
    )
    kernels.describe_paper_crop(planes, *_plans(), counts.ravel(), moments.ravel())
    np.cbrt(moments[..., 2], out=moments[..., 2])
    return counts, moments.swapaxes(1, 2).reshape(FILTERS, -1)


@functools.cache
def _plans() -> tuple[kernels.Bank, kernels.Sampling, kernels.Grid]:
    sampling = plan_sampling(PAPER_OPERATORS, CROP_SIZE, CROP_SIZE, kernels.Method.NRI_UNIFORM)
    return cached_bank(CROP_SIZE, CROP_SIZE, Shapes()), sampling, block_grid(CROP_SIZE, CROP_SIZE, (3, 3), 15)


def global_counts(counts: Array) -> Array:
    """(..., 9 x 361) block counts -> (..., 361) counts over the whole crop."""
    a, b, c, d = (counts[..., block * BINS : (block + 1) * BINS] for block in CORNER_BLOCKS)
    total: Array = a + b + c + d
    return total
