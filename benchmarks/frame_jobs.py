"""A station's frames, empty and full, and large photos, on generated scenes.

With COSMOFAST_YUNET naming a YuNet ONNX file, the streams are timed beside that network.
"""

import atexit
import functools
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator

import cv2

from cosmofast._bench import tasks
from cosmofast._bench.pictures import SCENES, SIZES, frames, room, with_people

from .job import Job, Work, contest, on


def _yunet(scene: str, size: tuple[int, int]) -> Work:
    network = cv2.FaceDetectorYN.create(os.environ["COSMOFAST_YUNET"], "", (256, 144))
    feed = itertools.cycle(frames(scene, size))
    return lambda: network.detect(cv2.resize(next(feed), (256, 144)))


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
    for size, scene in itertools.product(SIZES, SCENES):
        job = contest(tasks.stream(size, scene), {}, 2 if scene == "empty" else 1)
        if size == "1080p" and os.environ.get("COSMOFAST_YUNET"):
            job.contenders["YuNet at 256 x 144"] = functools.partial(_yunet, scene, SIZES[size])
        yield job
    yield contest(tasks.empty_still(), {})
    yield contest(tasks.eye_still(), {})
    job = contest(tasks.still("a 12-megapixel JPEG to its verdict", "makeup", photo), {}, 1.5)
    job.contenders["cv2.imread"] = on(photo, cv2.imread)
    yield job
