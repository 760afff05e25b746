# Overlapping blocks as unions of disjoint cells, so that each pixel is visited once.

from libc.stdint cimport int32_t

cdef struct Cell:
    int32_t start, stop  # pixels
    int32_t first_block, stop_block  # the blocks that hold it

cdef struct Axis:
    const Cell* cells
    Py_ssize_t cell_count, block_count


cdef class Grid:
    """The cells along both axes of an image; see `cosmofast.blocks`."""

    cdef Axis rows, columns
    cdef object arrays
    cdef readonly Py_ssize_t block_count

    def __init__(self, row_cells, column_cells):
        self.arrays = row_cells, column_cells
        self.rows = Axis(<Cell*>data_of(row_cells), len(row_cells), row_cells[:, 3].max())
        self.columns = Axis(
            <Cell*>data_of(column_cells), len(column_cells), column_cells[:, 3].max()
        )
        self.block_count = self.rows.block_count * self.columns.block_count


cdef inline Py_ssize_t cell_holding(const Axis* axis, Py_ssize_t pixel) noexcept nogil:
    cdef Py_ssize_t low = 0, high = axis.cell_count - 1, middle
    while low < high:
        middle = (low + high) // 2
        if axis.cells[middle].stop <= pixel:
            low = middle + 1
        else:
            high = middle
    return low
