import numpy as np
from numpy.typing import NDArray

PATCH_SIDE: int

def describe(patch: NDArray[np.uint8], cells: int) -> NDArray[np.float32]: ...
def dense(
    values: NDArray[np.float32],
    weights: NDArray[np.int16],
    scales: NDArray[np.float32],
    biases: NDArray[np.float32],
    rectify: bool,
) -> NDArray[np.float32]: ...
