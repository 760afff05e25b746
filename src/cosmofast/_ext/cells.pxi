# Overlapping blocks as unions of disjoint cells, so that each pixel is visited once.

from libc.stdint cimport int32_t

cdef struct Cell:
    int32_t start, stop  # pixels
    int32_t first_block, stop_block  # the blocks that hold it

cdef struct Axis:
    const Cell* cells
    Py_ssize_t cell_count, block_count


cdef Axis as_axis(const int32_t[:, ::1] cells) noexcept:
    return Axis(<const Cell*>&cells[0, 0], cells.shape[0], cells[cells.shape[0] - 1, 3])


cdef class Grid:
    """The cells along both axes of an image; see `cosmofast._kernels.grid`."""

    cdef Axis rows, columns
    cdef object arrays
    cdef readonly Py_ssize_t block_count

    def __init__(self, const int32_t[:, ::1] rows not None, const int32_t[:, ::1] columns not None):
        self.arrays = rows, columns
        self.rows, self.columns = as_axis(rows), as_axis(columns)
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
