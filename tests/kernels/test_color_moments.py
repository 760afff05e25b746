import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cosmofast as cf

from .. import reference
from .samples import DTYPES, random_blocks, random_image, random_layout


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_cases_equal_numpy(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for _ in range(10):
        shape = rng.integers(1, rng.choice([8, 70, 250]), 2)
        grid, overlap = random_blocks(rng, shape)
        images = random_layout(rng, random_image(rng, (2, *shape, rng.integers(1, 12)), dtype))
        scale = np.abs(images.astype(float)).max() or 1
        moments = cf.color_moments(images, grid, overlap) / scale
        expected = np.array([reference.color_moments(image, grid, overlap) for image in images]) / scale
        # Cubed, because the cube root magnifies rounding errors near zero.
        assert_allclose(moments ** [1, 1, 3], expected ** [1, 1, 3], atol=1e-11)


def test_the_papers_81_features():
    assert cf.color_moments(np.zeros((40, 60, 60, 3))).shape == (40, 9, 3, 3)
    assert cf.color_moments(np.zeros((0, 60, 60, 3))).shape == (0, 9, 3, 3)


def test_a_flat_block_has_no_spread_and_no_skewness():
    image = np.random.default_rng(0).random((60, 60, 3))
    image[30:, 30:] = 0.1
    assert_array_equal(cf.color_moments(image)[8], [[0.1, 0, 0]] * 3)


def test_a_large_mean_does_not_swamp_a_small_spread():
    image = np.random.default_rng(0).exponential(size=(60, 60, 1))
    assert_allclose(cf.color_moments(image + 1e9)[..., 1:], cf.color_moments(image)[..., 1:], rtol=1e-5)


def test_nan_stays_in_its_block_and_channel():
    image = np.ones((60, 60, 3))
    image[0, 0, 1] = np.nan
    assert np.argwhere(np.isnan(cf.color_moments(image))).tolist() == [[0, 1, 0], [0, 1, 1], [0, 1, 2]]


def test_a_grey_image_needs_a_channel_axis():
    with pytest.raises(ValueError, match=r"\(..., H, W, C\)"):
        cf.color_moments(np.zeros((60, 60)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(6))
def test_a_mask_leaves_pixels_out_whatever_they_hold(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 70, 2)
    images, masks = rng.normal(size=(2, *shape, 1 + 2 * seed)), rng.random((2, *shape)) < rng.random()
    images[~masks], blocks = np.nan, random_blocks(rng, shape)
    expected = [
        reference.color_moments(image, *blocks, mask) for image, mask in zip(images, masks, strict=True)
    ]
    assert_allclose(
        cf.color_moments(images, *blocks, mask=masks) ** [1, 1, 3], np.power(expected, [1, 1, 3]), atol=1e-11
    )
    assert np.isnan(cf.color_moments(images, *blocks, mask=np.zeros(shape))).all()
