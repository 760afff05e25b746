import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data

from cosmofast._face.finder import EdgeFinder, Search
from cosmofast._face.modality import FACE_2
from cosmofast._imaging.frames import Frame
from tests.face.test_aligner import ASTRONAUT, EYES, distance

HEAD = ASTRONAUT[20:220, 140:310]
HEAD_EYES = EYES - (140, 20)


def asset(name):
    path = Path(os.environ.get("COSMOFAST_TEST_ASSETS", "unset"), name)
    if not path.exists():
        pytest.skip(f"COSMOFAST_TEST_ASSETS does not name a folder that holds {name}")
    return path


class Stills:
    """Landmarks, the largest face first, as `detect` finds them. A hidden face is only ever refused."""

    def __init__(self, yunet):
        self.face = FACE_2.with_yunet(yunet)

    def find(self, image):
        places = self.face.locate(Frame(image), cropped=False)
        return [np.reshape(place.seed, (5, 2)) for place in places if not place.is_hidden]


@pytest.fixture(scope="module", params=["built-in", "yunet"])
def finder(request):
    return Stills(asset("models/yunet_n_dynamic.onnx") if request.param == "yunet" else None)


def paste_head(frame, x, y, scale, degrees=0):
    """Draw the head centred on (x, y), and return where its eyes land."""
    move = cv2.getRotationMatrix2D((85, 100), degrees, scale)
    move[:, 2] += (x - 85, y - 100)
    cv2.warpAffine(HEAD, move, frame.shape[1::-1], frame, borderMode=cv2.BORDER_TRANSPARENT)
    return HEAD_EYES @ move[:, :2].T + move[:, 2]


def scenery(width=640, height=480):
    return cv2.resize(skimage.data.coffee(), (width, height))


@pytest.mark.parametrize(
    "image",
    [ASTRONAUT, cv2.cvtColor(ASTRONAUT, cv2.COLOR_RGB2GRAY), ASTRONAUT // 10],
    ids=["rgb", "grey", "dim"],
)
def test_finds_the_astronaut(finder, image):
    (face,) = finder.find(image)
    assert distance(face[:2], EYES) < 0.08


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_finds_the_pupils_in_webcam_photos(finder, number):
    photo = asset(f"faces/lisa{number}.jpg")
    pupils = np.loadtxt(photo.with_suffix(".tem"), skiprows=1, max_rows=2)
    (face,) = finder.find(cv2.cvtColor(cv2.imread(str(photo)), cv2.COLOR_BGR2RGB))
    assert distance(face[:2], pupils) < 0.1


@pytest.mark.parametrize("degrees", [-35, -15, 15, 35, 90, 180, 270])
@pytest.mark.parametrize("scale", [0.8, 2])
def test_finds_tilted_faces(finder, degrees, scale):
    frame = scenery()
    eyes = paste_head(frame, 250, 230, scale, degrees)
    (face,) = finder.find(frame)
    assert distance(face[:2], eyes) < 0.08


def test_finds_a_small_face_in_a_big_photo(finder):
    frame = scenery(3000, 2000)
    eyes = paste_head(frame, 2400, 500, 1)
    (face,) = finder.find(frame)
    assert distance(face[:2], eyes) < 0.08


def test_finds_a_face_that_fills_the_picture(finder):
    (face,) = finder.find(np.ascontiguousarray(ASTRONAUT[78:168, 182:268]))
    assert distance(face[:2], EYES - (182, 78)) < 0.08


def test_counts_a_smaller_face_after_the_largest(finder):
    frame = scenery()
    paste_head(frame, 100, 120, 0.8)
    eyes = paste_head(frame, 420, 250, 2, 25)
    large, small = finder.find(frame)
    assert distance(large[:2], eyes) < 0.08
    assert np.ptp(small, axis=0).max() < np.ptp(large, axis=0).max() / 2


@pytest.mark.parametrize("name", ["chelsea", "clock", "colorwheel", "coffee", "logo", "moon", "text"])
def test_finds_nothing_in_other_pictures(finder, name):
    image = getattr(skimage.data, name)()
    assert finder.find(np.ascontiguousarray(image[..., :3]) if image.ndim == 3 else image) == []


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000, 3), (3000, 2), (19, 19, 3), (480, 640, 3)])
def test_finds_nothing_in_noise_of_any_shape(finder, shape):
    assert finder.find(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) == []


def test_threads_and_pickled_copies_agree_exactly(finder):
    frames = [np.ascontiguousarray(ASTRONAUT[shift:, 2 * shift :]) for shift in range(16)]
    serial = [finder.find(frame) for frame in frames]
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(finder.find, frames)), serial)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(finder)).find(frames[0]), serial[0])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_after_use_agrees_exactly(finder):
    expected = finder.find(ASTRONAUT)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(finder.find(ASTRONAUT)), daemon=True)
    child.start()
    np.testing.assert_array_equal(results.get(timeout=30), expected)
    child.join()


@pytest.mark.parametrize("content", [None, b"", b"not a network"])
def test_a_bad_yunet_file_is_named_at_once(tmp_path, content):
    path = tmp_path / "faces.onnx"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ValueError, match=r"faces\.onnx"):
        Stills(path)


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080)])
def test_finds_a_face_of_forty_pixels(finder, size):
    frame = scenery(*size)
    eyes = paste_head(frame, 300, 200, 0.41)
    (face,) = finder.find(frame)
    assert distance(face[:2], eyes) < 0.15


@pytest.mark.parametrize("seed", range(30))
def test_any_shape_reduction_and_turn_can_be_searched(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (*(2 ** rng.uniform(0, 9, 2)).astype(int), 3), np.uint8)
    search = Search(2 ** rng.uniform(2, 8), turns=seed % 4)
    assert EdgeFinder().find(Frame(image if seed % 3 else image[..., 0]), search).faces == []
