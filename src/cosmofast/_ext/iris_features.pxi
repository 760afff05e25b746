# The default scheme's features of a 240 x 240 grey eye; `cosmofast._iris.features` says what they are.

from libc.math cimport INFINITY, M_PI, cos, fabsf, logf, sin, sqrtf
from libc.stdint cimport uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from .simd cimport LANES, floats, greater, lesser, magnitude, square_root, vfloat

cdef enum:
    SPOKES = 384
    SPOKE_STRIDE = SPOKES + 2 * WIDEST  # with a rim at each end, as the ring closes
    SPOKE_BINS = 80
    LIMBUS_BIN = 48
    SECTORS = 32
    RINGS = 10
    SCLERA_RING = 6  # the first beyond the iris
    RESPONSES = 5  # at each of three scales
    CELL_VALUES = WIDEST  # those, and the tone
    EDGE_VALUES = 10
    RANKS = 3
    EYE_VALUES = (RINGS * CELL_VALUES + EDGE_VALUES) * RANKS + 4

cdef double FIRST_BIN = 0.424
cdef float[SPOKES] SPOKE_X = [sin((spoke + 0.5) * 2 * M_PI / SPOKES) for spoke in range(SPOKES)]
cdef float[SPOKES] SPOKE_Y = [-cos((spoke + 0.5) * 2 * M_PI / SPOKES) for spoke in range(SPOKES)]

cdef struct Unwrapped:
    float polar[(SPOKE_BINS + 2) * SPOKE_STRIDE]  # bins outwards, between two rows of rim
    float profiles[SECTORS][SPOKE_BINS]
    float cells[RINGS + 1][SECTORS][CELL_VALUES]  # the last "ring" is of the iris's edge and a lens's rim
    float brightest[RINGS][SECTORS]


cdef inline float* spoke_row(Unwrapped* eye, Py_ssize_t row) noexcept nogil:
    return &eye.polar[(row + 1) * SPOKE_STRIDE + WIDEST]


cdef void close_rings(Unwrapped* eye, Py_ssize_t bins, Py_ssize_t spokes) noexcept nogil:
    cdef float* line
    cdef Py_ssize_t row
    for row in range(bins):
        line = spoke_row(eye, row) - 1
        line[0], line[spokes + 1] = line[spokes], line[1]
    memcpy(spoke_row(eye, -1) - 1, spoke_row(eye, 1) - 1, (spokes + 2) * sizeof(float))
    memcpy(spoke_row(eye, bins) - 1, spoke_row(eye, bins - 2) - 1, (spokes + 2) * sizeof(float))


cdef inline void add_responses(const float* at, vfloat* sums) noexcept nogil:
    """Curvature around the ring, along the ray and across both; that of a dot; and the Laplacian's power."""
    cdef vfloat[3] bends, smooth, turns
    cdef vfloat before, here, after
    cdef Py_ssize_t k
    for k in range(3):
        before, here = load(at + (k - 1) * SPOKE_STRIDE - 1), load(at + (k - 1) * SPOKE_STRIDE)
        after = load(at + (k - 1) * SPOKE_STRIDE + 1)
        bends[k], smooth[k] = before + after - here - here, before + after + here + here
        turns[k] = after - before
    cdef vfloat around = floats(0.25) * (bends[0] + bends[2] + bends[1] + bends[1])
    cdef vfloat outwards = floats(0.25) * (smooth[0] + smooth[2] - smooth[1] - smooth[1])
    cdef vfloat across = floats(0.25) * (turns[2] - turns[0])
    sums[0], sums[1] = sums[0] + magnitude(around), sums[1] + magnitude(outwards)
    sums[2] = sums[2] + magnitude(across)
    sums[3] = sums[3] + square_root(greater(around * outwards - across * across, floats(0)))
    sums[4] = sums[4] + (around + outwards) * (around + outwards)


cdef inline void fill_cells(Unwrapped* eye, Py_ssize_t scale) noexcept nogil:
    """Each cell's mean responses, from a polar image that has been halved `scale` times."""
    cdef Py_ssize_t spokes = SPOKES >> scale, height = SPOKE_BINS // RINGS >> scale, width = spokes // SECTORS
    cdef float[RESPONSES][SPOKES] columns
    cdef vfloat[RESPONSES] sums
    cdef Py_ssize_t ring, part, row, k, sector, i
    cdef float total
    close_rings(eye, SPOKE_BINS >> scale, spokes)
    for ring in range(RINGS):
        for part in range(spokes // LANES):
            for k in range(RESPONSES):
                sums[k] = floats(0)
            for row in range(ring * height, (ring + 1) * height):
                add_responses(spoke_row(eye, row) + part * LANES, sums)
            for k in range(RESPONSES):
                store(&columns[k][part * LANES], sums[k])
        for sector in range(SECTORS):
            for k in range(RESPONSES):
                total = 0
                for i in range(width):
                    total += columns[k][sector * width + i]
                eye.cells[ring][sector][scale * RESPONSES + k] = total / (height * width)
    for row in range(SPOKE_BINS >> (scale + 1)):
        for i in range(spokes):
            columns[0][i] = spoke_row(eye, 2 * row)[i] + spoke_row(eye, 2 * row + 1)[i]
        for i in range(spokes // 2):
            spoke_row(eye, row)[i] = <float>0.25 * (columns[0][2 * i] + columns[0][2 * i + 1])


cdef void fill_profiles(Unwrapped* eye) noexcept nogil:
    cdef Py_ssize_t width = SPOKES // SECTORS, height = SPOKE_BINS // RINGS, ring, row, sector, i
    cdef float[SPOKES] peaks
    cdef float total
    for ring in range(RINGS):
        memcpy(peaks, spoke_row(eye, ring * height), sizeof(peaks))
        for sector in range(SECTORS):
            eye.cells[ring][sector][CELL_VALUES - 1] = eye.brightest[ring][sector] = 0
        for row in range(ring * height, (ring + 1) * height):
            for i in range(SPOKES // LANES):
                store(
                    &peaks[i * LANES], greater(load(&peaks[i * LANES]), load(spoke_row(eye, row) + i * LANES))
                )
            for sector in range(SECTORS):
                total = 0
                for i in range(width):
                    total += spoke_row(eye, row)[sector * width + i]
                eye.profiles[sector][row] = total / width
                eye.cells[ring][sector][CELL_VALUES - 1] += total / (width * height)
        for i in range(SPOKES):
            eye.brightest[ring][i // width] = max(eye.brightest[ring][i // width], peaks[i])


cdef void describe_edge(const float* profile, float clutter, float* out) noexcept nogil:
    """Of one sector: how the iris ends, which a print does abruptly, and any line on the sclera beyond."""
    cdef float[SPOKE_BINS] slopes
    cdef float change = 0, inside = 0, fall = 0, bend, dark_line = 0, light_line = 0, lines = 0
    cdef Py_ssize_t edge = LIMBUS_BIN, b
    for b in range(2, SPOKE_BINS - 2):
        slopes[b] = (profile[b + 2] - profile[b - 2] + 2 * (profile[b + 1] - profile[b - 1])) / 8
    for b in range(LIMBUS_BIN - 9, LIMBUS_BIN + 9):
        edge = b if slopes[b] > slopes[edge] else edge
    for b in range(edge - 9, edge + 10):
        change += fabsf(slopes[b])
    for b in range(edge - 16, edge - 2):
        inside, fall = inside + slopes[b], min(fall, slopes[b])
    for b in range(LIMBUS_BIN + 9, SPOKE_BINS - 3):
        bend = slopes[b + 1] - slopes[b - 1]
        dark_line, light_line, lines = max(dark_line, bend), max(light_line, -bend), lines + fabsf(bend) / 20
    cdef float peak = max(slopes[edge], 0)
    out[0], out[1], out[2] = peak, -fall, dark_line
    out[3], out[4] = light_line, lines
    out[5], out[6] = peak / (change + <float>0.05), dark_line / (clutter + <float>0.003) / 20
    out[7] = (peak - slopes[edge - 4]) / (change + <float>0.05)
    out[8] = (peak - slopes[edge + 4]) / (change + <float>0.05)
    out[9] = min(max(inside, -1), 1)


cdef void pool_by_rank(float* cells, const uint8_t* shown, float* out) noexcept nogil:
    """(SECTORS, CELL_VALUES) to a low, a middling and a high one of each value: (RANKS, CELL_VALUES)."""
    cdef Py_ssize_t count = 0, sector, part, i, k
    cdef vfloat[SECTORS] values
    cdef vfloat value
    for sector in range(SECTORS):
        count += shown[sector]
    for part in range(CELL_VALUES // LANES):
        k = 0
        for sector in range(SECTORS):
            if (count >= 4 and shown[sector]) or (count < 4 and 7 <= sector < 25):
                value = load(cells + sector * CELL_VALUES + part * LANES)
                for i in range(k):
                    values[i], value = lesser(values[i], value), greater(values[i], value)
                values[k], k = value, k + 1
        for i in range(RANKS):
            store(out + i * CELL_VALUES + part * LANES, values[k * (2 + 3 * i) // 10])


cdef void write_eye(const Plane* crop, Unwrapped* eye, float* out) noexcept nogil:
    cdef Tones tones = eye_tones(crop)
    cdef Lids lids = find_lids(crop, tones)
    cdef uint8_t[RINGS][SECTORS] shown
    cdef float[RANKS * CELL_VALUES] pooled
    cdef float radius, gain = 1 / tones.contrast, value, pupil = 0
    cdef float dark = 0.35 * (tones.iris - tones.pupil) * gain, iris = (tones.iris - tones.pupil) * gain
    cdef Py_ssize_t height = SPOKE_BINS // RINGS, row, ring, sector, edge, spoke, i, k
    for row in range(SPOKE_BINS):
        radius = EYE_RADIUS * (FIRST_BIN + BIN_STEP * row)
        sample_along(
            crop, EYE_MIDDLE, EYE_MIDDLE, radius, SPOKE_X, radius, SPOKE_Y, SPOKES, spoke_row(eye, row)
        )
        for i in range(SPOKES):
            spoke_row(eye, row)[i] = (spoke_row(eye, row)[i] - tones.pupil) * gain
    fill_profiles(eye)
    fill_cells(eye, 0)
    fill_cells(eye, 1)
    fill_cells(eye, 2)
    memset(eye.cells[RINGS], 0, sizeof(eye.cells[RINGS]))
    for sector in range(SECTORS):
        describe_edge(eye.profiles[sector], eye.cells[RINGS - 2][sector][0], eye.cells[RINGS][sector])
        edge, spoke = 0, (2 * sector + 1) * SPOKES // (2 * SECTORS)
        while edge < 3 * height and eye.profiles[sector][edge] < dark:
            edge += 1
        pupil += edge * (8 <= sector < 24)
        for ring in range(RINGS):
            radius = FIRST_BIN + BIN_STEP * (ring + 0.5) * height
            shown[ring][sector] = (
                is_open(&lids, radius * SPOKE_X[spoke], radius * SPOKE_Y[spoke], 0.08)
                and (not edge or ring * height > edge + 3)  # beyond the pupil
                and (ring >= SCLERA_RING - 1 or eye.brightest[ring][sector] < iris + 1.5)  # and no glint
            )
    for ring in range(RINGS):
        pool_by_rank(eye.cells[ring][0], shown[ring], pooled)
        for i in range(RANKS * CELL_VALUES):
            k, value = i % CELL_VALUES, pooled[i]
            if k == CELL_VALUES - 1:
                out[i] = min(value - iris, 3)
            else:
                out[i] = logf((sqrtf(value) if k % RESPONSES == RESPONSES - 1 else value) + <float>0.003)
        out += RANKS * CELL_VALUES
    pool_by_rank(eye.cells[RINGS][0], shown[SCLERA_RING + 1], pooled)
    for i in range(RANKS):
        for k in range(EDGE_VALUES):
            value = pooled[i * CELL_VALUES + k]
            out[i * EDGE_VALUES + k] = logf(value + <float>0.003) if k < 7 else 4 * value
    out += RANKS * EDGE_VALUES
    out[0], out[1] = logf(pupil_blur(crop) / 0.01), pupil / (16 * 3 * height)
    out[2], out[3] = min(iris, 2), min((tones.sclera - tones.iris) * gain, 4)


def describe_eye(const uint8_t[:, ::1] crop, float[::1] out not None):
    cdef Plane plane = eye_plane(crop)
    if out.shape[0] != EYE_VALUES:
        raise ValueError("there is no room for the features")
    cdef Unwrapped* eye = <Unwrapped*>malloc(sizeof(Unwrapped))
    if eye == NULL:
        raise MemoryError
    with nogil:
        leave_python()
        write_eye(&plane, eye, &out[0])
        free(eye)
        queue_for_python()
