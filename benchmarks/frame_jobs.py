"""A station's frames, empty and full, and large photos, on generated scenes.

With COSMOFAST_YUNET naming a YuNet ONNX file, the streams are timed beside that network.
"""

import atexit
import functools
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import skimage.data

import cosmofast as cf
from synthetic.faces import draw_faces

from .job import OURS, Job, Work, on
from .peers import Array

SIZES = {"480p": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
# Enough different frames that none is still in the cache when its turn comes again.
FRAMES = 24


def room(size: tuple[int, int], step: int = 0) -> Array:
    """Four cluttered photos, panning, under a sensor's noise; in BGR."""
    photos = [
        skimage.data.coffee(),
        skimage.data.stereo_motorcycle()[0],
        skimage.data.rocket(),
        skimage.data.immunohistochemistry(),
    ]
    left, right, third, fourth = (
        cv2.resize(photo[..., ::-1], (size[0] // 2, size[1] // 2)) for photo in photos
    )
    frame = np.roll(np.vstack([np.hstack([left, right]), np.hstack([third, fourth])]), 7 * step, axis=1)
    return cv2.add(frame, np.random.default_rng(step).integers(0, 6, frame.shape, np.uint8))


def with_people(frame: Array, people: list[tuple[int, float, float, float]]) -> Array:
    """Each is a person's number, and their head's left, top and side as shares of the frame's height."""
    for person, *shares in people:
        x, y, side = (round(share * len(frame)) for share in shares)
        head = cv2.resize(draw_faces([person], shots=1)[0][person % 2][..., ::-1], (side, side))
        seen = frame[y : y + side, x : x + side]
        seen[...] = head[: len(seen), : seen.shape[1]]
    return frame


def _arriving(step: int) -> list[tuple[int, float, float, float]]:
    """Two people in turn walk up, and go. The first and the last frames of each are empty."""
    person, moment = divmod(step, FRAMES // 2)
    return [(person, 0.3 + 0.02 * moment, 0.15, 0.2 + 0.055 * moment)] if 0 < moment < FRAMES // 2 - 1 else []


def _crowd(step: int) -> list[tuple[int, float, float, float]]:
    behind = [(person, 0.01 + 0.26 * person + 0.001 * step, 0.02, 0.24) for person in range(5)]
    return [*behind, (5, 0.3 + 0.002 * step, 0.35, 0.6)]


SCENES = {"empty": lambda step: [], "people arriving and leaving": _arriving, "six people": _crowd}


@functools.lru_cache(maxsize=1)
def frames(scene: str, size: tuple[int, int]) -> list[Array]:
    return [with_people(room(size, step), SCENES[scene](step)) for step in range(FRAMES)]


def _stream(scene: str, size: tuple[int, int]) -> Work:
    stream, feed = cf.Detector.load("makeup").stream("bgr"), itertools.cycle(frames(scene, size))
    return lambda: stream.update(next(feed))


def _yunet(scene: str, size: tuple[int, int]) -> Work:
    network = cv2.FaceDetectorYN.create(os.environ["COSMOFAST_YUNET"], "", (256, 144))
    feed = itertools.cycle(frames(scene, size))
    return lambda: network.detect(cv2.resize(next(feed), (256, 144)))


def _still(make: Callable[[], object], *arguments: str) -> Callable[[], Work]:
    return lambda: functools.partial(cf.Detector.load("makeup").detect, make(), *arguments)


@functools.cache
def photo() -> str:
    """A 12-megapixel JPEG of about a phone's file size."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    cv2.imwrite(
        path := f"{folder}/photo.jpg",
        with_people(room((4000, 3000)), [(0, 0.35, 0.2, 0.55)]),
        [cv2.IMWRITE_JPEG_QUALITY, 92],
    )
    return path


def frame_jobs() -> Iterator[Job]:
    for (name, size), scene in itertools.product(SIZES.items(), SCENES):
        contenders = {OURS: functools.partial(_stream, scene, size)}
        if name == "1080p" and os.environ.get("COSMOFAST_YUNET"):
            contenders["YuNet at 256 x 144"] = functools.partial(_yunet, scene, size)
        yield Job(f"a stream at {name}, {scene}", contenders, 2 if scene == "empty" else 1, tracked=True)
    yield Job(
        "an empty 1080p still, all four turns",
        {OURS: _still(lambda: room(SIZES["1080p"]), "bgr")},
        tracked=True,
    )
    yield Job(
        "a 12-megapixel JPEG to its verdict",
        {OURS: _still(photo), "cv2.imread": on(photo, cv2.imread)},
        1.5,
        tracked=True,
    )
