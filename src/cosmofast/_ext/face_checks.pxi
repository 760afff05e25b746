# What the learned checks of a 96 x 96 face read; see `cosmofast._face.checks`.

from libc.math cimport log, sqrtf
from libc.stdint cimport uint8_t
from libc.string cimport memset

cdef enum:
    PART_CELLS = 8  # across an eye, the mouth, or a plane of colour
    PART_VALUES = PART_CELLS * PART_CELLS * CHANNELS
    HUE_VALUES = PART_CELLS * PART_CELLS * 2
    CHECK_VALUES = MAX_DESCRIPTOR + 3 * PART_VALUES + 2 * HUE_VALUES

cdef float[4 * 255 + 1] LOG_SUMS = [log(total + 40) for total in range(4 * 255 + 1)]  # of four pixels


cdef void write_hues(const float* patch, float* out) noexcept nogil:
    """Each cell's hue against the brow's and the nose's, which cancels the white balance, and its edges."""
    cdef float[PART_VALUES + WIDEST] cells
    cdef float skin = 0
    cdef const float* cell
    cdef Py_ssize_t i
    pool(patch, PATCH_STRIDE, PART_CELLS, cells)
    for i in range(8):
        skin += cells[((3 + i % 2) * PART_CELLS + i // 2) * CHANNELS + DIRECTIONS] / 8
    for i in range(PART_CELLS * PART_CELLS):
        cell = &cells[i * CHANNELS]
        out[2 * i] = 3 * (cell[DIRECTIONS] - skin)
        out[2 * i + 1] = 2 * sqrtf(
            cell[0] + cell[1] + cell[2] + cell[3] + cell[4] + cell[5] + cell[6] + cell[7]
        )


cdef inline void read_for_checks(const uint8_t* crop, Py_ssize_t planes, float* out) noexcept nogil:
    """Edges of the whole face, of each eye and of the mouth; then two hues. `out` has a vector to spare."""
    cdef float[FACE * FACE] grey
    cdef float[PATCH * PATCH_STRIDE] patch, yellow
    cdef float[3][HALF] logs
    cdef Py_ssize_t[3] corners = [FACE, 2 * FACE - PATCH, (FACE - PATCH) * FACE + (FACE - PATCH) // 2]
    cdef Py_ssize_t row, i, plane
    cdef const float* upper
    cdef const uint8_t* pixel
    for i in range(FACE * FACE):
        grey[i] = crop[i] if planes == 1 else grey_of(crop[3 * i], crop[3 * i + 1], crop[3 * i + 2])
    for row in range(HALF):
        upper = &grey[2 * row * FACE]
        for i in range(HALF):
            patch[(row + 1) * PATCH_STRIDE + i + 1] = <float>0.25 * (
                (upper[2 * i] + upper[2 * i + 1]) + (upper[FACE + 2 * i] + upper[FACE + 2 * i + 1])
            )
    repeat_rim(patch)
    pool(patch, PATCH_STRIDE, MAX_CELLS, out)
    normalise(out, MAX_CELLS * MAX_CELLS)
    out += MAX_DESCRIPTOR
    for i in range(3):
        pool(&grey[corners[i]], FACE, PART_CELLS, out)
        normalise(out, PART_CELLS * PART_CELLS)
        out += PART_VALUES
    if planes == 1:
        memset(out, 0, 2 * HUE_VALUES * sizeof(float))
        return
    for row in range(HALF):
        for i in range(HALF):
            for plane in range(3):
                pixel = crop + 6 * (row * FACE + i) + plane
                logs[plane][i] = LOG_SUMS[pixel[0] + pixel[3] + pixel[3 * FACE] + pixel[3 * FACE + 3]]
        for i in range(HALF):
            patch[(row + 1) * PATCH_STRIDE + i + 1] = logs[0][i] - logs[1][i]
            yellow[(row + 1) * PATCH_STRIDE + i + 1] = <float>0.5 * (logs[0][i] + logs[1][i]) - logs[2][i]
    repeat_rim(patch)
    repeat_rim(yellow)
    write_hues(patch, out)
    write_hues(yellow, out + HUE_VALUES)


def check_face(const uint8_t[:, :, ::1] crop not None, Network network):
    """The network's outputs. Without one, its inputs as bytes of float32, for training."""
    cdef float[CHECK_VALUES + WIDEST] values
    cdef float[MAX_INPUTS] out
    if (crop.shape[0], crop.shape[1], crop.shape[2]) not in ((FACE, FACE, 1), (FACE, FACE, 3)):
        raise ValueError(f"expected a {<int>FACE} x {<int>FACE} crop")
    if network is not None and network.layers.inputs != CHECK_VALUES:
        raise ValueError("the network does not fit the checks")
    with nogil:
        leave_python()
        if crop.shape[2] == 3:
            read_for_checks(&crop[0, 0, 0], 3, values)
        else:
            read_for_checks(&crop[0, 0, 0], 1, values)
        if network is not None:
            evaluate(&network.layers, values, out)
        queue_for_python()
    if network is None:
        return (<char*>values)[:CHECK_VALUES * sizeof(float)]
    return [out[i] for i in range(network.layers.outputs)]
