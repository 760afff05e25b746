"""Training, prediction, streams and the command line, on generated faces and eyes."""

from __future__ import annotations

import atexit
import functools
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import cosmofast as cf
from synthetic.eyes import draw_eye
from synthetic.faces import draw_faces, in_frame

from .job import OURS, Job, Work, on
from .library_scheme import LibraryScheme
from .peers import Array

PEOPLE = 74  # with four crops each, half of YMU


@functools.cache
def training_set() -> tuple[Array, Array, Array]:
    """128 x 128 crops. A quarter of the labels are wrong, so that the SVMs grow as they do on real faces."""
    crops, labels, subjects = draw_faces(range(PEOPLE))
    targets = (labels == "makeup") ^ (np.random.default_rng(0).random(len(labels)) < 0.25)
    return np.ascontiguousarray(crops[:, 25:153, 21:149]), targets.astype(int), subjects


def _new(scheme: str) -> LibraryScheme | cf.CosmeticClassifier:
    return LibraryScheme() if scheme == "library" else cf.CosmeticClassifier(scheme)


@functools.cache
def _fitted(scheme: str) -> LibraryScheme | cf.CosmeticClassifier:
    return _new(scheme).fit(*training_set())


def _fit(scheme: str) -> Callable[[], Work]:
    return on(training_set, lambda data: _new(scheme).fit(*data))


def _predict(scheme: str, count: int = 1) -> Callable[[], Work]:
    def prepare() -> Work:
        crops = np.resize(training_set()[0], (max(count, 16), 128, 128, 3))
        batches, classifier = itertools.cycle(np.split(crops, len(crops) // count)), _fitted(scheme)
        return lambda: classifier.predict(next(batches))

    return prepare


def _frame() -> Array:
    return in_frame(draw_faces([0])[0][0], 200)


def _crops(count: int) -> Callable[[], Work]:
    def prepare() -> Work:
        detector, crops = (
            cf.Detector.load("makeup"),
            np.resize(training_set()[0], (max(count, 16), 128, 128, 3)),
        )
        batches = itertools.cycle(np.split(crops, len(crops) // count))
        if count == 1:
            return lambda: detector.detect(next(batches)[0], "rgb", cropped=True)
        return lambda: list(detector.detect_many(next(batches), "rgb", cropped=True))

    return prepare


def _detect() -> Work:
    return functools.partial(cf.Detector.load("makeup").detect, _frame(), "rgb")


@functools.cache
def _folder() -> Path:
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    for index, (crop, target, _) in enumerate(zip(*training_set(), strict=True)):
        (folder / str(target)).mkdir(exist_ok=True)
        Image.fromarray(crop).save(folder / str(target) / f"{index}.jpg", quality=92)
    Image.fromarray(_frame()).save(folder / ".frame.jpg")
    return folder


def _python(*arguments: str) -> Callable[[], Work]:
    def run(folder: Path) -> None:
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

    return on(_folder, run)


def _command(line: str) -> Callable[[], Work]:
    return _python("-m", "cosmofast", *line.split())


def product_jobs() -> Iterator[Job]:
    paper, default, library = map(_predict, ("paper", "joint", "library"))
    eye = on(lambda: draw_eye(np.random.default_rng(0))[0], cf.locate_iris)
    yield Job("predict one crop, paper scheme", {OURS: paper, "library-built": library}, 120, tracked=True)
    yield Job("predict one crop, default scheme", {OURS: default, "paper scheme": paper}, 1, tracked=True)
    yield Job(
        "predict 100 crops, paper scheme",
        {OURS: _predict("paper", 100), "library-built": _predict("library", 100)},
    )
    yield Job("train on 296 crops, paper scheme", {OURS: _fit("paper"), "library-built": _fit("library")}, 10)
    yield Job("train on 296 crops, default scheme", {OURS: _fit("joint")})
    yield Job(
        "two threads: predict 1000 crops, paper scheme",
        dict.fromkeys((OURS, "one thread"), _predict("paper", 1000)),
        1.8,
        threads=2,
    )
    yield Job("a crop to its verdict, default scheme", {OURS: _crops(1)}, tracked=True)
    yield Job(
        "two threads: detect_many on 1000 crops",
        dict.fromkeys((OURS, "one thread"), _crops(1000)),
        1.7,
        threads=2,
    )
    yield Job("find and judge a face, 640 x 480", {OURS: _detect}, tracked=True)
    yield Job("locate_iris, 640 x 480", {OURS: eye, "paper scheme, one crop": paper}, 1 / 2, tracked=True)
    yield Job(
        "new process: import a kernel",
        {
            OURS: _python("-c", "from cosmofast import local_binary_pattern"),
            "import numpy": _python("-c", "import numpy"),
        },
        1 / 1.5,
    )
    yield Job(
        "new process: cosmofast detect, one frame",
        {OURS: _command("detect .frame.jpg"), "import sklearn.svm": _python("-c", "import sklearn.svm")},
        1,
    )
    yield Job("new process: cosmofast detect --cropped, 296 files", {OURS: _command("detect . --cropped")})
    yield Job(
        "new process: cosmofast train --cropped, 296 files",
        {OURS: _command("train . --cropped -o .model.npz")},
    )
