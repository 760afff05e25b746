# Fitting a circle to edges, by Daugman's integro-differential search on rays sampled evenly in log radius.
# There an off-centre circle is the same wavy line at every size, so one table of shifts serves all radii.

from libc.math cimport exp, fabsf, log, nearbyint, sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from .simd cimport (
    LANES, floats, greater, lesser, smaller, square_root, to_floats, to_ints, uints, vfloat, vshort, vuint
)

cdef enum:
    RAYS = 64
    MAX_BINS = 96
    BIN_STRIDE = MAX_BINS + WIDEST
    MAX_CENTRES = 256
    NEAR_BINS = 25
    BIN_RUN = 32  # bins summed at once, and the farthest shift
    EDGE_STRIDE = MAX_BINS + 2 * BIN_RUN
    EDGE_LEVELS = 511  # half of RAYS times this still fits in 16 bits
    RING_BINS = 19

cdef struct Circle:
    double x, y, r

cdef struct Plane:  # grey, at least 2 x 2, with pixels that lie `factor` of the frame's apart
    const uint8_t* data
    Py_ssize_t height, width, stride, factor

cdef struct Fan:  # the circles that one search tries; see `cosmofast._iris.circles`
    const float* samples  # radii over the guess's: `bins` of them, and two more at each end
    const float* offsets  # (centres, 2)
    const int32_t* shifts  # (centres, RAYS)
    const float* priors  # (centres, bins)
    const float* weights  # of the rays
    Py_ssize_t bins, centres
    double low, step
    float slant_penalty

cdef float[RAYS] RAY_X = [cos((ray + 0.5) * (4 * M_PI_2 / RAYS) - M_PI_2) for ray in range(RAYS)]
cdef float[RAYS] RAY_Y = [sin((ray + 0.5) * (4 * M_PI_2 / RAYS) - M_PI_2) for ray in range(RAYS)]
cdef float[2 * WIDEST] RING = [exp(0.04 * (i - RING_BINS // 2)) for i in range(2 * WIDEST)]


cdef inline void sample_along(
    const Plane* plane, float x, float y, float across, const float* xs, float down, const float* ys,
    Py_ssize_t count, float* out,
) noexcept nogil:
    """Bilinear samples at (x + across * xs, y + down * ys), in whole vectors. The border repeats."""
    cdef int32_t[WIDEST] offsets
    cdef uint16_t[WIDEST] upper_pairs, lower_pairs
    cdef int32_t[WIDEST] uppers, lowers
    cdef vfloat u, v, upper, lower
    cdef vuint left, top, pairs
    cdef Py_ssize_t part, lane
    for part in range(parts(count, LANES)):
        u = floats(x) + floats(across) * load(xs + part * LANES)
        v = floats(y) + floats(down) * load(ys + part * LANES)
        u = lesser(greater(u, floats(0)), floats(plane.width - 1))
        v = lesser(greater(v, floats(0)), floats(plane.height - 1))
        left, top = smaller(to_ints(u), uints(plane.width - 2)), smaller(to_ints(v), uints(plane.height - 2))
        (<vuint*>offsets)[0] = top * uints(plane.stride) + left
        for lane in range(LANES):
            memcpy(&upper_pairs[lane], plane.data + offsets[lane], 2)
            memcpy(&lower_pairs[lane], plane.data + offsets[lane] + plane.stride, 2)
        for lane in range(LANES):
            uppers[lane], lowers[lane] = upper_pairs[lane], lower_pairs[lane]
        u, v, pairs = u - to_floats(left), v - to_floats(top), (<vuint*>uppers)[0]
        upper = to_floats(pairs & uints(255)) + u * (to_floats(pairs >> 8) - to_floats(pairs & uints(255)))
        pairs = (<vuint*>lowers)[0]
        lower = to_floats(pairs & uints(255)) + u * (to_floats(pairs >> 8) - to_floats(pairs & uints(255)))
        store(out + part * LANES, upper + v * (lower - upper))


cdef inline Circle on_plane(const Plane* plane, Circle circle) noexcept nogil:
    cdef double corner = (plane.factor - 1) / 2.0, factor = plane.factor
    return Circle((circle.x - corner) / factor, (circle.y - corner) / factor, circle.r / factor)


cdef void sample_rays(
    const Plane* plane, Circle circle, const float* radii, Py_ssize_t count, float* out
) noexcept nogil:
    """(RAYS, BIN_STRIDE), clockwise from the top. The radii are multiples of the circle's."""
    cdef Circle at = on_plane(plane, circle)
    cdef float r = at.r
    cdef Py_ssize_t ray
    for ray in range(RAYS):
        sample_along(
            plane, at.x, at.y, r * RAY_X[ray], radii, r * RAY_Y[ray], radii, count, out + ray * BIN_STRIDE
        )


cdef void sample_ring(const Plane* plane, Circle circle, double ratio, float* out) noexcept nogil:
    cdef Circle at = on_plane(plane, circle)
    sample_along(plane, at.x, at.y, at.r * ratio, RAY_X, at.r * ratio, RAY_Y, RAYS, out)


cdef inline void differentiate(
    const float* polar, Py_ssize_t ray, Py_ssize_t bins, float* outwards, float* around
) noexcept nogil:
    """Sobel differences at `bins` places from the third on, with extra smoothing along the ray."""
    cdef float[BIN_STRIDE + WIDEST] sums, turns
    cdef const float* before = polar + (ray + RAYS - 1) % RAYS * BIN_STRIDE
    cdef const float* here = polar + ray * BIN_STRIDE
    cdef const float* after = polar + (ray + 1) % RAYS * BIN_STRIDE
    cdef Py_ssize_t i, b
    for i in range(parts(bins + 4, LANES)):
        b = i * LANES
        store(&sums[b], load(before + b) + load(after + b) + floats(2) * load(here + b))
        store(&turns[b], load(after + b) - load(before + b))
    store(&sums[round_up(bins + 4, LANES)], floats(0))
    store(&turns[round_up(bins + 4, LANES)], floats(0))
    for i in range(parts(bins, LANES)):
        b = i * LANES
        store(outwards + b, floats(1.0 / 16) * (
            load(&sums[b + 4]) - load(&sums[b]) + floats(2) * (load(&sums[b + 3]) - load(&sums[b + 1]))
        ))
        store(around + b, floats(0.25) * magnitude(
            load(&turns[b + 1]) + load(&turns[b + 3]) + floats(2) * load(&turns[b + 2])
        ))


cdef void outward_edges(const Fan* fan, const float* polar, Py_ssize_t bins, int16_t* out) noexcept nogil:
    """A strength is a fourth root: how much of a circle is there then matters more than its contrast."""
    cdef float[BIN_STRIDE] outwards, around
    cdef vfloat rise
    cdef Py_ssize_t ray, i
    memset(out, 0, RAYS * EDGE_STRIDE * sizeof(int16_t))
    for ray in range(RAYS):
        differentiate(polar, ray, bins, outwards, around)
        for i in range(parts(bins, LANES)):
            rise = load(&outwards[i * LANES]) - floats(fan.slant_penalty) * load(&around[i * LANES])
            rise = square_root(square_root(greater(rise * floats(1.0 / 255), floats(0))))
            store(&outwards[i * LANES], floats(fan.weights[ray]) * rise * floats(EDGE_LEVELS) + floats(0.5))
        for i in range(bins):
            out[ray * EDGE_STRIDE + BIN_RUN + i] = <int16_t><int32_t>outwards[i]


cdef inline void sum_rows(const int16_t* rows, const int32_t* shifts, int16_t* totals) noexcept nogil:
    """Add up BIN_RUN bins of half of the rays, each shifted."""
    cdef vshort[4] sums
    cdef Py_ssize_t ray, k
    for k in range(BIN_RUN // 2 // LANES):
        sums[k] = (<const vshort*>(rows + shifts[0]))[k]
    for ray in range(1, RAYS // 2):
        for k in range(BIN_RUN // 2 // LANES):
            sums[k] = sums[k] + (<const vshort*>(rows + ray * EDGE_STRIDE + shifts[ray]))[k]
    for k in range(BIN_RUN // 2 // LANES):
        (<vshort*>totals)[k] = sums[k]


cdef struct Tries:  # the working memory of a search
    float polar[RAYS * BIN_STRIDE]
    int16_t edges[RAYS * EDGE_STRIDE + BIN_RUN]
    float scores[MAX_CENTRES][MAX_BINS]


cdef bint fit_circle(
    const Fan* fan, const Plane* plane, Circle guess, double near, double limit, Tries* tries, Circle* found
) noexcept nogil:
    """The circle with most edge on both sides, under a radius of `limit`, and `near` one unless that is 0.

    It is the mean of the best peak, which unlike the best alone moves smoothly with the image.
    """
    cdef Py_ssize_t first = 0, bins = fan.bins, stop, centre, run, b, best_centre = 0, best_bin = 0
    cdef int16_t[BIN_RUN] right, left
    cdef int32_t peak, best_bits = 0  # scores order as their bits do
    cdef float best, excess, x = 0, y = 0, position = 0, total = 0, reach = 5.5 * fan.step
    cdef float* score
    cdef const float* prior
    cdef const int16_t* edges
    if near:
        first = <Py_ssize_t>clamped(
            nearbyint(log(near / guess.r / fan.low) / fan.step) - NEAR_BINS // 2, 0, bins - NEAR_BINS
        )
        bins = NEAR_BINS
    sample_rays(plane, guess, fan.samples + first, bins + 4, tries.polar)
    outward_edges(fan, tries.polar, bins, tries.edges)
    stop = bins
    while stop and fan.samples[first + stop + 1] * guess.r >= limit:
        stop -= 1
    for centre in range(fan.centres):
        for run in range(parts(stop, BIN_RUN)):
            edges, score = &tries.edges[(run + 1) * BIN_RUN], &tries.scores[centre][run * BIN_RUN]
            sum_rows(edges, fan.shifts + centre * RAYS, right)
            sum_rows(edges + RAYS // 2 * EDGE_STRIDE, fan.shifts + centre * RAYS + RAYS // 2, left)
            for b in range(BIN_RUN):
                score[b] = sqrtf(<float>right[b] * left[b])
        score, prior, peak = tries.scores[centre], fan.priors + centre * fan.bins + first, 0
        for b in range(stop):
            score[b] *= prior[b]
            peak = max(peak, float_bits(score[b]))
        if peak > best_bits:
            best_bits, best_centre = peak, centre
    if not best_bits:
        return False
    while float_bits(tries.scores[best_centre][best_bin]) != best_bits:
        best_bin += 1
    best = tries.scores[best_centre][best_bin]
    for centre in range(fan.centres):
        if max(
            fabsf(fan.offsets[2 * centre] - fan.offsets[2 * best_centre]),
            fabsf(fan.offsets[2 * centre + 1] - fan.offsets[2 * best_centre + 1]),
        ) <= reach:
            for b in range(max(best_bin - 3, 0), min(best_bin + 4, stop)):
                excess = max(tries.scores[centre][b] - <float>0.87 * best, 0)
                x, y = x + excess * fan.offsets[2 * centre], y + excess * fan.offsets[2 * centre + 1]
                position, total = position + excess * b, total + excess
    found.r = guess.r * fan.low * exp(fan.step * (first + position / total))
    found.x, found.y = guess.x + x / total * found.r, guess.y + y / total * found.r
    return True


cdef (double, double) ring_evidence(
    const Plane* plane, Circle circle, const float* weights, float noise, Tries* tries
) noexcept nogil:
    """Two weighted sums over the rays, which say whether an edge follows the circle.

    Sharpness: how far the brightening there exceeds that further in, over the ray's steepest change.
    Roundness: the share of the change there that points outwards. Changes below `noise` count for little.
    """
    cdef Py_ssize_t bins = RING_BINS - 4, middle = bins // 2, ray, b
    cdef float[BIN_STRIDE] outwards, changes
    cdef float rise, change, inside, steepest, sharpness = 0, roundness = 0
    sample_rays(plane, circle, RING, RING_BINS, tries.polar)
    for ray in range(RAYS):
        differentiate(tries.polar, ray, bins, outwards, changes)
        for b in range(WIDEST):
            changes[b] = sqrtf(outwards[b] * outwards[b] + changes[b] * changes[b])
        steepest = 0
        for b in range(bins):
            steepest = max(steepest, changes[b])
        rise = (outwards[middle - 1] + outwards[middle] + outwards[middle + 1]) / 3
        change = (changes[middle - 1] + changes[middle] + changes[middle + 1]) / 3
        inside = (fabsf(outwards[0]) + fabsf(outwards[1])) / 2
        sharpness += weights[ray] * clamped((rise - inside) / (steepest + noise), 0, 1)
        roundness += weights[ray] * rise / (change + noise)
    return sharpness, roundness


cdef class CircleSearch:
    cdef Fan fan
    cdef tuple arrays

    def __init__(
        self, const float[::1] samples not None, const float[:, ::1] offsets not None,
        const int32_t[:, ::1] shifts not None, const float[:, ::1] priors not None,
        const float[::1] weights not None, double low, double step, float slant_penalty,
    ):
        cdef Py_ssize_t centres = priors.shape[0], bins = priors.shape[1]
        if not (
            0 < centres == offsets.shape[0] == shifts.shape[0] <= MAX_CENTRES and offsets.shape[1] == 2
            and NEAR_BINS <= bins <= MAX_BINS - 4 and samples.shape[0] >= bins + 4 + WIDEST
            and shifts.shape[1] == weights.shape[0] == RAYS
            and all(abs(shift) <= BIN_RUN for row in shifts for shift in row)
        ):
            raise ValueError("the tables of a search do not fit together")
        self.arrays = samples, offsets, shifts, priors, weights
        self.fan = Fan(
            &samples[0], &offsets[0, 0], &shifts[0, 0], &priors[0, 0], &weights[0], bins, centres, low, step,
            slant_penalty,
        )


cdef Plane plane_of(const uint8_t[:, ::1] grey) except *:
    if grey is None or min(grey.shape[0], grey.shape[1]) < 2 or grey.shape[0] * abs(grey.strides[0]) >= 2**31:
        raise ValueError("the image must be at least 2 x 2, and under 2 GiB")
    return Plane(&grey[0, 0], grey.shape[0], grey.shape[1], grey.strides[0], 1)


def unwrap(
    const uint8_t[:, ::1] grey, float x, float y, float scale, const float[:, ::1] directions not None,
    const float[::1] radii not None, float[:, ::1] out not None,
):
    """Fill (rays, radii) with bilinear samples at (x, y) + scale * radius * direction."""
    cdef Plane plane = plane_of(grey)
    cdef Py_ssize_t bins = radii.shape[0], ray
    cdef float[BIN_STRIDE] padded, line
    if not (
        0 < bins == out.shape[1] <= MAX_BINS and (directions.shape[0], directions.shape[1]) == (len(out), 2)
    ):
        raise ValueError(f"there must be 1 to {<int>MAX_BINS} radii, and room for each on each ray")
    memset(padded, 0, sizeof(padded))
    memcpy(padded, &radii[0], bins * sizeof(float))
    for ray in range(out.shape[0]):
        sample_along(
            &plane, x, y, scale * directions[ray, 0], padded, scale * directions[ray, 1], padded, bins, line
        )
        memcpy(&out[ray, 0], line, bins * sizeof(float))
