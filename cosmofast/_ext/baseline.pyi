import enum
from typing import Any

from numpy.typing import NDArray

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
    def __init__(self, row_cells: NDArray[Any], column_cells: NDArray[Any]) -> None: ...

class Sampling:
    bin_count: int
    sample_count: int
    def __init__(
        self,
        operators: NDArray[Any],
        samples: NDArray[Any],
        pairs: NDArray[Any],
        tables: NDArray[Any],
        *,
        word_count: int,
        bin_count: int,
        reach: int,
        tile_height: int,
        tile_width: int,
    ) -> None: ...

class Transform:
    def __init__(
        self,
        side: int,
        passes: NDArray[Any],
        places: NDArray[Any],
        factors: NDArray[Any],
        chirps: NDArray[Any],
    ) -> None: ...

def uniform_codes(patterns: NDArray[Any], points: int) -> None: ...
def lbp_codes(
    images: NDArray[Any], sampling: Sampling, method: Method, out: NDArray[Any], threads: int
) -> None: ...
def lbp_histograms(
    images: NDArray[Any], sampling: Sampling, grid: Grid, out: NDArray[Any], threads: int
) -> None: ...
def color_moments(
    images: NDArray[Any], channels: int, grid: Grid, out: NDArray[Any], threads: int
) -> None: ...
def log_gabor(
    images: NDArray[Any],
    down: Transform,
    across: Transform,
    radial: NDArray[Any],
    angular: NDArray[Any],
    live: NDArray[Any],
    out: NDArray[Any],
    threads: int,
    share_images: bool,
) -> None: ...
def weigh_counts(weights: NDArray[Any], counts: NDArray[Any], out: NDArray[Any]) -> None: ...
def sum_kernels(
    points: NDArray[Any], supports: NDArray[Any], duals: NDArray[Any], rate: float, out: NDArray[Any]
) -> None: ...
