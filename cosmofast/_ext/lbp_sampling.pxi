# Sampling each pixel's circle of neighbours and comparing them with the pixel.
#
# A bilinear sample blends two columns, then two rows. The column blend is the same for all samples
# at one column offset, in every row that sees it, so it is done once and kept in a ring of rows.
# Images are walked in tiles narrow enough for that ring to stay in the L1 cache.
#
# In doubles the arithmetic is scikit-image's, bit for bit: weights come from the absolute position,
# the blend is (1 - d) * a + d * b with no fused multiply-add, and the outside is zero.

from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from .simd cimport (
    LANES, as_doubles, as_floats, at_least, at_least_doubles, bits_of, bits_of_doubles, choose,
    count_lanes, doubles, equal_doubles, equal_floats, floats, fused_multiply_add, in_order,
    narrow, smaller, uints, vdouble, vfloat, vuint
)

cdef enum:
    # Vectors of codes made at once: enough to hide each sample's set-up, few enough for registers.
    UNROLL = 4
    WORD = 32  # samples in one word of a pattern

cdef struct Sample:
    int32_t row  # the upper of its two rows, relative to the pixel
    int32_t place  # where in a row's slot its column blend starts
    int32_t between_rows  # rows down to the lower one (0 or 1); -1 if it falls on a pixel

cdef struct Operator:
    int32_t points
    int32_t first_sample  # -1 if its samples are every second one of another operator's
    int32_t word  # where its pattern is kept, or that other operator's
    int32_t first_bin

cdef struct Circles:
    const Operator* operators
    const Sample* samples
    const double* row_offsets  # one a sample, then their floors
    const double* column_offsets  # one a column blend
    const int32_t* column_floors
    Py_ssize_t operator_count, sample_count, blend_count, word_count, bin_count
    Py_ssize_t reach  # no sample lies further away, in whole pixels
    # A row's slot: margin, pixels, margin, centres, then the column blends.
    Py_ssize_t margin, tile_width, tile_height

cdef struct Tile:
    const Circles* circles
    const Stack* images
    Py_ssize_t image, top, bottom, left, width
    Py_ssize_t next_row  # the first that is not in the ring yet
    char* ring
    char** slots  # by row, from top - reach
    char* column_weights
    char* row_weights
    uint32_t* patterns  # the current row's, a tile_width for each word


cdef class Sampling:
    """Where a set of operators samples; see `cosmofast.sampling`."""

    cdef Circles circles
    cdef object arrays
    cdef readonly Py_ssize_t bin_count, sample_count

    def __init__(
        self, operators, samples, row_offsets, column_offsets, column_floors, *,
        word_count, bin_count, reach, margin, tile_width, tile_height,
    ):
        self.arrays = operators, samples, row_offsets, column_offsets, column_floors
        self.bin_count, self.sample_count = bin_count, len(samples)
        self.circles = Circles(
            <Operator*>data_of(operators), <Sample*>data_of(samples),
            <double*>data_of(row_offsets), <double*>data_of(column_offsets),
            <int32_t*>data_of(column_floors), len(operators), len(samples), len(column_offsets),
            word_count, bin_count, reach, margin, tile_width, tile_height,
        )


cdef inline Py_ssize_t slot_length(const Circles* circles) noexcept nogil:
    return 2 * circles.margin + (2 + circles.blend_count) * circles.tile_width


cdef inline Py_ssize_t ring_depth(const Circles* circles, const Stack* images) noexcept nogil:
    return min(2 * circles.reach + 1, images.height)


cdef inline Py_ssize_t tiles_per_image(const Circles* circles, const Stack* images) noexcept nogil:
    return parts(images.height, circles.tile_height) * parts(images.width, circles.tile_width)


cdef Tile make_tile(
    const Circles* circles, const Stack* images, Py_ssize_t index, char** scratch
) noexcept nogil:
    cdef Tile tile
    cdef Py_ssize_t across = parts(images.width, circles.tile_width)
    cdef Py_ssize_t down = parts(images.height, circles.tile_height)
    tile.circles, tile.images, tile.image = circles, images, index // (across * down)
    tile.top = index // across % down * circles.tile_height
    tile.bottom = min(tile.top + circles.tile_height, images.height)
    tile.left = index % across * circles.tile_width
    tile.width = min(circles.tile_width, images.width - tile.left)
    tile.next_row = 0
    tile.slots = <char**>take(
        scratch, (circles.tile_height + 2 * circles.reach + 1) * sizeof(char*)
    )
    tile.column_weights = <char*>take(scratch, 16 * circles.blend_count * circles.tile_width)
    tile.row_weights = <char*>take(scratch, 16 * circles.sample_count)
    tile.patterns = <uint32_t*>take(scratch, 4 * circles.word_count * circles.tile_width)
    tile.ring = <char*>take(scratch, 8 * (ring_depth(circles, images) + 1) * slot_length(circles))
    return tile


cdef void start_tile(Tile* tile, Py_ssize_t first_row, real* weights) noexcept nogil:
    """Empty the ring and weigh the columns, ready for the rows from `first_row` on."""
    cdef const Circles* circles = tile.circles
    cdef Py_ssize_t depth = ring_depth(circles, tile.images), width = circles.tile_width
    cdef Py_ssize_t slot_size = slot_length(circles) * sizeof(real), slot = 0, row, blend
    cdef char* zeros = tile.ring + depth * slot_size
    cdef int32_t column, left = <int32_t>tile.left
    cdef double offset, floor, position, fraction

    memset(zeros, 0, slot_size)
    for row in range(depth):  # the pixels; those outside the image are never written
        memset(tile.ring + row * slot_size, 0, (width + 2 * circles.margin) * sizeof(real))
    for row in range(first_row - circles.reach, tile.bottom + circles.reach + 1):
        if 0 <= row < tile.images.height:
            tile.slots[row - tile.top + circles.reach] = tile.ring + slot * slot_size
            slot = slot + 1 if slot + 1 < depth else 0
        else:
            tile.slots[row - tile.top + circles.reach] = zeros
    tile.next_row = max(first_row - circles.reach, 0)

    for blend in range(circles.blend_count):
        offset, floor = circles.column_offsets[blend], circles.column_floors[blend]
        for column in range(<int32_t>width):
            position = left + column
            fraction = (position + offset) - (position + floor)
            weights[column] = <real>(1 - fraction)
            weights[width + column] = <real>fraction
        weights += 2 * width


cdef inline void separate_centres(real* pixels, real* centres, Py_ssize_t count) noexcept nogil:
    """Make plain comparisons treat infinities as scikit-image's arithmetic does.

    There a sample that falls on an infinite pixel is NaN, as is inf - inf; both give a 0 bit.
    """
    cdef Py_ssize_t i
    cdef vfloat singles, clean_singles
    cdef vdouble wide, clean_wide
    if real is float:
        for i in range(count // LANES):
            singles = (<vfloat*>pixels)[i]
            clean_singles = singles + singles * floats(0)
            (<vfloat*>pixels)[i] = clean_singles
            if centres != NULL:
                (<vfloat*>centres)[i] = as_floats(choose(
                    equal_floats(singles, floats(-INFINITY)),
                    bits_of(floats(-FLT_MAX)), bits_of(clean_singles),
                ))
    else:
        for i in range(count // (LANES // 2)):
            wide = (<vdouble*>pixels)[i]
            clean_wide = wide + wide * doubles(0)
            (<vdouble*>pixels)[i] = clean_wide
            if centres != NULL:
                (<vdouble*>centres)[i] = as_doubles(choose(
                    equal_doubles(wide, doubles(-INFINITY)),
                    bits_of_doubles(doubles(-DBL_MAX)), bits_of_doubles(clean_wide),
                ))


cdef inline void blend_columns(
    const real* pixels, const real* weights, Py_ssize_t width, Py_ssize_t count, real* out
) noexcept nogil:
    cdef Py_ssize_t start = 0, k, i
    cdef const real* second = weights + width
    while start < count:
        if real is float:
            for k in range(UNROLL):
                i = start + k * LANES
                (<vfloat*>(out + i))[0] = fused_multiply_add(
                    (<vfloat*>(weights + i))[0], (<vfloat*>(pixels + i))[0],
                    (<vfloat*>(second + i))[0] * (<vfloat*>(pixels + i + 1))[0],
                )
        else:
            for k in range(2 * UNROLL):
                i = start + k * (LANES // 2)
                (<vdouble*>(out + i))[0] = (
                    (<vdouble*>(weights + i))[0] * (<vdouble*>(pixels + i))[0]
                    + (<vdouble*>(second + i))[0] * (<vdouble*>(pixels + i + 1))[0]
                )
        start += UNROLL * LANES


cdef inline void load_row(Tile* tile, Py_ssize_t row, const real* weights) noexcept nogil:
    cdef const Circles* circles = tile.circles
    cdef const Stack* images = tile.images
    cdef Py_ssize_t width = circles.tile_width, margin = circles.margin, blend
    cdef real* pixels = <real*>tile.slots[row - tile.top + circles.reach] + margin
    cdef real* centres = pixels + width + margin
    cdef Py_ssize_t first = max(tile.left - margin, 0)
    cdef Py_ssize_t count = min(tile.left + width + margin, images.width) - first
    cdef const char* source = pixel_at(images, tile.image, row, first)
    if real is float:
        convert(<const float*>source, images.column_stride, count, pixels + first - tile.left)
    else:
        read_pixels(images, source, count, pixels + first - tile.left)
    for blend in range(circles.blend_count):
        blend_columns(
            pixels + circles.column_floors[blend], weights + 2 * blend * width, width, tile.width,
            centres + (1 + blend) * width,
        )
    if images.kind == b"f":
        separate_centres(pixels - margin, <real*>NULL, margin)
        separate_centres(pixels, centres, width)
        separate_centres(pixels + width, <real*>NULL, margin)


cdef void move_to_row(Tile* tile, Py_ssize_t row, real* row_weights) noexcept nogil:
    """Bring into the ring all that `row` samples, and weigh its samples' rows."""
    cdef const Circles* circles = tile.circles
    cdef Py_ssize_t i, count = circles.sample_count
    cdef const double* offsets = circles.row_offsets
    cdef const double* floors = offsets + count
    cdef double position = row, fraction
    while tile.next_row <= min(row + circles.reach, tile.images.height - 1):
        load_row(tile, tile.next_row, <const real*>tile.column_weights)
        tile.next_row += 1
    for i in range(count):
        fraction = (position + offsets[i]) - (position + floors[i])
        row_weights[2 * i] = <real>(1 - fraction)
        row_weights[2 * i + 1] = <real>fraction


cdef inline void sample_doubles(
    char** slots, const Sample* sample, const double* weights, Py_ssize_t column, vdouble* out,
    Py_ssize_t count,
) noexcept nogil:
    cdef const vdouble* upper = <vdouble*>(<double*>slots[sample.row] + sample.place + column)
    cdef const vdouble* lower
    cdef Py_ssize_t k
    if sample.between_rows < 0:
        for k in range(count):
            out[k] = upper[k]
    else:
        lower = <vdouble*>(
            <double*>slots[sample.row + sample.between_rows] + sample.place + column
        )
        for k in range(count):
            out[k] = doubles(weights[0]) * upper[k] + doubles(weights[1]) * lower[k]


cdef inline void compare_doubles(
    char** slots, const Sample* samples, const double* weights, Py_ssize_t count,
    const vdouble* centres, Py_ssize_t column, vuint* out,
) noexcept nogil:
    cdef vuint[UNROLL] bits
    cdef vdouble[2 * UNROLL] values
    cdef Py_ssize_t i, k
    for k in range(UNROLL):
        bits[k] = uints(0)
    for i in range(count - 1, -1, -1):
        sample_doubles(slots, samples + i, weights + 2 * i, column, values, 2 * UNROLL)
        for k in range(UNROLL):  # a true mask is -1, so subtracting it sets the new bit
            bits[k] = bits[k] + bits[k] - narrow(
                at_least_doubles(values[2 * k], centres[2 * k]),
                at_least_doubles(values[2 * k + 1], centres[2 * k + 1]),
            )
    for k in range(UNROLL):
        out[k] = in_order(bits[k])


cdef inline Py_ssize_t compare_floats(
    char** slots, const Sample* samples, const float* weights, Py_ssize_t count,
    const vfloat* centres, Py_ssize_t column, const vuint* inside, vuint* out,
) noexcept nogil:
    """Twice the lanes of `compare_doubles`. Returns how many pixels came too near a tie to tell."""
    cdef vuint[UNROLL] bits, nearest
    cdef vfloat[UNROLL] centre
    cdef const vfloat* upper
    cdef const vfloat* lower
    cdef vfloat shortfall
    cdef vuint magnitude = uints(0x7FFFFFFF)
    cdef Py_ssize_t i, k, doubtful = 0
    for k in range(UNROLL):
        bits[k], nearest[k], centre[k] = uints(0), magnitude, centres[k]
    for i in range(count - 1, -1, -1):
        upper = <vfloat*>(<float*>slots[samples[i].row] + samples[i].place + column)
        if samples[i].between_rows < 0:
            for k in range(UNROLL):
                bits[k] = bits[k] + bits[k] - at_least(upper[k], centre[k])
            continue
        lower = <vfloat*>(
            <float*>slots[samples[i].row + samples[i].between_rows] + samples[i].place + column
        )
        for k in range(UNROLL):
            shortfall = fused_multiply_add(
                floats(-weights[2 * i + 1]), lower[k],
                fused_multiply_add(floats(-weights[2 * i]), upper[k], centre[k]),
            )
            bits[k] = bits[k] + bits[k] - at_least(floats(0), shortfall)
            nearest[k] = smaller(nearest[k], bits_of(shortfall) & magnitude)
    for k in range(UNROLL):
        out[k] = bits[k]
        doubtful += count_lanes(inside[k] & at_least(
            as_floats(bits_of(centre[k]) & magnitude) * floats(2.0 ** -22), as_floats(nearest[k])
        ))
    return doubtful


cdef Py_ssize_t compare_row(
    Tile* tile, Py_ssize_t row, real* weights, const uint32_t* inside
) noexcept nogil:
    """Fill `tile.patterns` for a row. Returns how many of them rounding leaves in doubt."""
    move_to_row(tile, row, weights)
    cdef const Circles* circles = tile.circles
    cdef char** slots = tile.slots + row - tile.top + circles.reach
    cdef real* centres = <real*>slots[0] + circles.margin
    cdef const Operator* operator
    cdef Py_ssize_t index, word, first, count, column, doubtful = 0
    cdef uint32_t* patterns
    if tile.images.kind == b"f":
        centres += circles.tile_width + circles.margin
    for index in range(circles.operator_count):
        operator = circles.operators + index
        if operator.first_sample < 0:
            continue
        for word in range(parts(operator.points, WORD)):
            first = operator.first_sample + word * WORD
            count = min(operator.points - word * WORD, <Py_ssize_t>WORD)
            patterns = tile.patterns + (operator.word + word) * circles.tile_width
            column = 0
            while column < tile.width:
                if real is float:
                    doubtful += compare_floats(
                        slots, circles.samples + first, weights + 2 * first, count,
                        <vfloat*>(centres + column), column, <vuint*>(inside + column),
                        <vuint*>(patterns + column),
                    )
                else:
                    compare_doubles(
                        slots, circles.samples + first, weights + 2 * first, count,
                        <vdouble*>(centres + column), column, <vuint*>(patterns + column),
                    )
                column += UNROLL * LANES
    return doubtful
