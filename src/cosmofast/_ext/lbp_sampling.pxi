# Comparing each pixel of a tile with its circle of samples.
#
# A bilinear sample blends two columns, then two rows. Walking down a strip of columns, one row's
# column blend is still in a register for the next row, and serves two samples: the circle has one
# above the pixel and one below at each column offset. So the only stores are the bits themselves.
#
# In doubles the arithmetic is scikit-image's, bit for bit: weights come from the absolute position,
# the blend is (1 - d) * a + d * b with no fused multiply-add, and a tie counts as 1.

from libc.stdint cimport int32_t
from libc.string cimport memset

from .simd cimport (
    LANES, add_where, at_least, at_least_doubles, doubles, floats, fused_multiply_add, in_order,
    ties_with, uints, vdouble, verdicts, vfloat, vuint
)

cdef struct Doubles:  # one row of a strip
    vdouble low, high

cdef struct Walker:  # a sample's place in the walk down a strip
    const char* centres
    const double* weights
    vuint* patterns
    vuint bit
    vfloat fraction


cdef inline Doubles load_doubles(const double* address) noexcept nogil:
    return Doubles((<const vdouble*>address)[0], (<const vdouble*>address)[1])


cdef inline Doubles blend(Doubles a, Doubles a_weight, Doubles b, Doubles b_weight) noexcept nogil:
    return Doubles(
        a_weight.low * a.low + b_weight.low * b.low, a_weight.high * a.high + b_weight.high * b.high
    )


cdef inline Doubles blend_rows(Doubles upper, Doubles lower, const double* weights) noexcept nogil:
    cdef vdouble above = doubles(weights[0]), below = doubles(weights[1])
    return blend(upper, Doubles(above, above), lower, Doubles(below, below))


cdef inline Doubles blend_columns(
    const double* pixels, Py_ssize_t right, Doubles fractions
) noexcept nogil:
    cdef Doubles rests = Doubles(doubles(1) - fractions.low, doubles(1) - fractions.high)
    return blend(load_doubles(pixels), rests, load_doubles(pixels + right), fractions)


cdef inline Doubles column_fractions(
    const Tile* tile, const Sample* sample, Py_ssize_t strip
) noexcept nogil:
    cdef double[16] lanes = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
    cdef vdouble first = doubles(tile.left + strip * LANES)
    cdef vdouble offset = doubles(sample.column), floor = doubles(sample.left)
    cdef vdouble low = first + load_doubles(lanes).low, high = first + load_doubles(lanes).high
    return Doubles((low + offset) - (low + floor), (high + offset) - (high + floor))


cdef inline verdicts reaches(Doubles values, Doubles centres) noexcept nogil:
    return at_least_doubles(values.low, centres.low, values.high, centres.high)


cdef inline void walk_plainly(
    const Tile* tile, Py_ssize_t index, Py_ssize_t strip, vdouble* sums, bint summing
) noexcept nogil:
    """Take one sample with no short cut, so that NaN and infinity spread as in scikit-image.

    Either set its bits, or add it and its square to `sums`, which has four vectors a row.
    """
    cdef Sample sample = tile.circles.samples[index]
    cdef Py_ssize_t stride = tile.stride, row
    cdef const double* centres = <double*>tile.pixels + strip * LANES
    cdef const double* pixels = centres + sample.top * stride + sample.left
    cdef const double* weights = row_weights_of(tile, index)
    cdef vuint* patterns = strip_patterns(tile, sample.word, strip)
    cdef Doubles fractions = column_fractions(tile, &sample, strip), lower, values, centre
    cdef Doubles upper = blend_columns(pixels, sample.right, fractions)
    for row in range(tile.height):
        lower = blend_columns(pixels + (row + 1) * stride, sample.right, fractions)
        if sample.down:
            values = blend_rows(upper, lower, weights + 2 * row)
        else:
            values = blend_rows(upper, upper, weights + 2 * row)
        upper.low, upper.high = lower.low, lower.high
        if summing:
            sums[0], sums[1] = sums[0] + values.low, sums[1] + values.high
            sums[2], sums[3] = sums[2] + values.low * values.low, sums[3] + values.high * values.high
            sums += 4
        else:
            centre = load_doubles(centres + row * stride)
            patterns[row] = add_where(reaches(
                Doubles(values.low - centre.low, values.high - centre.high), Doubles(doubles(0), doubles(0))
            ), patterns[row], uints(sample.bit))


cdef inline void compare_pixels(
    const Tile* tile, const Sample* one, const Sample* other, Py_ssize_t strip, const real* centres
) noexcept nogil:
    """Two samples of one word that fall on pixels."""
    cdef Py_ssize_t stride = tile.stride, row
    cdef Py_ssize_t first = one.top * stride + one.left, second = other.top * stride + other.left
    cdef vuint* patterns = strip_patterns(tile, one.word, strip)
    cdef vuint first_bit = uints(one.bit), second_bit = uints(0 if other == one else other.bit)
    cdef verdicts a, b
    for row in range(tile.height):
        if real is float:
            a = at_least((<vfloat*>(centres + first))[0], (<vfloat*>centres)[0])
            b = at_least((<vfloat*>(centres + second))[0], (<vfloat*>centres)[0])
        else:
            a = reaches(load_doubles(centres + first), load_doubles(centres))
            b = reaches(load_doubles(centres + second), load_doubles(centres))
        patterns[row] = add_where(b, add_where(a, patterns[row], first_bit), second_bit)
        centres += stride


cdef inline Walker make_walker(
    const Tile* tile, Py_ssize_t index, Py_ssize_t strip, const real* centres
) noexcept nogil:
    """Its pointers are set so that the walk's row, the upper of the sample's two, indexes them."""
    cdef const Sample* sample = tile.circles.samples + index
    cdef Walker walker
    walker.centres = <const char*>(centres - sample.top * tile.stride)
    walker.weights = row_weights_of(tile, index) - 2 * sample.top
    walker.patterns = strip_patterns(tile, sample.word, strip) - sample.top
    walker.bit, walker.fraction = uints(sample.bit), floats(sample.row - sample.top)
    return walker


cdef inline void step_doubles(
    const Walker* walker, Py_ssize_t row, Py_ssize_t place, Doubles upper, Doubles lower
) noexcept nogil:
    walker.patterns[row] = add_where(reaches(
        blend_rows(upper, lower, walker.weights + 2 * row),
        load_doubles(<const double*>walker.centres + place),
    ), walker.patterns[row], walker.bit)


cdef inline verdicts step_floats(
    const Walker* walker, Py_ssize_t row, Py_ssize_t place, vfloat upper, vfloat lower
) noexcept nogil:
    """Returns the ties, which single precision cannot be trusted to settle."""
    cdef vfloat value = fused_multiply_add(lower - upper, walker.fraction, upper)
    cdef vfloat centre = (<vfloat*>(<const float*>walker.centres + place))[0]
    walker.patterns[row] = add_where(at_least(value, centre), walker.patterns[row], walker.bit)
    return ties_with(value, centre)


cdef inline vfloat blend_floats(const float* pixels, Py_ssize_t right, vfloat fraction) noexcept nogil:
    cdef vfloat left = (<vfloat*>pixels)[0]
    return fused_multiply_add((<vfloat*>(pixels + right))[0] - left, fraction, left)


cdef inline vuint walk(
    const Tile* tile, const Sample* sample, const real* pixels, Doubles fractions,
    Py_ssize_t start, Py_ssize_t stop, const Walker* one, const Walker* other, bint both,
) noexcept nogil:
    """Serve one or both samples on these rows. Returns minus each column's count of ties, in floats."""
    cdef Py_ssize_t stride = tile.stride, right = sample.right, place = start * stride, row
    cdef vfloat fraction = floats(sample.column - sample.left), above, below
    cdef vuint ties = uints(0)
    cdef Doubles upper, lower
    if real is float:
        above = blend_floats(pixels + place, right, fraction)
        for row in range(start, stop):
            below = blend_floats(pixels + place + stride, right, fraction)
            ties = add_where(step_floats(one, row, place, above, below), ties, uints(-1))
            if both:
                ties = add_where(step_floats(other, row, place, above, below), ties, uints(-1))
            above, place = below, place + stride
    else:
        upper = blend_columns(pixels + place, right, fractions)
        for row in range(start, stop):
            lower = blend_columns(pixels + place + stride, right, fractions)
            step_doubles(one, row, place, upper, lower)
            if both:
                step_doubles(other, row, place, upper, lower)
            upper.low, upper.high, place = lower.low, lower.high, place + stride
    return ties


cdef inline vuint compare_blends(
    const Tile* tile, Py_ssize_t first, Py_ssize_t second, Py_ssize_t strip, const real* centres
) noexcept nogil:
    """Two samples at one column offset, the upper first; or one, given twice."""
    cdef const Sample* sample = tile.circles.samples + first
    cdef const real* pixels = centres + sample.left
    cdef Walker one = make_walker(tile, first, strip, centres)
    cdef Walker other = make_walker(tile, second, strip, centres)
    cdef Doubles fractions = column_fractions(tile, sample, strip)
    cdef Py_ssize_t top = sample.top, bottom = top + tile.height
    cdef Py_ssize_t later = tile.circles.samples[second].top, end = later + tile.height
    if first == second:
        return walk(tile, sample, pixels, fractions, top, bottom, &one, &one, False)
    return (
        walk(tile, sample, pixels, fractions, top, min(later, bottom), &one, &one, False)
        + walk(tile, sample, pixels, fractions, later, bottom, &one, &other, True)
        + walk(tile, sample, pixels, fractions, max(later, bottom), end, &other, &other, False)
    )


cdef Py_ssize_t compare_strip(const Tile* tile, Py_ssize_t strip, const real* pixels) noexcept nogil:
    """Set the bits of a strip of tame pixels. Returns the number of ties, in floats."""
    cdef const Circles* circles = tile.circles
    cdef const Sample* sample
    cdef vuint ties = uints(0)
    cdef Py_ssize_t pair, first, second, lane, total = 0
    pixels += strip * LANES
    for pair in range(circles.pair_count):
        first, second = circles.pairs[2 * pair], circles.pairs[2 * pair + 1]
        sample = circles.samples + first
        if sample.down or sample.right:
            ties = ties + compare_blends(tile, first, second, strip, pixels)
        else:
            compare_pixels(tile, sample, circles.samples + second, strip, pixels)
    for lane in range(min(tile.width - strip * LANES, <Py_ssize_t>LANES)):
        total -= (<int32_t*>&ties)[lane]
    return total


cdef inline void clear_patterns(const Tile* tile) noexcept nogil:
    memset(tile.patterns, 0, tile.circles.word_count * tile.word_stride * sizeof(vuint))


cdef void find_patterns(Tile* tile) noexcept nogil:
    """Fill `tile.patterns`, exactly."""
    cdef Py_ssize_t strip, index, word, row
    cdef vuint* patterns
    load_pixels(tile, <double*>tile.buffer)
    weigh_rows(tile)
    clear_patterns(tile)
    cdef bint tame = is_tame(tile, <double*>tile.buffer)
    for strip in range(parts(tile.width, LANES)):
        if tame:
            compare_strip(tile, strip, <double*>tile.pixels)
        else:
            for index in range(tile.circles.sample_count):
                walk_plainly(tile, index, strip, NULL, False)
        for word in range(tile.circles.word_count):
            patterns = strip_patterns(tile, word, strip)
            for row in range(tile.height):
                patterns[row] = in_order(patterns[row])


cdef bint find_patterns_in_floats(Tile* tile, Py_ssize_t ties_allowed) noexcept nogil:
    """Fill `tile.patterns` from a float32 image, at twice the lanes. False if that will not do."""
    cdef Py_ssize_t strip
    load_pixels(tile, <float*>tile.buffer)
    if not is_tame(tile, <float*>tile.buffer):
        return False
    clear_patterns(tile)
    for strip in range(parts(tile.width, LANES)):
        ties_allowed -= compare_strip(tile, strip, <float*>tile.pixels)
        if ties_allowed < 0:
            return False
    return True
