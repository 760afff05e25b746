"""The iris kernels, against plain references and eyes whose truth is known."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from cosmofast._ext.build import kernels
from cosmofast._imaging.frames import Frame
from cosmofast._iris import circles
from cosmofast._iris.features import iris_row
from cosmofast._iris.geometry import unwrap
from cosmofast._iris.locator import eye_locator
from cosmofast._iris.quality import sight_of
from cosmofast._types import Circle
from tests.iris import reference

SEEDS = pytest.mark.parametrize("seed", range(4))
V, U = (np.indices((240, 240)) - reference.MIDDLE) / reference.RADIUS


def floats(*values):
    return np.array(values, np.float32)


def plain_eye(rng, pupil=None, blur=0.8):
    levels = np.select(
        [np.hypot(U, V) < 0.35 if pupil is None else pupil, np.hypot(U, V) < 1], [20.0, 100], 140
    )
    return cv2.convertScaleAbs(cv2.GaussianBlur(levels, (0, 0), blur) + rng.normal(0, 1.5, levels.shape))


@SEEDS
def test_unwrap_interpolates_and_repeats_the_border(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (*rng.integers(2, 40, 2), 3), np.uint8)[::-1, :, 1]
    directions, radii = rng.standard_normal((9, 2), np.float32), 3 * rng.random(13, np.float32)
    columns, rows = 4 * directions.T[..., None] * radii + np.reshape((7.3, 5.1), (2, 1, 1))
    expected = ndimage.map_coordinates(image.astype(float), [rows, columns], order=1, mode="nearest")
    assert_allclose(unwrap(image, Circle(7.3, 5.1, 4), directions, radii), expected, atol=0.01)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30, 0])
def test_wild_positions_stay_inside_the_image(wild):
    image, circle = np.full((5, 5), 7, np.uint8), Circle(wild, wild, wild)
    assert (unwrap(image, circle, floats((1, 0), (0, -1)), floats(0, 1)) == 7).all()
    assert eye_locator().follow(Frame(image).native, circle, wild) is None
    assert eye_locator().weigh(Frame(image).native, circle, circle)[0] == np.inf
    assert sight_of(plain_eye(np.random.default_rng(0)), circle, (wild,) * 4).framed == 0


@pytest.mark.parametrize("seed", range(24))
def test_any_shape_and_layout_can_be_searched(seed):
    rng = np.random.default_rng(seed)
    height, width = 2 * np.exp(rng.uniform(0, 6, 2)).astype(int)
    shape, order = [((height, width), None), ((height, width, 3), "bgr"), ((height * 3 // 2, width), "nv12")][
        seed % 3
    ]
    frame = Frame(rng.integers(0, 256, shape, np.uint8)[::-1], order)
    assert eye_locator().find(frame.native) is None


@SEEDS
def test_circles_are_found_within_three_pixels(seed):
    rng = np.random.default_rng(seed)
    x, y, radius = rng.uniform((-0.08, -0.08, 0.14), (0.08, 0.08, 0.6))
    *_, pupil, iris = eye_locator().find(Frame(plain_eye(rng, np.hypot(U - x, V - y) < radius)).native)
    middle = np.array([reference.MIDDLE, reference.MIDDLE, 0])
    assert_allclose([pupil, iris], middle + reference.RADIUS * np.array([(x, y, radius), (0, 0, 1)]), atol=3)


@SEEDS
def test_the_doubt_about_an_edge(seed):
    rng = np.random.default_rng(seed)
    image, iris = plain_eye(rng), tuple(rng.normal((119.5, 119.5, 86), 4))
    doubt = eye_locator().weigh(Frame(image).native, (119.5, 119.5, 20), iris)[1]
    assert doubt == pytest.approx(reference.iris_doubt(image, iris, circles.witnesses()[1]), abs=0.01)


@SEEDS
def test_the_features_of_the_rings(seed):
    crop = plain_eye(np.random.default_rng(seed))
    assert_allclose(iris_row(crop)[:480].reshape(10, 3, 16), reference.ring_features(crop), atol=2e-3)


@pytest.mark.parametrize(("ratio", "degrees"), [(1, 0), (0.85, 0), (0.65, 0), (0.7, 40), (0.8, 90)])
def test_the_pupils_roundness(ratio, degrees):
    turned = (U + 1j * V) * np.exp(1j * np.radians(degrees))
    crop = plain_eye(np.random.default_rng(0), np.hypot(turned.real / ratio, turned.imag) < 0.45)
    assert sight_of(crop, (0.02, 0, 0.45 * ratio**0.5)).roundness == pytest.approx(ratio, abs=0.03)


@pytest.mark.parametrize(("upper", "lower"), [(-0.7, 0.8), (-0.4, 0.55)])
def test_the_lids_are_found_and_masked(upper, lower):
    crop = plain_eye(np.random.default_rng(0))
    is_open = (upper + 0.15 * U**2 < V) & (lower - 0.1 * U**2 > V)
    lidded = np.where(is_open, crop, np.random.default_rng(1).integers(140, 200, crop.shape, np.uint8))
    sight, ring = sight_of(lidded), abs(np.hypot(U, V) - 0.8) < 0.2
    assert (sight.upper_lid[0], sight.lower_lid[0]) == pytest.approx(
        (upper + 0.05, lower), abs=0.1
    )  # lashes hang below
    assert sight.shown == pytest.approx(is_open[ring].mean(), abs=0.08)
    texture = np.s_[3 * 48 + 16 : 3 * 48 + 21]  # the middling sectors of a ring in the outer iris
    assert_allclose(iris_row(lidded)[texture], iris_row(crop)[texture], atol=0.25)


def test_arguments_that_would_be_read_out_of_bounds_are_refused():
    grey, ones = np.zeros((5, 5), np.uint8), np.ones((1, 30), np.float32)
    tables = (
        np.ones(50, np.float32),
        floats((0, 0)),
        np.full((1, 64), 33, np.int32),
        ones,
        np.ones(64, np.float32),
    )
    for call in (
        lambda: unwrap(grey[:1], Circle(0, 0, 1), floats((1, 0)), floats(1)),
        lambda: unwrap(grey, Circle(0, 0, 1), floats((1, 0)), np.ones(97, np.float32)),
        lambda: kernels.CircleSearch(*tables, 1, 0.1, 0),
        lambda: kernels.EyeLocator(*circles.searches(), ones, {}),
        lambda: sight_of(grey),
        lambda: iris_row(grey),
    ):
        with pytest.raises(ValueError):
            call()
