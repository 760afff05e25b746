"""A check of any built wheel. It needs only the package's own dependencies, and no conftest.py."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

import cosmofast as cf
from tests import reference

GOLDEN = {
    "default": "47540ae2f07ed176",
    "ror": "1448ad1df0079aae",
    "uniform": "37f044c9e2d0381a",
    "nri_uniform": "7644524b2dbba846",
    "var": "3ed03396965b34c6",
}


@pytest.mark.parametrize("method", GOLDEN)
def test_golden_codes(method):
    """Digests of scikit-image 0.26's x86-64 results, which hold on every processor."""
    rows, columns = np.mgrid[:45, :301]
    image = ((rows // 4) * (columns // 5) % 7 * 37).astype(np.uint8)
    codes = [cf.local_binary_pattern(image, *operator, method) for operator in [(8, 1), (16, 2), (12, 1.5)]]
    assert hashlib.sha256(np.nan_to_num(codes, nan=-1).tobytes()).hexdigest()[:16] == GOLDEN[method]


def test_moments_and_filters_follow_numpy():
    image = np.random.default_rng(0).random((47, 60, 3))
    np.testing.assert_allclose(cf.color_moments(image), reference.color_moments(image), atol=1e-9)
    np.testing.assert_allclose(cf.log_gabor(image[..., 0]), reference.log_gabor(image[..., 0]), atol=1e-5)


def test_threads_agree():
    image = np.random.default_rng(0).random((900, 900))
    cf.set_num_threads(1)
    alone = cf.lbp_histograms(image)
    cf.set_num_threads(3)
    np.testing.assert_array_equal(cf.lbp_histograms(image), alone)


def test_a_released_model_gives_its_verdicts():
    folder = Path(__file__).parent / "models" / "version1"
    detector = cf.Detector.load(folder / "face-paper.npz")
    assert [detector.detect(folder / f"{label}.png").label for label in detector.model.labels] == [
        "makeup",
        "no_makeup",
    ]
