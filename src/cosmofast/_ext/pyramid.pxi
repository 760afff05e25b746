# A frame at ever smaller sizes, each as histograms of edge directions in cells of 4 x 4 pixels.
#
# A row keeps each cell's first pixels together, then its second ones, and so on. So the lanes of a vector
# are neighbouring cells, and pooling needs no shuffles.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from .simd cimport LANES, floats, fused_multiply_add, square_root, vfloat

cdef extern from * nogil:
    void __builtin_prefetch(const void* address)

cdef enum:
    CELL = 4
    WINDOW = 6  # cells across what the finder looks at
    OVERHANG = 2  # cells by which that may lie outside the frame
    LEAST_CELLS = 3

cdef float CELL_NOISE = 24  # keeps a flat wall from being amplified into a pattern

cdef struct Level:
    Py_ssize_t rows, columns  # of cells
    double across, down  # frame pixels for each of its own
    float* pixels  # with a repeated rim: (CELL * rows + 2, CELL, phase_stride)
    Py_ssize_t phase_stride
    float* cells  # (DIRECTIONS, plane), in which rows are `stride` apart; zero outside the frame
    Py_ssize_t stride, plane

cdef struct Pyramid:
    Level level
    void* memory
    float* spare  # for the next level's pixels
    float* line
    float* shares
    int32_t* places


cdef void shape_level(Level* level, double height, double width, double reduction) noexcept nogil:
    level.rows = <Py_ssize_t>(height / reduction / CELL + 0.5)
    level.columns = <Py_ssize_t>(width / reduction / CELL + 0.5)
    level.down, level.across = height / max(CELL * level.rows, 1), width / max(CELL * level.columns, 1)
    level.phase_stride = level.columns + 2
    level.stride = level.columns + OVERHANG  # neighbouring rows share their zeros
    level.plane = round_up((level.rows + 2 * OVERHANG + 1) * level.stride + 2 * WIDEST, WIDEST)


cdef inline Py_ssize_t row_length(const Level* level) noexcept nogil:
    return CELL * level.phase_stride


cdef inline Py_ssize_t column_at(const Level* level, Py_ssize_t place) noexcept nogil:
    """The column of pixels that this place in a row holds."""
    cdef Py_ssize_t column = CELL * (place % level.phase_stride - 1) + place // level.phase_stride
    return min(max(column, 0), CELL * level.columns - 1)


cdef inline Py_ssize_t place_of(const Level* level, Py_ssize_t column) noexcept nogil:
    return column % CELL * level.phase_stride + column // CELL + 1


cdef int start_pyramid(const Image* image, double reduction, int turns, Pyramid* pyramid) except -1 nogil:
    """Read four pixels of green, or of luma, for each of the first level's. Returns whether it has any.

    The level shows the frame turned anticlockwise by `turns` quarters. Free the memory.
    """
    cdef Py_ssize_t height = image.height, width = image.width, down = image.stride, across = image.step
    cdef const uint8_t* origin = image.data + (image.step > 2)
    cdef Py_ssize_t _turn, i, row
    for _turn in range(turns):
        origin += (width - 1) * across
        height, width, down, across = width, height, -across, down
    cdef Level* level = &pyramid.level
    shape_level(level, height, width, reduction)
    pyramid.memory = NULL
    if min(level.rows, level.columns) < LEAST_CELLS:
        return False

    cdef Py_ssize_t length = row_length(level), area = (CELL * level.rows + 2) * length + WIDEST
    cdef Py_ssize_t spare = (CELL * level.rows * 3 // 4 + 6) * (length * 3 // 4 + 16) + WIDEST  # the second's
    pyramid.memory = malloc(sizeof(float) * (area + spare + (DIRECTIONS + 2) * level.plane + 4 * length))
    if pyramid.memory == NULL:
        raise MemoryError
    level.pixels = <float*>pyramid.memory
    pyramid.spare, level.cells = level.pixels + area, level.pixels + area + spare
    pyramid.line = level.cells + (DIRECTIONS + 2) * level.plane
    pyramid.shares, pyramid.places = pyramid.line + length, <int32_t*>(pyramid.line + 2 * length)

    cdef int32_t* places = pyramid.places
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    cdef const uint8_t* next_upper
    cdef const uint8_t* next_lower
    cdef Py_ssize_t pace = width * across // length
    cdef float* out
    cdef double middle
    for i in range(length):
        middle = column_at(level, i) + 0.5
        places[2 * i] = <int32_t>(<Py_ssize_t>((middle - 0.25) * level.across) * across)
        places[2 * i + 1] = <int32_t>(<Py_ssize_t>((middle + 0.25) * level.across) * across)
    for row in range(CELL * level.rows + 2):
        middle, out = min(max(row, 1), CELL * level.rows) - 0.5, level.pixels + row * length
        upper = origin + <Py_ssize_t>((middle - 0.25) * level.down) * down
        lower = origin + <Py_ssize_t>((middle + 0.25) * level.down) * down
        # The processor would not guess the next two rows.
        middle = min(middle + 1, CELL * level.rows - 0.5)
        next_upper = origin + <Py_ssize_t>((middle - 0.25) * level.down) * down
        next_lower = origin + <Py_ssize_t>((middle + 0.25) * level.down) * down
        for i in range(length):
            if i % 2 == 0:
                __builtin_prefetch(next_upper + i * pace)
                __builtin_prefetch(next_lower + i * pace)
            (<int32_t*>pyramid.line)[i] = (
                upper[places[2 * i]] + upper[places[2 * i + 1]]
                + lower[places[2 * i]] + lower[places[2 * i + 1]]
            )
        for i in range(length):
            out[i] = (<int32_t*>pyramid.line)[i] * <float>0.25
    memset(level.pixels + area - WIDEST, 0, WIDEST * sizeof(float))
    return True


cdef bint shrink(Pyramid* pyramid, double reduction) noexcept nogil:
    """Go on to the level at this reduction, about root two times the last. False if it would be too small."""
    cdef Level old = pyramid.level
    cdef Level* level = &pyramid.level
    shape_level(level, CELL * old.rows * old.down, CELL * old.columns * old.across, reduction)
    if min(level.rows, level.columns) < LEAST_CELLS:
        return False
    level.pixels, pyramid.spare = pyramid.spare, old.pixels
    cdef Py_ssize_t length = row_length(level), old_length = row_length(&old), i, row, first
    cdef int32_t* places = pyramid.places
    cdef float* line = pyramid.line
    cdef float* out
    cdef const float* upper
    cdef double position
    cdef float share
    for i in range(length):
        position = max((column_at(level, i) + 0.5) * level.across / old.across - 0.5, 0)
        first = min(<Py_ssize_t>position, CELL * old.columns - 1)
        places[2 * i], places[2 * i + 1] = place_of(&old, first), place_of(&old, first + 1)
        pyramid.shares[i] = position - first
    for row in range(CELL * level.rows + 2):
        position = (min(max(row, 1), CELL * level.rows) - 0.5) * level.down / old.down + 0.5
        first = min(<Py_ssize_t>position, CELL * old.rows)
        upper, share, out = old.pixels + first * old_length, position - first, level.pixels + row * length
        for i in range(old_length):
            line[i] = upper[i] + share * (upper[old_length + i] - upper[i])
        for i in range(length):
            out[i] = line[places[2 * i]] + pyramid.shares[i] * (line[places[2 * i + 1]] - line[places[2 * i]])
    memset(level.pixels + (CELL * level.rows + 2) * length, 0, WIDEST * sizeof(float))
    return True


cdef void find_cells(const Level* level) noexcept nogil:
    """Each histogram is divided by the energy around it, which removes exposure and contrast."""
    cdef Py_ssize_t phase = level.phase_stride, length = row_length(level), stride = level.stride
    cdef Py_ssize_t plane = level.plane, row, part, y, x, k, i
    cdef float* energy = level.cells + DIRECTIONS * plane
    cdef float* banded = energy + plane
    cdef float* out
    cdef const float* pixel
    cdef vfloat[DIRECTIONS] sums, split
    cdef vfloat total, left, right
    memset(level.cells, 0, (DIRECTIONS + 2) * plane * sizeof(float))
    for row in range(level.rows):
        out = level.cells + (row + OVERHANG) * stride + OVERHANG
        for part in range(parts(level.columns, LANES)):
            for k in range(DIRECTIONS):
                sums[k] = floats(0)
            for y in range(CELL):
                for x in range(CELL):
                    pixel = level.pixels + (CELL * row + y + 1) * length + x * phase + 1 + part * LANES
                    left = load(pixel - phase if x else pixel + (CELL - 1) * phase - 1)
                    right = load(pixel + phase if x < CELL - 1 else pixel - (CELL - 1) * phase + 1)
                    split_gradient(right - left, load(pixel + length) - load(pixel - length), split)
                    for k in range(DIRECTIONS):
                        sums[k] = sums[k] + split[k]
            total = floats(0)
            for k in range(DIRECTIONS):
                store(out + k * plane + part * LANES, sums[k])
                total = total + sums[k]
            store(out + DIRECTIONS * plane + part * LANES, total)
        for k in range(DIRECTIONS + 1):  # what the last vector overshot
            store(out + k * plane + level.columns, floats(0))

    cdef Py_ssize_t start = OVERHANG * stride, count = level.rows * stride + OVERHANG
    for i in range(start - 1, start + count + 1):
        banded[i] = energy[i - stride] + energy[i] + energy[i + stride]
    for part in range(parts(count, LANES)):
        i = start + part * LANES
        total = load(banded + i - 1) + load(banded + i) + load(banded + i + 1)
        total = fused_multiply_add(total, floats(1.0 / 9), load(energy + i))
        total = floats(2) / (total + floats(CELL_NOISE))
        for k in range(DIRECTIONS):
            store(level.cells + k * plane + i, square_root(load(level.cells + k * plane + i) * total))


def pyramid_cells(Frame frame not None, double reduction, int count):
    """Up to `count` levels, for training: (flat cells, rows, row stride, plane size, across, down)."""
    cdef Pyramid pyramid
    cdef Level* level = &pyramid.level
    levels = []
    if not reduction >= 0.25:
        raise ValueError("the reduction must be at least a quarter")
    try:
        more = start_pyramid(&frame.image, reduction, 0, &pyramid)
        while more and len(levels) < count:
            find_cells(level)
            cells = (<char*>level.cells)[:DIRECTIONS * level.plane * sizeof(float)]
            levels.append((cells, level.rows, level.stride, level.plane, level.across, level.down))
            reduction *= sqrt(2)
            more = shrink(&pyramid, reduction)
    finally:
        free(pyramid.memory)
    return levels
