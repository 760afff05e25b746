# Small perceptrons with int8 weights, and the default scheme's linear head.

from libc.stdint cimport int8_t, int16_t, int32_t
from libc.string cimport memcpy

cdef enum:
    MAX_LAYERS = 4
    MAX_INPUTS = 4096
    LEVELS = 8191  # half of MAX_INPUTS products of this and an int8 weight still fit in 32 bits

cdef struct Layer:
    const int8_t* weights  # (units, inputs)
    const float* scales
    const float* biases
    Py_ssize_t units, inputs

cdef struct Layers:
    Layer each[MAX_LAYERS]
    Py_ssize_t count, inputs, outputs


cdef class Network:
    """Layers of (weights, scales, biases). All but the last are rectified."""

    cdef Layers layers
    cdef list arrays

    def __init__(self, list layers not None):
        cdef const int8_t[:, ::1] weights
        cdef const float[::1] scales, biases
        cdef Py_ssize_t units = 0, i
        self.arrays = list(layers)
        if not 0 < len(layers) <= MAX_LAYERS:
            raise ValueError(f"a network has 1 to {<int>MAX_LAYERS} layers")
        for i in range(len(layers)):
            weights, scales, biases = layers[i]
            if not (
                0 < weights.shape[0] == scales.shape[0] == biases.shape[0] <= MAX_INPUTS
                and 0 < weights.shape[1] <= MAX_INPUTS and units in (0, weights.shape[1])
            ):
                raise ValueError("the layers' shapes do not match")
            units = weights.shape[0]
            self.layers.each[i] = Layer(&weights[0, 0], &scales[0], &biases[0], units, weights.shape[1])
        self.layers.count, self.layers.inputs = len(layers), self.layers.each[0].inputs
        self.layers.outputs = units

    def __call__(self, const float[::1] values not None):
        if not self.layers.count or values.shape[0] != self.layers.inputs:
            raise ValueError("the values do not fit the first layer")
        cdef float[MAX_INPUTS] out
        evaluate(&self.layers, &values[0], out)
        return [out[i] for i in range(self.layers.outputs)]


cdef inline void dense(const Layer* layer, const float* values, float floor, float* out) noexcept nogil:
    """The values are rounded to 13 or 14 bits, so that the sums run on paired 16-bit multiply-adds."""
    cdef int16_t[MAX_INPUTS] levels
    cdef int32_t peak_bits = 0, a, b, c, d
    cdef Py_ssize_t count = layer.inputs, i, unit = 0
    cdef const int8_t* row = layer.weights
    cdef float peak = 0, gain
    for i in range(count):
        peak_bits = max(peak_bits, float_bits(values[i]) & 0x7FFFFFFF)
    memcpy(&peak, &peak_bits, 4)
    gain = (LEVELS if 2 * count <= MAX_INPUTS else LEVELS // 2) / max(peak, <float>1e-6)
    for i in range(count):
        levels[i] = <int16_t><int32_t>(values[i] * gain)
    while unit + 4 <= layer.units:
        a = b = c = d = 0
        for i in range(count):
            a += levels[i] * <int16_t>row[i]
            b += levels[i] * <int16_t>row[count + i]
            c += levels[i] * <int16_t>row[2 * count + i]
            d += levels[i] * <int16_t>row[3 * count + i]
        out[unit], out[unit + 1], out[unit + 2], out[unit + 3] = a, b, c, d
        unit, row = unit + 4, row + 4 * count
    while unit < layer.units:
        a = 0
        for i in range(count):
            a += levels[i] * <int16_t>row[i]
        out[unit] = a
        unit, row = unit + 1, row + count
    for i in range(layer.units):
        out[i] = max(out[i] * layer.scales[i] / gain + layer.biases[i], floor)


cdef void evaluate(const Layers* layers, const float* values, float* out) noexcept nogil:
    """`out` has room for MAX_INPUTS values."""
    cdef Py_ssize_t i
    for i in range(layers.count):
        dense(&layers.each[i], values, 0 if i + 1 < layers.count else -1e30, out)
        values = out


def linear_margins(
    const float[:, ::1] weights not None, const float[::1] centre not None, const float[::1] values not None,
    double[::1] out not None,
):
    """Add `weights @ (values - centre)` to `out`, summed in one order on every build."""
    cdef Py_ssize_t count = values.shape[0], row, i, k
    cdef double[WIDEST] sums
    if not (weights.shape[0] == out.shape[0] and weights.shape[1] == centre.shape[0] == count):
        raise ValueError("the features do not fit the weights")
    for row in range(out.shape[0]):  # a microsecond, too short to be worth releasing the GIL
        for k in range(WIDEST):
            sums[k] = 0
        for i in range(count // WIDEST):
            for k in range(WIDEST):
                sums[k] += weights[row, i * WIDEST + k] * (values[i * WIDEST + k] - centre[i * WIDEST + k])
        for i in range(count - count % WIDEST, count):
            out[row] += weights[row, i] * (values[i] - centre[i])
        for k in range(WIDEST):
            out[row] += sums[k]
