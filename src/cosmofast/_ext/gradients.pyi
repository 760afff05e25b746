import numpy as np
from numpy.typing import NDArray

PATCH_SIDE: int

def describe(patch: NDArray[np.uint8], cells: int) -> NDArray[np.float32]: ...
def directions(patch: NDArray[np.float32], cells: int) -> NDArray[np.float32]: ...
