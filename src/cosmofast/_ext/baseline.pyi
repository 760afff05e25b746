import enum
from typing import overload

import numpy as np
from numpy.typing import NDArray

from .._types import Array, Doubles, Floats

_Ints = NDArray[np.int32]

MAX_RADIX: int
VECTOR_LANES: int

class Method(enum.IntEnum):
    DEFAULT = 0
    ROR = 1
    UNIFORM = 2
    NRI_UNIFORM = 3
    VAR = 4

class Grid:
    block_count: int
    def __init__(self, rows: _Ints, columns: _Ints) -> None: ...

class Sampling:
    bin_count: int
    sample_count: int
    def __init__(
        self,
        operators: _Ints,
        samples: NDArray[np.void],
        pairs: _Ints,
        tables: NDArray[np.uint8],
        *,
        word_count: int,
        bin_count: int,
        reach: int,
        tile_height: int,
        tile_width: int,
    ) -> None: ...

class Transform:
    def __init__(self, side: int, passes: _Ints, places: _Ints, factors: Floats, chirps: Floats) -> None: ...

class Bank:
    def __init__(
        self, down: Transform, across: Transform, radial: Floats, angular: Floats, live: NDArray[np.uint8]
    ) -> None: ...

def pattern_codes(patterns: NDArray[np.uint32], points: int, method: Method) -> None: ...
def lbp_codes(images: Array, sampling: Sampling, method: Method, out: Array, threads: int) -> None: ...
def lbp_histograms(
    images: Array,
    masks: Array | None,
    sampling: Sampling,
    method: Method,
    grid: Grid,
    out: _Ints,
    threads: int,
    share_images: bool,
) -> None: ...
def color_moments(
    images: Array, masks: Array | None, channels: int, grid: Grid, out: Doubles, threads: int
) -> None: ...
def log_gabor(
    images: Floats, bank: Bank, out: Floats, is_complex: bool, threads: int, share_images: bool
) -> None: ...
def weigh_counts(weights: Floats, counts: _Ints, out: Doubles) -> None: ...
def sum_kernels(points: Doubles, supports: Floats, duals: Floats, rate: float, out: Doubles) -> None: ...
def describe_paper_crop(
    planes: Floats, bank: Bank, sampling: Sampling, grid: Grid, counts: _Ints, moments: Doubles
) -> None: ...

class BlockNorm(enum.IntEnum):
    L1 = 0
    L1_SQRT = 1
    L2 = 2
    L2_HYS = 3

class Property(enum.IntEnum):
    CONTRAST = 0
    DISSIMILARITY = 1
    HOMOGENEITY = 2
    ASM = 3
    ENERGY = 4
    ENTROPY = 5
    MEAN = 6
    VARIANCE = 7
    STD = 8
    CORRELATION = 9

def hog(
    images: Array,
    channels: int,
    cell: tuple[int, int],
    block: tuple[int, int],
    edges: Floats,
    norm: BlockNorm,
    rooted: bool,
    cells: Floats,
    out: Array,
    arctan2: np.ufunc,
    threads: int,
) -> None: ...
def graycomatrix(
    images: Array,
    distances: Doubles,
    angles: Doubles,
    levels: int,
    symmetric: bool,
    normed: bool,
    in_place: bool,
    out: Array,
    threads: int,
    share_images: bool,
) -> None: ...
def graycoprops(matrices: Array, wanted: Property, out: Doubles, threads: int) -> None: ...
def multiblock_code(image: Array, row: object, column: object, width: object, height: object) -> int: ...
def multiblock_codes(
    images: Array, places: NDArray[np.int64], out: NDArray[np.uint8], threads: int
) -> int: ...

class Layout(enum.IntEnum):
    GREY = 0
    RGB = 1
    BGR = 2
    NV12 = 3
    YUYV = 4

class Frame:
    height: int
    width: int
    def __init__(self, buffer: Array, layout: Layout) -> None: ...

class Network:
    def __init__(self, layers: list[tuple[NDArray[np.int8], Floats, Floats]]) -> None: ...
    def __call__(self, values: Floats) -> list[float]: ...

_Face = tuple[tuple[float, ...], float]

class Cascade:
    def __init__(self, networks: tuple[Network, ...], limits: dict[str, object]) -> None: ...
    def align(self, frame: Frame, points: tuple[float, ...], close: bool) -> _Face: ...

class Finder:
    def __init__(
        self,
        sieve: Floats,
        proposer: Network,
        cascade: Cascade,
        *,
        sieve_level: float,
        proposer_level: float,
        eye_distance: float,
        failures: int,
    ) -> None: ...
    def find(
        self, frame: Frame, known: list[tuple[float, ...]], reduction: float, levels: int, turns: int
    ) -> tuple[list[_Face], list[_Face]]: ...

class Filter:
    def __init__(self, weights: Floats) -> None: ...

def cut_crop(frame: Frame, affine: tuple[float, ...], step: float, out: Array) -> None: ...
def describe_guesses(
    frame: Frame, guesses: Doubles, stage: int, limits: dict[str, object], out: Floats
) -> None: ...
def pyramid_cells(
    frame: Frame, reduction: float, count: int
) -> list[tuple[bytes, int, int, int, float, float]]: ...
def inspect_crop(crop: Array, shrinking: Filter, fine: Filter, coarse: Filter) -> tuple[float, ...]: ...
def describe_face(crop: Array, out: Floats) -> None: ...
@overload
def check_face(crop: Array, network: Network) -> list[float]: ...
@overload
def check_face(crop: Array, network: None) -> bytes: ...
def linear_margins(weights: Floats, centre: Floats, values: Floats, out: Doubles) -> None: ...

_Circle = tuple[float, float, float]
_Eye = tuple[float, float, bool, _Circle, _Circle]

class CircleSearch:
    def __init__(
        self,
        samples: Floats,
        offsets: Floats,
        shifts: _Ints,
        priors: Floats,
        weights: Floats,
        low: float,
        step: float,
        slant_penalty: float,
    ) -> None: ...

class EyeLocator:
    def __init__(
        self,
        pupil: CircleSearch,
        inner: CircleSearch,
        iris: CircleSearch,
        witnesses: Floats,
        limits: dict[str, float],
    ) -> None: ...
    def find(self, frame: Frame) -> _Eye | None: ...
    def follow(self, frame: Frame, pupil: _Circle, radius: float) -> _Eye | None: ...
    def weigh(self, frame: Frame, pupil: _Circle, iris: _Circle) -> _Eye | None: ...

def unwrap(
    grey: Array, x: float, y: float, scale: float, directions: Floats, radii: Floats, out: Floats
) -> None: ...
def inspect_eye(
    crop: Array, pupil: tuple[float, ...], bounds: tuple[float, ...]
) -> tuple[float, float, float, float, _Circle, _Circle]: ...
def describe_eye(crop: Array, out: Floats) -> None: ...
