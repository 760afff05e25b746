import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cosmofast as cf

from .. import reference
from .samples import DTYPES, random_blocks, random_image, random_layout

OPERATORS = [(8, 1), (8, 2), (16, 2), (4, 2), (32, 2), (12, 1.5), (3, 7.3), (40, 3), (20, 3), (1, 1)]


def share_of_codes_moved(counts, expected):
    return np.abs(counts - expected).sum() / 2 / expected.sum()


@pytest.mark.x86_64
@pytest.mark.parametrize("dtype", DTYPES)
def test_random_cases_equal_counting_skimages_codes(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for _ in range(10):
        shape = rng.integers(1, rng.choice([8, 70, 200]), 2)
        operators = [OPERATORS[i] for i in rng.integers(len(OPERATORS), size=rng.integers(1, 5))]
        grid, overlap = random_blocks(rng, shape)
        image = random_layout(rng, random_image(rng, shape, dtype))
        counts = cf.lbp_histograms(image, operators, grid, overlap)
        expected = reference.lbp_histograms(image, operators, grid, overlap)
        if dtype.endswith("f4"):
            assert share_of_codes_moved(counts, expected) <= 0.001
        else:
            assert_array_equal(counts, expected, f"{shape=} {operators=} {grid=} {overlap=}")


@pytest.mark.x86_64
@pytest.mark.parametrize("method", ["default", "ror", "uniform", "nri_uniform"])
@pytest.mark.parametrize("masked", [False, True])
def test_every_method_with_masks_and_channels(method, masked):
    rng = np.random.default_rng([len(method), masked])
    usable = [each for each in OPERATORS if "uniform" in method or each[0] <= 16]
    for _ in range(8):
        shape = rng.integers(1, rng.choice([8, 70, 300]), 2)
        settings = [usable[i] for i in rng.integers(len(usable), size=3)], *random_blocks(rng, shape), method
        images, masks = random_image(rng, (2, *shape, 2), "u1"), rng.random((2, *shape)) < 0.6
        mask = random_layout(rng, 255 * masks.astype(np.uint8)) if masked else None
        counts = cf.lbp_histograms(images, *settings, mask=mask, channel_axis=-1)
        assert_array_equal(
            counts[1, 0], reference.lbp_histograms(images[1, ..., 0], *settings, masks[1] | (not masked))
        )


def test_one_mask_serves_a_batch():
    counts = cf.lbp_histograms(np.zeros((2, 20, 20)), [(8, 1)], (1, 1), 0, "uniform", mask=np.eye(20))
    assert counts.tolist() == [[[0] * 8 + [20, 0]]] * 2


def test_float32_responses_keep_their_codes():
    maps = cf.log_gabor(np.random.default_rng(0).random((60, 60)))
    counts = cf.lbp_histograms(maps)
    assert counts.shape == (40, 9, 361)
    assert (counts.sum(axis=2) == 3 * 30 * 30).all()
    assert share_of_codes_moved(counts, np.array([reference.lbp_histograms(m) for m in maps])) <= 0.001


@pytest.mark.parametrize("kind", ["flat", "ramp", "half flat", "non-finite"])
def test_float32_ties_do_not_depend_on_rounding(kind):
    rng = np.random.default_rng(0)
    rows, columns = np.mgrid[:90, :90]
    noise = rng.random((90, 90))
    image = {
        "flat": np.full((90, 90), 0.7),
        "ramp": rows + columns,
        "half flat": np.where(rows > 50, 77, noise),
        "non-finite": np.where(noise < 0.1, rng.choice([np.nan, np.inf, -np.inf], (90, 90)), noise),
    }[kind].astype(np.float32)
    assert share_of_codes_moved(cf.lbp_histograms(image), cf.lbp_histograms(image.astype(float))) <= 0.001


def test_an_empty_batch():
    assert cf.lbp_histograms(np.zeros((0, 60, 60))).shape == (0, 9, 361)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": np.zeros((17, 60))}, "at least 18 pixels, not 17"),
        ({"images": np.zeros((0, 0))}, "at least"),
        ({"method": "var"}, "no histogram"),
        ({"method": "ror", "operators": [(24, 3)]}, "at most P = 16"),
        ({"mask": np.ones((60, 59))}, "the mask must have the shape"),
        ({"grid": 3}, r"grid must be \(rows, columns\)"),
        ({"grid": (0, 3)}, "grid must be from"),
        ({"overlap": -1}, "overlap must be from"),
        ({"operators": []}, "from 1 to 16 operators"),
        ({"operators": (8, 1)}, r"\(P, R\) pairs"),
        ({"operators": [(10**6, 1)]}, "P must be from"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        cf.lbp_histograms(**{"images": np.zeros((60, 60))} | change)
