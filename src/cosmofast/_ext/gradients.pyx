"""Pooled gradient directions of a small patch, for the face aligner and the default scheme."""

from libc.math cimport fabsf, sqrtf
from libc.string cimport memset

import numpy as np

# Sizes are fixed so that the buffers live on the stack and the row loops vectorise.
cdef enum:
    SIDE = 48
    MAX_CELLS = 12
    DIRECTIONS = 8
    CHANNELS = DIRECTIONS + 1  # the last one is brightness

ctypedef fused pixel:
    unsigned char
    float

PATCH_SIDE = SIDE + 2  # central differences need a rim of one pixel

cdef float NOISE_FLOOR = 0.25  # in grey levels; keeps a flat patch from being amplified into a pattern


cdef inline float positive(float value) noexcept nogil:
    return value if value > <float>0 else <float>0


cdef inline void split_row(const pixel* row, float* planes) noexcept nogil:
    """Share each gradient between the two nearest of eight directions, without angles or branches."""
    cdef Py_ssize_t x
    cdef float dx, dy, rising, falling
    for x in range(SIDE):
        dx = row[x + 1] - row[x - 1]
        dy = row[x + SIDE + 2] - row[x - SIDE - 2]
        rising = dx + dy
        falling = dx - dy
        planes[0 * SIDE + x] = positive(dx - fabsf(dy))
        planes[1 * SIDE + x] = positive(-dx - fabsf(dy))
        planes[2 * SIDE + x] = positive(dy - fabsf(dx))
        planes[3 * SIDE + x] = positive(-dy - fabsf(dx))
        planes[4 * SIDE + x] = positive(rising - fabsf(falling))
        planes[5 * SIDE + x] = positive(-rising - fabsf(falling))
        planes[6 * SIDE + x] = positive(falling - fabsf(rising))
        planes[7 * SIDE + x] = positive(-falling - fabsf(rising))
        planes[8 * SIDE + x] = row[x]


cdef void pool(const pixel* patch, Py_ssize_t cells, float* out) noexcept nogil:
    """Average with triangular weights, so that the descriptor moves smoothly with the face."""
    cdef float planes[CHANNELS * SIDE]
    cdef float bands[MAX_CELLS * CHANNELS * SIDE]
    cdef float share[SIDE]
    cdef Py_ssize_t first[SIDE]
    cdef Py_ssize_t i, x, y, channel
    cdef float position, near, far, value, area = <float>(SIDE * SIDE) / (cells * cells)
    cdef float* band
    cdef float* cell

    for i in range(SIDE):
        position = min(max((i + 0.5) * cells / <float>SIDE - 0.5, 0), cells - 1)
        first[i] = min(<Py_ssize_t>position, cells - 2)
        share[i] = position - first[i]

    memset(bands, 0, cells * CHANNELS * SIDE * sizeof(float))
    for y in range(SIDE):
        split_row(patch + (y + 1) * (SIDE + 2) + 1, planes)
        band = bands + first[y] * CHANNELS * SIDE
        far = share[y]
        near = 1 - far
        for i in range(CHANNELS * SIDE):
            band[i] += near * planes[i]
            band[CHANNELS * SIDE + i] += far * planes[i]

    for x in range(SIDE):
        far = share[x] / area
        near = (1 - share[x]) / area
        cell = out + first[x] * cells * CHANNELS
        for channel in range(cells * CHANNELS):
            value = bands[channel * SIDE + x]
            cell[channel] += near * value
            cell[cells * CHANNELS + channel] += far * value


cdef void normalise(float* out, Py_ssize_t count) noexcept nogil:
    """Remove exposure and contrast: half by each cell's own energy, half by the patch's."""
    cdef float energy[MAX_CELLS * MAX_CELLS]
    cdef float mean_energy = 0, mean = 0, variance = 0, gain, spread
    cdef Py_ssize_t i, k
    for i in range(count):
        energy[i] = 0
        for k in range(DIRECTIONS):
            energy[i] += out[i * CHANNELS + k]
        mean_energy += energy[i] / count
        mean += out[i * CHANNELS + DIRECTIONS] / count
    for i in range(count):
        out[i * CHANNELS + DIRECTIONS] -= mean
        variance += out[i * CHANNELS + DIRECTIONS] * out[i * CHANNELS + DIRECTIONS] / count
    spread = 4 * (sqrtf(variance) + NOISE_FLOOR)  # about the range of the other channels
    for i in range(count):
        gain = 2 / (energy[i] + mean_energy + NOISE_FLOOR)
        for k in range(DIRECTIONS):
            out[i * CHANNELS + k] = sqrtf(out[i * CHANNELS + k] * gain)
        out[i * CHANNELS + DIRECTIONS] /= spread


cdef empty_cells(Py_ssize_t height, Py_ssize_t width, Py_ssize_t cells):
    if height != SIDE + 2 or width != SIDE + 2 or not 2 <= cells <= MAX_CELLS:
        raise ValueError(f"expected a {PATCH_SIDE} x {PATCH_SIDE} patch and 2 to {<int>MAX_CELLS} cells")
    return np.zeros(cells * cells * CHANNELS, np.float32)


def describe(const unsigned char[:, ::1] patch not None, Py_ssize_t cells):
    """Return the flat float32 descriptor, ordered (cell column, cell row, channel)."""
    descriptor = empty_cells(patch.shape[0], patch.shape[1], cells)
    cdef float[::1] out = descriptor
    with nogil:
        pool(&patch[0, 0], cells, &out[0])
        normalise(&out[0], cells * cells)
    return descriptor


def directions(const float[:, ::1] patch not None, Py_ssize_t cells):
    """Return the mean gradient towards each direction, as (cell row, cell column, 8)."""
    pooled = empty_cells(patch.shape[0], patch.shape[1], cells)
    cdef float[::1] out = pooled
    with nogil:
        pool(&patch[0, 0], cells, &out[0])
    return pooled.reshape(cells, cells, CHANNELS).transpose(1, 0, 2)[..., :DIRECTIONS]
