"""Dividing an image into overlapping blocks."""

import numpy as np
from numpy.typing import NDArray

__all__ = ["block_bounds"]


def block_bounds(size: int, blocks: int, overlap: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Say where each block along one axis starts and stops.

    Block i starts at ``floor(i * (size - overlap) / blocks)`` and ends ``overlap`` pixels into the next.
    So no pixel is left out, and sizes differ by at most one. A single block is the whole axis.

    Parameters
    ----------
    size : int
        The length of the axis, in pixels.
    blocks : int
        How many blocks it holds.
    overlap : int
        The pixels that neighbours share.

    Returns
    -------
    starts, stops : ndarray of shape (blocks,)
        Each block is ``start:stop``.

    Raises
    ------
    ValueError
        If the blocks do not fit.

    Examples
    --------
    >>> block_bounds(60, 3, 15)
    (array([ 0, 15, 30]), array([30, 45, 60]))
    """
    if blocks == 1:
        overlap = 0
    if size - overlap < blocks:
        raise ValueError(
            f"a grid of {blocks} blocks with overlap {overlap} needs a side of at least "
            f"{blocks + overlap} pixels, not {size}"
        )
    edges = np.arange(blocks + 1, dtype=np.int64) * (size - overlap) // blocks
    return edges[:-1], edges[1:] + overlap
