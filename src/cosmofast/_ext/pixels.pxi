# Reading rows of a stack of images of any real type and any strides, without copying the stack.

from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
)

ctypedef fused real:
    float
    double

ctypedef fused number:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    int8_t
    int16_t
    int32_t
    int64_t
    float
    double

cdef struct Stack:
    char* data
    Py_ssize_t count, height, width
    Py_ssize_t image_stride, row_stride, column_stride
    Py_ssize_t itemsize
    char kind  # NumPy's: f, i, u or b


cdef Stack as_stack(images) except *:
    """Describe an aligned, native (n, H, W) or (H, W) array of any real type, which the caller keeps alive.

    A fused memoryview would compile each kernel for ten types, and choose among them in Python.
    """
    cdef Py_buffer view
    cdef Stack stack
    stack.kind = ord(images.dtype.kind)
    PyObject_GetBuffer(images, &view, PyBUF_RECORDS_RO)
    if not 2 <= view.ndim <= 3 or stack.kind not in b"biuf" or view.itemsize > 8:
        PyBuffer_Release(&view)
        raise ValueError("expected a stack of real images")
    cdef int last = view.ndim - 1
    stack.data, stack.count = <char*>view.buf, view.shape[0] if last == 2 else 1
    stack.height, stack.width, stack.itemsize = view.shape[last - 1], view.shape[last], view.itemsize
    stack.image_stride, stack.row_stride = view.strides[0], view.strides[last - 1]
    stack.column_stride = view.strides[last]
    PyBuffer_Release(&view)
    return stack


cdef Stack as_masks(masks) except *:
    """A stack of bools, or one with no data for None."""
    return Stack(NULL, 0, 0, 0, 0, 0, 0, 1, b"b") if masks is None else as_stack(masks)


cdef inline char* pixel_at(
    const Stack* stack, Py_ssize_t image, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    return (
        stack.data + image * stack.image_stride + row * stack.row_stride
        + column * stack.column_stride
    )


cdef inline void convert(
    const number* source, Py_ssize_t stride, Py_ssize_t count, real* out
) noexcept nogil:
    cdef Py_ssize_t i
    if stride == sizeof(number):
        for i in range(count):
            out[i] = <real>source[i]
    else:
        for i in range(count):
            out[i] = <real>(<const number*>(<const char*>source + i * stride))[0]


cdef void read_pixels(
    const Stack* stack, const char* source, Py_ssize_t count, double* out
) noexcept nogil:
    cdef Py_ssize_t stride = stack.column_stride, size = stack.itemsize
    if stack.kind == b"f":
        if size == 4:
            convert(<const float*>source, stride, count, out)
        else:
            convert(<const double*>source, stride, count, out)
    elif stack.kind == b"i":
        if size == 1:
            convert(<const int8_t*>source, stride, count, out)
        elif size == 2:
            convert(<const int16_t*>source, stride, count, out)
        elif size == 4:
            convert(<const int32_t*>source, stride, count, out)
        else:
            convert(<const int64_t*>source, stride, count, out)
    elif size == 1:
        convert(<const uint8_t*>source, stride, count, out)
    elif size == 2:
        convert(<const uint16_t*>source, stride, count, out)
    elif size == 4:
        convert(<const uint32_t*>source, stride, count, out)
    else:
        convert(<const uint64_t*>source, stride, count, out)
