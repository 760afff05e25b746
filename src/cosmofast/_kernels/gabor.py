"""The Log-Gabor filter bank (Field, 1987), in Kovesi's construction."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._ext.build import kernels
from .._types import Array, Floats
from .arguments import MAX_KERNEL_PIXELS, real_images, whole_number
from .fourier import plan_transform
from .threads import should_share_images, threads_for

MAX_SCALES = 32
MAX_ORIENTATIONS = 64

# Smaller gains are lost in float32's rounding. As zeros they can be skipped, and make no denormals.
_NEGLIGIBLE_GAIN = 1e-7
# A bank takes 52 bytes a pixel; larger ones are built again on each call and not kept.
_MAX_CACHED_PIXELS = 2048 * 2048
_NANOSECONDS_PER_RESPONSE = 0.8
_OUTPUTS = {"magnitude": np.float32, "complex": np.complex64}
_LANES = kernels.VECTOR_LANES


class Shapes(NamedTuple):
    """Of a bank's filters; see `log_gabor`."""

    scales: int = 5
    orientations: int = 8
    wavelength: float = 3
    ratio: float = 1.7
    sigma_on_f: float = 0.65
    spacing_on_sigma: float = 1.3


def log_gabor(
    images: ArrayLike,
    scales: int = 5,
    orientations: int = 8,
    *,
    wavelength: float = 3,
    ratio: float = 1.7,
    sigma_on_f: float = 0.65,
    spacing_on_sigma: float = 1.3,
    output: str = "magnitude",
) -> Array:
    """Filter with a bank of Log-Gabor filters.

    Filtering is circular. A NaN or an infinity makes all the responses of its own image NaN.

    Parameters
    ----------
    images : array of shape (..., H, W)
        Of any real type. Leading axes are a batch.
    scales : int
        The number of wavelengths.
    orientations : int
        The number of directions. The first answers to vertical stripes, and the others turn anticlockwise
        through half a circle.
    wavelength : float
        The shortest, from 2 pixels.
    ratio : float
        Of each wavelength to the last, from 1 to 16.
    sigma_on_f : float
        The radial bandwidth, between 0 and 1: 0.75 is about one octave, and 0.55 two.
    spacing_on_sigma : float
        The angular bandwidth: the angle between two directions, over each one's deviation.
    output : {"magnitude", "complex"}
        Iris codes need the complex responses, whose real part is the even filter's.

    Returns
    -------
    float32 or complex64 ndarray of shape (..., scales * orientations, H, W)
        The responses, the finest scale first.

    Raises
    ------
    ValueError
        If the shape is that of a colour image, there are more than 32 scales or 64 orientations, or
        another setting is out of range.
    TypeError
        If the pixels are not real numbers.

    References
    ----------
    D. J. Field, "Relations between the statistics of natural images and the response properties of
    cortical cells", Journal of the Optical Society of America A 4(12), 1987.

    Examples
    --------
    >>> log_gabor(np.zeros((3, 60, 60))).shape
    (3, 40, 60, 60)
    """
    images = real_images(images)
    scales = whole_number(scales, "scales", 1, MAX_SCALES)
    orientations = whole_number(orientations, "orientations", 1, MAX_ORIENTATIONS)
    for name, value, is_valid, wanted in (
        ("wavelength", wavelength, 2 <= wavelength <= MAX_KERNEL_PIXELS, "at least 2"),
        ("ratio", ratio, 1 <= ratio <= 16, "from 1 to 16"),
        ("sigma_on_f", sigma_on_f, 0 < sigma_on_f < 1, "between 0 and 1"),
        ("spacing_on_sigma", spacing_on_sigma, 0 < spacing_on_sigma <= 1000, "above 0, and at most 1,000"),
        ("output", output, output in _OUTPUTS, "'magnitude' or 'complex'"),
    ):
        if not is_valid:
            raise ValueError(f"{name} must be {wanted}, not {value!r}")
    shapes = Shapes(scales, orientations, *map(float, (wavelength, ratio, sigma_on_f, spacing_on_sigma)))
    height, width = images.shape[-2:]
    if not images.size:
        return np.empty((*images.shape[:-2], scales * orientations, height, width), _OUTPUTS[output])
    if min(height, width) >= _LANES:
        return _filter(images, shapes, output)
    for axis, side in ((-2, height), (-1, width)):  # filtering is circular, so repeats change nothing
        images = np.concatenate([images] * math.ceil(_LANES / side), axis)
    return _filter(images, shapes, output)[..., :height, :width].copy()


def _filter(images: Array, shapes: Shapes, output: str) -> Array:
    height, width = images.shape[-2:]
    filters = shapes.scales * shapes.orientations
    out: Array = np.empty((*images.shape[:-2], filters, height, width), _OUTPUTS[output])
    stack = np.ascontiguousarray(images, np.float32).reshape(-1, height, width)
    bank = (cached_bank if height * width <= _MAX_CACHED_PIXELS else _build_bank)(height, width, shapes)
    nanoseconds = out.size * _NANOSECONDS_PER_RESPONSE
    threads = threads_for(nanoseconds)
    share = should_share_images(len(stack), threads, nanoseconds)
    kernels.log_gabor(stack, bank, out.ravel().view(np.float32), output == "complex", threads, share)
    return out


def _build_bank(height: int, width: int, shapes: Shapes) -> kernels.Bank:
    """Each part of a filter is (groups of rows, W, lanes)."""
    scales, orientations = shapes[:2]
    down = ((np.arange(height) + height // 2) % height - height // 2) / height
    across = ((np.arange(width) + width // 2) % width - width // 2) / width
    starts = np.minimum(np.arange(0, height, _LANES), height - _LANES)
    down, across = down[starts[:, None, None] + np.arange(_LANES)], across[:, None]
    with np.errstate(divide="ignore"):  # the zero frequency gets the gain exp(-inf)
        log_radius = np.log(np.hypot(down, across)).astype(np.float32)
    angle = np.arctan2(-down, across).astype(np.float32)

    radial = _aligned((scales, *angle.shape))
    for scale in range(scales):
        log_wavelength = math.log(shapes.wavelength * shapes.ratio**scale)
        radial[scale] = _gaussian(log_radius + log_wavelength, math.log(shapes.sigma_on_f))
    angular = _aligned((orientations, *angle.shape))
    spacing = math.pi / orientations
    for orientation in range(orientations):
        turn = np.abs(angle - orientation * spacing)
        angular[orientation] = _gaussian(
            np.minimum(turn, 2 * math.pi - turn), spacing / shapes.spacing_on_sigma
        )

    live = np.array([(r * a).max(axis=(1, 2)) > _NEGLIGIBLE_GAIN for r in radial for a in angular])
    radial /= height * width  # for the inverse transform
    return kernels.Bank(plan_transform(height), plan_transform(width), radial, angular, live.view(np.uint8))


cached_bank = functools.lru_cache(maxsize=6)(_build_bank)


def _gaussian(distance: Floats, sigma: float) -> Floats:
    exponent = np.square(distance) / (-2 * sigma**2)
    return np.exp(exponent, out=np.zeros_like(exponent), where=exponent > math.log(_NEGLIGIBLE_GAIN))


def _aligned(shape: tuple[int, ...]) -> Floats:
    """An empty array whose vectors straddle no cache lines."""
    size = math.prod(shape)
    memory = np.empty(size + _LANES, np.float32)
    return memory[-memory.ctypes.data // 4 % _LANES :][:size].reshape(shape)
