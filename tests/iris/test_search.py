"""The locator's kernels against plain NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage

from cosmofast._ext import iris_search as kernels

SEEDS = pytest.mark.parametrize("seed", range(4))


def floats(*values):
    return np.array(values, np.float32)


def differences(polar):
    outwards = ndimage.correlate(polar, np.outer([1, 2, 1], [-1, -2, 0, 2, 1]) / 16, mode="wrap")
    around = ndimage.correlate(polar, np.outer([-1, 0, 1], [1, 2, 1]) / 4, mode="wrap")
    return outwards[:, 2:-2], np.abs(around[:, 2:-2])


@SEEDS
def test_unwrap_interpolates_and_repeats_the_border(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (*rng.integers(2, 40, 2), 3), np.uint8)[::-1, :, 1]
    directions, radii = rng.standard_normal((9, 2), np.float32), 3 * rng.random(13, np.float32)
    columns, rows = 4 * directions.T[..., None] * radii + np.reshape((7.3, 5.1), (2, 1, 1))
    expected = ndimage.map_coordinates(image.astype(float), [rows, columns], order=1, mode="nearest")
    np.testing.assert_allclose(kernels.unwrap(image, 7.3, 5.1, 4, directions, radii), expected, atol=0.01)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
def test_wild_positions_stay_inside_the_image(wild):
    image = np.full((5, 5), 7, np.uint8)
    assert (kernels.unwrap(image, wild, wild, wild, floats((1, 0), (0, -1)), floats(0, 1)) == 7).all()
    assert np.isfinite(kernels.vote_for_discs(np.eye(9, dtype=np.uint8), floats(wild))).all()


@SEEDS
def test_votes_land_one_radius_downhill(seed):
    image = np.random.default_rng(seed).integers(0, 256, (23, 31), np.uint8)
    expected = np.zeros(image.shape)
    for y, x in np.ndindex(21, 29):
        patch = image[y : y + 3, x : x + 3].astype(float)
        gradient = np.array([patch[2, 1] - patch[0, 1], patch[1, 2] - patch[1, 0]])
        length = np.hypot(*gradient)
        row, column = np.floor(np.add((y, x), 1.5) - 3.21 * gradient / (length or 1)).astype(int)
        if 0 < row < 22 and 0 < column < 30:
            expected[row, column] += length / (length + 20)
    np.testing.assert_allclose(kernels.vote_for_discs(image, floats(3.21))[0], expected, atol=1e-4)


@SEEDS
def test_outward_edges(seed):
    rng = np.random.default_rng(seed)
    polar, weights = 255 * rng.random((16, 21), np.float32), rng.random(16, np.float32)
    outwards, around = differences(polar)
    strengths = kernels.outward_edges(polar, weights, 0.3) / weights[:, None]
    np.testing.assert_allclose(strengths**4, np.clip((outwards - 0.3 * around) / 255, 0, 1), atol=1e-5)


@SEEDS
def test_ring_evidence(seed):
    rng = np.random.default_rng(seed)
    polar, weights = 50 * rng.random((16, 19), np.float32), rng.random(16, np.float32)
    polar[:, 9:] += 40
    outwards, around = differences(polar)
    change, rise = np.hypot(outwards, around), outwards[:, 6:9].mean(axis=1)
    sharpness = np.clip((rise - np.abs(outwards[:, :2]).mean(axis=1)) / (change.max(axis=1) + 2), 0, 1)
    roundness = rise / (change[:, 6:9].mean(axis=1) + 2)
    expected = weights @ sharpness, weights @ roundness
    assert kernels.ring_evidence(polar, weights, 2) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("rays", "bins"), [(2, 1), (64, 25), (10, 32), (128, 70)])
def test_sum_along(rays, bins):
    rng = np.random.default_rng(bins)
    edges = 1.4 * rng.random((rays, bins), np.float32)
    shifts = rng.integers(-32, 33, (7, rays), np.int32)
    shifts[:3] = [[0], [-32], [32]]
    padded = np.pad(np.rint(np.minimum(edges, 1) * 511) / 511, ((0, 0), (32, 32)))
    along = padded[np.arange(rays)[:, None], 32 + shifts[..., None] + np.arange(bins)]
    expected = np.sqrt(along.reshape(7, 2, -1, bins).sum(axis=2).prod(axis=1))
    np.testing.assert_allclose(kernels.sum_along(edges, shifts), expected, atol=0.003)


def test_soft_peak_averages_the_highest_peak_alone():
    scores, offsets = np.zeros((3, 9), np.float32), floats((0, 0), (1, 0), (5, 5))
    assert kernels.soft_peak(scores, offsets, 0.5, 2, 2) is None
    scores[0, 2], scores[1, 3], scores[0, 8], scores[2, 2] = 8, 6, 7, 7
    assert kernels.soft_peak(scores, offsets, 0.5, 2, 2) == pytest.approx((1 / 3, 0, 7 / 3))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("unwrap", (np.zeros((1, 5), np.uint8), 0, 0, 1, floats((1, 0)), floats(1))),
        ("outward_edges", (np.zeros((2, 129), np.float32), floats(1, 1), 0)),
        ("ring_evidence", (np.zeros((2, 19), np.float32), floats(1), 0)),
        ("sum_along", (np.zeros((2, 5), np.float32), np.full((1, 2), 33, np.int32))),
        ("sum_along", (np.zeros((0, 5), np.float32), np.zeros((1, 0), np.int32))),
        ("soft_peak", (np.zeros((2, 5), np.float32), floats((0, 0)), 0.5, 1, 1)),
    ],
)
def test_arguments_that_would_be_read_out_of_bounds_are_refused(name, arguments):
    with pytest.raises(ValueError, match="must"):
        getattr(kernels, name)(*arguments)
