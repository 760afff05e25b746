import numpy as np
from numpy.typing import NDArray

def vote_for_discs(image: NDArray[np.uint8], radii: NDArray[np.float32]) -> NDArray[np.float32]: ...
def unwrap(
    image: NDArray[np.uint8],
    x: float,
    y: float,
    scale: float,
    directions: NDArray[np.float32],
    radii: NDArray[np.float32],
) -> NDArray[np.float32]: ...
def outward_edges(
    polar: NDArray[np.float32], weights: NDArray[np.float32], slant_penalty: float
) -> NDArray[np.float32]: ...
def ring_evidence(
    polar: NDArray[np.float32], weights: NDArray[np.float32], noise: float
) -> tuple[float, float]: ...
def sum_along(edges: NDArray[np.float32], shifts: NDArray[np.int32]) -> NDArray[np.float32]: ...
def soft_peak(
    scores: NDArray[np.float32], offsets: NDArray[np.float32], level: float, reach: float, bin_reach: int
) -> tuple[float, float, float] | None: ...
