import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cosmofast as cf

from ..reference import skimage_lbp
from .samples import DTYPES, random_image, random_layout

METHODS = ["default", "ror", "uniform", "nri_uniform", "var"]
# scikit-image gives other codes where its compiler fuses multiplications with additions.
same_as_skimage = pytest.mark.x86_64


@same_as_skimage
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_random_cases_equal_skimage(method, dtype):
    rng = np.random.default_rng([METHODS.index(method), DTYPES.index(dtype)])
    for _ in range(8):
        shape = rng.integers(1, rng.choice([6, 40, 150]), 2)
        points = int(rng.integers(1, 32 if method in ("default", "ror") else rng.choice([33, 100])))
        radius = rng.choice([0, 1, 1.5, 2, 3, 9, rng.uniform(0, 12)])
        image = random_layout(rng, random_image(rng, shape, dtype))
        assert_array_equal(
            cf.local_binary_pattern(image, points, radius, method),
            skimage_lbp(image, points, radius, method),
            f"{shape=} {points=} {radius=}",
            strict=True,
        )


@same_as_skimage
@pytest.mark.parametrize("points", [8, 16, 32, 33, 64, 65, 127])
@pytest.mark.parametrize("method", ["uniform", "nri_uniform"])
def test_every_direction_of_edge_on_an_image_of_many_tiles(points, method):
    rows, columns = np.mgrid[-70:70, -300:300]
    image = np.hypot(rows, columns / 4).astype(np.uint8)
    assert_array_equal(
        cf.local_binary_pattern(image, points, 2.5, method), skimage_lbp(image, points, 2.5, method)
    )


@same_as_skimage
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("points", "radius"), [(8, 1), (12, 2), (5, 0.5), (4, 0)])
def test_non_finite_and_extreme_pixels(method, points, radius):
    rng = np.random.default_rng(0)
    odd = [np.nan, np.inf, -np.inf, 1.7e308, -1.7e308, 5e-324, -0.0]
    image = np.where(rng.random((50, 70)) < 0.15, rng.choice(odd, (50, 70)), rng.normal(size=(50, 70)))
    assert_array_equal(
        cf.local_binary_pattern(image, points, radius, method), skimage_lbp(image, points, radius, method)
    )


@same_as_skimage
@pytest.mark.parametrize("radius", [1.000005, 2.345675, 300.123456])
def test_radius_keeps_skimages_precision(radius):
    image = np.random.default_rng(0).random((3, 700))
    assert_array_equal(cf.local_binary_pattern(image, 4, radius, "var"), skimage_lbp(image, 4, radius, "var"))


def test_32_points_do_not_overflow():
    image = np.random.default_rng(0).random((20, 40))
    codes = cf.local_binary_pattern(image, 32, 3).astype(np.uint64)
    assert codes.max() == 2**32 - 1
    even_bits = sum(((codes >> 2 * bit) & 1) << bit for bit in range(16))
    assert_array_equal(even_bits, cf.local_binary_pattern(image, 16, 3))
    rotations = [((codes >> shift) | (codes << 32 - shift)) & 0xFFFFFFFF for shift in range(32)]
    assert_array_equal(cf.local_binary_pattern(image, 32, 3, "ror"), np.min(rotations, axis=0))


def test_leading_axes_are_a_batch():
    images = np.random.default_rng(0).integers(0, 9, (2, 3, 11, 37))
    expected = [[cf.local_binary_pattern(image, 8, 1) for image in row] for row in images]
    assert_array_equal(cf.local_binary_pattern(images, 8, 1), expected)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i4", "i8", "f4"])
def test_compact_results(dtype):
    image = np.random.default_rng(0).random((9, 45))
    expected = cf.local_binary_pattern(image, 8, 1).astype(dtype)
    assert_array_equal(cf.local_binary_pattern(image, 8, 1, dtype=dtype), expected, strict=True)


def test_out_may_be_strided_or_the_image_itself():
    image = np.random.default_rng(0).random((200, 300))
    expected = cf.local_binary_pattern(image, 8, 2)
    for out in (np.empty((200, 300), np.uint8), np.empty((300, 200)).T, image):
        assert cf.local_binary_pattern(image, 8, 2, out=out) is out
        assert_array_equal(out, expected)


@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (0, 6, 6)])
def test_empty_images(shape):
    assert cf.local_binary_pattern(np.zeros(shape), 8, 1).shape == shape


def test_working_memory_is_a_few_rows():
    image, out = np.zeros((4096, 600), np.int16).T, np.empty((600, 4096))
    cf.local_binary_pattern(image, 16, 2)  # plans are made once
    tracemalloc.start()
    cf.set_num_threads(1)
    cf.local_binary_pattern(image, 16, 2, "uniform", out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * out[0].nbytes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": np.zeros(5)}, "shape"),
        ({"image": np.zeros((40, 40, 3))}, "colour image"),
        ({"image": np.zeros((5, 5), complex)}, "real numbers"),
        ({"P": 0}, "P must be from"),
        ({"P": 10**9}, "P must be from"),
        ({"P": 8.5}, "whole number"),
        ({"P": 33}, "at most P = 32"),
        ({"R": np.nan}, "R must be from"),
        ({"R": -1}, "R must be from"),
        ({"R": 1e12}, "R must be from"),
        ({"R": "1"}, "R must be a number"),
        ({"method": "unifrom"}, "method must be one of"),
        ({"dtype": "i1"}, "cannot hold codes up to 255"),
        ({"P": 25, "dtype": "f4"}, "cannot hold"),
        ({"method": "var", "dtype": "u2"}, "floating-point"),
        ({"out": np.zeros((4, 5))}, "out must be"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cf.local_binary_pattern(**{"image": np.zeros((5, 5)), "P": 8, "R": 1} | change)


@pytest.mark.parametrize("points", [127, 200])
def test_many_points_follow_the_definition(points):
    """One bright neighbour of a dark ring sets one run of bits; its length and start give the code."""
    image = np.zeros((9, 9))
    image[4, 4], image[:, :3] = 1, 9
    angles = 2 * np.pi * np.arange(points) / points
    bits = np.interp(4 + 3 * np.cos(angles), np.arange(9), image[0]) >= 1
    expected = 1 + (bits.sum() - 1) * points + points - bits.argmax()
    assert cf.local_binary_pattern(image, points, 3, "nri_uniform")[4, 4] == expected
