import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data, feature

import cosmofast as cf

from .samples import DTYPES, random_image, random_layout

pytestmark = pytest.mark.filterwarnings("ignore:invalid value")


def assert_as_skimage(image, *settings, **named):
    ours, theirs = (module.hog(image, *settings, **named) for module in (cf, feature))
    for own, expected in zip(ours, theirs, strict=True) if named.get("visualize") else [(ours, theirs)]:
        assert (own.shape, own.dtype) == (expected.shape, expected.dtype)
        assert_allclose(own, expected, rtol=3e-6, atol=1e-12, err_msg=f"{image.shape} {settings} {named}")


@pytest.mark.parametrize("dtype", [each for each in DTYPES if each[0] != ">"])
def test_random_cases_equal_skimage(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for _ in range(16):
        cell, block = rng.integers(1, 10, 2).tolist(), rng.integers(1, 4, 2).tolist()
        shape, axis = (np.multiply(cell, block) + rng.integers(0, 40, 2)).tolist(), None
        if rng.random() < 0.4:
            shape.insert(axis := int(rng.integers(3)), int(rng.integers(1, 5)))
        image = random_layout(rng, random_image(rng, shape, dtype))
        assert_as_skimage(
            image,
            rng.choice([1, 2, 4, 6, 7, 8, 9, 12, 18, 28]),
            cell,
            block,
            rng.choice(["L1", "L1-sqrt", "L2", "L2-Hys"]),
            visualize=min(cell) > 1 and rng.random() < 0.3,
            transform_sqrt=image.min() >= 0 and rng.random() < 0.3,
            feature_vector=rng.random() < 0.5,
            channel_axis=axis,
        )


@pytest.mark.parametrize("scale", [np.uint8(1), np.float32(1 / 255), 1 / 255])
@pytest.mark.parametrize("orientations", [8, 9])
def test_photos_whose_gradients_often_tie(scale, orientations):
    assert_as_skimage(data.camera()[100:240, 180:300] * scale, orientations)
    assert_as_skimage(data.astronaut()[30:130, 150:290] * scale, orientations, channel_axis=-1)


@pytest.mark.parametrize("orientations", [7, 9, 12])
@pytest.mark.parametrize("beyond", [-1e-9, 1e-9])
def test_a_gradient_beside_an_edge_is_in_the_same_bin(orientations, beyond):
    rows, columns = np.mgrid[:4, :4]
    for angle in np.pi * np.arange(2 * orientations) / orientations + beyond:
        assert_as_skimage(columns * np.cos(angle) + rows * np.sin(angle), orientations, (1, 1), (1, 1))


@pytest.mark.parametrize("wild", [np.nan, np.inf])
def test_a_pixel_that_is_not_finite_spoils_the_same_blocks(wild):
    image = np.random.default_rng(0).random((64, 64))
    image[20, 30] = wild
    ours, theirs = (module.hog(image, feature_vector=False) for module in (cf, feature))
    assert_array_equal(np.isnan(ours).any(axis=(2, 3, 4)), np.isnan(theirs).any(axis=(2, 3, 4)))


def test_leading_axes_are_a_batch():
    images = np.random.default_rng(0).integers(0, 256, (2, 3, 3, 30, 40), np.uint8)
    features, pictures = cf.hog(images, visualize=True, channel_axis=2)
    for own, alone in zip(
        (features, pictures), cf.hog(images[1, 2], visualize=True, channel_axis=0), strict=True
    ):
        assert_array_equal(own[1, 2], alone)
    assert cf.hog(np.zeros((0, 24, 24))).shape == (0, 81)


@pytest.mark.parametrize(
    "change",
    [
        {"image": np.zeros((23, 40))},
        {"image": np.zeros((40, 40, 3))},
        {"image": np.zeros((40, 40), complex)},
        {"image": np.zeros(40)},
        {"channel_axis": -1},
        {"block_norm": "L3"},
        {"pixels_per_cell": (8, 8, 8)},
    ],
)
def test_skimages_errors(change):
    for module in (cf, feature):
        with pytest.raises(ValueError):
            module.hog(**{"image": np.zeros((40, 40))} | change)
