"""Drawn lenses test the plumbing here, and support no claim of accuracy."""

import cv2
import numpy as np
import pytest

import cosmofast as cf
from cosmofast._imaging.frames import Frame
from cosmofast._iris import features, features_1
from cosmofast._iris.augmentation import augment
from cosmofast._iris.geometry import CROP_SIZE, cut_iris
from cosmofast._iris.quality import MAX_BLUR, sight_of
from cosmofast._modality import joined
from synthetic.eyes import LENSES, draw_eye


@pytest.fixture(scope="module")
def crops(eyes):
    return {lens: cut_iris(Frame(image), eye, CROP_SIZE) for lens, (image, eye) in eyes.items()}


@pytest.fixture(params=[features_1, features])
def describe(request):
    return request.param.describe


@pytest.mark.parametrize("planes", [(), (3,)])
@pytest.mark.parametrize("levels", [(0, 1), (255, 256), (0, 256)], ids=["black", "white", "noise"])
def test_any_crop_and_its_copies_have_finite_features(describe, planes, levels):
    rng = np.random.default_rng(0)
    crop = rng.integers(*levels, (CROP_SIZE, CROP_SIZE, *planes), np.uint8)
    for copy in [crop, *(augment(crop, rng) for _ in range(8))]:
        assert (copy.shape, copy.dtype) == (crop.shape, np.uint8)
        assert np.isfinite(joined(describe(copy))).all()


def test_features_ignore_exposure(describe, crops):
    crop = crops["textured"] // 2
    row = joined(describe(crop))
    np.testing.assert_allclose(joined(describe(2 * crop)), row, atol=1e-4)
    np.testing.assert_allclose(joined(describe(crop + 20)), row, atol=1e-3)


def test_a_print_and_a_rim_raise_their_own_views(crops):
    prints, _, _, rims, _ = (
        dict(zip(crops, (view.values.mean() for view in views), strict=True))
        for views in zip(*map(features_1.describe, crops.values()), strict=True)
    )
    assert prints["textured"] > max(prints["none"], prints["soft"]) + 1
    assert min(rims["soft"], rims["textured"]) > 1.5 * rims["none"]


def test_a_model_learns_three_classes_from_colour_eyes():
    rng = np.random.default_rng(0)

    def tinted(people):
        drawn = (draw_eye(rng, lens, (240, 320), person)[0] for person in people for lens in LENSES)
        return [(image[..., None] * (1, 0.8, 0.65)).astype(np.uint8) for image in drawn]

    classifier = cf.CosmeticClassifier(modality="iris").fit(tinted(range(3)), LENSES * 3)
    assert classifier.model_.planes == 3
    assert tuple(classifier.predict(tinted([8, 9]))) == LENSES * 2


def test_the_features_that_saved_models_rely_on_do_not_change():
    rows, columns = np.indices((CROP_SIZE, CROP_SIZE))
    distance = np.hypot(rows - 117, columns - 122)
    levels = np.interp(distance, [30, 33, 82, 90, 103, 105, 107], [20, 90, 80, 160, 160, 150, 160])
    levels += (rows * columns) % 13 * (distance < 84) + (rows**2 + columns) % 3
    crop = (levels[..., None] ** (1, 0.95, 0.9)).astype(np.uint8)
    views = features_1.describe(crop)
    assert [view.values.size for view in views] == [12, 77, 10, 12, 1, 14]
    sums = [view.values.ravel() @ np.linspace(1, 2, view.values.size) for view in views]
    assert sums == pytest.approx([5.006, -12.18, -9.36, 40.285, 1.37, 0.655], abs=0.02, rel=0.005)
    sums = [view.values.ravel() @ np.linspace(1, 2, view.values.size) for view in features.describe(crop)]
    assert sums == pytest.approx([-499.84, -750.12, -469.18, -913.51, -74.82, 3.82, 0.66], abs=0.1, rel=0.002)


def test_the_pupils_edge_tells_the_blur(eyes):
    image, eye = eyes["textured"]
    sharp, soft, blurred = (
        sight_of(cut_iris(Frame(cv2.GaussianBlur(image, (0, 0), sigma * eye.iris.r)), eye, CROP_SIZE)).blur
        for sigma in (0.001, 0.02, 0.05)
    )
    assert sharp < soft < MAX_BLUR < blurred
