"""The iris locator's loops: votes for dark discs, unwrapping, and sums of edges along candidate circles."""

from libc.math cimport fabsf, sqrtf

import numpy as np

cdef extern from *:
    """
    typedef short eight_shorts __attribute__((vector_size(16), aligned(1), may_alias));
    """
    ctypedef short eight_shorts

cdef enum:
    VECTORS = 4
    RUN = 8 * VECTORS  # bins summed at once
    MAX_RAYS = 128
    MAX_BINS = 128
    LEVELS = 511  # half of MAX_RAYS times this still fits in 16 bits

cdef float HALF_VOTE = 20  # the central difference, in grey levels, that earns half a vote


cdef inline float clamp(float value, float high) noexcept nogil:
    value = value if value > <float>0 else <float>0  # also turns NaN into 0
    return value if value < high else high


def vote_for_discs(const unsigned char[:, ::1] image, const float[::1] radii):
    """Return (radii, H, W) votes: each gradient votes one radius downhill, for a dark disc's centre."""
    cdef Py_ssize_t height = image.shape[0], width = image.shape[1], x, y, k
    cdef float dx, dy, length, radius
    cdef const unsigned char* line
    cdef float* plane
    if height * width >= 2**24:
        raise ValueError("the image is too large")
    out = np.zeros((radii.shape[0], height, width), np.float32)
    cdef float[:, :, ::1] votes = out
    cdef float[:, ::1] scratch = np.empty((3, width), np.float32)
    cdef int[::1] cells = np.empty(width, np.intc)
    cdef float* across = &scratch[0, 0]
    cdef float* down = &scratch[1, 0]
    cdef float* weights = &scratch[2, 0]
    cdef int* targets = &cells[0]
    cdef int column, stride = width, last = width - 1
    cdef float right = width - 1, bottom = height - 1, row
    with nogil:
        # Everything but the scattering itself is in loops of its own, which vectorise.
        for y in range(1, height - 1):
            line, row = &image[y, 0], y + <float>0.5
            for x in range(1, width - 1):
                dx = line[x + 1] - line[x - 1]
                dy = line[x + width] - line[x - width]
                length = sqrtf(dx * dx + dy * dy)
                weights[x] = length / (length + HALF_VOTE)
                length = <float>1 / (length + <float>1e-6)
                across[x], down[x] = dx * length, dy * length
            for k in range(radii.shape[0]):
                radius, plane = radii[k], &votes[k, 0, 0]
                for column in range(1, last):
                    targets[column] = (
                        <int>clamp(row - radius * down[column], bottom) * stride
                        + <int>clamp(column + <float>0.5 - radius * across[column], right)
                    )
                for x in range(1, width - 1):
                    plane[targets[x]] += weights[x]
    out[:, ::max(height - 1, 1)] = out[:, :, ::max(width - 1, 1)] = 0  # votes from beyond the border
    return out


def unwrap(
    const unsigned char[:, :] image, float x, float y, float scale,
    const float[:, ::1] directions, const float[::1] radii,
):
    """Return (rays, radii) bilinear samples at (x, y) + scale * radius * direction; the border repeats."""
    cdef Py_ssize_t ray, b, bins = radii.shape[0]
    cdef Py_ssize_t row_step = image.strides[0], step = image.strides[1]
    cdef int column, row, last_column = image.shape[1] - 2, last_row = image.shape[0] - 2
    cdef float dx, dy, u, v, upper, lower, right = last_column + 1, bottom = last_row + 1
    cdef const unsigned char* corner
    if last_column < 0 or last_row < 0 or directions.shape[1] != 2:
        raise ValueError("the image must be at least 2 x 2, and directions (rays, 2)")
    out = np.empty((directions.shape[0], bins), np.float32)
    cdef float[:, ::1] polar = out
    with nogil:
        for ray in range(directions.shape[0]):
            dx, dy = scale * directions[ray, 0], scale * directions[ray, 1]
            for b in range(bins):
                u, v = clamp(x + dx * radii[b], right), clamp(y + dy * radii[b], bottom)
                column, row = min(<int>u, last_column), min(<int>v, last_row)
                u, v, corner = u - column, v - row, &image[row, column]
                upper = corner[0] + u * (corner[step] - corner[0])
                lower = corner[row_step] + u * (corner[row_step + step] - corner[row_step])
                polar[ray, b] = upper + v * (lower - upper)
    return out


cdef void differentiate(
    const float[:, ::1] polar, Py_ssize_t ray, float* scratch, float* outwards, float* around
) noexcept nogil:
    """Sobel differences at all but the two end bins of a ray, with extra smoothing along it."""
    cdef Py_ssize_t rays = polar.shape[0], bins = polar.shape[1], b
    cdef const float* before = &polar[(ray + rays - 1) % rays, 0]
    cdef const float* here = &polar[ray, 0]
    cdef const float* after = &polar[(ray + 1) % rays, 0]
    for b in range(bins):
        scratch[b] = before[b] + after[b] + 2 * here[b]
    for b in range(bins - 4):
        outwards[b] = (scratch[b + 4] - scratch[b] + 2 * (scratch[b + 3] - scratch[b + 1])) / 16
    for b in range(bins):
        scratch[b] = after[b] - before[b]
    for b in range(bins - 4):
        around[b] = fabsf(scratch[b + 1] + scratch[b + 3] + <float>2 * scratch[b + 2]) / 4


def outward_edges(const float[:, ::1] polar, const float[::1] weights, float slant_penalty):
    """Return (rays, bins - 4) strengths, 0 to 1, of brightening outwards, each ray times its weight.

    A strength is a fourth root: how much of a circle is there then matters more than its contrast.
    """
    cdef Py_ssize_t bins = polar.shape[1] - 4, ray, b
    cdef float scratch[MAX_BINS]
    cdef float around[MAX_BINS]
    cdef float weight
    cdef float* row
    if not 4 < polar.shape[1] <= MAX_BINS or weights.shape[0] != polar.shape[0]:
        raise ValueError(f"there must be 5 to {MAX_BINS} bins, and a weight for each ray")
    out = np.empty((polar.shape[0], bins), np.float32)
    cdef float[:, ::1] edges = out
    with nogil:
        for ray in range(polar.shape[0]):
            row, weight = &edges[ray, 0], weights[ray]
            differentiate(polar, ray, scratch, row, around)
            for b in range(bins):
                row[b] = clamp((row[b] - slant_penalty * around[b]) * (<float>1 / 255), 1)
            for b in range(bins):
                row[b] = weight * sqrtf(sqrtf(row[b]))
    return out


def ring_evidence(const float[:, ::1] polar, const float[::1] weights, float noise):
    """Return two weighted sums over the rays, which say whether an edge follows the middle bin.

    Sharpness: how far the brightening there exceeds that at the inner end, over the ray's steepest change.
    Roundness: the share of the change there that points outwards. Changes below `noise` count for little.
    """
    cdef Py_ssize_t bins = polar.shape[1] - 4, middle = bins // 2, ray, b
    cdef float scratch[MAX_BINS]
    cdef float outwards[MAX_BINS]
    cdef float around[MAX_BINS]
    cdef float rise, change, inside, steepest, sharpness = 0, roundness = 0
    if not 8 < polar.shape[1] <= MAX_BINS or weights.shape[0] != polar.shape[0]:
        raise ValueError(f"there must be 9 to {MAX_BINS} bins, and a weight for each ray")
    with nogil:
        for ray in range(polar.shape[0]):
            differentiate(polar, ray, scratch, outwards, around)
            steepest = 0
            for b in range(bins):
                scratch[b] = sqrtf(outwards[b] * outwards[b] + around[b] * around[b])
                steepest = max(steepest, scratch[b])
            rise = (outwards[middle - 1] + outwards[middle] + outwards[middle + 1]) / 3
            change = (scratch[middle - 1] + scratch[middle] + scratch[middle + 1]) / 3
            inside = (fabsf(outwards[0]) + fabsf(outwards[1])) / 2
            sharpness += weights[ray] * clamp((rise - inside) / (steepest + noise), 1)
            roundness += weights[ray] * rise / (change + noise)
    return sharpness, roundness


cdef inline void sum_rows(
    const short* rows, Py_ssize_t stride, const int* shifts, Py_ssize_t count, short* totals
) noexcept nogil:
    """Add up RUN bins of shifted rows. Left to itself, the compiler keeps the sums out of registers."""
    cdef eight_shorts sums[VECTORS]
    cdef const eight_shorts* row = <const eight_shorts*>(rows + shifts[0])
    cdef Py_ssize_t ray, k
    for k in range(VECTORS):
        sums[k] = row[k]
    for ray in range(1, count):
        row = <const eight_shorts*>(rows + ray * stride + shifts[ray])
        for k in range(VECTORS):
            sums[k] = sums[k] + row[k]
    for k in range(VECTORS):
        (<eight_shorts*>totals)[k] = sums[k]


def sum_along(const float[:, ::1] edges, const int[:, ::1] shifts):
    """Return scores[c, b], the geometric mean of two sums of edges[ray, b + shifts[c, ray]].

    The sums run over the first half of the rays and over the second. Edges are clipped to 0 to 1, and
    rounded to nine bits; bins off the ends count 0.
    """
    cdef Py_ssize_t rays = edges.shape[0], bins = edges.shape[1], curve, ray, b, start, run
    cdef Py_ssize_t half = rays // 2, stride = bins + 3 * RUN
    cdef short first[RUN]
    cdef short second[RUN]
    cdef short* target
    cdef const float* source
    cdef float* score
    cdef int worst = 0
    if shifts.shape[1] != rays or not 0 < rays <= MAX_RAYS or rays % 2:
        raise ValueError(f"there must be an even number of rays, 2 to {MAX_RAYS}, and a shift for each")
    for curve in range(shifts.shape[0]):
        for ray in range(rays):
            worst |= <unsigned int>shifts[curve, ray] + RUN > 2 * RUN
    if worst:
        raise ValueError(f"shifts must be from -{RUN} to {RUN}")
    out = np.empty((shifts.shape[0], bins), np.float32)
    cdef float[:, ::1] scores = out
    cdef short[:, ::1] padded = np.zeros((rays, stride), np.int16)
    with nogil:
        for ray in range(rays):
            source, target = &edges[ray, 0], &padded[ray, RUN]
            for b in range(bins):
                target[b] = <short><int>clamp(source[b] * LEVELS + <float>0.5, LEVELS)
        for curve in range(shifts.shape[0]):
            for run in range((bins + RUN - 1) // RUN):
                start = run * RUN
                sum_rows(&padded[0, RUN + start], stride, &shifts[curve, 0], half, first)
                sum_rows(&padded[half, RUN + start], stride, &shifts[curve, half], half, second)
                score = &scores[curve, start]
                for b in range(min(RUN, bins - start)):
                    score[b] = sqrtf(<float>first[b] * second[b]) * (<float>1 / LEVELS)
    return out


def soft_peak(
    const float[:, ::1] scores, const float[:, ::1] offsets, float level, float reach, Py_ssize_t bin_reach
):
    """Return the mean (offset x, offset y, bin) of the scores' highest peak, or None if all are 0.

    Scores weigh their excess over `level` times the best, within `reach` of its offset and `bin_reach` of
    its bin. Unlike the best alone, this mean moves smoothly with the image.
    """
    cdef Py_ssize_t curve, b, best_curve = 0, best_bin = 0
    cdef float best = 0, excess, x = 0, y = 0, position = 0, total = 0
    if offsets.shape[0] != scores.shape[0] or offsets.shape[1] != 2 or bin_reach < 0:
        raise ValueError("there must be an offset (x, y) for each row of scores, and no negative reach")
    with nogil:
        for curve in range(scores.shape[0]):
            for b in range(scores.shape[1]):
                if scores[curve, b] > best:
                    best, best_curve, best_bin = scores[curve, b], curve, b
        for curve in range(scores.shape[0]):
            if fabsf(offsets[curve, 0] - offsets[best_curve, 0]) > reach:
                continue
            if fabsf(offsets[curve, 1] - offsets[best_curve, 1]) > reach:
                continue
            for b in range(max(best_bin - bin_reach, 0), min(best_bin + bin_reach + 1, scores.shape[1])):
                excess = clamp(scores[curve, b] - level * best, best)
                x += excess * offsets[curve, 0]
                y += excess * offsets[curve, 1]
                position += excess * b
                total += excess
    return (x / total, y / total, position / total) if total > 0 else None
