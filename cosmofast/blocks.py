"""Dividing an image into overlapping blocks."""

import functools

import numpy as np
from numpy.typing import NDArray

from ._ext import kernels
from .arguments import MAX_KERNEL_PIXELS, whole_number


def block_bounds(size: int, blocks: int, overlap: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each block along one axis starts and stops.

    Block i starts at floor(i * (size - overlap) / blocks) and ends `overlap` pixels into the next.
    So no pixel is left out, and sizes differ by at most one. A single block is the whole axis.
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
