# What the checks of a crop's quality rest on, all read from a 40 x 40 thumbnail.
# Thumbnails are kept transposed, as (x, y), since that is how two passes down the rows leave them.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport abs as int_abs, calloc, free
from libc.string cimport memcpy, memset

from .simd cimport LANES, floats, fused_multiply_add, magnitude, vfloat

cdef enum:
    THUMB = 40
    THUMB_STRIDE = 48
    THUMB_AREA = THUMB_STRIDE * THUMB_STRIDE
    WHITE = 250

cdef struct Patch:
    Py_ssize_t top, bottom, left, right

cdef struct Spread:
    double mean, deviation


cdef class Filter:
    """A (THUMB, n) matrix whose rows are zero outside one run."""

    cdef const float[:, ::1] weights
    cdef Py_ssize_t[THUMB] first, stop

    def __init__(self, const float[:, ::1] weights not None):
        if weights.shape[0] != THUMB:
            raise ValueError(f"a filter has {<int>THUMB} rows")
        self.weights = weights
        for row in range(THUMB):
            run = [column for column in range(weights.shape[1]) if weights[row, column]]
            self.first[row], self.stop[row] = run[0], run[len(run) - 1] + 1

    cdef void apply(self, const float* rows, Py_ssize_t stride, float* out) noexcept nogil:
        """To rows of THUMB_STRIDE values."""
        cdef vfloat[12] sums  # enough for the narrowest vectors
        cdef Py_ssize_t row, tap, k
        for row in range(THUMB):
            for k in range(THUMB_STRIDE // LANES):
                sums[k] = floats(0)
            for tap in range(self.first[row], self.stop[row]):
                for k in range(THUMB_STRIDE // LANES):
                    sums[k] = fused_multiply_add(
                        load(rows + tap * stride + k * LANES), floats(self.weights[row, tap]), sums[k]
                    )
            for k in range(THUMB_STRIDE // LANES):
                store(out + row * THUMB_STRIDE + k * LANES, sums[k])
        memset(out + THUMB * THUMB_STRIDE, 0, (THUMB_STRIDE - THUMB) * THUMB_STRIDE * sizeof(float))


cdef int make_thumbnail(
    const uint8_t* crop, Py_ssize_t size, Py_ssize_t planes, Filter shrinking, float* out
) except -1 nogil:
    """Fill (planes, x, y) with whole levels."""
    cdef Py_ssize_t length = size * planes, padded = round_up(length, WIDEST), row, tap, i
    cdef float* rows = <float*>calloc(2 * THUMB_STRIDE * padded, sizeof(float))
    cdef float weight
    if rows == NULL:
        raise MemoryError
    for row in range(THUMB):
        for tap in range(shrinking.first[row], shrinking.stop[row]):
            weight = shrinking.weights[row, tap]
            for i in range(length):
                rows[row * padded + i] += weight * crop[tap * length + i]
    transpose(rows, THUMB_STRIDE, padded, rows + THUMB_STRIDE * padded)
    for i in range(planes):
        shrinking.apply(rows + THUMB_STRIDE * (padded + i), THUMB_STRIDE * planes, out + i * THUMB_AREA)
    for i in range(planes * THUMB_AREA // LANES):
        store(out + i * LANES, rounded(load(out + i * LANES)))
    free(rows)
    return 0


cdef double contrast_above(const float* grey, const float* transposed, Filter blur) noexcept nogil:
    """The summed distance from a blurred copy."""
    cdef float[THUMB_AREA] once, turned
    cdef vfloat total = floats(0)
    cdef Py_ssize_t i
    blur.apply(grey, THUMB_STRIDE, once)
    transpose(once, THUMB_STRIDE, THUMB_STRIDE, turned)
    blur.apply(turned, THUMB_STRIDE, once)
    for i in range(THUMB_AREA // LANES):
        total = total + magnitude(load(transposed + i * LANES) - load(&once[i * LANES]))
    return lane_sum(total)


cdef Spread spread_over(const float* values, Py_ssize_t stride, Patch patch) noexcept nogil:
    """Of at most 48 columns. Summing them apart keeps the loop in vectors."""
    cdef double[THUMB_STRIDE] sums, squares
    cdef double total = 0, square = 0, value
    cdef Py_ssize_t width = patch.right - patch.left, area = width * (patch.bottom - patch.top), row, i
    for i in range(width):
        sums[i] = squares[i] = 0
    for row in range(patch.top, patch.bottom):
        for i in range(width):
            value = values[row * stride + patch.left + i]
            sums[i], squares[i] = sums[i] + value, squares[i] + value * value
    for i in range(width):
        total, square = total + sums[i], square + squares[i]
    return Spread(total / area, sqrt(max(square / area - total * total / area / area, 0)))


cdef (double, double) own_colour(const float* thumbnail, Patch patch) noexcept nogil:
    """What the colours vary by beyond a quadratic in the brightness, and what that varies by, in levels."""
    cdef double[5] powers = [0, 0, 0, 0, 0]
    cdef double[2][4] sums = [[0, 0, 0, 0], [0, 0, 0, 0]]  # by light ** 0, 1 and 2, and by itself
    cdef double light, colour, square, count, mean, variance, slope, bend, left = 0
    cdef const float* pixel
    cdef Py_ssize_t x, y, k
    for x in range(patch.left, patch.right, 2):
        for y in range(patch.top, patch.bottom, 2):
            pixel = thumbnail + x * THUMB_STRIDE + y
            light = (pixel[0] + pixel[THUMB_AREA] + pixel[2 * THUMB_AREA]) / 3 - 128
            square = light * light
            powers[0], powers[1], powers[2] = powers[0] + 1, powers[1] + light, powers[2] + square
            powers[3], powers[4] = powers[3] + square * light, powers[4] + square * square
            for k in range(2):
                colour = pixel[2 * k * THUMB_AREA] - pixel[THUMB_AREA]
                sums[k][0], sums[k][1] = sums[k][0] + colour, sums[k][1] + colour * light
                sums[k][2], sums[k][3] = sums[k][2] + colour * square, sums[k][3] + colour * colour
    # Take out the constant, the line and the square in turn, each made orthogonal to those before.
    count = powers[0]
    mean, square = powers[1] / count, powers[2] / count
    variance = max(powers[2] - mean * powers[1], 1e-6)
    slope = (powers[3] - mean * powers[2]) / variance
    bend = max(powers[4] - square * powers[2] - slope * slope * variance, 1e-3)
    for k in range(2):
        light = sums[k][1] - mean * sums[k][0]
        colour = sums[k][2] - square * sums[k][0] - slope * light
        left += sums[k][3] - sums[k][0] * sums[k][0] / count
        left -= light * light / variance + colour * colour / bend
    return sqrt(max(left, 0) / (2 * count)), sqrt(variance / count)


cdef double colour_spread(const uint8_t* crop, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t row, i
    cdef int32_t total
    cdef double whole = 0
    for row in range(size):
        total = 0
        for i in range(size):
            total += int_abs(crop[3 * i] - crop[3 * i + 1]) + int_abs(crop[3 * i + 2] - crop[3 * i + 1])
        whole, crop = whole + total, crop + 3 * size
    return whole / (size * size)


def inspect_crop(
    const uint8_t[:, :, ::1] crop not None, Filter shrinking not None, Filter fine not None,
    Filter coarse not None,
):
    """The fields of `cosmofast._imaging.quality.Measures`."""
    cdef Py_ssize_t size = crop.shape[0], planes = crop.shape[2], i
    if not (size == crop.shape[1] == shrinking.weights.shape[1] and planes in (1, 3)):
        raise ValueError("the crop does not fit the filter")
    if not fine.weights.shape[1] == coarse.weights.shape[1] == THUMB:
        raise ValueError("the blurs do not fit the thumbnail")
    cdef float[3 * THUMB_AREA] small
    cdef float[THUMB_AREA] grey, upright
    cdef Spread whole
    cdef double detail, outline, spread = 0, own = 0, light = 0
    cdef int32_t white = 0
    with nogil:
        leave_python()
        make_thumbnail(&crop[0, 0, 0], size, planes, shrinking, small)
        if planes == 3:
            for i in range(THUMB_AREA):
                grey[i] = grey_of(<int>small[i], <int>small[THUMB_AREA + i], <int>small[2 * THUMB_AREA + i])
            spread = colour_spread(&crop[0, 0, 0], size)
            own, light = own_colour(small, Patch(6, 38, 8, 32))
        else:
            memcpy(grey, small, sizeof(grey))
        for i in range(THUMB_AREA):
            white += grey[i] >= WHITE
        transpose(grey, THUMB_STRIDE, THUMB_STRIDE, upright)
        whole = spread_over(grey, THUMB_STRIDE, Patch(0, THUMB, 0, THUMB))
        detail, outline = contrast_above(grey, upright, fine), contrast_above(grey, upright, coarse)
        queue_for_python()
    return whole.mean, whole.deviation, white / <double>(THUMB * THUMB), detail, outline, spread, own, light
