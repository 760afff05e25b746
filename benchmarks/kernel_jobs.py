"""The kernels beside their peers."""

import functools
from collections.abc import Callable, Iterator

import cv2
import numpy as np
from mahotas.features.lbp import lbp_transform
from skimage import feature

import cosmofast as cf
from cosmofast._bench import tasks
from cosmofast._bench.pictures import Array, Shape, photos
from cosmofast._bench.tasks import Task

from . import peers
from .job import OURS, Job, contest


def _codes(shape: Shape, dtype: str, points: int, radius: float, method: str, target: float) -> Job:
    def each(images: Array) -> list[Array]:
        stack = images.reshape(-1, *shape[-2:])
        return [peers.local_binary_pattern(image, points, radius, method) for image in stack]

    rivals = {"scikit-image": each}
    if method == "ror":  # the only codes that mahotas makes
        rivals["mahotas"] = lambda image: lbp_transform(image, radius, points)
    return contest(tasks.codes(shape, dtype, points, radius, method), rivals, target, np.prod(shape) < 10**6)


def _histograms(shape: Shape, dtype: str, target: float | None = None) -> Job:
    rivals = {"scikit-image": peers.lbp_histograms}
    return contest(tasks.histograms(shape, dtype), rivals, target, tracked=bool(target))


def _lbph(calls: int, count: int) -> Job:
    """Each call has new images: on one image repeated, the processor learns LBPH's branches by heart."""

    def ours(batches: Array) -> list[Array]:
        return [cf.lbp_histograms(images, [(8, 1)], (3, 3), 0) for images in batches]

    def lbph(batches: Array) -> None:
        recogniser, labels = cv2.face.LBPHFaceRecognizer.create(1, 8, 3, 3), np.zeros(count, np.int32)
        for images in batches:
            recogniser.train(list(images), labels)

    name = f"lbp_histograms (8, 1), no overlap, 60 x 60 uint8, {calls * count} images, {count} a call"
    rivals = {"OpenCV LBPH": lbph} if hasattr(cv2, "face") else {}  # in the contrib wheel only
    return contest(Task(name, lambda: photos((calls, count, 60, 60), "uint8"), ours), rivals, 15)


def _moments(shape: Shape, dtype: str, target: float | None = None) -> Job:
    rivals = {"NumPy, tuned": peers.color_moments}
    if target:
        rivals["NumPy, plain"] = peers.plain_color_moments
    return contest(tasks.moments(shape, dtype), rivals, target, np.prod(shape) < 10**6)


def _gabor(shape: Shape, dtype: str, target: float = 1) -> Job:
    return contest(tasks.gabor(shape, dtype), {"scipy.fft": peers.log_gabor}, target, np.prod(shape) < 10**5)


def _drop_in(task: Task, target: float = 1, **others: Callable[[Array], object]) -> Job:
    rivals = {"scikit-image": functools.partial(task.call, library=feature), **others}
    return contest(task, rivals, target, tracked=target > 1)


def _scaling(task: Task) -> Job:
    return Job(f"two threads: {task.name}", dict.fromkeys((OURS, "one thread"), task.prepare), 1.8, threads=2)


def _texture_jobs() -> Iterator[Job]:
    opencv = {}
    if hasattr(cv2, "HOGDescriptor"):  # from OpenCV 5, in the contrib wheel only
        opencv["OpenCV"] = cv2.HOGDescriptor((512, 512), (16, 16), (8, 8), (8, 8), 9).compute
    yield _drop_in(tasks.gradients((512, 512), "uint8"), 60, **opencv)
    yield _drop_in(tasks.gradients((8, 8), "uint8", 1))
    yield _drop_in(tasks.gradients((383, 511, 3), "float64", 3))
    yield _drop_in(tasks.gradients((4096, 4096), "uint8"))
    for side, target in ((8, 1), (128, 8), (512, 3), (4096, 1)):
        yield _drop_in(tasks.matrices((side, side)), target)
    yield _drop_in(tasks.properties(), 30)
    yield _drop_in(tasks.script(), 20)
    yield contest(tasks.grid((128, 128)), {"scikit-image": peers.uniform_grid}, 100)


def kernel_jobs() -> Iterator[Job]:
    for shape, target in (((512, 512), 50), ((60, 60), 25)):
        for operator in ((8, 1), (8, 2), (16, 2)):
            yield _codes(shape, "uint8", *operator, "nri_uniform", target)
    yield _codes((512, 512), "uint8", 8, 1, "default", 50)
    yield _codes((512, 512), "uint8", 8, 1, "ror", 15)
    yield _codes((512, 512), "float64", 24, 3, "uniform", 15)
    yield _codes((511, 383), "float64", 12, 1.5, "default", 15)
    yield _codes((511, 383), "float32", 8, 1, "var", 15)
    yield _codes((511, 383), "uint16", 4, 1, "default", 15)
    yield _codes((1000, 61, 61), "uint8", 8, 1, "uniform", 15)
    yield _codes((4096, 4096), "uint8", 8, 1, "uniform", 15)
    yield _histograms((40, 60, 60), "float32", 80)
    yield _histograms((1, 60, 60), "uint8")
    yield _histograms((1000, 60, 60), "uint8")
    yield _histograms((1, 1023, 767), "float64")
    yield _lbph(40, 1)
    yield _lbph(1, 40)
    yield _moments((40, 60, 60, 3), "float32", 20)
    yield _moments((1, 60, 60, 3), "uint8")
    yield _moments((1000, 61, 61, 3), "float64")
    yield _moments((1, 4096, 4096, 3), "uint8")
    yield _gabor((3, 60, 60), "float32", 2.5)
    yield _gabor((1, 7, 7), "float32")
    yield _gabor((1, 131, 127), "uint8")
    yield _gabor((100, 64, 64), "float64")
    yield _gabor((1, 1024, 1024), "float32")
    yield from _texture_jobs()
    yield _scaling(tasks.codes((4096, 4096), "uint8", 16, 2, "nri_uniform"))
    yield _scaling(tasks.histograms((4096, 4096), "uint8"))
    yield _scaling(tasks.histograms((1000, 60, 60), "float32"))
    yield _scaling(tasks.gabor((300, 60, 60), "float32"))
