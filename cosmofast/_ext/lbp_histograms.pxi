# Histograms of uniform LBP codes over overlapping blocks, with no image of codes in between.

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from .simd cimport LANES, uints, vuint

cdef enum:
    # Single precision serves a tile until one code in this many is in doubt; doubles finish it.
    PIXELS_PER_DOUBT = 1000

cdef struct HistogramJob:
    const Circles* circles
    Stack images
    Axis rows, columns
    int32_t* out
    Py_ssize_t tiles_per_task
    Py_ssize_t thread_stride  # between the threads' copies of `out`, if they share images

cdef struct Tally:
    uint32_t* inside  # by column of the tile: a mask, false in the padding
    uint32_t* cell_starts  # by column: where its cell's histogram starts in `counts`
    uint32_t* codes
    int32_t* counts  # the histograms of a row of cells, then one that takes the padding
    Py_ssize_t first_cell, cell_count


cdef Tally make_tally(const HistogramJob* job, char** scratch) noexcept nogil:
    cdef Tally tally
    cdef Py_ssize_t width = job.circles.tile_width
    tally.first_cell = tally.cell_count = 0
    tally.inside = <uint32_t*>take(scratch, 4 * width)
    tally.cell_starts = <uint32_t*>take(scratch, 4 * width)
    tally.codes = <uint32_t*>take(scratch, 4 * width * job.circles.operator_count)
    tally.counts = <int32_t*>take(
        scratch, 4 * (min(job.columns.cell_count, width) + 1) * histogram_stride(job.circles)
    )
    return tally


cdef inline Py_ssize_t histogram_stride(const Circles* circles) noexcept nogil:
    return round_up(circles.bin_count, LANES)


cdef void start_tally(const HistogramJob* job, const Tile* tile, Tally* tally) noexcept nogil:
    cdef Py_ssize_t stride = histogram_stride(job.circles), column, cell
    tally.first_cell = cell = cell_holding(&job.columns, tile.left)
    for column in range(tile.width):
        cell += tile.left + column == job.columns.cells[cell].stop
        tally.inside[column] = <uint32_t>-1
        tally.cell_starts[column] = (cell - tally.first_cell) * stride
    tally.cell_count = cell + 1 - tally.first_cell
    for column in range(tile.width, job.circles.tile_width):
        tally.inside[column] = 0
        tally.cell_starts[column] = tally.cell_count * stride
    memset(tally.counts, 0, 4 * (tally.cell_count + 1) * stride)


cdef void count_row(const Tile* tile, const Tally* tally) noexcept nogil:
    cdef const Circles* circles = tile.circles
    cdef const Operator* operator
    cdef const vuint* patterns
    cdef const vuint* cell_starts = <vuint*>tally.cell_starts
    cdef vuint* codes = <vuint*>tally.codes
    cdef Py_ssize_t vectors = parts(tile.width, LANES), index, i, k
    for index in range(circles.operator_count):
        operator = circles.operators + index
        patterns = <vuint*>(tile.patterns + operator.word * circles.tile_width)
        if operator.first_sample < 0:
            for i in range(vectors):
                codes[i] = even_bits(patterns[i])
            patterns = codes
        map_uniform(patterns, circles.tile_width // LANES, vectors, operator.points, True, codes)
        for i in range(vectors):
            codes[i] = codes[i] + cell_starts[i] + uints(operator.first_bin)
        codes += vectors

    # Neighbours often share a bin, and would wait for each other's store; distant pixels seldom do.
    cdef Py_ssize_t spacing = vectors * circles.operator_count
    cdef const uint32_t* bins = tally.codes
    cdef int32_t* counts = tally.counts
    for i in range(spacing):
        for k in range(LANES):
            counts[bins[i + k * spacing]] += 1


cdef void add_cells_to_blocks(
    const HistogramJob* job, const Tally* tally, const Cell* row, int32_t* blocks
) noexcept nogil:
    cdef Py_ssize_t bins = job.circles.bin_count, stride = histogram_stride(job.circles)
    cdef Py_ssize_t cell, down, across, i
    cdef const Cell* column
    cdef const int32_t* counts
    cdef int32_t* block
    for cell in range(tally.cell_count):
        column, counts = job.columns.cells + tally.first_cell + cell, tally.counts + cell * stride
        for down in range(row.first_block, row.stop_block):
            for across in range(column.first_block, column.stop_block):
                block = blocks + (down * job.columns.block_count + across) * bins
                for i in range(bins):
                    block[i] += counts[i]
    memset(tally.counts, 0, 4 * tally.cell_count * stride)


cdef void count_tile(
    const HistogramJob* job, Py_ssize_t index, int32_t* out, char* scratch
) noexcept nogil:
    cdef Tile tile = make_tile(job.circles, &job.images, index, &scratch)
    cdef Tally tally = make_tally(job, &scratch)
    cdef const Cell* cell = job.rows.cells + cell_holding(&job.rows, tile.top)
    cdef bint single = job.images.kind == b"f" and job.images.itemsize == 4
    cdef Py_ssize_t doubts = tile.width * (tile.bottom - tile.top) // PIXELS_PER_DOUBT, row
    out += tile.image * job.rows.block_count * job.columns.block_count * job.circles.bin_count
    start_tally(job, &tile, &tally)
    if single:
        start_tile(&tile, tile.top, <float*>tile.column_weights)
    else:
        start_tile(&tile, tile.top, <double*>tile.column_weights)
    for row in range(tile.top, tile.bottom):
        if single:
            doubts -= compare_row(&tile, row, <float*>tile.row_weights, tally.inside)
            if doubts < 0:
                single = False
                start_tile(&tile, row, <double*>tile.column_weights)
        if not single:
            compare_row(&tile, row, <double*>tile.row_weights, NULL)
        count_row(&tile, &tally)
        if row + 1 == cell.stop or row + 1 == tile.bottom:
            add_cells_to_blocks(job, &tally, cell, out)
            cell += 1


cdef void count_tiles(
    const void* shared, Py_ssize_t task, int thread, char* scratch
) noexcept nogil:
    cdef const HistogramJob* job = <const HistogramJob*>shared
    cdef Py_ssize_t index
    for index in range(task * job.tiles_per_task, (task + 1) * job.tiles_per_task):
        count_tile(job, index, job.out + thread * job.thread_stride, scratch)


def lbp_histograms(images, Sampling sampling, Grid grid, out, int threads):
    """Add to `out`, int32 (copies, n, blocks, bins). With a copy each, threads share images."""
    cdef HistogramJob job = HistogramJob(
        &sampling.circles, as_stack(images), grid.rows, grid.columns, <int32_t*>data_of(out), 1, 0
    )
    cdef Py_ssize_t tiles = tiles_per_image(job.circles, &job.images)
    cdef char* size = NULL
    if len(out) > 1:
        job.thread_stride = job.images.count * grid.block_count * sampling.bin_count
    else:
        job.tiles_per_task = tiles
    make_tile(job.circles, &job.images, 0, &size)
    make_tally(&job, &size)
    run(count_tiles, &job, job.images.count * tiles // job.tiles_per_task, threads, <size_t>size)
