# Multi-block LBP codes, from an integral image, in scikit-image's single precision.

from cpython.number cimport PyNumber_Index
from libc.stdint cimport int64_t, uint8_t

cdef enum:
    CODES_A_TASK = 4096

cdef struct MultiblockJob:
    Stack images
    const int64_t* places  # (count, 4): row, column, width and height
    Py_ssize_t count
    uint8_t* out


cdef inline bint blocks_fit(const Stack* images, const int64_t* place) noexcept nogil:
    return (
        0 <= place[0] <= images.height and 0 < place[3] <= (images.height - place[0]) // 3
        and 0 <= place[1] <= images.width and 0 < place[2] <= (images.width - place[1]) // 3
    )


cdef uint8_t block_code(const Stack* images, Py_ssize_t image, const int64_t* place) noexcept nogil:
    cdef Py_ssize_t[8] clockwise = [0, 1, 2, 5, 8, 7, 6, 3]
    cdef Stack corners = images[0]
    cdef double[4][4] read
    cdef float[9] sums
    cdef Py_ssize_t skipped = place[1] == 0, row, column, k
    cdef uint8_t code = 0
    corners.column_stride *= place[2]
    for row in range(4):
        read[row][0] = read[row][1] = read[row][2] = read[row][3] = 0
        if row or place[0]:
            read_pixels(&corners, pixel_at(
                images, image, place[0] - 1 + row * place[3], place[1] - 1 + skipped * place[2]
            ), 4 - skipped, &read[row][skipped])
    for k in range(9):
        row, column = k // 3, k % 3
        sums[k] = (
            <float>read[row + 1][column + 1] + <float>read[row][column] - <float>read[row][column + 1]
            - <float>read[row + 1][column]
        )
    for k in range(8):
        code = code << 1 | (sums[clockwise[k]] >= sums[4])
    return code


def multiblock_code(image, row, column, width, height):
    """Of one (H, W) image; -1 unless it is aligned, and the place is four numbers whose blocks fit."""
    cdef Stack stack = as_stack(image)
    cdef int64_t[4] place
    try:
        place[0], place[1] = PyNumber_Index(row), PyNumber_Index(column)
        place[2], place[3] = PyNumber_Index(width), PyNumber_Index(height)
    except (TypeError, OverflowError):
        return -1
    if (<Py_ssize_t>stack.data | stack.row_stride | stack.column_stride) & (stack.itemsize - 1):
        return -1
    return <int>block_code(&stack, 0, place) if blocks_fit(&stack, place) else -1


cdef void code_places(const void* shared, Py_ssize_t task, int _thread, char* _scratch) noexcept nogil:
    cdef const MultiblockJob* job = <const MultiblockJob*>shared
    cdef Py_ssize_t i
    for i in range(task * CODES_A_TASK, min((task + 1) * CODES_A_TASK, job.images.count * job.count)):
        job.out[i] = block_code(&job.images, i // job.count, job.places + i % job.count * 4)


def multiblock_codes(images, const int64_t[:, ::1] places not None, uint8_t[::1] out not None, int threads):
    """Fill `out`, flat (n, places). Returns the index of a place whose blocks do not fit, or else -1."""
    cdef MultiblockJob job = MultiblockJob(as_stack(images), &places[0, 0], places.shape[0], &out[0])
    cdef Py_ssize_t i
    for i in range(job.count):
        if not blocks_fit(&job.images, job.places + 4 * i):
            return i
    run(code_places, &job, parts(out.shape[0], CODES_A_TASK), threads, 0)
    return -1
