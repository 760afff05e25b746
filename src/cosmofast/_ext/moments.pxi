# Mean, standard deviation and third central moment of overlapping blocks, in one pass over the pixels.
#
# Powers are summed in doubles about a pivot, the first pixel of each cell. That keeps a large mean
# from swamping a small spread, and makes a flat block's spread and skewness exactly zero.

from libc.math cimport sqrt
from libc.string cimport memset

from .simd cimport LANES, doubles, fused_multiply_add_doubles, vdouble, widen

cdef enum:
    MOMENT_ROWS = 16  # summed in registers before the columns' totals are touched
    MOMENT_SPAN = 192  # values of a row taken at once, so that those rows stay in the L1 cache

cdef struct Powers:
    double pivot, first, second, third, area

cdef struct MomentsJob:
    Stack images  # a row holds its pixels' channels side by side
    Stack masks  # with no data, if every pixel counts
    Py_ssize_t channels
    Axis rows, columns
    Powers* cells  # by image, row of cells, column of cells and channel
    double* out


cdef inline void add_powers(
    const real* values, Py_ssize_t row_stride, Py_ssize_t rows, double* totals, Py_ssize_t stride
) noexcept nogil:
    """Add LANES columns to their sums. `totals` holds pivots, then each power, `stride` apart."""
    cdef vdouble[2] pivots, first, second, third
    cdef vdouble deviation
    cdef Py_ssize_t _row, k
    for k in range(2):
        pivots[k], first[k] = (<vdouble*>totals)[k], (<vdouble*>(totals + stride))[k]
        second[k], third[k] = (<vdouble*>(totals + 2 * stride))[k], (<vdouble*>(totals + 3 * stride))[k]
    for _row in range(rows):
        for k in range(2):
            if real is float:
                deviation = widen(values + k * (LANES // 2)) - pivots[k]
            else:
                deviation = (<vdouble*>values)[k] - pivots[k]
            first[k] = first[k] + deviation
            second[k] = fused_multiply_add_doubles(deviation, deviation, second[k])
            third[k] = fused_multiply_add_doubles(deviation * deviation, deviation, third[k])
        values = <const real*>(<const char*>values + row_stride)
    for k in range(2):
        (<vdouble*>(totals + stride))[k] = first[k]
        (<vdouble*>(totals + 2 * stride))[k], (<vdouble*>(totals + 3 * stride))[k] = second[k], third[k]


cdef inline void add_rows(
    const real* values, Py_ssize_t row_stride, Py_ssize_t rows, Py_ssize_t count, double* totals,
    Py_ssize_t stride,
) noexcept nogil:
    """Add `count` columns, at least LANES. The last vector overlaps, and works on a copy of its sums."""
    cdef Py_ssize_t rest = count % LANES, last = count - LANES, i
    cdef double[4 * LANES] tail
    if rest:
        for i in range(8):
            (<vdouble*>tail)[i] = (<vdouble*>(totals + i // 2 * stride + last))[i % 2]
        add_powers(values + last, row_stride, rows, tail, LANES)
    for i in range(count // LANES):
        add_powers(values + i * LANES, row_stride, rows, totals + i * LANES, stride)
    for i in range(8 if rest else 0):
        (<vdouble*>(totals + i // 2 * stride + last))[i % 2] = (<vdouble*>tail)[i]


cdef void add_band(
    const Stack* images, const char* source, Py_ssize_t rows, double* totals, Py_ssize_t stride,
    double* buffer,
) noexcept nogil:
    """Contiguous floating-point rows are read in place, and others through `buffer`."""
    cdef Py_ssize_t start = 0, count, row, i
    if images.kind == b"f" and images.column_stride == images.itemsize and images.width >= LANES:
        if images.itemsize == 4:
            add_rows(<const float*>source, images.row_stride, rows, images.width, totals, stride)
        else:
            add_rows(<const double*>source, images.row_stride, rows, images.width, totals, stride)
        return
    while start < images.width:
        count = min(images.width - start, <Py_ssize_t>MOMENT_SPAN)
        for row in range(rows):
            for i in range(2):  # the padding: stray bits there could be slow denormals
                (<vdouble*>(buffer + row * MOMENT_SPAN + round_up(count, LANES) - LANES))[i] = doubles(0)
            read_pixels(
                images, source + row * images.row_stride + start * images.column_stride, count,
                buffer + row * MOMENT_SPAN,
            )
        add_rows(buffer, 8 * MOMENT_SPAN, rows, round_up(count, LANES), totals + start, stride)
        start += count


cdef inline void spread_pivots(double* pivots, Py_ssize_t channels, Py_ssize_t count) noexcept nogil:
    """Repeat the first pixel `count` times. It may write a vector beyond."""
    cdef vdouble pixel = (<vdouble*>pivots)[0]
    cdef Py_ssize_t i
    if channels == 1:
        for i in range(parts(count, LANES // 2)):
            (<vdouble*>pivots)[i] = doubles((<double*>&pixel)[0])
    elif channels <= LANES // 2:
        for i in range(1, count):
            (<vdouble*>(pivots + i * channels))[0] = pixel
    else:
        for i in range(channels, count * channels):
            pivots[i] = pivots[i - channels]


cdef inline void sum_cell(
    const double* totals, Py_ssize_t stride, Py_ssize_t channels, Py_ssize_t count, double area, Powers* out
) noexcept nogil:
    """Add up `count` pixels' columns, a vector of channels at a time. It may read a vector beyond."""
    cdef vdouble[3] sums
    cdef Py_ssize_t group, first, power, i
    for group in range(parts(channels, LANES // 2)):
        first = group * (LANES // 2)
        sums[0] = sums[1] = sums[2] = doubles(0)
        for i in range(count):
            for power in range(3):
                sums[power] = sums[power] + (
                    <vdouble*>(totals + (power + 1) * stride + i * channels + first)
                )[0]
        for i in range(min(channels - first, <Py_ssize_t>LANES // 2)):
            out[first + i] = Powers(
                totals[first + i], (<double*>&sums[0])[i], (<double*>&sums[1])[i], (<double*>&sums[2])[i],
                area
            )


cdef void sum_masked_cells(
    const MomentsJob* job, Py_ssize_t image, const Cell* band, double* line, Powers* cells
) noexcept nogil:
    """A cell's pivot is its first pixel that counts, since the others may be NaN."""
    cdef Py_ssize_t channels = job.channels, row, c, i, channel
    cdef const char* kept
    cdef Powers cell
    cdef double gap
    memset(cells, 0, job.columns.cell_count * channels * sizeof(Powers))
    for row in range(band.start, band.stop):
        read_pixels(&job.images, pixel_at(&job.images, image, row, 0), job.images.width, line)
        kept = pixel_at(&job.masks, image, row, 0)
        for c in range(job.columns.cell_count):
            for channel in range(channels):
                cell = cells[c * channels + channel]
                for i in range(job.columns.cells[c].start, job.columns.cells[c].stop):
                    if kept[i]:
                        cell.pivot = cell.pivot if cell.area else line[i * channels + channel]
                        gap = line[i * channels + channel] - cell.pivot
                        cell.first, cell.second = cell.first + gap, cell.second + gap * gap
                        cell.third, cell.area = cell.third + gap * gap * gap, cell.area + 1
                cells[c * channels + channel] = cell


cdef inline Py_ssize_t totals_stride(Py_ssize_t width) noexcept nogil:
    return round_up(width, LANES) + LANES


cdef inline size_t moments_scratch(Py_ssize_t width) noexcept nogil:
    return (MOMENT_ROWS * MOMENT_SPAN + 4 * totals_stride(width)) * sizeof(double)


cdef void sum_cell_row(
    const void* shared, Py_ssize_t index, int _thread, char* scratch
) noexcept nogil:
    cdef const MomentsJob* job = <const MomentsJob*>shared
    cdef const Stack* images = &job.images
    cdef const Cell* band = job.rows.cells + index % job.rows.cell_count
    cdef const Cell* column
    cdef Py_ssize_t image = index // job.rows.cell_count, channels = job.channels
    cdef Py_ssize_t stride = totals_stride(images.width), top = band.start, rows, c, width
    cdef double* values = <double*>take(&scratch, 8 * MOMENT_ROWS * MOMENT_SPAN)
    cdef double* totals = <double*>scratch
    cdef Powers* cells = job.cells + index * job.columns.cell_count * channels
    if job.masks.data != NULL:
        sum_masked_cells(job, image, band, totals, cells)
        return

    memset(totals, 0, 4 * stride * sizeof(double))
    for c in range(job.columns.cell_count):
        column = job.columns.cells + c
        width = column.start * channels
        read_pixels(images, pixel_at(images, image, top, width), channels, totals + width)
        spread_pivots(totals + width, channels, column.stop - column.start)

    while top < band.stop:
        rows = min(band.stop - top, <Py_ssize_t>MOMENT_ROWS)
        add_band(images, pixel_at(images, image, top, 0), rows, totals, stride, values)
        top += rows

    for c in range(job.columns.cell_count):
        column = job.columns.cells + c
        width = column.stop - column.start
        sum_cell(
            totals + column.start * channels, stride, channels, width,
            <double>width * (band.stop - band.start), cells + c * channels,
        )


cdef inline void add_cell(Powers* block, const Powers* cell) noexcept nogil:
    block.pivot = block.pivot if block.area else cell.pivot
    cdef double shift = cell.pivot - block.pivot, area = cell.area
    block.first += cell.first + area * shift
    block.second += cell.second + shift * (2 * cell.first + area * shift)
    block.third += cell.third + shift * (3 * cell.second + shift * (3 * cell.first + area * shift))
    block.area += area


cdef inline Py_ssize_t first_cell_of(
    const Axis* axis, Py_ssize_t block, Py_ssize_t cell
) noexcept nogil:
    while axis.cells[cell].stop_block <= block:
        cell += 1
    return cell


cdef inline void describe_block(
    const MomentsJob* job, const Powers* cells, Py_ssize_t down, Py_ssize_t across,
    Py_ssize_t top, Py_ssize_t left, double* out,
) noexcept nogil:
    cdef const Cell* rows = job.rows.cells
    cdef const Cell* columns = job.columns.cells
    cdef Py_ssize_t width = job.columns.cell_count, r = top, c
    cdef Powers block = Powers(0, 0, 0, 0, 0)
    cdef double mean, square, variance
    while r < job.rows.cell_count and rows[r].first_block <= down:
        c = left
        while c < width and columns[c].first_block <= across:
            add_cell(&block, cells + (r * width + c) * job.channels)
            c += 1
        r += 1
    mean, square = block.first / block.area, block.second / block.area
    variance = square - mean * mean
    out[0] = block.pivot + mean
    out[1] = 0 if variance < 0 else sqrt(variance)
    out[2] = block.third / block.area - mean * (3 * square - 2 * mean * mean)


cdef void describe_blocks(
    const void* shared, Py_ssize_t image, int _thread, char* _scratch
) noexcept nogil:
    cdef const MomentsJob* job = <const MomentsJob*>shared
    cdef const Powers* cells = (
        job.cells + image * job.rows.cell_count * job.columns.cell_count * job.channels
    )
    cdef double* out = (
        job.out + 3 * image * job.rows.block_count * job.columns.block_count * job.channels
    )
    cdef Py_ssize_t top = 0, left, down, across, channel
    for down in range(job.rows.block_count):
        top, left = first_cell_of(&job.rows, down, top), 0
        for across in range(job.columns.block_count):
            left = first_cell_of(&job.columns, across, left)
            for channel in range(job.channels):
                describe_block(job, cells + channel, down, across, top, left, out)
                out += 3


def color_moments(
    images, masks, Py_ssize_t channels, Grid grid not None, double[::1] out not None, int threads
):
    """Fill `out`, flat (n, blocks, channels, 3), from (n, H, W * channels) images and any (n, H, W) masks."""
    cdef Stack stack = as_stack(images)
    cdef Py_ssize_t bands = stack.count * grid.rows.cell_count
    cdef bytes cells = allocate(bands * grid.columns.cell_count * channels * sizeof(Powers))
    cdef MomentsJob job = MomentsJob(
        stack, as_masks(masks), channels, grid.rows, grid.columns, <Powers*>aligned(cells), &out[0]
    )
    run(sum_cell_row, &job, bands, threads, moments_scratch(stack.width))
    run(describe_blocks, &job, stack.count, threads, 0)
