# What the checks of a crop's quality rest on, all read from a 40 x 40 thumbnail.
# Thumbnails are kept transposed, as (x, y), since that is how two passes down the rows leave them.

from libc.math cimport log, sqrt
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
    double mean, deviation, most

cdef float[256] LOG_LEVELS = [log(level + 10) for level in range(256)]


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
    cdef double[THUMB_STRIDE] sums, squares, peaks
    cdef double total = 0, square = 0, most = -1e30, value
    cdef Py_ssize_t width = patch.right - patch.left, area = width * (patch.bottom - patch.top), row, i
    for i in range(width):
        sums[i], squares[i], peaks[i] = 0, 0, most
    for row in range(patch.top, patch.bottom):
        for i in range(width):
            value = values[row * stride + patch.left + i]
            sums[i], squares[i], peaks[i] = sums[i] + value, squares[i] + value * value, max(peaks[i], value)
    for i in range(width):
        total, square, most = total + sums[i], square + squares[i], max(most, peaks[i])
    return Spread(total / area, sqrt(max(square / area - total * total / area / area, 0)), most)


cdef inline Spread spread_in(const float* thumbnail, Patch patch) noexcept nogil:
    return spread_over(thumbnail, THUMB_STRIDE, Patch(patch.left, patch.right, patch.top, patch.bottom))


cdef Spread redness_in(const float* thumbnail, Patch patch) noexcept nogil:
    cdef float[THUMB_AREA] redness
    cdef Py_ssize_t x, y, at
    for x in range(patch.left, patch.right):
        for y in range(patch.top, patch.bottom):
            at = x * THUMB_STRIDE + y
            redness[at] = LOG_LEVELS[<int>thumbnail[at]] - LOG_LEVELS[<int>thumbnail[THUMB_AREA + at]]
    return spread_in(redness, patch)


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
    cdef Patch bridge = Patch(8, 18, 17, 23), mouth = Patch(28, 37, 14, 26)
    cdef Spread whole, left, right
    cdef double detail, outline, cheeks, mouth_light, bridge_light
    cdef double spread = 0, redness = 0, own = 0, light = 0
    cdef int32_t white = 0
    with nogil:
        leave_python()
        make_thumbnail(&crop[0, 0, 0], size, planes, shrinking, small)
        if planes == 3:
            for i in range(THUMB_AREA):
                grey[i] = grey_of(<int>small[i], <int>small[THUMB_AREA + i], <int>small[2 * THUMB_AREA + i])
            spread = colour_spread(&crop[0, 0, 0], size)
            redness = redness_in(small, mouth).most - redness_in(small, bridge).mean
            own, light = own_colour(small, Patch(6, 38, 8, 32))
        else:
            memcpy(grey, small, sizeof(grey))
        for i in range(THUMB_AREA):
            white += grey[i] >= WHITE
        transpose(grey, THUMB_STRIDE, THUMB_STRIDE, upright)
        whole = spread_in(grey, Patch(0, THUMB, 0, THUMB))
        detail, outline = contrast_above(grey, upright, fine), contrast_above(grey, upright, coarse)
        left, right = spread_in(grey, Patch(9, 15, 7, 16)), spread_in(grey, Patch(9, 15, 24, 33))
        cheeks = spread_in(grey, Patch(18, 24, 8, 32)).mean
        mouth_light, bridge_light = spread_in(grey, mouth).most, spread_in(grey, bridge).mean
        queue_for_python()
    return (
        whole.mean, whole.deviation, white / <double>(THUMB * THUMB), detail, outline, spread,
        max(left.mean, right.mean), max(left.deviation, right.deviation), cheeks, mouth_light, bridge_light,
        redness, own, light,
    )
