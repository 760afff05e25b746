import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data

from cosmofast._ext import aligner, gradients
from cosmofast._face.aligner import WEIGHTS_FOLDER
from cosmofast._face.geometry import face_size, place_face
from cosmofast._face.modality import FACE_1

ASTRONAUT = skimage.data.astronaut()
EYES = np.array([[203.5, 101.0], [247.0, 103.5]])
TIGHT = (178, 72, 272, 172)
align_crop, follow = FACE_1.aligner.align_crop, FACE_1.aligner.follow
crop_to_image, cut_face, face_box = FACE_1.geometry.to_image, FACE_1.geometry.cut, FACE_1.geometry.box


def align_part(left, top, right, bottom, image=ASTRONAUT):
    return align_crop(np.ascontiguousarray(image[top:bottom, left:right])) + np.array([left, top])


def distance(found, expected):
    """The largest miss, in eye distances."""
    return np.linalg.norm(found - expected, axis=1).max() / np.linalg.norm(expected[1] - expected[0])


@pytest.fixture(scope="module")
def landmarks():
    return align_part(*TIGHT)


def test_eyes_are_found_left_first(landmarks):
    assert landmarks.shape == (5, 2)
    assert distance(landmarks[:2], EYES) < 0.08


@pytest.mark.parametrize(
    "box", [(160, 50, 290, 190), (140, 10, 310, 230), (100, 0, 350, 300), (90, 30, 380, 210)]
)
def test_looser_crops_give_the_same_landmarks(landmarks, box):
    assert distance(align_part(*box), landmarks) < 0.06


@pytest.mark.parametrize("size", [(40, 44), (128, 110), (100, 130), (2100, 2300)])
def test_size_and_squashing_do_not_matter(landmarks, size):
    left, top, right, bottom = TIGHT
    found = align_crop(cv2.resize(ASTRONAUT[top:bottom, left:right], size, interpolation=cv2.INTER_AREA))
    found = (found + 0.5) * (right - left, bottom - top) / size - 0.5 + (left, top)
    assert distance(found, landmarks) < 0.06


@pytest.mark.parametrize(
    "change",
    [
        lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
        lambda image: image // 8,
        lambda image: (image * (1.0, 0.7, 0.4)).astype(np.uint8),
        lambda image: cv2.GaussianBlur(image, (0, 0), 2),
    ],
    ids=["grey", "dim", "warm", "blurred"],
)
def test_light_and_focus_do_not_matter(landmarks, change):
    assert distance(align_part(*TIGHT, change(ASTRONAUT)), landmarks) < 0.08


@pytest.mark.parametrize("shape", [(1, 1), (1, 500, 3), (500, 2), (7, 7, 3), (128, 128, 3), (480, 640)])
def test_noise_and_blanks_are_no_faces(shape):
    assert align_crop(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) is None
    assert align_crop(np.full(shape, 128, np.uint8)) is None


def test_a_cat_and_an_eye_are_no_faces():
    assert align_crop(skimage.data.chelsea()) is None
    assert align_crop(np.ascontiguousarray(skimage.data.chelsea()[:, 90:390])) is None
    assert align_crop(cv2.resize(ASTRONAUT[88:114, 188:220], (320, 260))) is None


def test_following_tracks_a_moving_face_without_drift(landmarks):
    tracked = landmarks
    for step in range(1, 16):
        move = cv2.getRotationMatrix2D((225, 120), 3 * step, 1 + 0.04 * step)
        move[:, 2] += (9 * step, 12 * step)
        tracked = follow(cv2.warpAffine(ASTRONAUT, move, (640, 480)), tracked)
        assert distance(tracked, landmarks @ move[:, :2].T + move[:, 2]) < 0.06


def test_following_ends_when_the_face_has_gone(landmarks):
    assert follow(skimage.data.coffee(), landmarks) is None
    assert follow(ASTRONAUT, landmarks + 5000) is None
    assert follow(np.zeros((20, 20), np.uint8), landmarks) is None


@pytest.mark.parametrize("eye_distance", [12, 40, 100, 333])
def test_crop_pixels_come_from_where_crop_to_image_says(eye_distance):
    side = 4 * eye_distance
    ramp = np.linspace(0, 255, side)
    image = np.rint(np.dstack(np.broadcast_arrays(ramp, ramp[:, None], 0))).astype(np.uint8)
    face = place_face(side / 2, side / 2, eye_distance, 20)
    rows, columns = np.mgrid[:48, :48]
    expected = np.dstack([columns, rows, np.ones_like(rows)]) @ crop_to_image(face, 48).T * ramp[1]
    assert np.abs(cut_face(image, face, 48)[..., :2] - expected).max() < 2


@pytest.mark.parametrize("eye_distance", [70, 110, 250])
def test_the_crop_does_not_alias(eye_distance):
    stripes = np.tile(np.array([0, 255], np.uint8), (800, 400))
    crop = cut_face(stripes, place_face(400, 400, eye_distance, 5), 48)
    assert crop.shape == (48, 48)
    assert crop.std() < 5


def test_the_box_holds_the_face_and_stays_in_the_image(landmarks):
    x, y, width, height = box = face_box(landmarks, ASTRONAUT.shape)
    assert all(type(value) is int for value in box)
    assert ((landmarks > (x, y)) & (landmarks < (x + width, y + height))).all()
    assert 2 < width / face_size(landmarks) < 3
    assert face_box(place_face(20, 20, 40), (50, 45)) == (0, 0, 45, 50)


@pytest.mark.parametrize("cells", [2, 8, 12])
def test_descriptor_matches_numpy(cells):
    patch = np.random.default_rng(cells).integers(0, 256, (50, 50), np.uint8)
    grey = patch.astype(float)
    dx, dy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    pairs = [(dx, dy), (dy, dx), (dx + dy, dx - dy), (dx - dy, dx + dy)]
    planes = [np.maximum(sign * along - abs(across), 0) for along, across in pairs for sign in (1, -1)]
    position = np.clip((np.arange(48) + 0.5) * cells / 48 - 0.5, 0, cells - 1)
    weights = np.maximum(1 - abs(position - np.arange(cells)[:, None]), 0) * cells / 48
    pooled = (weights @ np.array([*planes, grey[1:-1, 1:-1]]) @ weights.T).T
    energy, brightness = pooled[..., :8].sum(axis=-1, keepdims=True), pooled[..., 8:]
    expected = np.dstack(
        [
            np.sqrt(2 * pooled[..., :8] / (energy + energy.mean() + 0.25)),
            (brightness - brightness.mean()) / (4 * (brightness.std() + 0.25)),
        ]
    )
    np.testing.assert_allclose(gradients.describe(patch, cells), expected.ravel(), atol=1e-4)


def test_dense_layer_matches_numpy():
    rng = np.random.default_rng(0)
    values, scales, biases = (rng.standard_normal(n, np.float32) for n in (1296, 9, 9))
    weights = rng.integers(-127, 128, (9, 1296), np.int16)
    expected = weights @ values * scales + biases
    for rectify, wanted in ((False, expected), (True, np.maximum(expected, 0))):
        found = aligner.dense(values, weights, scales, biases, rectify)
        np.testing.assert_allclose(found, wanted, atol=1e-3 * abs(expected).max())


def test_kernels_refuse_wrong_shapes():
    with pytest.raises(ValueError, match="patch"):
        gradients.describe(np.zeros((49, 50), np.uint8), 8)
    ones = np.ones(3, np.float32)
    with pytest.raises(ValueError, match="shapes"):
        aligner.dense(ones, np.ones((3, 4), np.int16), ones, ones, False)


def test_the_weights_are_small():
    assert (WEIGHTS_FOLDER / f"{FACE_1.aligner_name}.npz").stat().st_size < 500_000


@pytest.mark.parametrize("name", ["ymu", "fam", "mt"])
def test_real_crops_are_seldom_refused(name):
    folder = Path(os.environ.get("COSMOFAST_TEST_DATA", "unset"), name)
    if not folder.is_dir():
        pytest.skip(f"COSMOFAST_TEST_DATA does not name a folder that holds {name}/")
    images = (cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB) for path in folder.glob("*/*.jpg"))
    assert np.mean([align_crop(image) is None for image in images]) < 0.005
