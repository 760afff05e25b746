# Histograms of LBP codes over overlapping blocks, with no image of codes in between.

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

from .simd cimport LANES

cdef enum:
    # Single precision errs only on ties and on fewer near ties. A tile with more is done in doubles.
    PIXELS_PER_TIE = 2000

cdef struct HistogramJob:
    const Circles* circles
    Stack images
    Stack masks  # with no data, if every pixel counts
    Method method
    Axis rows, columns
    int32_t* out
    Py_ssize_t tiles_per_task
    Py_ssize_t thread_stride  # between the threads' copies of `out`, if they share images

cdef struct Tally:
    int32_t** histograms  # by column of the tile, that of its cell
    int32_t* counts  # the histograms of a row of cells, then one that takes the padding
    Py_ssize_t first_cell, cell_count


cdef Tally make_tally(const HistogramJob* job, char** scratch) noexcept nogil:
    cdef Py_ssize_t width = job.circles.tile_width
    cdef Tally tally = Tally(NULL, NULL, 0, 0)
    tally.histograms = <int32_t**>take(scratch, width * sizeof(int32_t*))
    tally.counts = <int32_t*>take(
        scratch, 4 * (min(job.columns.cell_count, width) + 1) * histogram_stride(job.circles)
    )
    return tally


cdef inline Py_ssize_t histogram_stride(const Circles* circles) noexcept nogil:
    return round_up(circles.bin_count + 1, LANES)  # the last bin takes what is masked


cdef void start_tally(const HistogramJob* job, const Tile* tile, Tally* tally) noexcept nogil:
    cdef Py_ssize_t stride = histogram_stride(job.circles), column, cell
    tally.first_cell = cell = cell_holding(&job.columns, tile.left)
    for column in range(tile.width):
        cell += tile.left + column == job.columns.cells[cell].stop
        tally.histograms[column] = tally.counts + (cell - tally.first_cell) * stride
    tally.cell_count = cell + 1 - tally.first_cell
    for column in range(tile.width, job.circles.tile_width):
        tally.histograms[column] = tally.counts + tally.cell_count * stride
    memset(tally.counts, 0, 4 * (tally.cell_count + 1) * stride)


cdef inline void count_columns(
    const Tile* tile, const Tally* tally, const Operator* operator, Py_ssize_t start, Py_ssize_t stop,
    bint look_up,
) noexcept nogil:
    """Count four distant columns at once: neighbours often share a bin, and would wait for each other."""
    cdef const uint8_t* table = tile.circles.tables + max(operator.table, 0)
    cdef const uint32_t* patterns[4]
    cdef int32_t* histograms[4]
    cdef size_t[4] codes
    cdef size_t spacing = parts(tile.width, 4), first, column, k
    cdef Py_ssize_t row
    for first in range(spacing):
        for k in range(4):
            column = first + k * spacing
            patterns[k] = <uint32_t*>strip_patterns(tile, operator.word, column // LANES) + column % LANES
            histograms[k] = tally.histograms[column] + operator.first_bin
        for row in range(start, stop):
            for k in range(4):  # all the loads first, so that none waits to learn a store's address
                codes[k] = table[patterns[k][row * LANES]] if look_up else patterns[k][row * LANES]
            for k in range(4):
                histograms[k][codes[k]] += 1


cdef void count_rows(const Tile* tile, const Tally* tally, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(tile.circles.operator_count):
        if tile.circles.operators[index].table < 0:
            count_columns(tile, tally, tile.circles.operators + index, start, stop, False)
        else:
            count_columns(tile, tally, tile.circles.operators + index, start, stop, True)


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


cdef void mask_codes(const Stack* masks, const Tile* tile, const Operator* operator) noexcept nogil:
    cdef uint32_t spare = tile.circles.bin_count - operator.first_bin
    cdef const char* kept
    cdef uint32_t* codes
    cdef Py_ssize_t strip, row, i
    for strip in range(parts(tile.width, LANES)):
        for row in range(tile.height):
            codes = <uint32_t*>(strip_patterns(tile, operator.word, strip) + row)
            kept = pixel_at(masks, tile.image, tile.top + row, tile.left + strip * LANES)
            for i in range(min(tile.width - strip * LANES, <Py_ssize_t>LANES)):
                codes[i] = codes[i] if kept[i] else spare


cdef void count_tile(
    const HistogramJob* job, Py_ssize_t index, int32_t* out, char* scratch
) noexcept nogil:
    cdef Tile tile = make_tile(job.circles, &job.images, index, &scratch)
    cdef Tally tally = make_tally(job, &scratch)
    cdef const Cell* cell = job.rows.cells + cell_holding(&job.rows, tile.top)
    cdef bint single = job.images.kind == b"f" and job.images.itemsize == 4
    cdef const Operator* operator
    cdef Py_ssize_t start = 0, stop, i
    if not (single and find_patterns_in_floats(&tile, tile.width * tile.height // PIXELS_PER_TIE)):
        find_patterns(&tile)
    for i in range(job.circles.operator_count):
        operator = job.circles.operators + i
        if operator.table < 0:
            map_codes(
                strip_patterns(&tile, operator.word, 0), tile.word_stride, operator.points, job.method
            )
        if job.masks.data != NULL:
            mask_codes(&job.masks, &tile, operator)

    out += tile.image * job.rows.block_count * job.columns.block_count * job.circles.bin_count
    start_tally(job, &tile, &tally)
    while start < tile.height:
        stop = min(cell.stop - tile.top, tile.height)
        count_rows(&tile, &tally, start, stop)
        add_cells_to_blocks(job, &tally, cell, out)
        start, cell = stop, cell + 1


cdef void count_tiles(
    const void* shared, Py_ssize_t task, int thread, char* scratch
) noexcept nogil:
    cdef const HistogramJob* job = <const HistogramJob*>shared
    cdef Py_ssize_t index
    for index in range(task * job.tiles_per_task, (task + 1) * job.tiles_per_task):
        count_tile(job, index, job.out + thread * job.thread_stride, scratch)


def lbp_histograms(
    images, masks, Sampling sampling not None, Method method, Grid grid not None, int32_t[::1] out not None,
    int threads, bint share_images,
):
    """Add to `out`, flat (n, blocks, bins). Threads that share images each have a copy of it.

    Masks have contiguous rows, and need a sampling without tables.
    """
    cdef HistogramJob job = HistogramJob(
        &sampling.circles, as_stack(images), as_masks(masks), method, grid.rows, grid.columns, &out[0], 1, 0
    )
    cdef Py_ssize_t tiles = tiles_per_image(job.circles, &job.images)
    cdef char* size = NULL
    if share_images:
        job.thread_stride = out.shape[0] // threads
    else:
        job.tiles_per_task = tiles
    make_tile(job.circles, &job.images, 0, &size)
    make_tally(&job, &size)
    run(count_tiles, &job, job.images.count * tiles // job.tiles_per_task, threads, <size_t>size)
