import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data

from cosmofast._face.aligner import AlignedFace
from cosmofast._face.geometry import place_face
from cosmofast._face.modality import FACE_1, FACE_2, FacePlace
from cosmofast._imaging.frames import Frame
from cosmofast._imaging.resampling import box_around
from cosmofast._kernels.networks import WEIGHTS_FOLDER

ASTRONAUT = skimage.data.astronaut()
EYES = np.array([[203.5, 101.0], [247.0, 103.5]])
TIGHT = (178, 72, 272, 172)


@pytest.fixture(scope="module", autouse=True, params=[FACE_1, FACE_2], ids=lambda face: face.aligner_name)
def face(request):
    global FACE
    FACE = request.param


def align_crop(image):
    places = FACE.locate(Frame(image), cropped=True)
    return np.reshape(places[0].seed, (5, 2)) if places else None


def follow(image, landmarks):
    found = FACE.aligner.align(Frame(image), tuple(landmarks.ravel()), close=True)
    return (
        np.reshape(found.landmarks, (5, 2))
        if found.confidence >= FACE.aligner.limits.min_confidence
        else None
    )


def place(x, y, size, degrees):
    turn = cv2.getRotationMatrix2D((x, y), degrees, 1)
    landmarks = np.reshape(place_face(x, y, size), (5, 2)) @ turn[:, :2].T + turn[:, 2]
    return FacePlace(AlignedFace(tuple(landmarks.ravel()), 9), FACE.geometry)


def align_part(left, top, right, bottom, image=ASTRONAUT):
    return align_crop(np.ascontiguousarray(image[top:bottom, left:right])) + np.array([left, top])


def distance(found, expected):
    """The largest miss, in eye distances."""
    return np.linalg.norm(found - expected, axis=1).max() / np.linalg.norm(expected[1] - expected[0])


@pytest.fixture(scope="module")
def landmarks(face):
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
    found = place(side / 2, side / 2, eye_distance, 20)
    rows, columns = np.mgrid[:48, :48]
    expected = (
        np.dstack([columns, rows, np.ones_like(rows)])
        @ np.reshape(found.crop_to_image(48), (2, 3)).T
        * ramp[1]
    )
    assert np.abs(found.crop(Frame(image), 48)[..., :2] - expected).max() < 2


@pytest.mark.parametrize("eye_distance", [70, 110, 250])
def test_the_crop_does_not_alias(eye_distance):
    stripes = np.tile(np.array([0, 255], np.uint8), (800, 400))
    crop = place(400, 400, eye_distance, 5).crop(Frame(stripes), 48)
    assert crop.shape == (48, 48)
    assert crop.std() < 5


def test_the_box_holds_the_face_and_stays_in_the_image(landmarks):
    (found,) = FACE.locate(Frame(ASTRONAUT), cropped=False)
    x, y, width, height = box = box_around(*found.centre, found.width / 2, ASTRONAUT.shape)
    assert all(type(value) is int for value in box)
    assert ((landmarks > (x, y)) & (landmarks < (x + width, y + height))).all()
    assert 2 < width / np.linalg.norm(landmarks[1] - landmarks[0]) < 3
    assert box_around(20, 20, 48, (50, 45)) == (0, 0, 45, 50)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e30, 0])
def test_a_wild_guess_is_no_face(wild):
    assert follow(ASTRONAUT, np.full((5, 2), wild, float)) is None


def test_the_weights_are_small():
    assert (WEIGHTS_FOLDER / f"{FACE.aligner_name}.npz").stat().st_size < 600_000


@pytest.mark.parametrize("name", ["ymu", "fam", "mt"])
def test_real_crops_are_seldom_refused(name):
    folder = Path(os.environ.get("COSMOFAST_TEST_DATA", "unset"), name)
    if not folder.is_dir():
        pytest.skip(f"COSMOFAST_TEST_DATA does not name a folder that holds {name}/")
    images = (cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB) for path in folder.glob("*/*.jpg"))
    assert np.mean([align_crop(image) is None for image in images]) < 0.005
