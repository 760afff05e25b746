# Histograms of oriented gradients, as scikit-image makes them.
#
# A pixel's bin is the number of bin edges that its gradient has passed, found by cross products in single
# precision. Where one of those is too near zero to trust, scikit-image's own arithmetic settles the pixel.

from libc.math cimport M_PI, NAN, fabsf, hypot, hypotf, sqrt, sqrtf
from libc.string cimport memset

from .simd cimport (
    LANES, as_floats, bits_of, choose, count_lanes, equal, floats, fused_multiply_add, lesser, magnitude,
    negative, square_root, tree_sum, uints, vfloat, vuint
)

cpdef enum BlockNorm:
    L1
    L1_SQRT
    L2
    L2_HYS

cdef enum:
    MAX_DOUBTS = 1024  # pixels that are settled at once

cdef struct HogJob:
    Stack images  # a row holds its pixels' channels side by side
    Py_ssize_t channels, height, width, cell_height, cell_width, rows, columns, block_height, block_width
    Py_ssize_t bins, band_rows  # rows of cells in one task
    const float* edges  # the bins' first edges: their x, their y, then 1 where a side is always exact
    void* arctan2
    bint single, rooted  # whether scikit-image would work in float32, and take the pixels' roots
    BlockNorm norm
    float* cells  # (n, rows, columns, bins), and room for a vector more
    Stack out  # (n, rows of blocks, values)

cdef struct Doubts:
    double across[MAX_DOUBTS]
    double down[MAX_DOUBTS]
    Py_ssize_t columns[MAX_DOUBTS]

cdef struct Gradients:  # of one row
    double* lines[3]  # above, here and below, each with a pixel to spare at either end
    float* across
    float* down
    float* sums  # by bin and column, over the rows of a cell
    Py_ssize_t stride
    Doubts* doubts
    Py_ssize_t doubt_count


cdef Gradients make_gradients(const HogJob* job, char** scratch) noexcept nogil:
    cdef Gradients row
    cdef Py_ssize_t k
    row.stride = round_up(job.width, WIDEST) | WIDEST  # an odd number of cache lines
    for k in range(3):
        row.lines[k] = <double*>take(scratch, (job.width + 2) * job.channels * sizeof(double))
    row.across, row.down = <float*>take(scratch, 4 * row.stride), <float*>take(scratch, 4 * row.stride)
    row.sums = <float*>take(scratch, 4 * (job.bins + 1) * row.stride)
    row.doubts, row.doubt_count = <Doubts*>take(scratch, sizeof(Doubts)), 0
    return row


cdef void read_line(const HogJob* job, Py_ssize_t image, Py_ssize_t row, double* out) noexcept nogil:
    """With a mirrored pixel at either end, which makes the border's gradient zero."""
    cdef Py_ssize_t count = job.width * job.channels, i
    row = min(max(row, 0), job.height - 1)
    out += job.channels
    read_pixels(&job.images, pixel_at(&job.images, image, row, 0), count, out)
    for i in range(count if job.rooted else 0):
        out[i] = <float>sqrt(out[i]) if job.single else sqrt(out[i])
    for i in range(job.channels):
        out[i - job.channels] = out[i + job.channels * (job.width > 1)]
        out[count + i] = out[count + i - job.channels * (1 + (job.width > 1))]


cdef inline (double, double) exact_gradient(
    const HogJob* job, const Gradients* row, Py_ssize_t column, bint is_inside
) noexcept nogil:
    """Of the first channel in which it is longest."""
    cdef Py_ssize_t channels = job.channels, at = (column + 1) * channels, k
    cdef double across, down, length, longest = -1, best_across = 0, best_down = 0
    for k in range(at, at + channels):
        across = row.lines[1][k + channels] - row.lines[1][k - channels] if 0 < column < job.width - 1 else 0
        down = row.lines[2][k] - row.lines[0][k] if is_inside else 0
        if job.single:
            across, down = <float>across, <float>down
        length = 0 if channels == 1 else hypotf(across, down) if job.single else hypot(across, down)
        if longest == longest and not length <= longest:
            longest, best_across, best_down = length, across, down
    return best_across, best_down


cdef void settle_doubts(const HogJob* job, Gradients* row) noexcept nogil:
    """As in scikit-image, an angle that is NaN lies in every bin, and one of 180 degrees in none."""
    cdef double[MAX_DOUBTS] angles
    cdef double degrees, width = 180.0 / job.bins
    cdef float length
    cdef Py_ssize_t i, k
    if not row.doubt_count:
        return
    with gil:  # NumPy's arctangent rounds its last bit unlike the C library's, on some processors
        for i, angle in enumerate((<object>job.arctan2)(
            <double[:row.doubt_count]>row.doubts.down, <double[:row.doubt_count]>row.doubts.across
        ).tolist()):
            angles[i] = angle
    for i in range(row.doubt_count):
        degrees = angles[i] * (180 / M_PI)
        degrees = degrees + 180 if degrees < 0 else 0 if degrees == 180 else degrees
        length = sqrt(row.doubts.across[i] * row.doubts.across[i] + row.doubts.down[i] * row.doubts.down[i])
        for k in range(job.bins):
            if not (degrees >= width * (k + 1) or degrees < width * k):
                row.sums[k * row.stride + row.doubts.columns[i]] += length
    row.doubt_count = 0


cdef inline void add_doubt(
    const HogJob* job, Gradients* row, Py_ssize_t column, bint is_inside
) noexcept nogil:
    across, down = exact_gradient(job, row, column, is_inside)
    row.doubts.across[row.doubt_count], row.doubts.down[row.doubt_count] = across, down
    row.doubts.columns[row.doubt_count] = column
    row.doubt_count += 1
    if row.doubt_count == MAX_DOUBTS:
        settle_doubts(job, row)


cdef inline void find_gradients(
    const HogJob* job, const Gradients* row, Py_ssize_t channels, bint is_inside
) noexcept nogil:
    """Where two channels differ too little to choose between them in this way, the gradient is NaN."""
    cdef const double* above = row.lines[0] + channels
    cdef const double* here = row.lines[1] + channels
    cdef const double* below = row.lines[2 * is_inside] + channels
    cdef float across, down, length, best_across, best_down, longest, tie, margin
    cdef bint whole = job.images.kind != b"f" and job.images.itemsize == 1 and not job.rooted
    cdef Py_ssize_t i, k
    margin = 0 if whole else 2e-6
    for i in range(job.width):
        best_across = here[(i + 1) * channels] - here[(i - 1) * channels]
        best_down = below[i * channels] - above[i * channels]
        longest, tie = best_across * best_across + best_down * best_down, 0
        for k in range(1, channels):
            across = here[(i + 1) * channels + k] - here[(i - 1) * channels + k]
            down = below[i * channels + k] - above[i * channels + k]
            length = across * across + down * down
            tie = <float>NAN if (length != length) | (fabsf(length - longest) < margin * longest) & (
                (across != best_across) | (down != best_down)
            ) else tie
            best_across = across if length > longest else best_across
            best_down = down if length > longest else best_down
            longest = length if length > longest else longest
        row.across[i], row.down[i] = best_across + tie, best_down


cdef inline vfloat side_of(
    const float* edges, Py_ssize_t bins, Py_ssize_t k, vfloat x, vfloat y
) noexcept nogil:
    return fused_multiply_add(y, floats(edges[k]), x * floats(-edges[bins + k]))


cdef inline void add_row(
    const HogJob* job, Gradients* row, Py_ssize_t bins, bint is_inside
) noexcept nogil:
    """Each bin gets the lengths of the gradients that have passed its first edge and not its second."""
    cdef const float* edges = job.edges
    cdef float[WIDEST] doubts
    cdef float* sums
    cdef vfloat across, down, length, nearest, passed
    cdef vuint is_level, doubtful
    cdef Py_ssize_t used = job.columns * job.cell_width, stride = row.stride, part, k, lane
    for part in range(parts(used, LANES)):
        across, down = load(row.across + part * LANES), load(row.down + part * LANES)
        is_level = equal(bits_of(magnitude(down)), uints(0))
        across = as_floats(
            bits_of(across) ^ choose(is_level, bits_of(across), bits_of(down)) & uints(0x80000000)
        )
        down = magnitude(down)
        length = square_root(fused_multiply_add(across, across, down * down))
        # A level gradient is in the first bin for certain; one that is nearly level may be in none.
        nearest = as_floats(choose(is_level, bits_of(length), bits_of(down)))
        for k in range(1, bins):
            if not edges[2 * bins + k]:
                nearest = lesser(nearest, magnitude(side_of(edges, bins, k, across, down)))
        doubtful = negative(  # or is huge, or NaN
            bits_of(nearest - length * floats(1e-6)) | (bits_of(floats(1e18)) - bits_of(magnitude(length)))
        )
        if count_lanes(doubtful):
            store(doubts, as_floats(doubtful & bits_of(floats(1))))
            for lane in range(min(<Py_ssize_t>LANES, used - part * LANES)):
                if doubts[lane]:
                    add_doubt(job, row, part * LANES + lane, is_inside)
            length = as_floats(bits_of(length) & ~doubtful)
        sums = row.sums + part * LANES
        for k in range(1, bins):
            passed = as_floats(bits_of(length) & ~negative(bits_of(side_of(edges, bins, k, across, down))))
            store(sums, load(sums) + (length - passed))
            sums, length = sums + stride, passed
        store(sums, load(sums) + length)


cdef inline void sum_cells(
    const HogJob* job, const Gradients* row, Py_ssize_t width, float* out
) noexcept nogil:
    cdef float total, share = 1.0 / (job.cell_height * width)
    cdef const float* sums
    cdef Py_ssize_t k, cell, i
    for k in range(job.bins):
        sums = row.sums + k * row.stride
        for cell in range(job.columns):
            total = 0
            for i in range(width):
                total += sums[cell * width + i]
            row.across[cell] = total * share
        for cell in range(job.columns):
            out[cell * job.bins + k] = row.across[cell]


cdef void fill_cell_rows(const void* shared, Py_ssize_t task, int _thread, char* scratch) noexcept nogil:
    cdef const HogJob* job = <const HogJob*>shared
    cdef Gradients row = make_gradients(job, &scratch)
    cdef Py_ssize_t bands = parts(job.rows, job.band_rows), image = task // bands
    cdef Py_ssize_t first = task % bands * job.band_rows, cells, y
    cdef bint is_inside
    cdef float* out
    memset(row.across, 0, 4 * row.stride)
    memset(row.down, 0, 4 * row.stride)
    read_line(job, image, first * job.cell_height - 1, row.lines[1])
    read_line(job, image, first * job.cell_height, row.lines[2])
    for cells in range(first, min(first + job.band_rows, job.rows)):
        memset(row.sums, 0, 4 * job.bins * row.stride)
        for y in range(cells * job.cell_height, (cells + 1) * job.cell_height):
            row.lines[0], row.lines[1], row.lines[2] = row.lines[1], row.lines[2], row.lines[0]
            read_line(job, image, y + 1, row.lines[2])
            is_inside = 0 < y < job.height - 1
            if job.channels == 1:
                find_gradients(job, &row, 1, is_inside)
            elif job.channels == 3:
                find_gradients(job, &row, 3, is_inside)
            else:
                find_gradients(job, &row, job.channels, is_inside)
            if job.bins == 9:  # constants keep the edges in registers
                add_row(job, &row, 9, is_inside)
            else:
                add_row(job, &row, job.bins, is_inside)
        settle_doubts(job, &row)
        out = job.cells + (image * job.rows + cells) * job.columns * job.bins
        if job.cell_width == 8:
            sum_cells(job, &row, 8, out)
        else:
            sum_cells(job, &row, job.cell_width, out)


cdef inline float block_sum(const float* block, Py_ssize_t vectors, bint squared) noexcept nogil:
    cdef vfloat total = floats(0), value
    cdef Py_ssize_t i
    for i in range(vectors):
        value = load(block + i * LANES)
        total = fused_multiply_add(value, value if squared else floats(1), total)
    return tree_sum(total)


cdef void normalise_blocks(const void* shared, Py_ssize_t task, int _thread, char* scratch) noexcept nogil:
    """One row of them, step by step, so that no block waits for the last one's sum."""
    cdef const HogJob* job = <const HogJob*>shared
    cdef Py_ssize_t run = job.block_width * job.bins, length = job.block_height * run
    cdef Py_ssize_t vectors = parts(length, LANES), stride = (vectors + 1) * LANES
    cdef Py_ssize_t image = task // job.out.height, top = task % job.out.height, line = job.columns * job.bins
    cdef Py_ssize_t count = job.columns - job.block_width + 1, block, row, i, step
    cdef float* gains = <float*>take(&scratch, 4 * count)
    cdef float* blocks = <float*>scratch
    cdef const float* cells = job.cells + (image * job.rows + top) * line
    cdef char* out = pixel_at(&job.out, image, top, 0)
    cdef bint squared = job.norm == L2 or job.norm == L2_HYS
    cdef float* values
    cdef float gain
    for block in range(count):
        for row in range(job.block_height):
            values = blocks + block * stride + row * run
            for i in range(parts(run, LANES)):
                store(values + i * LANES, load(cells + row * line + block * job.bins + i * LANES))
        store(blocks + block * stride + length, floats(0))
    for step in range(1 + (job.norm == L2_HYS)):
        for block in range(count):
            values = blocks + block * stride
            for i in range(vectors if step else 0):
                store(
                    values + i * LANES, lesser(floats(0.2), load(values + i * LANES) * floats(gains[block]))
                )
            # NaN stays.
            gains[block] = block_sum(values, vectors, squared) + (0 * gains[block] if step else 0)
        for block in range(count):
            gains[block] = 1 / (sqrtf(gains[block] + <float>1e-10) if squared else gains[block] + <float>1e-5)
    for block in range(count):
        values, gain = blocks + block * stride, gains[block]
        for i in range(vectors):
            store(values + i * LANES, load(values + i * LANES) * floats(gain))
            if job.norm == L1_SQRT:
                store(values + i * LANES, square_root(load(values + i * LANES)))
        if job.out.itemsize == 8:
            convert(values, 4, length, <double*>out + block * length)
        else:
            convert(values, 4, length, <float*>out + block * length)


def hog(
    images, Py_ssize_t channels, tuple cell, tuple block, const float[::1] edges not None, BlockNorm norm,
    bint rooted, float[::1] cells not None, out, arctan2, int threads,
):
    """From (n, H, W * channels) images, fill `cells` and `out`, whose rows are contiguous; see `HogJob`."""
    cdef HogJob job
    cdef char* size = NULL
    job.images, job.out, job.channels, job.edges = as_stack(images), as_stack(out), channels, &edges[0]
    job.height, job.width, job.bins = job.images.height, job.images.width // channels, edges.shape[0] // 3
    (job.cell_height, job.cell_width), (job.block_height, job.block_width) = cell, block
    job.rows, job.columns = job.height // job.cell_height, job.width // job.cell_width
    job.single, job.rooted, job.norm, job.cells = job.out.itemsize == 4, rooted, norm, &cells[0]
    job.band_rows, job.arctan2 = parts(64, job.cell_height), <void*>arctan2
    make_gradients(&job, &size)
    run(fill_cell_rows, &job, job.images.count * parts(job.rows, job.band_rows), threads, <size_t>size)
    cdef size_t room = 4 * job.columns * (job.block_height * job.block_width * job.bins + 2 * WIDEST + 1)
    run(normalise_blocks, &job, job.images.count * job.out.height, threads, room + CACHE_LINE)
