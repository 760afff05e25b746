import numpy as np
import pytest

import cosmofast as cf

OF_GREY_IMAGES = [
    lambda image: cf.local_binary_pattern(image, 8, 1),
    lambda image: cf.lbp_histograms(image, grid=(1, 1)),
    cf.log_gabor,
]


@pytest.mark.parametrize("kernel", OF_GREY_IMAGES)
@pytest.mark.parametrize("shape", [(60, 60, 1), (60, 60, 2), (60, 60, 3), (8, 8, 3), (5, 48, 64, 4)])
def test_channels_are_not_taken_for_a_batch_of_strips(kernel, shape):
    with pytest.raises(ValueError, match=r"colour image.*moveaxis"):
        kernel(np.zeros(shape))
    assert kernel(np.moveaxis(np.zeros(shape), -1, 0)).shape[0] == shape[-1]


@pytest.mark.parametrize("kernel", [*OF_GREY_IMAGES, cf.color_moments])
def test_a_mask_is_never_ignored(kernel):
    image = np.ma.masked_array(np.random.default_rng(0).random((20, 20, 20)))
    np.testing.assert_array_equal(kernel(image), kernel(image.data))
    image[3, 4] = np.ma.masked
    for given in (image, [image]):
        with pytest.raises(ValueError, match="mask"):
            kernel(given)
