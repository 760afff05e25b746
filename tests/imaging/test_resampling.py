import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from cosmofast._imaging.frames import Frame
from cosmofast._imaging.resampling import sample_crop
from cosmofast.errors import ImageError


def plain_crop(image, affine, step, size):
    """Halve with OpenCV, then sample with SciPy."""
    factor = 1
    while 2 * factor <= min(0.7 * step, *image.shape[:2]):
        factor *= 2
    image = image[: len(image) // factor * factor, : image.shape[1] // factor * factor]
    for _ in range(factor.bit_length() - 1):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    fine = 1 + (step > 1)
    y, x = (np.indices((fine * size,) * 2) + 0.5) / fine - 0.5
    places = (
        np.tensordot(np.reshape(affine, (2, 3)), [x, y, x * 0 + 1], 1)[::-1] - (factor - 1) / 2
    ) / factor
    planes = np.atleast_3d(image).astype(float).transpose(2, 0, 1)
    crop = np.rint([ndimage.map_coordinates(plane, places, order=1, mode="nearest") for plane in planes])
    return np.floor(crop.reshape(-1, size, fine, size, fine).mean(axis=(2, 4)) + 0.5).transpose(1, 2, 0)


def random_case(seed):
    rng = np.random.default_rng(seed)
    height, width = 2 * rng.integers(1, [3, 150][seed % 4 > 0], 2)
    size, step, angle = int(rng.integers(1, 150)), 0.3 * 60 ** rng.random(), rng.uniform(0, 7)
    turn = step * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    shift = rng.uniform(-0.3, 1.3, 2) * (width, height) - turn.sum(axis=1) * size / 2
    return rng, (height, width), (tuple(np.c_[turn, shift].ravel()), step, size)


@pytest.mark.parametrize("seed", range(40))
def test_crops_follow_the_plain_reference(seed):
    rng, shape, grid = random_case(seed)
    image = rng.integers(0, 256, (*shape, 3), np.uint8)[seed % 2 :, seed % 2 :]
    for pixels in (image, image[..., 0]):
        errors = np.abs(np.atleast_3d(sample_crop(Frame(pixels), *grid)) - plain_crop(pixels, *grid))
        assert (errors.max() <= 1, errors.mean() < 0.02) == (True, True)


@pytest.mark.parametrize("seed", range(40))
def test_every_layout_gives_the_crop_of_its_rgb(seed):
    rng, (height, width), grid = random_case(seed)
    colour = rng.integers(0, 256, (height, width + 6, 4), np.uint8)[:, 3:-3]
    for array, order in [
        (colour, "bgr"),
        (colour[::-1], "rgb"),
        (colour[..., :3], "bgr"),
        (colour[..., :3].copy()[..., ::-1], "rgb"),
        (rng.integers(0, 256, (height * 3 // 2, width + 2), np.uint8)[:, 2:], "nv12"),
        (rng.integers(0, 256, (height, width, 2), np.uint8), "yuyv"),
    ]:
        frame = Frame(array, order)
        assert frame.shape == (height, width)
        assert_array_equal(sample_crop(frame, *grid), sample_crop(Frame(frame.pixels), *grid))


@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e30, 1e9])
def test_a_wild_grid_reads_only_the_frame(wild):
    frame = Frame(np.full((20, 30, 3), 7, np.uint8))
    for place in range(7):
        *affine, step = (wild if index == place else 1 for index in range(7))
        assert_allclose(sample_crop(frame, tuple(affine), step, 9), 7)


@pytest.mark.parametrize(
    ("shape", "order"), [((10, 8), "nv12"), ((9, 7), "nv12"), ((8, 8, 3), "yuyv"), ((8, 7, 2), "yuyv")]
)
def test_a_wrong_yuv_shape_is_named(shape, order):
    with pytest.raises(ImageError, match=f"{order} must be uint8 of the shape"):
        Frame(np.zeros(shape, np.uint8), order)


@pytest.mark.skipif(
    int(cv2.__version__.split(".")[0]) < 5 or not cv2.ipp.useIPP(), reason="needs OpenCV 5 on x86-64"
)
@pytest.mark.parametrize("slant", [0, 0.1])
def test_samples_are_rounded_as_in_opencv_5(slant):
    image = np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)
    affine = np.array([[0.917, slant, 3.3], [-slant, 0.917, 14.1]])
    expected = cv2.warpAffine(
        image, affine, (96, 96), None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    )
    assert np.mean(sample_crop(Frame(image), tuple(affine.ravel()), 0.92, 96) != expected) < 2e-4
