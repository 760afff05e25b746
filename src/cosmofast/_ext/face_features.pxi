# The default scheme's features of a 96 x 96 face; `cosmofast._face.features` says what they are.

from libc.math cimport hypot, logf, sqrtf
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from .simd cimport (
    LANES, as_floats, bits_of, floats, greater, magnitude, square_root, to_floats, to_ints, uints, vfloat
)

cdef enum:
    FACE = 96
    HALF = FACE // 2
    # Blocks of 8 x 8 pixels, 4 apart, over the rows from 8 and the columns from 4.
    BLOCK_ROWS = 20
    BLOCK_COLUMNS = 21
    BLOCK_STRIDE = 24
    BLOCK_AREA = BLOCK_ROWS * BLOCK_STRIDE
    GREY_FACE_VALUES = 1636
    COLOUR_FACE_VALUES = 2988

cdef struct FacePlanes:
    float full[3][FACE * FACE]  # light, red against green, and yellow against blue
    float half[3][HALF * HALF]
    float blocks[3][3][BLOCK_AREA]  # by plane, then mean, deviation and skewness


cdef inline void relative_planes(const uint8_t* crop, Py_ssize_t planes, FacePlanes* out) noexcept nogil:
    """Logarithms of each channel over the skin's own, which exposure and white balance do not change."""
    cdef float[3][256] logs
    cdef float[3][FACE] row_logs
    cdef int32_t[3 * 60] sums
    cdef int32_t total
    cdef float red, green, blue
    cdef Py_ssize_t plane, row, i
    cdef const float* upper
    for i in range(60 * planes):  # the cheeks and the nose
        sums[i] = 0
    for row in range(44, 62):
        for i in range(60 * planes):
            sums[i] += crop[(row * FACE + 18) * planes + i]
    for plane in range(planes):
        total = 0
        for i in range(60):
            total += sums[i * planes + plane]
        for i in range(256):  # the veil keeps the logarithm from blowing up noise in shadows
            logs[plane][i] = logf(i / (<float>(total / (18.0 * 60)) + 8) + <float>0.15)
    for row in range(FACE):
        for i in range(FACE):
            for plane in range(planes):
                row_logs[plane][i] = logs[plane][crop[(row * FACE + i) * planes + plane]]
        if planes == 1:
            memcpy(&out.full[0][row * FACE], row_logs[0], sizeof(row_logs[0]))
            continue
        for i in range(FACE):
            red, green, blue = row_logs[0][i], row_logs[1][i], row_logs[2][i]
            out.full[0][row * FACE + i] = <float>0.3 * red + <float>0.55 * green + <float>0.15 * blue
            out.full[1][row * FACE + i] = red - green
            out.full[2][row * FACE + i] = <float>0.5 * (red + green) - blue
    for plane in range(planes):
        for row in range(HALF):
            upper = &out.full[plane][2 * row * FACE]
            for i in range(HALF):
                out.half[plane][row * HALF + i] = <float>0.25 * (
                    (upper[2 * i] + upper[2 * i + 1]) + (upper[FACE + 2 * i] + upper[FACE + 2 * i + 1])
                )


cdef float skin_median(const float* half) noexcept nogil:
    cdef float[270] values
    cdef Py_ssize_t i
    for i in range(9):
        memcpy(&values[30 * i], half + (22 + i) * HALF + 9, 30 * sizeof(float))
    return ranked(values, 270, 135)


cdef inline vfloat cube_root(vfloat v) noexcept nogil:
    """A third of the exponent, then Halley's steps. The smallest values give about 1e-7, not 0."""
    cdef vfloat size = magnitude(v) + floats(1e-21), cube
    cdef vfloat root = as_floats(to_ints(to_floats(bits_of(size)) * floats(1.0 / 3)) + uints(709921077))
    cdef Py_ssize_t _step
    for _step in range(2):
        cube = root * root * root
        root = root * ((cube + size + size) / (cube + cube + size))
    return as_floats(bits_of(root) | (bits_of(v) & uints(0x80000000)))


cdef void block_moments(const float* plane, float skin, float* out) noexcept nogil:
    """As `color_moments` gives them, which is several times slower over so many small blocks."""
    cdef double[3][BLOCK_STRIDE * 4] columns
    cdef double[2][3][BLOCK_STRIDE] pairs  # of cells, in this row of them and the last
    cdef double[BLOCK_STRIDE] cells
    cdef double value, first, second, third, mean, square
    cdef Py_ssize_t band, power, i, row, at
    memset(out, 0, 3 * BLOCK_AREA * sizeof(float))
    for band in range(BLOCK_ROWS + 1):
        for i in range(4 * (BLOCK_COLUMNS + 1)):
            first = second = third = 0
            for row in range(4):
                value = <double>plane[(8 + 4 * band + row) * FACE + 4 + i] - skin
                first, second, third = first + value, second + value * value, third + value * value * value
            columns[0][i], columns[1][i], columns[2][i] = first, second, third
        for power in range(3):
            for i in range(BLOCK_COLUMNS + 1):
                cells[i] = (columns[power][4 * i] + columns[power][4 * i + 1]) + (
                    columns[power][4 * i + 2] + columns[power][4 * i + 3]
                )
            for i in range(BLOCK_COLUMNS):
                pairs[band % 2][power][i] = (cells[i] + cells[i + 1]) / 64
        for i in range(BLOCK_COLUMNS if band else 0):
            mean, square = pairs[0][0][i] + pairs[1][0][i], pairs[0][1][i] + pairs[1][1][i]
            at = (band - 1) * BLOCK_STRIDE + i
            out[at], out[BLOCK_AREA + at] = mean, square - mean * mean
            out[2 * BLOCK_AREA + at] = pairs[0][2][i] + pairs[1][2][i] - mean * (3 * square - 2 * mean * mean)
    for i in range(BLOCK_AREA // LANES):
        at = BLOCK_AREA + i * LANES
        store(out + at, square_root(greater(load(out + at), floats(0))))
        store(out + BLOCK_AREA + at, cube_root(load(out + BLOCK_AREA + at)))


cdef float* write_blocks(
    const FacePlanes* face, Py_ssize_t planes, Patch patch, Py_ssize_t step, Py_ssize_t moments,
    const float* gains, float* out,
) noexcept nogil:
    """Each block of the left half, added to its mirror image."""
    cdef Py_ssize_t row = patch.top, column, plane, moment
    cdef const float* line
    while row < patch.bottom:
        column = patch.left
        while column < patch.right:
            for plane in range(planes):
                for moment in range(moments):
                    line = &face.blocks[plane][moment][row * BLOCK_STRIDE]
                    out[0] = (line[column] + line[BLOCK_COLUMNS - 1 - column]) * gains[plane]
                    out += 1
            column += step
        row += step
    return out


cdef void root_directions(const float* patch, Py_ssize_t stride, float* out) noexcept nogil:
    cdef Py_ssize_t i
    pool(patch, stride, MAX_CELLS, out)
    for i in range(MAX_DESCRIPTOR // LANES):  # the brightness, which may be negative, is not used
        store(out + i * LANES, square_root(magnitude(load(out + i * LANES))))


cdef float* write_edges(
    const float* left, const float* right, Py_ssize_t first, Py_ssize_t stop, float gain, float* out
) noexcept nogil:
    """Some columns of cells in `left`, added to their mirror images in `right`, without the rim."""
    cdef Py_ssize_t[DIRECTIONS] mirrored = [1, 0, 2, 3, 7, 6, 5, 4]
    cdef Py_ssize_t row, column, k
    for row in range(1, MAX_CELLS - 1):
        for column in range(first, stop):
            for k in range(DIRECTIONS):
                out[k] = gain * (
                    left[(column * MAX_CELLS + row) * CHANNELS + k]
                    + right[((MAX_CELLS - 1 - column) * MAX_CELLS + row) * CHANNELS + mirrored[k]]
                )
            out += DIRECTIONS
    return out


cdef float* write_face_edges(const float* half, float gain, float* out) noexcept nogil:
    cdef float[PATCH * PATCH_STRIDE] patch
    cdef float[MAX_DESCRIPTOR + WIDEST] edges
    cdef Py_ssize_t row
    for row in range(HALF):
        memcpy(&patch[(row + 1) * PATCH_STRIDE + 1], half + row * HALF, HALF * sizeof(float))
    repeat_rim(patch)
    root_directions(patch, PATCH_STRIDE, edges)
    return write_edges(edges, edges, 2, 6, gain, out)


cdef void write_face(FacePlanes* face, Py_ssize_t planes, float* out) noexcept nogil:
    cdef float[MAX_DESCRIPTOR + WIDEST] left, right
    cdef double[3] spreads = [0, 0, 0]
    cdef float[3] gains, ones = [1, 1, 1]
    cdef Py_ssize_t plane
    for plane in range(planes):
        spreads[plane] = spread_over(face.half[plane], HALF, Patch(8, 42, 9, 39)).deviation
        block_moments(face.full[plane], skin_median(face.half[plane]), face.blocks[plane][0])
    # Dividing by the face's own spread undoes the camera's contrast and saturation.
    gains[0] = 1 / (spreads[0] + 0.05)
    gains[1] = gains[2] = 1 / (hypot(spreads[1], spreads[2]) + 0.02)
    out = write_blocks(face, planes, Patch(0, 9, 0, 9), 1, 3, gains, out)
    out = write_blocks(face, planes, Patch(9, 14, 2, 11), 1, 3, gains, out)
    out = write_blocks(face, planes, Patch(14, 20, 5, 11), 1, 3, gains, out)
    out = write_blocks(face, planes, Patch(9, 20, 2, 11), 2, 1, ones, out)
    root_directions(&face.full[0][FACE], FACE, left)
    root_directions(&face.full[0][2 * FACE - PATCH], FACE, right)
    out = write_edges(left, right, 1, 11, 1, out)
    out = write_face_edges(face.half[0], 1, out)
    if planes == 3:
        write_face_edges(face.half[1], sqrtf(gains[1]), out)


def describe_face(const uint8_t[:, :, ::1] crop not None, float[::1] out not None):
    cdef Py_ssize_t planes = crop.shape[2]
    if (crop.shape[0], crop.shape[1], planes, out.shape[0]) not in (
        (FACE, FACE, 1, GREY_FACE_VALUES), (FACE, FACE, 3, COLOUR_FACE_VALUES)
    ):
        raise ValueError(f"expected a {<int>FACE} x {<int>FACE} crop, and room for its features")
    cdef FacePlanes* face = <FacePlanes*>malloc(sizeof(FacePlanes))
    if face == NULL:
        raise MemoryError
    with nogil:
        leave_python()
        if planes == 3:
            relative_planes(&crop[0, 0, 0], 3, face)
        else:
            relative_planes(&crop[0, 0, 0], 1, face)
        write_face(face, planes, &out[0])
        free(face)
        queue_for_python()
