"""What is timed. A drop-in's task takes the library to call, so that its peer runs the same lines."""

import functools
import itertools
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import cosmofast as cf

from . import pictures
from .pictures import Array, Shape

Work = Callable[[], object]

ANGLES = np.arange(4) * np.pi / 4
PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "ASM", "energy", "correlation")


class Task(NamedTuple):
    name: str
    make_input: Callable[[], Any]
    call: Callable[..., object]
    cycle: int = 1  # the calls after which its inputs repeat

    def prepare(self) -> Work:
        return functools.partial(self.call, self.make_input())


def on_photos(
    name: str,
    shape: Shape,
    dtype: str,
    call: Callable[..., object],
    make: Callable[[Shape, str], Array] = pictures.photos,
) -> Task:
    return Task(f"{name}, {' x '.join(map(str, shape))} {dtype}", lambda: make(shape, dtype), call)


def codes(shape: Shape, dtype: str, points: int, radius: float, method: str) -> Task:
    name = f"local_binary_pattern ({points}, {radius}) {method}"
    return on_photos(name, shape, dtype, lambda image: cf.local_binary_pattern(image, points, radius, method))


def histograms(shape: Shape, dtype: str) -> Task:
    return on_photos("lbp_histograms", shape, dtype, cf.lbp_histograms)


def grid(shape: Shape) -> Task:
    def call(image: Array) -> Array:
        return cf.lbp_histograms(image, [(8, 1)], (8, 8), 0, "uniform")

    return on_photos("lbp_histograms (8, 1) uniform, an 8 x 8 grid", shape, "uint8", call)


def moments(shape: Shape, dtype: str) -> Task:
    return on_photos("color_moments", shape, dtype, cf.color_moments, pictures.colour_photos)


def gabor(shape: Shape, dtype: str) -> Task:
    return on_photos("log_gabor", shape, dtype, cf.log_gabor)


def gradients(shape: Shape, dtype: str, block: int = 2) -> Task:
    def call(image: Array, library: ModuleType = cf) -> object:
        return library.hog(image, 9, (8, 8), (block, block), channel_axis=2 if image.ndim == 3 else None)

    make = pictures.colour_photos if len(shape) == 3 else pictures.photos
    return on_photos(f"hog, blocks of {block} x {block}", shape, dtype, call, make)


def _matrices(image: Array, library: ModuleType = cf) -> Array:
    return np.asarray(library.graycomatrix(image, [1], ANGLES, 256, symmetric=True, normed=True))


def _properties(matrices: Array, library: ModuleType = cf) -> list[Array]:
    return [library.graycoprops(matrices, name) for name in PROPERTIES]


def matrices(shape: Shape) -> Task:
    return on_photos("graycomatrix, four angles, symmetric and normed", shape, "uint8", _matrices)


def properties() -> Task:
    name = "six graycoprops, 256 levels, four angles"
    return Task(name, lambda: _matrices(pictures.photos((512, 512), "uint8")), _properties)


def script() -> Task:
    def call(image: Array, library: ModuleType = cf) -> Array:
        counts = np.histogram(library.local_binary_pattern(image, 8, 1, "uniform"), 10, (0, 10))[0]
        texture = _properties(_matrices(image, library), library)
        return np.concatenate([counts, np.ravel(texture), library.hog(image)])

    return on_photos("a script of LBP, GLCM properties and HOG", (128, 128), "uint8", call)


def stream(size: str, scene: str) -> Task:
    def start() -> Iterator[cf.Result]:
        feed = itertools.cycle(pictures.frames(scene, pictures.SIZES[size]))
        return map(cf.Detector.load("makeup").stream("bgr").update, feed)

    return Task(f"a stream at {size}, {scene}", start, next, pictures.FRAMES)


def still(name: str, model: str, make: Callable[[], Array | str]) -> Task:
    def start() -> Iterator[cf.Result]:
        detector = cf.Detector.load(model)
        return (detector.detect(picture, "bgr") for picture in itertools.repeat(make()))

    return Task(name, start, next)


def empty_still() -> Task:
    # A step at which no clutter passes for a covered face, as that would end the search early.
    make = functools.partial(pictures.room, pictures.SIZES["1080p"], 3)
    return still("an empty 1080p still, all four turns", "makeup", make)


def eye_still() -> Task:
    return still("an eye to its verdict, 640 x 480", "lens", pictures.eye)


def standard_tasks() -> list[Task]:
    """Those of `cosmofast bench`."""
    return [
        codes((512, 512), "uint8", 8, 1, "default"),
        codes((512, 512), "uint8", 16, 2, "nri_uniform"),
        codes((512, 512), "float64", 24, 3, "uniform"),
        histograms((40, 60, 60), "float32"),
        grid((128, 128)),
        moments((40, 60, 60, 3), "float32"),
        gabor((3, 60, 60), "float32"),
        gradients((512, 512), "uint8"),
        matrices((512, 512)),
        properties(),
        script(),
        *itertools.starmap(stream, itertools.product(("480p", "1080p"), pictures.SCENES)),
        empty_still(),
        eye_still(),
    ]
