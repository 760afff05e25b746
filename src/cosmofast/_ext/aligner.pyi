import numpy as np
from numpy.typing import NDArray

def dense(
    values: NDArray[np.float32],
    weights: NDArray[np.int16],
    scales: NDArray[np.float32],
    biases: NDArray[np.float32],
    rectify: bool,
) -> NDArray[np.float32]: ...
