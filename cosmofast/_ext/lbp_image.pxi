# Images of LBP codes.

from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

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


cdef inline void store_codes(
    const uint32_t* codes, Py_ssize_t count, bint top_bit, code_type* out
) noexcept nogil:
    cdef Py_ssize_t i
    if top_bit:
        for i in range(count):
            out[i] = <code_type>codes[i]
    else:  # x86 converts signed integers faster
        for i in range(count):
            out[i] = <code_type><int32_t>codes[i]


cdef void write_codes(const CodesJob* job, Tile* tile, Py_ssize_t row) noexcept nogil:
    compare_row(tile, row, <double*>tile.row_weights, NULL)
    cdef uint32_t points = job.circles.operators[0].points
    cdef vuint* codes = <vuint*>tile.patterns
    cdef Py_ssize_t vectors = parts(tile.width, LANES), stride = job.circles.tile_width // LANES, i
    if job.method == ROR:
        for i in range(vectors):
            codes[i] = least_rotation(codes[i], points)
    elif job.method == UNIFORM:
        map_uniform(codes, stride, vectors, points, False, codes)
    elif job.method == NRI_UNIFORM:
        map_uniform(codes, stride, vectors, points, True, codes)

    cdef char* out = pixel_at(&job.out, tile.image, row, tile.left)
    cdef bint top_bit = points == WORD
    if job.out.kind == b"f" and job.out.itemsize == 8:
        store_codes(tile.patterns, tile.width, top_bit, <double*>out)
    elif job.out.kind == b"f":
        store_codes(tile.patterns, tile.width, top_bit, <float*>out)
    elif job.out.itemsize == 1:
        store_codes(tile.patterns, tile.width, True, <uint8_t*>out)
    elif job.out.itemsize == 2:
        store_codes(tile.patterns, tile.width, True, <uint16_t*>out)
    elif job.out.itemsize == 4:
        store_codes(tile.patterns, tile.width, True, <uint32_t*>out)
    else:
        store_codes(tile.patterns, tile.width, True, <uint64_t*>out)


cdef void write_variances(
    const CodesJob* job, Tile* tile, Py_ssize_t row, double* variances
) noexcept nogil:
    cdef const Circles* circles = job.circles
    cdef double* weights = <double*>tile.row_weights
    cdef char** slots = tile.slots + row - tile.top + circles.reach
    cdef vdouble[UNROLL] values, total, squares
    cdef vdouble points = doubles(circles.sample_count), variance
    cdef Py_ssize_t column = 0, i, k
    move_to_row(tile, row, weights)
    while column < tile.width:
        for k in range(UNROLL):
            total[k], squares[k] = doubles(0), doubles(0)
        for i in range(circles.sample_count):
            sample_doubles(slots, circles.samples + i, weights + 2 * i, column, values, UNROLL)
            for k in range(UNROLL):
                total[k] = total[k] + values[k]
                squares[k] = squares[k] + values[k] * values[k]
        for k in range(UNROLL):
            variance = (squares[k] - total[k] * total[k] / points) / points
            (<vdouble*>(variances + column))[k] = as_doubles(choose(
                equal_doubles(variance, doubles(0)),
                bits_of_doubles(doubles(NAN)), bits_of_doubles(variance),
            ))
        column += UNROLL * LANES // 2

    cdef char* out = pixel_at(&job.out, tile.image, row, tile.left)
    if job.out.itemsize == 8:
        convert(variances, 8, tile.width, <double*>out)
    else:
        convert(variances, 8, tile.width, <float*>out)


cdef void code_tile(
    const void* shared, Py_ssize_t index, int _thread, char* scratch
) noexcept nogil:
    cdef const CodesJob* job = <const CodesJob*>shared
    cdef Tile tile = make_tile(job.circles, &job.images, index, &scratch)
    cdef Py_ssize_t row
    start_tile(&tile, tile.top, <double*>tile.column_weights)
    for row in range(tile.top, tile.bottom):
        if job.method == VAR:
            write_variances(job, &tile, row, <double*>scratch)
        else:
            write_codes(job, &tile, row)


def lbp_codes(images, Sampling sampling, Method method, out, int threads):
    """Write the codes of one operator to `out`, whose rows are contiguous."""
    cdef CodesJob job = CodesJob(&sampling.circles, as_stack(images), as_stack(out), method)
    cdef char* size = NULL
    make_tile(job.circles, &job.images, 0, &size)
    take(&size, job.circles.tile_width * sizeof(double))
    run(
        code_tile, &job, job.images.count * tiles_per_image(job.circles, &job.images), threads,
        <size_t>size,
    )
