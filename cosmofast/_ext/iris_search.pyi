import numpy as np
from numpy.typing import NDArray

def vote_for_discs(
    image: NDArray[np.uint8], radii: NDArray[np.float32], half_weight: float
) -> NDArray[np.float32]: ...
def sum_along(edges: NDArray[np.float32], shifts: NDArray[np.int32]) -> NDArray[np.float32]: ...
