import enum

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

def uniform_codes(patterns: NDArray[np.uint32], points: int) -> None: ...
def lbp_codes(images: Array, sampling: Sampling, method: Method, out: Array, threads: int) -> None: ...
def lbp_histograms(
    images: Array, sampling: Sampling, grid: Grid, out: _Ints, threads: int, share_images: bool
) -> None: ...
def color_moments(images: Array, channels: int, grid: Grid, out: Doubles, threads: int) -> None: ...
def log_gabor(images: Floats, bank: Bank, out: Floats, threads: int, share_images: bool) -> None: ...
def weigh_counts(weights: Floats, counts: _Ints, out: Doubles) -> None: ...
def sum_kernels(points: Doubles, supports: Floats, duals: Floats, rate: float, out: Doubles) -> None: ...
