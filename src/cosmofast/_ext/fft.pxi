# Unnormalised inverse Fourier transforms of LANES lines at once, one in each lane.
#
# The order of the work is a table made by `cosmofast._kernels.fourier`. The first pass can apply a filter as
# it reads and the last can take magnitudes as it writes, so neither costs a trip through memory.

from libc.stdint cimport int32_t
from libc.string cimport memset

from .simd cimport floats, fused_multiply_add, square_root, vfloat

cpdef enum:
    MAX_RADIX = 61  # a prime factor p costs p operations a value; past this a convolution is faster

cdef struct Complex:
    vfloat re, im

cdef struct Pass:
    int32_t radix
    int32_t roots  # where in `factors` the radix's roots of unity start
    int32_t twiddles  # likewise, or -1 if the pass needs none

cdef struct Plan:
    Py_ssize_t side  # of the lines
    Py_ssize_t length, pass_count  # of the passes; longer than `side` for a convolution
    const Pass* passes
    # For each pass, the byte offsets of its butterflies' values; then the last pass's output order.
    const int32_t* places
    const float* factors  # real and imaginary parts
    const float* chirps  # for a convolution: the chirp, then its conjugate's transform

cdef struct Ends:
    const Complex* source
    const vfloat* radial  # with `angular`, a filter to apply to the source; or NULL
    const vfloat* angular
    Complex* out
    char* magnitudes  # if not NULL, written in place of `out`
    Py_ssize_t magnitude_stride


cdef class Transform:
    """The plan of a transform of one length."""

    cdef Plan plan
    cdef object arrays

    def __init__(
        self,
        Py_ssize_t side,
        const int32_t[:, ::1] passes not None,
        const int32_t[:, ::1] places not None,
        const float[::1] factors not None,
        const float[::1] chirps not None,
    ):
        cdef int32_t[:, ::1] offsets = places.copy()
        cdef Py_ssize_t step, i
        for step in range(passes.shape[0]):
            for i in range(places.shape[1]):
                offsets[step, i] *= sizeof(Complex)
        self.arrays = passes, offsets, factors, chirps
        self.plan = Plan(
            side, places.shape[1], passes.shape[0], <const Pass*>&passes[0, 0], &offsets[0, 0], &factors[0],
            &chirps[0],
        )


# Part by part: compilers copy a whole struct through the stack, in pieces that stall the next load.
cdef inline Complex load_complex(const void* address) noexcept nogil:
    return Complex((<const vfloat*>address)[0], (<const vfloat*>address)[1])


cdef inline void store_complex(void* address, Complex value) noexcept nogil:
    (<vfloat*>address)[0], (<vfloat*>address)[1] = value.re, value.im


cdef inline Complex plus(Complex a, Complex b) noexcept nogil:
    return Complex(a.re + b.re, a.im + b.im)


cdef inline Complex minus(Complex a, Complex b) noexcept nogil:
    return Complex(a.re - b.re, a.im - b.im)


cdef inline Complex scaled(Complex a, vfloat by) noexcept nogil:
    return Complex(a.re * by, a.im * by)


cdef inline Complex plus_scaled(Complex a, Complex b, vfloat by) noexcept nogil:
    return Complex(fused_multiply_add(b.re, by, a.re), fused_multiply_add(b.im, by, a.im))


cdef inline Complex times_i(Complex a) noexcept nogil:
    return Complex(-a.im, a.re)


cdef inline Complex times(Complex a, const float* factor) noexcept nogil:
    return plus_scaled(scaled(a, floats(factor[0])), times_i(a), floats(factor[1]))


cdef inline void store_magnitude(const Ends* ends, Py_ssize_t index, Complex a) noexcept nogil:
    (<vfloat*>(ends.magnitudes + index * ends.magnitude_stride))[0] = square_root(
        fused_multiply_add(a.re, a.re, a.im * a.im)
    )


cdef inline void odd_butterfly(
    Complex* z, Py_ssize_t radix, const float* roots, Complex* sums, Complex* differences
) noexcept nogil:
    """Opposite inputs share a cosine and opposite outputs a sine, which saves three quarters."""
    cdef Py_ssize_t half = radix // 2, j, k, turn
    cdef Complex first = z[0], even, odd
    for j in range(1, half + 1):
        sums[j], differences[j] = plus(z[j], z[radix - j]), minus(z[j], z[radix - j])
        z[0] = plus(z[0], sums[j])
    for k in range(1, half + 1):
        turn = k
        even = plus_scaled(first, sums[1], floats(roots[2 * k]))
        odd = scaled(differences[1], floats(roots[2 * k + 1]))
        for j in range(2, half + 1):
            turn = turn + k - (radix if turn + k >= radix else 0)
            even = plus_scaled(even, sums[j], floats(roots[2 * turn]))
            odd = plus_scaled(odd, differences[j], floats(roots[2 * turn + 1]))
        z[k], z[radix - k] = plus(even, times_i(odd)), minus(even, times_i(odd))


cdef inline void even_butterfly(Complex* z, Py_ssize_t radix) noexcept nogil:
    cdef Complex a, b, c, d
    if radix == 2:
        z[0], z[1] = plus(z[0], z[1]), minus(z[0], z[1])
    else:
        a, b = plus(z[0], z[2]), minus(z[0], z[2])
        c, d = plus(z[1], z[3]), times_i(minus(z[1], z[3]))
        z[0], z[1], z[2], z[3] = plus(a, c), plus(b, d), minus(a, c), minus(b, d)


cdef inline void butterflies(
    const Plan* plan, Py_ssize_t index, Ends ends, Py_ssize_t radix, bint filtered, bint twiddled,
    bint last, bint measured, Complex* z, Complex* sums, Complex* differences, float* roots,
) noexcept nogil:
    cdef Py_ssize_t length = plan.length, start = 0, j, place
    cdef const int32_t* places = plan.places + index * length
    cdef const float* twiddles = plan.factors + 2 * max(plan.passes[index].twiddles, 0)
    cdef Py_ssize_t[MAX_RADIX] targets
    for j in range(2 * radix):  # a copy that no store can alias stays in registers
        roots[j] = plan.factors[2 * plan.passes[index].roots + j]
    while start < length:
        for j in range(radix):  # before any store, so that no load waits to learn a store's address
            targets[j] = places[length + start + j] if last else places[start + j]
            place = places[start + j]
            z[j] = load_complex(<const char*>ends.source + place)
            if filtered:
                place >>= 1
                z[j] = scaled(z[j], (
                    (<const vfloat*>(<const char*>ends.radial + place))[0]
                    * (<const vfloat*>(<const char*>ends.angular + place))[0]
                ))
        if radix == 2 or radix == 4:
            even_butterfly(z, radix)
        else:
            odd_butterfly(z, radix, roots, sums, differences)
        for j in range(radix):
            if twiddled and j > 0:
                z[j] = times(z[j], twiddles + 2 * (start + j))
            if measured:
                store_magnitude(&ends, targets[j], z[j])
            elif last:
                store_complex(ends.out + targets[j], z[j])
            else:
                store_complex(<char*>ends.out + targets[j], z[j])
        start += radix


cdef inline void pass_of_radix(
    const Plan* plan, Py_ssize_t index, Ends ends, Py_ssize_t radix,
    Complex* z, Complex* sums, Complex* differences, float* roots,
) noexcept nogil:
    """Each call has constant flags, and so compiles to a loop without branches."""
    cdef bint twiddled = plan.passes[index].twiddles >= 0
    if index == plan.pass_count - 1 and ends.magnitudes != NULL:
        butterflies(plan, index, ends, radix, 0, 0, 1, 1, z, sums, differences, roots)
    elif index == plan.pass_count - 1:
        butterflies(plan, index, ends, radix, 0, 0, 1, 0, z, sums, differences, roots)
    elif ends.radial != NULL and twiddled:
        butterflies(plan, index, ends, radix, 1, 1, 0, 0, z, sums, differences, roots)
    elif ends.radial != NULL:
        butterflies(plan, index, ends, radix, 1, 0, 0, 0, z, sums, differences, roots)
    elif twiddled:
        butterflies(plan, index, ends, radix, 0, 1, 0, 0, z, sums, differences, roots)
    else:
        butterflies(plan, index, ends, radix, 0, 0, 0, 0, z, sums, differences, roots)


cdef inline void small_pass(
    const Plan* plan, Py_ssize_t index, Ends ends, Py_ssize_t radix
) noexcept nogil:
    cdef Complex[7] z, sums, differences
    cdef float[14] roots
    pass_of_radix(plan, index, ends, radix, z, sums, differences, roots)


cdef void large_pass(const Plan* plan, Py_ssize_t index, Ends ends) noexcept nogil:
    cdef Complex[MAX_RADIX] z, sums, differences
    cdef float[2 * MAX_RADIX] roots
    pass_of_radix(plan, index, ends, plan.passes[index].radix, z, sums, differences, roots)


cdef void run_passes(const Plan* plan, Ends ends, Complex* work) noexcept nogil:
    """`ends.out` may be `ends.source`. A plan has at least two passes."""
    cdef Complex* out = ends.out
    cdef Py_ssize_t index, radix
    for index in range(plan.pass_count):
        ends.out = out if index == plan.pass_count - 1 else work
        radix = plan.passes[index].radix
        if radix == 2:
            small_pass(plan, index, ends, 2)
        elif radix == 3:
            small_pass(plan, index, ends, 3)
        elif radix == 4:
            small_pass(plan, index, ends, 4)
        elif radix == 5:
            small_pass(plan, index, ends, 5)
        elif radix == 7:
            small_pass(plan, index, ends, 7)
        else:
            large_pass(plan, index, ends)
        ends.source, ends.radial = work, NULL


cdef void transform_lines(const Plan* plan, Ends ends, Complex* work) noexcept nogil:
    """A side with a large prime factor is done as a convolution (Bluestein). `work` has two lengths."""
    if plan.side == plan.length:
        run_passes(plan, ends, work)
        return
    cdef Complex* line = work + plan.length
    cdef Ends in_place = Ends(line, NULL, NULL, line, NULL, 0)
    cdef Complex value
    cdef Py_ssize_t i
    for i in range(plan.side):
        value = times(load_complex(ends.source + i), plan.chirps + 2 * i)
        store_complex(
            line + i, scaled(value, floats(1) if ends.radial == NULL else ends.radial[i] * ends.angular[i])
        )
    memset(line + plan.side, 0, (plan.length - plan.side) * sizeof(Complex))
    run_passes(plan, in_place, work)
    for i in range(plan.length):
        store_complex(line + i, times(load_complex(line + i), plan.chirps + 2 * (plan.side + i)))
    run_passes(plan, in_place, work)
    for i in range(plan.side):  # transforming twice has reversed the line
        value = load_complex(line + (plan.length - i if i else 0))
        if ends.magnitudes != NULL:
            store_magnitude(&ends, i, value)
        else:
            store_complex(ends.out + i, times(value, plan.chirps + 2 * i))
