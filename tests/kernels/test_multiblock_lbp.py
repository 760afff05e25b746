import numpy as np
import pytest
from numpy.testing import assert_array_equal
from skimage import feature

import cosmofast as cf

from .samples import DTYPES, random_image, random_layout


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_cases_equal_skimage(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for _ in range(40):
        integral = random_image(rng, rng.integers(3, 30, 2), dtype)
        sides = rng.integers(1, np.array(integral.shape) // 3 + 1)
        place = *rng.integers(0, integral.shape - 3 * sides + 1), *sides[::-1]
        code = cf.multiblock_lbp(random_layout(rng, integral), *place)
        assert (type(code), code) == (int, feature.multiblock_lbp(integral, *place))


def test_a_batch_and_a_map_of_places_with_sums_that_round():
    integrals = np.random.default_rng(0).integers(10**6, 10**6 + 2, (2, 16, 14)).cumsum(axis=1).cumsum(axis=2)
    expected = [
        [[feature.multiblock_lbp(each, r, c, 2, 3) for c in range(9)] for r in range(8)] for each in integrals
    ]
    assert_array_equal(cf.multiblock_lbp(integrals, *np.ogrid[:8, :9], 2, 3), expected)


@pytest.mark.parametrize("place", [(-1, 0, 1, 1), (0, 7, 1, 1), (0, 0, 0, 1), (0, 0, 1, 4), (0, 0, 2**62, 1)])
def test_blocks_outside_the_image_are_refused(place):
    with pytest.raises(ValueError, match="do not lie in"):
        cf.multiblock_lbp(np.zeros((9, 9)), *place)
    with pytest.raises(TypeError, match="whole numbers"):
        cf.multiblock_lbp(np.zeros((9, 9)), 0.5, 0, 1, 1)
