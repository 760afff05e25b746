"""The features of the methods in the paper's Table 4, from our kernels, scikit-image, OpenCV and SciPy.

Each function takes a square crop and returns families of features. Grids are shares of the crop's side,
so that the lengths are the same for faces and irises.
"""

import functools
import itertools
import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft
from skimage import filters

import cosmofast as cf
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.resampling import resize
from cosmofast._types import Pixels

Array = NDArray[Any]

TEXTURE_GRID = 4
FINE_GRID = 12  # on a face, a cell is about as tall as an eye
SIFT_GRID = 8
EDGE_DIRECTIONS = 36
WAVELENGTHS = 4 * math.sqrt(2) ** np.arange(5)
ORIENTATIONS = 8
_MARGIN = 16  # mirrored around a crop, as the FFT would otherwise join its opposite edges


def thumbnail(crop: Pixels) -> list[Array]:
    return [resize(crop, 20)]


def pixels(crop: Pixels) -> list[Array]:
    return [resize(_lab(crop), 30)]


def parts(crop: Pixels) -> list[Array]:
    """The same pixels, as 3 x 3 parts."""
    return [part for band in np.split(pixels(crop)[0], 3) for part in np.split(band, 3, axis=1)]


def hog(crop: Pixels) -> list[Array]:
    cell = len(crop) // FINE_GRID
    return [cf.hog(crop, 9, (cell, cell), (2, 2), channel_axis=-1 if crop.ndim == 3 else None)]


def sift(crop: Pixels) -> list[Array]:
    step = len(crop) / SIFT_GRID
    centres = (np.arange(SIFT_GRID) + 0.5) * step
    # OpenCV's descriptor spans six times the size, so neighbours overlap by half.
    points = [cv2.KeyPoint(x, y, step / 3, 0) for y, x in itertools.product(centres, repeat=2)]
    return [np.sqrt(cv2.SIFT.create().compute(to_grey(crop), points)[1])]


def lgbp_and_hog(crop: Pixels) -> list[Array]:
    magnitudes = _gabor_magnitudes(to_grey(crop))
    return [np.array([_lbp(resize(each, len(crop) // 2)) for each in magnitudes]), *hog(crop)]


def shape_texture_and_colour(crop: Pixels) -> list[Array]:
    """LBP, Gabor, GIST, EOH and colour moments."""
    grey = to_grey(crop)
    magnitudes = _gabor_magnitudes(grey)
    return [
        _lbp(grey),
        _moments(magnitudes.reshape(len(magnitudes), -1)),
        _cells(magnitudes, TEXTURE_GRID).mean(axis=-1),
        _edge_directions(grey),
        _moments(_cells(np.moveaxis(np.atleast_3d(_lab(crop)), -1, 0), FINE_GRID)),
    ]


def _lab(crop: Pixels) -> Array:
    return cv2.cvtColor(crop, cv2.COLOR_RGB2Lab) if crop.ndim == 3 else crop


def _cells(maps: Array, grid: int) -> Array:
    """(..., S, S) -> (..., cells, values)"""
    leading, side = maps.shape[:-2], maps.shape[-1] // grid
    return maps.reshape(*leading, grid, side, grid, side).swapaxes(-3, -2).reshape(*leading, grid**2, -1)


def _moments(values: Array) -> Array:
    mean = values.mean(axis=-1, dtype=np.float32)
    deviations = values - mean[..., None]
    squares = deviations * deviations
    return np.array([mean, np.sqrt(squares.mean(axis=-1)), np.cbrt((squares * deviations).mean(axis=-1))])


def _histograms(codes: Array, bins: int) -> Array:
    """Square roots, so that the Euclidean distance between two is Hellinger's."""
    cells = _cells(codes.astype(np.intp), TEXTURE_GRID) + bins * np.arange(TEXTURE_GRID**2)[:, None]
    return np.sqrt(np.bincount(cells.ravel(), minlength=bins * len(cells)))


def _lbp(image: Array) -> Array:
    return np.sqrt(cf.lbp_histograms(image, [(8, 1)], (TEXTURE_GRID, TEXTURE_GRID), 0).ravel())


def _edge_directions(grey: Array) -> Array:
    """The last bin counts the pixels that are on no edge."""
    smooth = cv2.GaussianBlur(cv2.equalizeHist(grey), (0, 0), 1)
    across, down = cv2.spatialGradient(smooth)
    directions = np.rint(np.arctan2(down, across) * EDGE_DIRECTIONS / (2 * np.pi)) % EDGE_DIRECTIONS
    codes = np.where(cv2.Canny(across, down, 50, 100), directions, EDGE_DIRECTIONS)
    return _histograms(codes, EDGE_DIRECTIONS + 1)


def _gabor_magnitudes(grey: Array) -> Array:
    """(40, S, S), of the crop with mean 0 and variance 1."""
    levels = ((grey - grey.mean()) / (grey.std() or 1)).astype(np.float32)
    spectrum = fft.fft2(np.pad(levels, _MARGIN, "reflect"))
    responses = fft.ifft2(spectrum * _gabor_bank(len(spectrum)), overwrite_x=True)
    return np.abs(responses[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN])


@functools.cache
def _gabor_bank(side: int) -> Array:
    spectra = []
    for wavelength, turn in itertools.product(WAVELENGTHS, range(ORIENTATIONS)):
        kernel = filters.gabor_kernel(1 / wavelength, turn * np.pi / ORIENTATIONS)
        padded = np.pad(kernel, [(0, side - length) for length in kernel.shape])
        spectra.append(fft.fft2(np.roll(padded, [-(length // 2) for length in kernel.shape], (0, 1))))
    return np.array(spectra, np.complex64)
