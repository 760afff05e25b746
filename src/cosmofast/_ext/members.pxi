# The two heavy steps of the paper's members: projecting LBP counts, and summing RBF kernels.

from libc.stdint cimport int32_t

from .simd cimport (
    LANES, add_where, as_floats, at_least, bits_of, floats, fused_multiply_add, to_floats, uints,
    vfloat, vuint
)


cdef inline float weigh(const float* weights, const int32_t* counts, Py_ssize_t length) noexcept nogil:
    cdef vfloat[4] sums  # several, so that no addition waits for the last
    cdef float rest = 0
    cdef Py_ssize_t step = 4 * LANES, i, k
    for k in range(4):
        sums[k] = floats(0)
    for i in range(length // step):
        for k in range(4):
            sums[k] = fused_multiply_add(
                (<const vfloat*>weights)[4 * i + k], to_floats((<const vuint*>counts)[4 * i + k]), sums[k]
            )
    for i in range(length // step * step, length):
        rest += weights[i] * counts[i]
    return lane_sum((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest


def weigh_counts(
    const float[:, :, ::1] weights not None, const int32_t[:, ::1] counts not None, double[::1] out not None
):
    """Fill `out`, flat (n, rows), with (n, rows, length) weights @ (n, length) counts."""
    cdef Py_ssize_t rows = weights.shape[1], i, row
    with nogil:
        for i in range(weights.shape[0]):
            for row in range(rows):
                out[i * rows + row] = weigh(&weights[i, row, 0], &counts[i, 0], counts.shape[1])


cdef inline vfloat power_of_two(vfloat x) noexcept nogil:
    """For x <= 0, to within rounding; exactly 0 below -100, which keeps slow denormals away."""
    cdef float[7] series = [1.5403530e-4, 1.3333558e-3, 9.6181291e-3, 5.5504109e-2, 0.24022651, 0.69314718, 1]
    cdef vfloat shifted = x + floats(3 << 22)  # its low bits now hold x, rounded
    cdef vfloat fraction = x - (shifted - floats(3 << 22)), power = floats(series[0])
    cdef Py_ssize_t k
    for k in range(1, 7):
        power = fused_multiply_add(power, fraction, floats(series[k]))
    return as_floats(
        add_where(at_least(x, floats(-100)), uints(0), bits_of(power) + (bits_of(shifted) << uints(23)))
    )


def sum_kernels(
    const double[:, ::1] points not None,
    const float[:, :, ::1] supports not None,
    const float[:, :, ::1] duals not None,
    double rate,
    double[:, ::1] out not None,
):
    """Add `duals @ 2 ** (rate * |support - point| ** 2)` to `out`, (n, pairs).

    Points are (n, axes), supports (n, axes, length) and duals (n, pairs, length). The length is a multiple
    of LANES.
    """
    cdef const double* point = &points[0, 0]
    cdef const vfloat* support = <const vfloat*>&supports[0, 0, 0]
    cdef const vfloat* dual = <const vfloat*>&duals[0, 0, 0]
    cdef double* sums = &out[0, 0]
    cdef Py_ssize_t count = out.shape[0], axes = supports.shape[1], pairs = duals.shape[1]
    cdef Py_ssize_t vectors = supports.shape[2] // LANES, _member, axis, pair, i
    cdef bytes scratch = allocate(vectors * sizeof(vfloat))
    cdef vfloat* similarities = <vfloat*>aligned(scratch)
    cdef vfloat gap, total
    with nogil:
        for _member in range(count):
            for i in range(vectors):
                total = floats(0)
                for axis in range(axes):
                    gap = support[axis * vectors + i] - floats(point[axis])
                    total = fused_multiply_add(gap, gap, total)
                similarities[i] = power_of_two(total * floats(rate))
            for pair in range(pairs):
                total = floats(0)
                for i in range(vectors):
                    total = fused_multiply_add(dual[pair * vectors + i], similarities[i], total)
                sums[pair] += lane_sum(total)
            point, support = point + axes, support + axes * vectors
            dual, sums = dual + pairs * vectors, sums + pairs
