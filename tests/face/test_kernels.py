import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cosmofast._ext.build import kernels
from cosmofast._face.aligner import ALIGNER_1
from cosmofast._face.features import face_row
from cosmofast._face.geometry import place_face
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.frames import Frame
from cosmofast._imaging.quality import measure
from tests.face import reference


def picture(seed, shape):
    rng = np.random.default_rng(seed)
    return cv2.resize(rng.integers(0, 256, (*rng.integers(2, 60, 2), *shape[2:]), np.uint8), shape[1::-1])


@pytest.mark.parametrize("cells", [2, 5, 8, 12])
@pytest.mark.parametrize("area_filtered", [False, True])
def test_the_aligners_descriptor(cells, area_filtered):
    patch, out = picture(cells, (50, 50)), np.empty((1, 9 * cells**2), np.float32)
    limits = ALIGNER_1.limits._replace(cells=(cells,) * 3, area_filtered=area_filtered)._asdict()
    kernels.describe_guesses(Frame(patch).native, np.array([place_face(24.5, 24.5, 25)]), 2, limits, out)
    assert_allclose(out[0], reference.aligner_descriptor(patch, cells), atol=1e-4)


@pytest.mark.parametrize("shape", [(12, 12), (40, 68), (64, 132)])
def test_the_finders_cells(shape):
    grey = picture(0, shape)
    levels = kernels.pyramid_cells(Frame(grey.repeat(2, 0).repeat(2, 1)).native, 2, 2)
    for data, rows, stride, plane, _, _ in levels:
        grey = cv2.resize(grey.astype(np.float32), (4 * (stride - 2), 4 * rows))
        cells = np.ndarray((8, rows + 4, stride + 2), np.float32, data, strides=(4 * plane, 4 * stride, 4))
        assert_allclose(
            cells**2, np.pad(reference.finder_cells(grey), ((0, 0), (2, 2), (2, 2))) ** 2, atol=1e-4
        )
    assert len(levels) == 1 + (shape[0] > 12)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("planes", [(), (3,)])
def test_the_default_schemes_features(seed, planes):
    crop = picture(seed, (96, 96, *planes))
    # Roots magnify rounding near zero.
    assert_allclose(face_row(crop), reference.face_features(crop), atol=3e-3, rtol=1e-4)


@pytest.mark.parametrize("size", [40, 60, 96, 240])
def test_a_crops_measures(size):
    crop = picture(size, (size, size, 3))
    small = cv2.resize(crop, (40, 40), interpolation=cv2.INTER_AREA)
    grey = to_grey(small).astype(float)
    inner = small[6:38:2, 8:32:2].reshape(-1, 3).astype(float)
    residuals = np.polyfit(inner.mean(axis=1), inner[:, ::2] - inner[:, 1:2], 2, full=True)[1]
    expected = [
        *(grey.mean(), grey.std(), np.mean(grey >= 250)),
        *(np.abs(grey - cv2.GaussianBlur(grey, (0, 0), sigma)).sum() for sigma in (1, 3)),
        np.abs(np.diff(crop.astype(int))).sum() / size**2,
        *(np.sqrt(residuals.sum() / (2 * len(inner))), inner.mean(axis=1).std()),
    ]
    assert_allclose(measure(crop), expected, rtol=0.01)


@pytest.mark.parametrize("sizes", [(1296, 9), (4096, 6), (288, 64, 5), (7, 3, 2, 1)])
def test_a_network(sizes):
    rng, layers = np.random.default_rng(0), []
    expected = values = rng.standard_normal(sizes[0], np.float32)
    for units in sizes[1:]:
        layers.append(
            (rng.integers(-127, 128, (units, len(expected)), np.int8), *rng.random((2, units), np.float32))
        )
        inputs = expected if len(layers) == 1 else np.maximum(expected, 0)
        expected = layers[-1][0] @ inputs * layers[-1][1] + layers[-1][2]
    assert_allclose(kernels.Network(layers)(values), expected, atol=2e-3 * abs(expected).max())


def test_the_linear_head():
    rng = np.random.default_rng(0)
    weights, (centre, values), out = (
        rng.random((3, 101), np.float32),
        rng.random((2, 101), np.float32),
        np.ones(3),
    )
    kernels.linear_margins(weights, centre, values, out)
    assert_allclose(out, weights @ (values - centre) + 1, atol=1e-5)


def test_wrong_shapes_are_refused():
    ones, grey = np.ones(3, np.float32), np.zeros((9, 9, 1), np.uint8)
    for call in (
        lambda: kernels.Network([(np.ones((4, 3), np.int8), ones, ones)]),
        lambda: kernels.Network([(np.ones((3, 4), np.int8), ones, ones)])(ones),
        lambda: kernels.check_face(grey, None),
        lambda: kernels.describe_face(grey, ones),
        lambda: kernels.Frame(grey, kernels.Layout.RGB),
        lambda: kernels.Frame(grey, kernels.Layout.NV12),
        lambda: kernels.cut_crop(Frame(grey).native, (1, 0, 0, 0, 1, 0), 1, np.zeros((9, 9, 3), np.uint8)),
        lambda: kernels.linear_margins(ones[None], ones, ones[:2], np.zeros(1)),
    ):
        with pytest.raises(ValueError):
            call()
