# A caller's 8-bit picture, read in place, and parts of it reduced by halving. The arithmetic is OpenCV's.

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport malloc
from libc.string cimport memcpy

cpdef enum Layout:
    GREY
    RGB
    BGR
    NV12
    YUYV

cdef struct Image:
    const uint8_t* data
    Py_ssize_t height, width
    Py_ssize_t stride, step  # bytes from one row, and from one pixel, to the next
    Layout layout

cdef struct Region:
    Image image  # packed or grey, and at least 2 x 2
    double left, top, factor  # where its first pixel lies in the frame, and how far apart they are
    void* memory


cdef class Frame:
    """(rows, W, bytes a pixel), with any distance between rows. NV12's chroma is its last third."""

    cdef Image image
    cdef const uint8_t[:, :, :] buffer
    cdef readonly Py_ssize_t height, width

    def __init__(self, const uint8_t[:, :, :] buffer not None, Layout layout):
        cdef Py_ssize_t rows = buffer.shape[0], step = buffer.shape[2]
        self.buffer, self.width = buffer, buffer.shape[1]
        self.height = rows * 2 // 3 if layout == NV12 else rows
        if not (
            self.height and self.width and rows * (abs(buffer.strides[0]) + step * self.width) < 2**31
            and (3 <= step <= 4 if layout in (RGB, BGR) else step == 1 + (layout == YUYV))
            and (step == 1 or buffer.strides[2] == 1) and (self.width == 1 or buffer.strides[1] == step)
            and (layout < NV12 or self.width % 2 == 0) and (layout != NV12 or rows % 3 == 0)
        ):
            raise ValueError("the buffer does not have this layout")
        self.image = Image(&buffer[0, 0, 0], self.height, self.width, buffer.strides[0], step, layout)


cdef inline uint32_t word_at(const uint8_t* address) noexcept nogil:
    cdef uint32_t word
    memcpy(&word, address, 4)
    return word


cdef inline uint8_t grey_of(int32_t red, int32_t green, int32_t blue) noexcept nogil:
    return (9798 * red + 19235 * green + 3735 * blue + (1 << 14)) >> 15


cdef inline uint32_t clipped_byte(int32_t scaled) noexcept nogil:
    return min(max(scaled >> 20, 0), 255)


cdef inline uint32_t rgb_of(int32_t y, int32_t u, int32_t v) noexcept nogil:
    """ITU-R BT.601 at limited range, as cameras send it."""
    y, u, v = max(y - 16, 0) * 1220542 + (1 << 19), u - 128, v - 128
    return (
        clipped_byte(y + 1673527 * v) | clipped_byte(y - 852492 * v - 409993 * u) << 8
        | clipped_byte(y + 2116026 * u) << 16
    )


cdef const uint8_t* colour_row(
    const Image* image, Py_ssize_t row, Py_ssize_t left, Py_ssize_t count, uint32_t* out
) noexcept nogil:
    """Packed pixels: in place, or YUV as four bytes each in `out`, which has room for two more."""
    cdef Py_ssize_t i, even = left - left % 2
    cdef const uint8_t* luma = image.data + row * image.stride + even * image.step
    cdef const uint8_t* chroma
    if image.layout == NV12:
        chroma = image.data + (image.height + row // 2) * image.stride + even
        for i in range((left + count + 1 - even) // 2):
            out[2 * i] = rgb_of(luma[2 * i], chroma[2 * i], chroma[2 * i + 1])
            out[2 * i + 1] = rgb_of(luma[2 * i + 1], chroma[2 * i], chroma[2 * i + 1])
    elif image.layout == YUYV:
        for i in range((left + count + 1 - even) // 2):
            out[2 * i] = rgb_of(luma[4 * i], luma[4 * i + 1], luma[4 * i + 3])
            out[2 * i + 1] = rgb_of(luma[4 * i + 2], luma[4 * i + 1], luma[4 * i + 3])
    else:
        return luma + left % 2 * image.step
    return <uint8_t*>(out + left % 2)


cdef inline void make_grey(
    const uint8_t* row, Py_ssize_t step, bint reversed, Py_ssize_t count, uint8_t* out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t first, last
    for i in range(count):
        first, last = row[step * i], row[step * i + 2]
        out[i] = grey_of(last if reversed else first, row[step * i + 1], first if reversed else last)


cdef void halve_rows(
    const uint8_t* upper, const uint8_t* lower, Py_ssize_t step, Py_ssize_t count, uint8_t* out
) noexcept nogil:
    """Into `count` grey pixels, or colour ones of four bytes. `out` has room for 8 * count + 4 bytes."""
    cdef Py_ssize_t i
    if step == 1:
        for i in range(count):
            out[i] = <uint16_t>(upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1] + 2) >> 2
        return
    for i in range(step * (2 * count - 1)):  # twice what is needed, but in whole vectors
        out[i] = <uint16_t>(upper[i] + upper[i + step] + lower[i] + lower[i + step] + 2) >> 2
    for i in range(count):
        (<uint32_t*>out)[i] = word_at(out + 2 * step * i)


cdef inline Py_ssize_t row_room(Py_ssize_t count) noexcept nogil:
    return round_up(8 * count + 16, CACHE_LINE)


cdef const uint8_t* reduced_row(
    const Image* image, Py_ssize_t factor, Py_ssize_t row, Py_ssize_t left, Py_ssize_t count, bint grey,
    uint8_t* scratch,
) noexcept nogil:
    """The result lies in the frame, or within `row_room(count)` bytes of `scratch`."""
    cdef Py_ssize_t step = image.step if image.layout < NV12 else 4
    cdef uint8_t* rest = scratch + row_room(count)
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    if factor > 1:
        upper = reduced_row(image, factor // 2, row, left, 2 * count, grey, rest)
        lower = reduced_row(
            image, factor // 2, row + factor // 2, left, 2 * count, grey, rest + row_room(2 * count)
        )
        halve_rows(upper, lower, 1 if grey else step if factor == 2 else 4, count, scratch)
        return scratch
    upper = colour_row(image, row, left, count, <uint32_t*>(rest if grey else scratch))
    if not grey or step == 1:
        return upper
    if step == 3:
        make_grey(upper, 3, image.layout == BGR, count, scratch)
    else:
        make_grey(upper, 4, image.layout == BGR, count, scratch)
    return scratch


cdef inline double clamped(double value, double low, double high) noexcept nogil:
    """NaN becomes `low`."""
    return min(value, high) if value > low else low


cdef (Py_ssize_t, Py_ssize_t) block_extent(
    double centre, double reach, Py_ssize_t length, Py_ssize_t block
) noexcept nogil:
    """The first block and their number, on a fixed grid, so that reducing them ignores `centre`."""
    cdef Py_ssize_t blocks = length // block
    cdef Py_ssize_t first = <Py_ssize_t>clamped((centre - reach) / block, 1, blocks) - 1
    cdef Py_ssize_t last = <Py_ssize_t>(clamped((centre + reach) / block, -2, blocks)) + 2
    return first, min(max(last, first + 1), blocks) - first


cdef int make_region(
    const Image* image, double x, double y, double reach, double spacing, bint grey, Region* region
) except -1 nogil:
    """The pixels around a point, halved until samples `spacing` apart do not alias. Free its memory."""
    cdef Py_ssize_t factor = 1, left, top, width, height, row
    while 2 * factor <= spacing and 2 * factor <= min(image.height, image.width):
        factor *= 2
    left, width = block_extent(x, reach, image.width, factor)
    top, height = block_extent(y, reach, image.height, factor)
    left, top, grey = left * factor, top * factor, grey or image.layout == GREY
    region[0] = Region(
        Image(image.data + top * image.stride + left * image.step, height, width, image.stride, image.step,
              image.layout),
        left + (factor - 1) / 2.0, top + (factor - 1) / 2.0, factor, NULL,
    )
    if factor == 1 and min(width, height) > 1 and image.layout < NV12 and grey == (image.layout == GREY):
        return 0

    cdef Py_ssize_t step = 1 if grey else image.step if factor == 1 and image.layout < NV12 else 4
    cdef Py_ssize_t stride = round_up(step * (width + 1) + 4, 4)
    cdef uint8_t* pixels = <uint8_t*>malloc(stride * (height + 1) + 8 * row_room(width * factor) + PAGE)
    if pixels == NULL:
        raise MemoryError
    cdef uint8_t* line = pixels
    for row in range(height):
        memcpy(line, reduced_row(
            image, factor, top + row * factor, left, width, grey, pixels + stride * (height + 1)
        ), step * width)
        memcpy(line + step * width, line + step * (width - 1), step)  # so that one pixel will do
        line += stride
    memcpy(line, line - stride, stride)
    region.memory = pixels
    region.image = Image(
        pixels, max(height, 2), max(width, 2), stride, step,
        GREY if grey else BGR if image.layout == BGR else RGB,
    )
    return 0
