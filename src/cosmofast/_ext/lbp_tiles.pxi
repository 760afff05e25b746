# The tiles in which the LBP kernels walk an image: a zero-padded copy of its pixels, small enough
# to stay in the cache, and the patterns of comparison bits made from them.

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

from .simd cimport LANES, count_lanes, equal, negative, uints, vuint

cdef enum:
    WORD = 32  # samples in one word of a pattern

cdef struct Sample:
    double row, column  # its offset from the pixel
    int32_t top, left  # the floors of those
    int32_t down, right  # 1 if it lies between rows (columns), else 0
    int32_t word
    uint32_t bit

cdef struct Operator:
    int32_t points
    int32_t word  # where its pattern starts
    int32_t first_bin
    int32_t table  # where in `tables` the codes of all its patterns are, or -1

cdef struct Circles:
    const Operator* operators
    const Sample* samples
    const int32_t* pairs  # of samples that both fall on pixels, or that share a column offset
    const uint8_t* tables
    Py_ssize_t operator_count, sample_count, pair_count, word_count, bin_count
    Py_ssize_t reach  # no sample lies further away, in whole pixels
    Py_ssize_t tile_height, tile_width

cdef struct Tile:
    const Circles* circles
    const Stack* images
    Py_ssize_t image, top, left, height, width
    char* buffer
    char* pixels  # the tile's first, inside the buffer
    Py_ssize_t stride
    double* row_weights  # by sample and row, a pair
    vuint* patterns  # by word, then strip of LANES columns, then row
    Py_ssize_t strip_stride, word_stride


cdef class Sampling:
    """Where a set of operators samples; see `cosmofast._kernels.sampling`."""

    cdef Circles circles
    cdef object arrays
    cdef readonly Py_ssize_t bin_count, sample_count

    def __init__(
        self,
        const int32_t[:, ::1] operators not None,
        const Sample[::1] samples not None,
        const int32_t[:, ::1] pairs not None,
        const uint8_t[::1] tables not None,
        *,
        Py_ssize_t word_count,
        Py_ssize_t bin_count,
        Py_ssize_t reach,
        Py_ssize_t tile_height,
        Py_ssize_t tile_width,
    ):
        self.arrays = operators, samples, pairs, tables
        self.bin_count, self.sample_count = bin_count, samples.shape[0]
        self.circles = Circles(
            <const Operator*>&operators[0, 0], &samples[0], &pairs[0, 0], &tables[0], operators.shape[0],
            samples.shape[0], pairs.shape[0], word_count, bin_count, reach, tile_height, tile_width,
        )


cdef inline Py_ssize_t tiles_per_image(const Circles* circles, const Stack* images) noexcept nogil:
    return parts(images.height, circles.tile_height) * parts(images.width, circles.tile_width)


cdef inline Py_ssize_t buffer_length(const Tile* tile) noexcept nogil:
    return (tile.circles.tile_height + 2 * tile.circles.reach + 2) * tile.stride


cdef Tile make_tile(
    const Circles* circles, const Stack* images, Py_ssize_t index, char** scratch
) noexcept nogil:
    cdef Tile tile
    cdef Py_ssize_t across = parts(images.width, circles.tile_width)
    cdef Py_ssize_t down = parts(images.height, circles.tile_height)
    tile.circles, tile.images, tile.image = circles, images, index // (across * down)
    tile.top = index // across % down * circles.tile_height
    tile.left = index % across * circles.tile_width
    tile.height = min(circles.tile_height, images.height - tile.top)
    tile.width = min(circles.tile_width, images.width - tile.left)
    # Odd numbers of vectors spread a column over all cache sets.
    tile.stride = LANES * (parts(circles.tile_width + 2 * circles.reach, LANES) | 1)
    tile.strip_stride = circles.tile_height | 1
    tile.word_stride = tile.strip_stride * (circles.tile_width // LANES)
    tile.buffer = tile.pixels = <char*>take(scratch, buffer_length(&tile) * sizeof(double))
    tile.row_weights = <double*>take(
        scratch, 2 * circles.sample_count * circles.tile_height * sizeof(double)
    )
    tile.patterns = <vuint*>take(scratch, circles.word_count * tile.word_stride * sizeof(vuint))
    return tile


cdef void load_pixels(Tile* tile, real* buffer) noexcept nogil:
    cdef const Stack* images = tile.images
    cdef Py_ssize_t reach = tile.circles.reach, row
    # The left margin is the end of the row above, which keeps the tile's own columns aligned.
    cdef real* pixels = buffer + (reach + 1) * tile.stride
    cdef Py_ssize_t first = max(-reach, -tile.left)
    cdef Py_ssize_t count = min(tile.width + reach, images.width - tile.left) - first
    cdef Py_ssize_t top = max(-reach, -tile.top), bottom = min(tile.height + reach, images.height - tile.top)
    cdef const char* source = pixel_at(images, tile.image, tile.top + top, tile.left + first)
    cdef real* line = pixels + top * tile.stride + first
    cdef Py_ssize_t gap = parts((tile.stride - count) * sizeof(real), sizeof(vuint)), i
    tile.pixels = <char*>pixels
    memset(buffer, 0, (line - buffer) * sizeof(real))
    for row in range(top, bottom):
        if row > top:  # zero the gap; what overshoots into this row is overwritten next
            source, line = source + images.row_stride, line + tile.stride
            for i in range(gap):
                (<vuint*>(line - tile.stride + count))[i] = uints(0)
        if real is float:
            convert(<const float*>source, images.column_stride, count, line)
        else:
            read_pixels(images, source, count, line)
    memset(line + count, 0, (buffer + buffer_length(tile) - line - count) * sizeof(real))


cdef bint is_tame(const Tile* tile, const real* buffer) noexcept nogil:
    """Whether the pixels are finite, and small enough that no blend of them overflows."""
    if tile.images.kind != b"f":
        return True
    cdef const vuint* words = <const vuint*>buffer
    cdef vuint exponents, wild = uints(0)
    cdef Py_ssize_t i
    if real is float:
        exponents = uints(0x7E000000)
    else:  # only the upper half of a double has exponent bits; the lower must never match
        for i in range(LANES):
            (<uint32_t*>&exponents)[i] = 0x7F800000 if i % 2 else 0
    for i in range(buffer_length(tile) * <Py_ssize_t>sizeof(real) // <Py_ssize_t>sizeof(vuint)):
        wild = wild | equal(words[i] & exponents, exponents)
    return count_lanes(wild & negative(exponents + exponents)) == 0


cdef void weigh_rows(const Tile* tile) noexcept nogil:
    cdef const Sample* sample
    cdef double* weights
    cdef double offset, floor, position, fraction
    cdef int32_t row, top = <int32_t>tile.top
    cdef Py_ssize_t index
    for index in range(tile.circles.sample_count):
        sample, weights = tile.circles.samples + index, row_weights_of(tile, index)
        offset, floor = sample.row, sample.top
        for row in range(<int32_t>tile.height):
            position = top + row
            fraction = (position + offset) - (position + floor)
            weights[2 * row] = 1 - fraction
            weights[2 * row + 1] = fraction


cdef inline double* row_weights_of(const Tile* tile, Py_ssize_t sample) noexcept nogil:
    return tile.row_weights + 2 * sample * tile.circles.tile_height


cdef inline vuint* strip_patterns(const Tile* tile, Py_ssize_t word, Py_ssize_t strip) noexcept nogil:
    return tile.patterns + word * tile.word_stride + strip * tile.strip_stride
