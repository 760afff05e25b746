# Pooled gradient directions of a small patch, for the face aligner and the default scheme.
#
# Nothing here is fused or reordered, so every build rounds alike: each stage of the aligner magnifies the
# last one's rounding.

from libc.math cimport sqrtf
from libc.string cimport memcpy, memset

from .simd cimport LANES, floats, greater, magnitude, vfloat

cdef enum:
    SIDE = 48
    PATCH = SIDE + 2  # central differences need a rim of one pixel
    PATCH_STRIDE = 64
    MAX_CELLS = 12
    DIRECTIONS = 8
    CHANNELS = DIRECTIONS + 1  # the last one is brightness
    BAND = 112  # room for the channels of a column of cells, in whole vectors
    MAX_DESCRIPTOR = MAX_CELLS * MAX_CELLS * CHANNELS

cdef float NOISE_FLOOR = 0.25  # in grey levels; keeps a flat patch from being amplified into a pattern


cdef inline void split_gradient(vfloat dx, vfloat dy, vfloat* out) noexcept nogil:
    """Share it between the two nearest of eight directions, without angles or branches."""
    cdef vfloat[4] along
    cdef Py_ssize_t k
    along[0], along[1], along[2], along[3] = dx, dy, dx + dy, dx - dy
    for k in range(4):
        out[2 * k] = greater(along[k] - magnitude(along[k ^ 1]), floats(0))
        out[2 * k + 1] = greater(-along[k] - magnitude(along[k ^ 1]), floats(0))


cdef void repeat_rim(float* patch) noexcept nogil:
    """Fill the rim of a patch whose rows lie PATCH_STRIDE apart."""
    cdef float* line
    cdef Py_ssize_t row
    for row in range(1, SIDE + 1):
        line = patch + row * PATCH_STRIDE
        line[0], line[SIDE + 1] = line[1], line[SIDE]
    memcpy(patch, patch + PATCH_STRIDE, PATCH * sizeof(float))
    memcpy(patch + (SIDE + 1) * PATCH_STRIDE, patch + SIDE * PATCH_STRIDE, PATCH * sizeof(float))


cdef void pool(const float* patch, Py_ssize_t stride, Py_ssize_t cells, float* out) noexcept nogil:
    """Fill (cell column, cell row, channel), with room for a vector more.

    The weights are triangular, so that the descriptor moves smoothly with the face.
    """
    cdef float[BAND * SIDE] bands, columns
    cdef float[SIDE] share, near_shares, far_shares
    cdef Py_ssize_t[SIDE + 1] first
    cdef vfloat[CHANNELS] planes, near, far
    cdef Py_ssize_t i, x, y, k, band = cells * CHANNELS, padded = round_up(band, LANES)
    cdef float position, area = <float>(SIDE * SIDE) / (cells * cells)
    cdef const float* pixel
    for i in range(SIDE):
        position = min(max((i + 0.5) * cells / <float>SIDE - 0.5, 0), cells - 1)
        first[i] = min(<Py_ssize_t>position, cells - 2)
        share[i] = position - first[i]
        near_shares[i], far_shares[i] = (1 - share[i]) / area, share[i] / area
    first[SIDE] = cells - 1

    memset(&bands[band * SIDE], 0, (padded - band) * SIDE * sizeof(float))
    for x in range(SIDE // LANES):
        for k in range(CHANNELS):
            near[k] = far[k] = floats(0)
        for y in range(SIDE):
            pixel = patch + (y + 1) * stride + 1 + x * LANES
            split_gradient(
                load(pixel + 1) - load(pixel - 1), load(pixel + stride) - load(pixel - stride), planes
            )
            planes[DIRECTIONS] = load(pixel)
            for k in range(CHANNELS):
                near[k] = near[k] + planes[k] * floats(1 - share[y])
                far[k] = far[k] + planes[k] * floats(share[y])
            if first[y + 1] > first[y]:
                for k in range(CHANNELS):
                    store(&bands[(first[y] * CHANNELS + k) * SIDE + x * LANES], near[k])
                    near[k], far[k] = far[k], floats(0)
        for k in range(CHANNELS):
            store(&bands[((cells - 1) * CHANNELS + k) * SIDE + x * LANES], near[k])

    transpose(bands, padded, SIDE, columns)
    for i in reversed(range(padded // LANES)):  # what the last vector overshoots is overwritten
        near[0] = far[0] = floats(0)
        for x in range(SIDE):
            planes[0] = load(&columns[x * padded + i * LANES])
            near[0] = near[0] + planes[0] * floats(near_shares[x])
            far[0] = far[0] + planes[0] * floats(far_shares[x])
            if first[x + 1] > first[x]:
                store(out + first[x] * band + i * LANES, near[0])
                near[0], far[0] = far[0], floats(0)
        store(out + (cells - 1) * band + i * LANES, near[0])


cdef void normalise(float* out, Py_ssize_t count) noexcept nogil:
    """Remove exposure and contrast: half by each cell's own energy, half by the patch's."""
    cdef float[MAX_CELLS * MAX_CELLS] energy, brightness
    cdef float mean_energy = 0, mean = 0, variance = 0, gain, spread
    cdef float* cell
    cdef Py_ssize_t i, k
    for i in range(count):
        cell = out + i * CHANNELS
        energy[i] = cell[0] + cell[1] + cell[2] + cell[3] + cell[4] + cell[5] + cell[6] + cell[7]
        brightness[i] = cell[DIRECTIONS]
        mean_energy, mean = mean_energy + energy[i] / count, mean + brightness[i] / count
    for i in range(count):
        variance += (brightness[i] - mean) * (brightness[i] - mean) / count
        energy[i] = 2 / (energy[i] + mean_energy + NOISE_FLOOR)
    spread = 4 * (sqrtf(variance) + NOISE_FLOOR)  # about the range of the other channels
    for i in range(count):
        cell, gain = out + i * CHANNELS, energy[i]
        for k in range(DIRECTIONS):
            cell[k] = sqrtf(cell[k] * gain)
        cell[DIRECTIONS] = (brightness[i] - mean) / spread
