"""The kernels beside their peers, on scikit-image's sample photos."""

import functools
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import skimage.data
from mahotas.features.lbp import lbp_transform

import cosmofast as cf

from . import peers
from .job import OURS, Job, on
from .peers import Array

Shape = tuple[int, ...]


def photos(shape: Shape, dtype: str) -> Callable[[], Array]:
    """Overlapping views of one photo. Floats get noise, as filtered images have no ties."""

    def make() -> Array:
        count, (height, width) = int(np.prod(shape[:-2])), shape[-2:]
        side = max(height, width, 128)
        photo = np.tile(cv2.resize(skimage.data.camera(), (min(side, 512),) * 2), (side // 512 + 2,) * 2)
        stack = np.array([photo[k % 61 :, k % 67 :][:height, :width] for k in range(count)], dtype)
        if stack.dtype.kind == "f":
            stack += np.random.default_rng(0).random(stack.shape, np.float32)
        return stack.reshape(shape)

    return make


def _named(shape: Shape, dtype: str) -> str:
    return f"{' x '.join(map(str, shape))} {dtype}"


def _each(images: Array, function: Callable[..., Array], *arguments: object) -> list[Array]:
    return [function(image, *arguments) for image in images.reshape(-1, *images.shape[-2:])]


def _codes(shape: Shape, dtype: str, points: int, radius: float, method: str, target: float) -> Job:
    images = photos(shape, dtype)
    contenders = {
        OURS: on(images, cf.local_binary_pattern, points, radius, method),
        "scikit-image": on(images, _each, peers.local_binary_pattern, points, radius, method),
    }
    if method == "ror":  # the only codes that mahotas makes
        contenders["mahotas"] = on(images, lbp_transform, radius, points)
    name = f"local_binary_pattern ({points}, {radius}) {method}, {_named(shape, dtype)}"
    return Job(name, contenders, target, tracked=np.prod(shape) < 10**6)


def _histograms(shape: Shape, dtype: str, target: float | None = None) -> Job:
    images = photos(shape, dtype)
    contenders = {OURS: on(images, cf.lbp_histograms), "scikit-image": on(images, peers.lbp_histograms)}
    return Job(f"lbp_histograms, {_named(shape, dtype)}", contenders, target, tracked=bool(target))


def _lbph(calls: int, count: int) -> Job:
    """Each call has new images: on one image repeated, the processor learns LBPH's branches by heart."""

    def ours(batches: Array) -> list[Array]:
        return [cf.lbp_histograms(images, [(8, 1)], (3, 3), 0) for images in batches]

    def lbph(batches: Array) -> None:
        recogniser, labels = cv2.face.LBPHFaceRecognizer.create(1, 8, 3, 3), np.zeros(count, np.int32)
        for images in batches:
            recogniser.train(list(images), labels)

    batches = photos((calls, count, 60, 60), "uint8")
    name = f"lbp_histograms (8, 1), no overlap, 60 x 60 uint8, {calls * count} images, {count} a call"
    peer = {"OpenCV LBPH": on(batches, lbph)} if hasattr(cv2, "face") else {}  # in the contrib wheel only
    return Job(name, {OURS: on(batches, ours), **peer}, 15, tracked=True)


def _moments(shape: Shape, dtype: str, target: float | None = None) -> Job:
    def images() -> Array:
        return np.ascontiguousarray(np.moveaxis(photos((shape[-1], *shape[:-1]), dtype)(), 0, -1))

    contenders = {OURS: on(images, cf.color_moments), "NumPy, tuned": on(images, peers.color_moments)}
    if target:
        contenders["NumPy, plain"] = on(images, peers.plain_color_moments)
    return Job(f"color_moments, {_named(shape, dtype)}", contenders, target, tracked=np.prod(shape) < 10**6)


def _gabor(shape: Shape, dtype: str, target: float = 1) -> Job:
    images = photos(shape, dtype)
    contenders = {OURS: on(images, cf.log_gabor), "scipy.fft": on(images, peers.log_gabor)}
    return Job(f"log_gabor, {_named(shape, dtype)}", contenders, target, tracked=np.prod(shape) < 10**5)


def _scaling(name: str, kernel: Callable[[Array], Array], shape: Shape, dtype: str) -> Job:
    contenders = dict.fromkeys((OURS, "one thread"), on(photos(shape, dtype), kernel))
    return Job(f"two threads: {name}, {_named(shape, dtype)}", contenders, 1.8, threads=2)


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
    codes = functools.partial(cf.local_binary_pattern, P=16, R=2, method="nri_uniform")
    yield _scaling("local_binary_pattern (16, 2)", codes, (4096, 4096), "uint8")
    yield _scaling("lbp_histograms", cf.lbp_histograms, (4096, 4096), "uint8")
    yield _scaling("lbp_histograms", cf.lbp_histograms, (1000, 60, 60), "float32")
    yield _scaling("log_gabor", cf.log_gabor, (300, 60, 60), "float32")
