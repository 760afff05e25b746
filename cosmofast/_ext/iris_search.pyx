"""The iris locator's loops: votes for dark discs, and sums of edges along candidate circles."""

from libc.math cimport sqrtf

import numpy as np


def vote_for_discs(const unsigned char[:, ::1] image, const float[::1] radii, float half_weight):
    """Return (radii, H, W) votes: each gradient votes one radius downhill, for a dark disc's centre.

    A vote weighs g / (g + half_weight) for a central difference of g grey levels.
    """
    cdef Py_ssize_t height = image.shape[0], width = image.shape[1], x, y, k
    cdef float dx, dy, length, weight, column, row
    out = np.zeros((radii.shape[0], height, width), np.float32)
    cdef float[:, :, ::1] votes = out
    with nogil:
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                dx = image[y, x + 1] - image[y, x - 1]
                dy = image[y + 1, x] - image[y - 1, x]
                length = sqrtf(dx * dx + dy * dy)
                if length < 2:
                    continue
                weight = length / (length + half_weight)
                dx, dy = dx / length, dy / length
                for k in range(radii.shape[0]):
                    column = x + <float>0.5 - radii[k] * dx
                    row = y + <float>0.5 - radii[k] * dy
                    if 0 <= column < width and 0 <= row < height:
                        votes[k, <Py_ssize_t>row, <Py_ssize_t>column] += weight
    return out


def sum_along(const float[:, ::1] edges, const int[:, ::1] shifts):
    """Return sums[c, b], the sum over rays of edges[ray, b + shifts[c, ray]]; bins off the ends count 0."""
    cdef Py_ssize_t bins = edges.shape[1], curve, ray, b, shift
    cdef float* total
    cdef const float* row
    if shifts.shape[1] != edges.shape[0]:
        raise ValueError("there must be one shift for each ray")
    out = np.zeros((shifts.shape[0], bins), np.float32)
    cdef float[:, ::1] sums = out
    with nogil:
        for curve in range(shifts.shape[0]):
            total = &sums[curve, 0]
            for ray in range(edges.shape[0]):
                shift, row = shifts[curve, ray], &edges[ray, 0]
                for b in range(max(-shift, 0), min(bins - shift, bins)):
                    total[b] += row[b + shift]
    return out
