"""A layer of the face aligner's networks."""

from libc.math cimport fabsf

import numpy as np

cdef enum:
    MAX_INPUTS = 2048
    LEVELS = 8191  # MAX_INPUTS products of this and an int8 weight still fit in 32 bits


def dense(
    const float[::1] values not None,
    const short[:, ::1] weights not None,
    const float[::1] scales not None,
    const float[::1] biases not None,
    bint rectify,
):
    """Return `weights @ values * scales + biases` for weights in int8's range, optionally clipped at zero.

    The values are rounded to 14 bits, so that the sums run on paired 16-bit multiply-adds.
    """
    cdef Py_ssize_t i, unit, units = weights.shape[0], count = weights.shape[1]
    if not (values.shape[0] == count <= MAX_INPUTS and scales.shape[0] == biases.shape[0] == units):
        raise ValueError("the layer's shapes do not match")
    result = np.empty(units, np.float32)
    cdef float[::1] out = result
    cdef short levels[MAX_INPUTS]
    cdef float peak = 1e-6, gain
    cdef int total
    with nogil:
        for i in range(count):
            peak = max(peak, fabsf(values[i]))
        gain = LEVELS / peak
        for i in range(count):
            levels[i] = <short><int>(values[i] * gain)
        for unit in range(units):
            total = 0
            for i in range(count):
                total += levels[i] * weights[unit, i]
            out[unit] = total * scales[unit] / gain + biases[unit]
            if rectify:
                out[unit] = max(out[unit], 0)
    return result
