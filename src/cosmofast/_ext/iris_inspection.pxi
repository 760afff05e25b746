# What the checks of an eye rest on, read from its 240 x 240 grey crop: focus, gaze, and the lids.
# Lengths are in iris radii from the crop's middle, with y downwards.

from libc.math cimport M_PI, cos, fabs, fabsf, hypot, sin, sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from .simd cimport LANES, floats, vfloat

cdef enum:
    EYE = 240
    LID_SIDE = EYE // 4
    LID_PLACES = 32  # heights that are tried for each lid, and two more
    FOCUS_RAYS = 20
    FOCUS_BINS = 73
    FOCUS_REACH = 7  # bins to either side of the pupil's edge
    OVAL_BINS = 32
    OVAL_TERMS = 5

cdef double EYE_MIDDLE = (EYE - 1) / 2.0
cdef double EYE_RADIUS = EYE / 2.0 / 1.4  # of the iris, in the crop's pixels
cdef double BIN_STEP = 0.012
cdef float[BIN_STRIDE] FOCUS_RADII = [BIN_STEP * (i + 2) for i in range(BIN_STRIDE)]
cdef float[OVAL_BINS] OVAL_RADII = [0.55 + i / 32.0 for i in range(OVAL_BINS)]

cdef struct Tones:
    float pupil, iris, sclera
    float contrast  # what features are measured in

cdef struct Lid:  # y = height + tilt x + bend x x
    float height, tilt, bend

cdef struct Lids:
    Lid upper, lower


cdef Tones eye_tones(const Plane* crop) noexcept nogil:
    """The pupil's is below its glints. The others are from the sides, which the lids leave open."""
    cdef float[400] values
    cdef float[RAYS] ring
    cdef float[2] sides
    cdef Py_ssize_t side, k, i
    for i in range(400):
        values[i] = crop.data[(100 + i // 20 * 2) * crop.stride + 100 + i % 20 * 2]
    cdef float pupil = ranked(values, 400, 40)
    for side in range(2):
        for k in range(3):
            sample_ring(crop, Circle(EYE_MIDDLE, EYE_MIDDLE, EYE_RADIUS), 0.7 + 0.42 * side + 0.065 * k, ring)
            for i in range(10):
                values[20 * k + i], values[20 * k + 10 + i] = ring[14 + i], ring[49 - i]
        sides[side] = ranked(values, 60, 30)
    return Tones(
        pupil, sides[0], sides[1],
        max(0.8 * (sides[0] - pupil) + 0.25 * max(sides[1] - sides[0], 0), 0.2 * sides[0], 4),
    )


cdef double pupil_blur(const Plane* crop) noexcept nogil:
    """About a Gaussian's sigma; sharp is 0.01. The pupil's edge is sharp in life, so it shows the blur."""
    cdef float[FOCUS_RAYS][BIN_STRIDE] polar
    cdef float[10 * FOCUS_RAYS] values
    cdef float low, high, steepest, angle, radius = EYE_RADIUS
    cdef const float* near
    cdef Py_ssize_t ray, edge, i
    for ray in range(FOCUS_RAYS):
        angle = (-10 + ray * 200.0 / (FOCUS_RAYS - 1)) * M_PI / 180
        sample_along(
            crop, EYE_MIDDLE, EYE_MIDDLE, radius * cos(angle), FOCUS_RADII, radius * sin(angle), FOCUS_RADII,
            FOCUS_BINS, polar[ray],
        )
    for i in range(10 * FOCUS_RAYS):
        values[i] = polar[i // 10][i % 10 * 2]
    cdef float middle = ranked(values, 10 * FOCUS_RAYS, FOCUS_RAYS) / 2
    for i in range(4 * FOCUS_RAYS):
        values[i] = polar[i // 4][FOCUS_BINS - 12 + i % 4 * 3]
    middle += ranked(values, 4 * FOCUS_RAYS, 2 * FOCUS_RAYS) / 2
    for ray in range(FOCUS_RAYS):
        edge = FOCUS_BINS - FOCUS_REACH - 2  # glints lie inside the edge, so it is the last dark place
        while edge >= FOCUS_REACH and not polar[ray][edge] < middle:
            edge -= 1
        near = &polar[ray][(edge if edge >= FOCUS_REACH else FOCUS_BINS - FOCUS_REACH - 2) - FOCUS_REACH]
        low, high, steepest = near[0], near[0], 0
        for i in range(1, 2 * FOCUS_REACH + 2):
            low, high = min(low, near[i]), max(high, near[i])
            steepest = max(steepest, fabsf(near[i] - near[i - 1]))
        values[ray] = (high - low) / (steepest + <float>1e-3)
    cdef double sigma = ranked(values, FOCUS_RAYS, FOCUS_RAYS * 2 // 5) * BIN_STEP / sqrt(2 * M_PI)
    return sqrt(max(sigma * sigma - 0.45 * 0.45 / (EYE_RADIUS * EYE_RADIUS), 1e-4))  # less the crop's pixels


cdef double pupil_roundness(const Plane* crop, Circle pupil, Tones tones) noexcept nogil:
    """Its shorter axis over its longer, from a fit that heeds neither the top nor glints. Pixels, here."""
    cdef float[RAYS * BIN_STRIDE] polar
    cdef double[RAYS][OVAL_TERMS + 1] terms  # of 1 / radius ** 2, as for an ellipse, and its value
    cdef double[OVAL_TERMS][OVAL_TERMS + 1] system
    cdef double[RAYS] weights
    cdef double x, y, miss, edge, middle = tones.pupil + 0.4 * (tones.iris - tones.pupil)
    cdef double low = (tones.pupil + tones.iris) / 2, high = 1.6 * tones.iris - 0.6 * tones.pupil
    cdef const float* line
    cdef Py_ssize_t ray, b, i, k, fit
    sample_rays(crop, pupil, OVAL_RADII, OVAL_BINS, polar)
    for ray in range(RAYS):
        line, x, y, b = &polar[ray * BIN_STRIDE], RAY_X[ray], RAY_Y[ray], 0
        while b < OVAL_BINS - 4 and not (  # a step to the iris's tone, unlike a glint's or a lash's
            line[b] < middle <= min(line[b + 1], line[b + 2]) and low < line[b + 4] < high
            and low < line[min(b + 8, OVAL_BINS - 1)] < high and line[b + 2] < high
        ):
            b += 1
        weights[ray], edge = b < OVAL_BINS - 4 and y > -0.75 and high > 1.15 * low, 1
        if weights[ray]:
            edge = OVAL_RADII[b] + (middle - line[b]) / (line[b + 1] - line[b]) / 32
        terms[ray][:] = [1, x / edge, y / edge, x * x - y * y, 2 * x * y, 1 / (edge * edge)]
    for fit in range(5):
        memset(system, 0, sizeof(system))
        system[0][0] = system[0][OVAL_TERMS] = 0.01
        for i in range(1, OVAL_TERMS):  # where the edge shows too little, it stays round
            system[i][i] = 0.15
        for ray in range(RAYS):
            for i in range(OVAL_TERMS):
                for k in range(OVAL_TERMS + 1):
                    system[i][k] += weights[ray] * terms[ray][i] * terms[ray][k]
        for i in range(OVAL_TERMS):  # Gauss and Jordan
            for k in reversed(range(i, OVAL_TERMS + 1)):
                system[i][k] /= system[i][i]
            for b in range(OVAL_TERMS):
                for k in reversed(range(i, OVAL_TERMS + 1 if b != i else i)):
                    system[b][k] -= system[b][i] * system[i][k]
        for ray in range(RAYS):
            miss = terms[ray][OVAL_TERMS]
            for i in range(OVAL_TERMS):
                miss -= system[i][OVAL_TERMS] * terms[ray][i]
            miss *= 2 + 1.5 * fit
            weights[ray] = (weights[ray] > 0) / ((1 + miss * miss) * (1 + miss * miss))
    x, y = system[0][OVAL_TERMS], hypot(system[3][OVAL_TERMS], system[4][OVAL_TERMS])
    return sqrt(clamped((x - y) / (x + y), 0, 1))


cdef Lid fit_lid(const float* slopes, const float* counted, int side) noexcept nogil:
    """The parabola along which the brightness changes most. `side` is -1 for the upper lid, 1 for the lower.

    The arrays are (x, y), with LID_SIDE zeros around each column.
    """
    cdef double step = 4 / EYE_RADIUS, x, middle = (LID_SIDE - 1) / 2.0
    cdef Lid best = Lid(1.5 * side, 0, 0), lid
    cdef vfloat[8] sums, counts  # enough for the narrowest vectors
    cdef float[LID_PLACES] means
    cdef float score, best_score = 0.07
    cdef Py_ssize_t first = LID_SIDE // 2 - 2 if side > 0 else 0, bend, tilt, column, at, i
    for bend in range(4):
        for tilt in range(-2, 3):
            lid = Lid(0, 0.09 * tilt, -side * (0.04 + (0.07 if side > 0 else 0.1) * bend))
            for i in range(LID_PLACES // LANES):
                sums[i], counts[i] = floats(0), floats(8)  # a few pixels prove nothing
            for column in range(2, LID_SIDE - 2):
                x = column - middle
                at = (2 * column + 1) * LID_SIDE + first - 64
                at += <Py_ssize_t>(64.5 + (lid.tilt + lid.bend * x * step) * x)
                for i in range(LID_PLACES // LANES):
                    sums[i] = sums[i] + load(slopes + at + i * LANES)
                    counts[i] = counts[i] + load(counted + at + i * LANES)
            for i in range(LID_PLACES // LANES):
                store(&means[i * LANES], sums[i] / counts[i])
            for i in range(3, LID_SIDE // 2):
                lid.height = (first + i - middle) * step
                # Above, the lashes make a dark line, or else the skin is lighter than the eye.
                score = fabsf(means[i]) if side > 0 else (
                    fabsf(means[i]) + means[i] + fabsf(means[i - 2]) - means[i - 2]
                ) / 2
                if score > best_score and (0.35 if side > 0 else 0.12) < side * lid.height < 1.2:
                    best, best_score = lid, score
    return best


cdef Lids find_lids(const Plane* crop, Tones tones) noexcept nogil:
    cdef uint8_t[4 * LID_SIDE * LID_SIDE] pixels
    cdef float[(2 * LID_SIDE + 1) * LID_SIDE] slopes, counted
    cdef Plane small = halved(crop, pixels)
    cdef float dark = tones.pupil + 0.3 * (tones.iris - tones.pupil), distance, gain = 1 / tones.contrast
    cdef float middle = (LID_SIDE - 1) / 2.0, unit = 16 / (EYE_RADIUS * EYE_RADIUS), above, below
    cdef float[LID_SIDE] column
    cdef int32_t x, y, at
    small = halved(&small, pixels)
    memset(slopes, 0, sizeof(slopes))
    memset(counted, 0, sizeof(counted))
    for x in range(LID_SIDE):
        for y in range(LID_SIDE):
            column[y] = pixels[y * LID_SIDE + x]
        at = (2 * x + 1) * LID_SIDE
        for y in range(1, LID_SIDE - 1):
            distance = ((x - middle) * (x - middle) + (y - middle) * (y - middle)) * unit  # squared
            above, below = column[y - 1], column[y + 1]
            # Neither the pupil's edge nor the iris's is a lid.
            counted[at + y] = (distance > (<float>0.49 if min(above, below) < dark else <float>0.09)) & (
                (distance <= <float>0.81) | (distance >= <float>1.21)
            )
            slopes[at + y] = counted[at + y] * min(max((below - above) * gain, <float>-0.4), <float>0.4)
    return Lids(fit_lid(slopes, counted, -1), fit_lid(slopes, counted, 1))


cdef inline bint is_open(const Lids* lids, double x, double y, double margin) noexcept nogil:
    return (
        lids.upper.height + (lids.upper.tilt + lids.upper.bend * x) * x + 2 * margin
        < y < lids.lower.height + (lids.lower.tilt + lids.lower.bend * x) * x - margin
    )


cdef Plane eye_plane(const uint8_t[:, ::1] crop) except *:
    if crop is None or crop.shape[0] != EYE or crop.shape[1] != EYE:
        raise ValueError(f"expected a {<int>EYE} x {<int>EYE} grey crop")
    return plane_of(crop)


def inspect_eye(const uint8_t[:, ::1] crop, pupil, bounds):
    """The fields of `cosmofast._iris.quality.Sight`. The pupil and the picture's bounds are in iris radii."""
    cdef Plane plane = eye_plane(crop)
    cdef Circle given = as_circle(pupil)
    cdef double left = bounds[0], top = bounds[1], right = bounds[2], bottom = bounds[3]
    cdef double blur, roundness, x, y
    cdef int32_t framed = 0, shown = 0
    cdef Py_ssize_t i
    cdef Tones tones
    cdef Lids lids
    with nogil:
        leave_python()
        tones, blur = eye_tones(&plane), pupil_blur(&plane)
        given = Circle(
            EYE_MIDDLE + given.x * EYE_RADIUS, EYE_MIDDLE + given.y * EYE_RADIUS, given.r * EYE_RADIUS
        )
        roundness, lids = pupil_roundness(&plane, given, tones), find_lids(&plane, tones)
        for i in range(4 * RAYS):  # over the ring that a print covers
            x, y = RAY_X[i % RAYS] * (0.65 + 0.1 * (i // RAYS)), RAY_Y[i % RAYS] * (0.65 + 0.1 * (i // RAYS))
            if left <= x <= right and top <= y <= bottom:
                framed, shown = framed + 1, shown + is_open(&lids, x, y, 0)
        queue_for_python()
    return (
        blur, roundness, framed / (4.0 * RAYS), shown / (4.0 * RAYS),
        (lids.upper.height, lids.upper.tilt, lids.upper.bend),
        (lids.lower.height, lids.lower.tilt, lids.lower.bend),
    )
