"""Planning the cells in which the kernels visit overlapping blocks."""

import functools

import numpy as np
from numpy.typing import NDArray

from .._ext.build import kernels
from ..blocks import block_bounds
from .arguments import MAX_KERNEL_PIXELS, whole_number


def block_grid(height: int, width: int, grid: tuple[int, int], overlap: int) -> kernels.Grid:
    try:
        rows, columns = grid
    except (TypeError, ValueError):
        raise ValueError(f"grid must be (rows, columns), not {grid!r}") from None
    return _block_grid(height, width, rows, columns, overlap)


@functools.lru_cache(maxsize=64)
def _block_grid(height: int, width: int, rows: int, columns: int, overlap: int) -> kernels.Grid:
    overlap = whole_number(overlap, "overlap", 0, MAX_KERNEL_PIXELS)
    return kernels.Grid(_cells(height, rows, overlap), _cells(width, columns, overlap))


def _cells(size: int, blocks: int, overlap: int) -> NDArray[np.int32]:
    """For each stretch between block edges: its start, its stop, and the range of blocks that hold it."""
    starts, stops = block_bounds(size, whole_number(blocks, "grid", 1, MAX_KERNEL_PIXELS), overlap)
    edges = np.array(sorted({*starts.tolist(), *stops.tolist()}))
    holders = [np.searchsorted(bounds, edges[:-1], side="right") for bounds in (stops, starts)]
    return np.column_stack([edges[:-1], edges[1:], *holders]).astype(np.int32)
