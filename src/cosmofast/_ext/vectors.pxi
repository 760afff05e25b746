# Small steps on vectors that several kernels share.

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from .simd cimport LANES, floats, load_quads, vfloat, zip_high, zip_low

cdef enum:
    WIDEST = 16  # lanes of any build; fixed buffers are padded to it

cdef float[WIDEST] COUNTING = list(range(WIDEST))


cdef inline vfloat load(const float* address) noexcept nogil:
    return (<const vfloat*>address)[0]


cdef inline void store(float* address, vfloat v) noexcept nogil:
    (<vfloat*>address)[0] = v


cdef inline vfloat rounded(vfloat v) noexcept nogil:
    """To the nearest whole number, ties to even, for magnitudes below 2 ** 22."""
    return (v + floats(3 << 22)) - floats(3 << 22)


cdef inline float lane_sum(vfloat v) noexcept nogil:
    cdef float total = 0
    cdef Py_ssize_t lane
    for lane in range(LANES):
        total += (<float*>&v)[lane]
    return total


cdef inline int32_t float_bits(float value) noexcept nogil:
    """Values that are not negative order as their bits do, and a maximum of those vectorises."""
    cdef int32_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef float ranked(const float* values, Py_ssize_t count, Py_ssize_t rank) noexcept nogil:
    """As sorting would give. Counting vectorises, and few candidates lie between the bounds so far."""
    cdef float low = -1e30, high = 1e30, value
    cdef int32_t below
    cdef Py_ssize_t i, k
    for i in range(count):
        value = values[i * 7919 % count]  # neighbours are alike, and would narrow the bounds slowly
        if low < value < high:
            below = 0
            for k in range(count):
                below += values[k] < value
            low, high = (value, high) if below <= rank else (low, value)
    return low


cdef inline void transpose_square(
    const float* source, Py_ssize_t stride, float* out, Py_ssize_t out_stride
) noexcept nogil:
    """Of LANES rows and columns."""
    cdef vfloat[4] rows
    cdef vfloat a, b, c, d
    cdef Py_ssize_t quad, k
    for quad in range(LANES // 4):
        for k in range(4):  # loading by quads does the slowest shuffle for free
            rows[k] = load_quads(source + k * stride + 4 * quad, 4 * stride)
        a, b = zip_low(rows[0], rows[2]), zip_low(rows[1], rows[3])
        c, d = zip_high(rows[0], rows[2]), zip_high(rows[1], rows[3])
        store(out + 4 * quad * out_stride, zip_low(a, b))
        store(out + (4 * quad + 1) * out_stride, zip_high(a, b))
        store(out + (4 * quad + 2) * out_stride, zip_low(c, d))
        store(out + (4 * quad + 3) * out_stride, zip_high(c, d))


cdef void transpose(const float* source, Py_ssize_t rows, Py_ssize_t columns, float* out) noexcept nogil:
    """Both sides are multiples of LANES."""
    cdef Py_ssize_t row, column
    for row in range(rows // LANES):
        for column in range(columns // LANES):
            transpose_square(
                source + (row * columns + column) * LANES, columns, out + (column * rows + row) * LANES, rows
            )
