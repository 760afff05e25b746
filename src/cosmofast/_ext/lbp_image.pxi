# Images of LBP codes.

from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from .simd cimport (
    LANES, as_doubles, bits_of_doubles, choose, doubles, equal_doubles, vdouble, vuint
)

ctypedef fused code_type:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double

cdef struct CodesJob:
    const Circles* circles
    Stack images, out
    Method method


cdef inline void store_lanes(
    vuint pattern, Method method, uint32_t points, Py_ssize_t count, bint top_bit, code_type* out
) noexcept nogil:
    cdef uint32_t[LANES] codes
    cdef Py_ssize_t i
    if method == ROR:
        pattern = least_rotation(pattern, points)
    elif method != DEFAULT:
        pattern = uniform_code(&pattern, 0, 1, points, method == NRI_UNIFORM)
    (<vuint*>codes)[0] = pattern
    for i in range(count):  # x86 converts signed integers faster
        out[i] = <code_type>codes[i] if top_bit else <code_type><int32_t>codes[i]


cdef inline void store_codes(
    const Tile* tile, Method method, uint32_t points, Py_ssize_t row_stride, bint top_bit, code_type* out
) noexcept nogil:
    """Making the codes here fills the time that the stores take to reach memory."""
    cdef Py_ssize_t whole = tile.width // LANES, rest = tile.width % LANES, strip
    cdef Py_ssize_t stride = tile.strip_stride
    cdef const vuint* patterns = tile.patterns
    while patterns < tile.patterns + tile.height:
        for strip in range(whole):
            store_lanes(patterns[strip * stride], method, points, LANES, top_bit, out + strip * LANES)
        if rest:
            store_lanes(patterns[whole * stride], method, points, rest, top_bit, out + whole * LANES)
        patterns, out = patterns + 1, <code_type*>(<char*>out + row_stride)


cdef void write_codes(const CodesJob* job, Tile* tile) noexcept nogil:
    cdef uint32_t points = job.circles.operators[0].points
    cdef Method method = job.method
    find_patterns(tile)
    if points > WORD:
        map_codes(tile.patterns, tile.word_stride, points, method)
        method = DEFAULT

    cdef char* out = pixel_at(&job.out, tile.image, tile.top, tile.left)
    cdef Py_ssize_t stride = job.out.row_stride, size = job.out.itemsize
    if job.out.kind == b"f" and size == 4:
        store_codes(tile, method, points, stride, False, <float*>out)
    elif job.out.kind == b"f" and points == WORD:
        store_codes(tile, method, points, stride, True, <double*>out)
    elif job.out.kind == b"f":
        store_codes(tile, method, points, stride, False, <double*>out)
    elif size == 1:
        store_codes(tile, method, points, stride, True, <uint8_t*>out)
    elif size == 2:
        store_codes(tile, method, points, stride, True, <uint16_t*>out)
    elif size == 4:
        store_codes(tile, method, points, stride, True, <uint32_t*>out)
    else:
        store_codes(tile, method, points, stride, True, <uint64_t*>out)


cdef inline vdouble variance(vdouble total, vdouble squares, vdouble points) noexcept nogil:
    """As in scikit-image, a variance of zero is given as NaN."""
    cdef vdouble value = (squares - total * total / points) / points
    return as_doubles(choose(
        equal_doubles(value, doubles(0)), bits_of_doubles(doubles(NAN)), bits_of_doubles(value)
    ))


cdef void write_variances(const CodesJob* job, Tile* tile, vdouble* sums) noexcept nogil:
    """`sums` has room for a strip's totals and squares."""
    cdef vdouble points = doubles(job.circles.sample_count)
    cdef vdouble* row_sums
    cdef char* out
    cdef Py_ssize_t strip, index, row, count
    load_pixels(tile, <double*>tile.buffer)
    weigh_rows(tile)
    for strip in range(parts(tile.width, LANES)):
        memset(sums, 0, 4 * tile.height * sizeof(vdouble))
        for index in range(job.circles.sample_count):
            walk_plainly(tile, index, strip, sums, True)
        count = min(tile.width - strip * LANES, <Py_ssize_t>LANES)
        for row in range(tile.height):
            row_sums = sums + 4 * row
            row_sums[0] = variance(row_sums[0], row_sums[2], points)
            row_sums[1] = variance(row_sums[1], row_sums[3], points)
            out = pixel_at(&job.out, tile.image, tile.top + row, tile.left + strip * LANES)
            if job.out.itemsize == 8:
                convert(<double*>row_sums, 8, count, <double*>out)
            else:
                convert(<double*>row_sums, 8, count, <float*>out)


cdef void code_tile(
    const void* shared, Py_ssize_t index, int _thread, char* scratch
) noexcept nogil:
    cdef const CodesJob* job = <const CodesJob*>shared
    cdef Tile tile = make_tile(job.circles, &job.images, index, &scratch)
    if job.method == VAR:
        write_variances(job, &tile, <vdouble*>scratch)
    else:
        write_codes(job, &tile)


def lbp_codes(images, Sampling sampling not None, Method method, out, int threads):
    """Write the codes of one operator to `out`, whose rows are contiguous."""
    cdef CodesJob job = CodesJob(&sampling.circles, as_stack(images), as_stack(out), method)
    cdef char* size = NULL
    make_tile(job.circles, &job.images, 0, &size)
    take(&size, 4 * job.circles.tile_height * sizeof(vdouble))
    run(
        code_tile, &job, job.images.count * tiles_per_image(job.circles, &job.images), threads,
        <size_t>size,
    )
