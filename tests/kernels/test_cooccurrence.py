import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import feature

import cosmofast as cf

from .samples import random_layout

PROPERTIES = "contrast dissimilarity homogeneity ASM energy correlation mean variance std entropy".split()  # noqa: SIM905
ANGLES = np.pi / 4 * np.arange(4)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"])
@pytest.mark.parametrize(("symmetric", "normed"), list(itertools.product([False, True], repeat=2)))
def test_random_cases_equal_skimage(dtype, symmetric, normed):
    rng = np.random.default_rng([ord(dtype[0]), int(dtype[1]), symmetric, normed])
    for _ in range(6):
        levels, shape = int(rng.choice([1, 2, 7, 16, 64, 256, 300])), rng.integers(1, rng.choice([6, 150]), 2)
        image = rng.integers(0, min(levels, np.iinfo(dtype).max), shape, dtype)
        offsets = (
            rng.choice([0, 1, 1.5, 2, -3, 9, 400], rng.integers(1, 3)),
            rng.choice([*ANGLES, -2, 0.5], rng.integers(1, 5)),
        )
        ours = cf.graycomatrix(random_layout(rng, image), *offsets, levels, symmetric, normed)
        theirs = feature.graycomatrix(image.copy(), *offsets, levels, symmetric, normed)
        assert ours.dtype == theirs.dtype
        assert_allclose(ours, theirs, rtol=1e-15)


@pytest.mark.parametrize("name", PROPERTIES)
def test_properties_equal_skimage(name):
    rng = np.random.default_rng(0)
    for levels, dtype in zip((1, 2, 5, 33, 256), ("u4", "f8", "f4", "i8", "f8"), strict=True):
        shape = levels, levels, *rng.integers(1, 4, 2)
        matrices = (rng.integers(1, 100, shape) * (rng.random(shape) < 0.7)).astype(dtype)
        matrices[..., 0, 0] = 0
        expected = feature.graycoprops(matrices, name)
        assert_allclose(cf.graycoprops(random_layout(rng, matrices), name), expected, rtol=1e-9, atol=1e-12)
    flat = feature.graycomatrix(np.full((9, 9), 201, np.uint8), [1], ANGLES)
    assert_allclose(cf.graycoprops(flat, name), feature.graycoprops(flat, name), atol=1e-12)


@pytest.mark.parametrize("normed", [False, True])
def test_a_mask_keeps_the_pairs_that_lie_in_it(normed):
    rng = np.random.default_rng(0)
    images, masks = rng.integers(0, 8, (2, 30, 40)), rng.random((2, 30, 40)) < 0.7
    ours = cf.graycomatrix(np.where(masks, images, -5), [1, 3], ANGLES, 8, True, normed, mask=masks)
    for own, image, mask in zip(ours, images, masks, strict=True):
        expected = feature.graycomatrix(np.where(mask, image, 8), [1, 3], ANGLES, 9, True)[:8, :8]
        assert_allclose(own, expected / expected.sum(axis=(0, 1)) if normed else expected)
    assert not cf.graycomatrix(np.uint8(images), [1], [0], normed=normed, mask=np.zeros((30, 40))).any()


def test_leading_axes_are_a_batch():
    images = np.random.default_rng(0).integers(0, 16, (2, 3, 20, 30), np.uint8)
    matrices = cf.graycomatrix(images, [1, 2], ANGLES, 16)
    assert_array_equal(matrices[1, 2], feature.graycomatrix(images[1, 2], [1, 2], ANGLES, 16))
    assert_array_equal(cf.graycoprops(matrices, "std")[1, 2], cf.graycoprops(matrices[1, 2], "std"))
    assert cf.graycoprops(cf.graycomatrix(images[:0], [1], [0])).shape == (0, 3, 1, 1)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("graycomatrix", (np.zeros((5, 5)), [1], [0], 4)),
        ("graycomatrix", (np.zeros((5, 5), int), [1], [0])),
        ("graycomatrix", (np.full((5, 5), -1), [1], [0], 4)),
        ("graycomatrix", (np.full((5, 5), 4, np.uint8), [1], [0], 4)),
        ("graycomatrix", (np.zeros((0, 5), np.uint8), [1], [0])),
        ("graycomatrix", (np.zeros((5, 5), np.uint8), 1, [0])),
        ("graycomatrix", (np.zeros((5, 5), np.uint8), [1], [])),
        ("graycoprops", (np.zeros((4, 4)),)),
        ("graycoprops", (np.zeros((4, 5, 1, 1)),)),
        ("graycoprops", (np.zeros((4, 4, 0, 1)),)),
        ("graycoprops", (np.zeros((4, 4, 1, 1)), "asm")),
    ],
)
def test_skimages_errors(name, arguments):
    with pytest.raises(ValueError) as theirs:
        getattr(feature, name)(*arguments)
    with pytest.raises(ValueError) as ours:
        getattr(cf, name)(*arguments)
    assert str(ours.value) == str(theirs.value)
