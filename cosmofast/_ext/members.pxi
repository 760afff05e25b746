# The two heavy steps of the paper's members: projecting LBP counts, and summing RBF kernels.

from libc.stdint cimport int32_t

from .simd cimport (
    LANES, add_where, as_floats, at_least, bits_of, floats, fused_multiply_add, to_floats, uints,
    vfloat, vuint
)


cdef inline float lane_sum(vfloat v) noexcept nogil:
    cdef float total = 0
    cdef Py_ssize_t lane
    for lane in range(LANES):
        total += (<float*>&v)[lane]
    return total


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


def weigh_counts(weights, counts, out):
    """Fill `out`, float64 (n, rows), with float32 (n, rows, length) @ int32 (n, length)."""
    cdef const float* first_weights = <float*>data_of(weights)
    cdef const int32_t* first_counts = <int32_t*>data_of(counts)
    cdef double* sums = <double*>data_of(out)
    cdef Py_ssize_t total = out.size, rows = total // len(counts), length = counts.shape[1], i
    with nogil:
        for i in range(total):
            sums[i] = weigh(first_weights + i * length, first_counts + i // rows * length, length)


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


def sum_kernels(points, supports, duals, double rate, out):
    """Add `duals @ 2 ** (rate * |support - point| ** 2)` to `out`, float64 (n, pairs).

    Points are float64 (n, axes), supports (n, axes, length) and duals (n, pairs, length) float32.
    The length is a multiple of LANES.
    """
    cdef const double* point = <double*>data_of(points)
    cdef const vfloat* support = <vfloat*>data_of(supports)
    cdef const vfloat* dual = <vfloat*>data_of(duals)
    cdef double* sums = <double*>data_of(out)
    cdef Py_ssize_t count = len(out), axes = supports.shape[1], pairs = duals.shape[1]
    cdef Py_ssize_t vectors = supports.shape[2] // LANES, _member, axis, pair, i
    scratch = bytearray(vectors * sizeof(vfloat))
    cdef vfloat* similarities = <vfloat*>data_of(scratch)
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
