import numpy as np
import pytest
from numpy.testing import assert_allclose

import cosmofast as cf

from .. import reference
from .samples import random_layout


def assert_equals_reference(image, scales=5, orientations=8):
    responses = cf.log_gabor(image, scales, orientations)
    assert responses.dtype == np.float32
    assert_allclose(responses, reference.log_gabor(image, scales, orientations), atol=2e-6 * np.ptp(image))


@pytest.mark.parametrize("shape", [(60, 60), (1, 1), (1, 30), (128, 243), (125, 98), (131, 20), (121, 254)])
def test_equals_numpy(shape):
    assert_equals_reference(np.random.default_rng(0).integers(0, 256, shape, np.uint8))


def test_every_side_up_to_140():
    rng = np.random.default_rng(0)
    for side in range(2, 141):
        image = rng.normal(size=rng.permutation([side, rng.integers(8, 24)]))
        assert_equals_reference(random_layout(rng, image), rng.integers(1, 4), rng.integers(1, 7))


def test_stripes_excite_the_filter_of_their_size_and_direction():
    stripes = np.tile(np.sin(2 * np.pi * np.arange(60) / 5), (60, 1))
    assert cf.log_gabor([stripes, stripes.T]).mean(axis=(2, 3)).argmax(axis=1).tolist() == [8, 12]


@pytest.mark.parametrize("shape", [(60, 60), (5, 131)])
def test_a_flat_image_has_no_response_and_nan_stays_in_its_image(shape):
    images = np.full((2, *shape), 200.0)
    images[0, 3, 3] = np.nan
    responses = cf.log_gabor(images)
    assert np.isnan(responses[0]).all()
    assert not responses[1].any()


def test_empty_images_and_bad_counts():
    assert cf.log_gabor(np.zeros((0, 60, 60))).shape == (0, 40, 60, 60)
    with pytest.raises(ValueError, match="scales must be from"):
        cf.log_gabor(np.zeros((60, 60)), scales=0)
    for setting in (
        {"wavelength": 1},
        {"ratio": np.nan},
        {"sigma_on_f": 1},
        {"spacing_on_sigma": 0},
        {"output": "real"},
    ):
        with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
            cf.log_gabor(np.zeros((60, 60)), **setting)


@pytest.mark.parametrize("shape", [(20, 240), (67, 131), (1, 64)])
def test_another_bank_and_its_complex_responses(shape):
    image, bank = np.random.default_rng(0).random(shape), (6.5, 2, 0.5, 1.6)
    named = dict(zip(("wavelength", "ratio", "sigma_on_f", "spacing_on_sigma"), bank, strict=True))
    responses = cf.log_gabor(image, 2, 3, **named, output="complex")
    assert responses.dtype == np.complex64
    assert_allclose(responses, reference.log_gabor(image, 2, 3, bank, np.asarray), atol=2e-6)
    assert_allclose(cf.log_gabor(image, 2, 3, **named), abs(responses), atol=1e-6)
