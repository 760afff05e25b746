# From patterns of comparison bits to the codes of each method, in scikit-image's numbering.
# Arithmetic on whole vectors needs no table, and so works for any number of points.

from libc.stdint cimport uint32_t

from .simd cimport LANES, bits_of, choose, equal, negative, smaller, to_floats, uints, vuint

cpdef enum Method:
    DEFAULT
    ROR
    UNIFORM
    NRI_UNIFORM
    VAR

cdef enum:
    EXPONENT_BIAS = 127


cdef inline uint32_t low_bits(uint32_t count) noexcept nogil:
    return <uint32_t>0xFFFFFFFF >> (WORD - count)


cdef inline vuint biased_position(vuint one_bit) noexcept nogil:
    """EXPONENT_BIAS plus the position of a lone set bit, or 0 where none is set."""
    return (bits_of(to_floats(one_bit)) >> uints(23)) & uints(0xFF)


cdef inline vuint least_rotation(vuint bits, uint32_t points) noexcept nogil:
    cdef vuint least = bits
    cdef uint32_t shift
    for shift in range(1, points):
        least = smaller(
            least, ((bits >> shift) | (bits << (points - shift))) & uints(low_bits(points))
        )
    return least


cdef inline vuint uniform_code(
    const vuint* words, Py_ssize_t stride, Py_ssize_t word_count, uint32_t points, bint by_rotation
) noexcept nogil:
    """A uniform pattern has at most one run of ones; its code follows from the run's two ends."""
    cdef uint32_t last_length = points - WORD * (word_count - 1), length
    cdef vuint carry = words[(word_count - 1) * stride] >> (last_length - 1)
    cdef vuint all_ones = -carry  # if there turns out to be no run
    cdef vuint zero = uints(0), start = zero, stop = zero, seen = zero, extra = zero
    cdef vuint bits, before, starts, stops, ones, code, constant
    cdef Py_ssize_t word
    for word in range(word_count):
        length = last_length if word == word_count - 1 else <uint32_t>WORD
        bits = words[word * stride]
        before = ((bits + bits) | carry) & uints(low_bits(length))
        carry = bits >> uints(WORD - 1)
        starts, stops = bits & ~before, before & ~bits
        extra = extra | (starts & (starts - uints(1)))
        start, stop = start + biased_position(starts), stop + biased_position(stops)
        if word > 0:
            extra = extra | (seen & ~equal(starts, zero))
            start = start + (uints(WORD * word) & ~equal(starts, zero))
            stop = stop + (uints(WORD * word) & ~equal(stops, zero))
        seen = seen | starts

    ones = stop - start
    ones = ones + (negative(ones) & uints(points))
    constant = equal(seen, zero)
    if not by_rotation:
        code = ones | (constant & all_ones & uints(points))
        return choose(equal(extra, zero), code, uints(points + 1))
    code = (uints(points + EXPONENT_BIAS) - start) & ~equal(start, uints(EXPONENT_BIAS))
    code = code + ones * uints(points) - uints(points - 1)
    code = choose(constant, all_ones & uints(points * (points - 1) + 1), code)
    return choose(equal(extra, zero), code, uints(points * (points - 1) + 2))


cdef inline void map_uniform(
    vuint* patterns, Py_ssize_t count, Py_ssize_t word_stride, uint32_t points, bint by_rotation
) noexcept nogil:
    """Replace the first word of each pattern with its code."""
    cdef Py_ssize_t words = parts(points, WORD), i
    if words == 1:  # a constant lets the compiler drop the loop over words
        for i in range(count):
            patterns[i] = uniform_code(patterns + i, 0, 1, points, by_rotation)
    else:
        for i in range(count):
            patterns[i] = uniform_code(patterns + i, word_stride, words, points, by_rotation)


cdef void map_codes(vuint* patterns, Py_ssize_t count, uint32_t points, Method method) noexcept nogil:
    """Replace the first word of each pattern with its code. Any further words lie `count` apart."""
    cdef Py_ssize_t i
    if method == UNIFORM:
        map_uniform(patterns, count, count, points, False)
    elif method == NRI_UNIFORM:
        map_uniform(patterns, count, count, points, True)
    for i in range(count if method == ROR else 0):
        patterns[i] = least_rotation(patterns[i], points)


def pattern_codes(uint32_t[::1] patterns not None, uint32_t points, Method method):
    """Replace the patterns, a multiple of LANES of them and one word each, with their codes."""
    map_codes(<vuint*>&patterns[0], patterns.shape[0] // LANES, points, method)
