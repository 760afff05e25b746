# Bilinear samples of a picture on an affine grid, as OpenCV 5's warpAffine takes them. The border repeats.

from libc.math cimport fabs, floor
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .simd cimport (
    LANES, floats, fused_multiply_add, greater, lesser, smaller, to_floats, to_ints, uints, vfloat, vuint
)

cdef enum:
    RUN = 128  # samples of a row taken at once

cdef struct Affine:  # x' = a x + b y + x0; y' = c x + d y + y0
    double a, b, x0, c, d, y0

cdef struct Taps:
    uint32_t words[4][RUN]  # the pixels around each sample: upper left and right, then lower
    float across[RUN]
    float down[RUN]
    bint upright  # on such a grid OpenCV works in fixed point, and saved models have learnt its rounding


cdef inline Affine on_grid(Affine m, double step, double x, double y) noexcept nogil:
    """`m`, for a grid whose points lie `step` apart from (x, y) on."""
    return Affine(
        m.a * step, m.b * step, m.a * x + m.b * y + m.x0, m.c * step, m.d * step, m.c * x + m.d * y + m.y0
    )


cdef inline Affine doubled(Affine m) noexcept nogil:
    return on_grid(m, 0.5, -0.25, -0.25)


cdef inline Affine within(Affine m, const Region* region) noexcept nogil:
    cdef double f = region.factor
    return Affine(m.a / f, m.b / f, (m.x0 - region.left) / f, m.c / f, m.d / f, (m.y0 - region.top) / f)


cdef void find_taps(
    const Image* image, const Affine* m, Py_ssize_t gap, Py_ssize_t row, Py_ssize_t first, Py_ssize_t count,
    Taps* taps,
) noexcept nogil:
    """The taps lie `gap` pixels apart, which is less than either side of the image.

    A word's low bytes are the pixel; for YUV, its luma alone.
    """
    cdef double x0 = m.b * row + m.x0, y0 = m.d * row + m.y0, across = m.a, down = m.c
    cdef int32_t column, start = <int32_t>first
    cdef int32_t[RUN] offsets
    cdef vfloat x, y
    cdef vuint left, top
    cdef Py_ssize_t i, k, step = image.step, below = gap * image.stride, right = (gap + 1) * step - 4
    cdef vfloat back = floats((gap - 1) / 2.0), share = floats(1.0 / gap)
    cdef const uint8_t* data = image.data
    cdef const uint8_t* pixel
    for column in range(<int32_t>round_up(count, LANES)):  # rounded once, as in OpenCV
        taps.across[column] = <float>((start + column) * across + x0)
        taps.down[column] = <float>((start + column) * down + y0)
    taps.upright = fabs(m.b) + fabs(m.c) < 1e-9
    for column in range(<int32_t>count if taps.upright else 0):
        taps.across[column] = <float>(floor(((start + column) * across + x0) * 16384) / 16384)
        taps.down[column] = <float>(floor(y0 * 16384) / 16384)
    for i in range(parts(count, LANES)):
        x = lesser(greater(load(taps.across + i * LANES), floats(0)), floats(image.width - 1))
        y = lesser(greater(load(taps.down + i * LANES), floats(0)), floats(image.height - 1))
        left = smaller(to_ints(greater(x - back, floats(0))), uints(image.width - 1 - gap))
        top = smaller(to_ints(greater(y - back, floats(0))), uints(image.height - 1 - gap))
        store(taps.across + i * LANES, (x - to_floats(left)) * share)
        store(taps.down + i * LANES, (y - to_floats(top)) * share)
        (<vuint*>offsets)[i] = top * uints(image.stride) + left * uints(step)
    if step == 1:
        for i in range(count):
            pixel = data + offsets[i]
            taps.words[0][i], taps.words[2][i] = pixel[0], pixel[below]
            taps.words[1][i], taps.words[3][i] = pixel[gap], pixel[below + gap]
        return
    for i in range(count):  # the right word ends with its pixel, so that nothing beyond is read
        pixel = data + offsets[i]
        taps.words[0][i], taps.words[2][i] = word_at(pixel), word_at(pixel + below)
        taps.words[1][i], taps.words[3][i] = word_at(pixel + right), word_at(pixel + below + right)
    for k in range(1, 4, 2):
        for i in range(parts(count, LANES)):
            (<vuint*>taps.words[k])[i] = (<vuint*>taps.words[k])[i] >> <uint32_t>(32 - 8 * step)


cdef inline vfloat rounded_up(vfloat v, float steps) noexcept nogil:
    """To the nearest of so many steps a level, ties upwards."""
    return to_floats(to_ints(v * floats(steps) + floats(0.5))) * floats(1 / steps)


cdef inline vfloat blend_taps(const Taps* taps, Py_ssize_t i, const vuint* corners) noexcept nogil:
    cdef vfloat across = load(taps.across + i * LANES)
    cdef vfloat upper = to_floats(corners[0]), lower = to_floats(corners[2])
    upper = fused_multiply_add(across, to_floats(corners[1]) - upper, upper)
    lower = fused_multiply_add(across, to_floats(corners[3]) - lower, lower)
    if taps.upright:
        upper, lower = rounded_up(upper, 64), rounded_up(lower, 64)
    return fused_multiply_add(load(taps.down + i * LANES), lower - upper, upper)


cdef inline vfloat blend_channel(const Taps* taps, Py_ssize_t i, uint32_t channel) noexcept nogil:
    cdef vuint[4] corners
    cdef Py_ssize_t k
    for k in range(4):
        corners[k] = ((<vuint*>taps.words[k])[i] >> (8 * channel)) & uints(0xFF)
    cdef vfloat blended = blend_taps(taps, i, corners)
    return rounded_up(blended, 1) if taps.upright else rounded(blended)


cdef inline vfloat blend_luma(const Taps* taps, Py_ssize_t i, bint reversed) noexcept nogil:
    """One multiplication weighs both outer channels, as their sum fits the upper half of a word."""
    cdef vuint outer = uints(77 + (29 << 16) if reversed else 29 + (77 << 16)), word
    cdef vuint[4] corners
    cdef Py_ssize_t k
    for k in range(4):
        word = (<vuint*>taps.words[k])[i]
        corners[k] = (((word & uints(0xFF00FF)) * outer) >> 16) + ((word >> 8) & uints(0xFF)) * uints(150)
    return blend_taps(taps, i, corners) * floats(1.0 / 256)


cdef void sample_grey(
    const Image* image, const Affine* m, Py_ssize_t gap, Py_ssize_t row, Py_ssize_t count, Taps* taps,
    float* out,
) noexcept nogil:
    """At most RUN samples. `out` has room for whole vectors."""
    cdef Py_ssize_t i
    find_taps(image, m, gap, row, 0, count, taps)
    for i in range(parts(count, LANES)):
        if image.step > 2:
            store(out + i * LANES, blend_luma(taps, i, image.layout == BGR))
        else:
            store(out + i * LANES, blend_channel(taps, i, 0))


cdef void sample_words(
    const Image* image, const Affine* m, Py_ssize_t row, Py_ssize_t first, Py_ssize_t count, Taps* taps,
    uint32_t* out,
) noexcept nogil:
    """At most RUN samples, each grey or RGB in a word's low bytes."""
    cdef uint32_t red = 2 * (image.layout == BGR)
    cdef Py_ssize_t i
    find_taps(image, m, 1, row, first, count, taps)
    for i in range(parts(count, LANES)):
        if image.layout == GREY:
            (<vuint*>out)[i] = to_ints(blend_channel(taps, i, 0))
        else:
            (<vuint*>out)[i] = (
                to_ints(blend_channel(taps, i, red)) | to_ints(blend_channel(taps, i, 1)) << 8
                | to_ints(blend_channel(taps, i, 2 - red)) << 16
            )


cdef inline uint32_t mean_of_words(uint32_t a, uint32_t b, uint32_t c, uint32_t d) noexcept nogil:
    cdef uint32_t outer = (a & 0xFF00FF) + (b & 0xFF00FF) + (c & 0xFF00FF) + (d & 0xFF00FF)
    cdef uint32_t middle = a + b + c + d - outer
    return ((outer + 0x20002) >> 2) & 0xFF00FF | ((middle + 0x200) >> 2) & 0xFF00


cdef inline (Py_ssize_t, float) upright_tap(double position, Py_ssize_t length) noexcept nogil:
    cdef float place = clamped(<float>(floor(position * 16384) / 16384), 0, length - 1)
    cdef Py_ssize_t first = min(<Py_ssize_t>place, length - 2)
    return first, place - first


cdef void blend_across(
    const uint8_t* line, Py_ssize_t step, const int32_t* lefts, const float* shares, float* out
) noexcept nogil:
    cdef int32_t[RUN] pairs
    cdef vfloat left
    cdef Py_ssize_t i
    for i in range(RUN):
        pairs[i] = line[lefts[i]] | line[lefts[i] + step] << 8
    for i in range(RUN // LANES):
        left = to_floats((<vuint*>pairs)[i] & uints(0xFF))
        store(out + i * LANES, rounded_up(
            fused_multiply_add(load(shares + i * LANES), to_floats((<vuint*>pairs)[i] >> 8) - left, left), 64
        ))


cdef void warp_upright(
    const Image* image, Affine m, bint averaged, Py_ssize_t size, Py_ssize_t channel, uint8_t* out
) noexcept nogil:
    """One channel of what `warp` gives, blending each of the image's rows across only once."""
    cdef int32_t[RUN] lefts, sums
    cdef float[RUN] shares
    cdef float[2][RUN] lines  # the even row and the odd one
    cdef Py_ssize_t[2] held
    cdef Py_ssize_t planes = 1 if image.layout == GREY else 3, run = RUN >> averaged, part, row, top, i, k
    cdef const uint8_t* data = image.data + (2 - channel if image.layout == BGR else channel)
    cdef float down
    cdef vfloat upper
    cdef vuint levels
    for part in range(parts(size, run)):
        for i in range(RUN):
            top, shares[i] = upright_tap((part * RUN + i) * m.a + m.x0, image.width)
            lefts[i] = top * image.step
        held[0] = held[1] = -1
        for row in range(size << averaged):
            top, down = upright_tap(m.d * row + m.y0, image.height)
            for k in range(top, top + 2):
                if held[k % 2] != k:
                    blend_across(data + k * image.stride, image.step, lefts, shares, lines[k % 2])
                    held[k % 2] = k
            for i in range(RUN // LANES):
                upper = load(&lines[top % 2][i * LANES])
                upper = fused_multiply_add(floats(down), load(&lines[1 - top % 2][i * LANES]) - upper, upper)
                levels = to_ints(upper + floats(0.5))
                (<vuint*>sums)[i] = (<vuint*>sums)[i] + levels if row & averaged else levels
            if averaged and not row % 2:
                continue
            for i in range(RUN // 2 if averaged else 0):
                sums[i] = (sums[2 * i] + sums[2 * i + 1] + 2) >> 2
            k = ((row >> averaged) * size + part * run) * planes + channel
            for i in range(min(size - part * run, run)):
                out[k + i * planes] = <uint8_t>sums[i]


cdef void warp(const Image* image, Affine m, bint averaged, Py_ssize_t size, uint8_t* out) noexcept nogil:
    """Fill (size, size) grey or RGB pixels; if `averaged`, each from four samples."""
    cdef uint32_t[RUN] upper, lower, words
    cdef Py_ssize_t planes = 1 if image.layout == GREY else 3, run = RUN >> averaged, row, part, count, i
    cdef Taps taps
    m = doubled(m) if averaged else m
    if m.b == m.c == 0:
        for i in range(planes):
            warp_upright(image, m, averaged, size, i, out)
        return
    memset(&taps, 0, sizeof(taps))
    for row in range(size):
        for part in range(parts(size, run)):
            count = min(size - part * run, run)
            if averaged:
                sample_words(image, &m, 2 * row, part * RUN, 2 * count, &taps, upper)
                sample_words(image, &m, 2 * row + 1, part * RUN, 2 * count, &taps, lower)
                for i in range(count):
                    words[i] = mean_of_words(upper[2 * i], upper[2 * i + 1], lower[2 * i], lower[2 * i + 1])
            else:
                sample_words(image, &m, row, part * RUN, count, &taps, words)
            if planes == 1:
                for i in range(count):
                    out[i] = <uint8_t>words[i]
            else:
                for i in range(count - 1):
                    memcpy(out + 3 * i, words + i, 4)
                memcpy(out + 3 * (count - 1), words + count - 1, 3)
            out += planes * count


def cut_crop(Frame frame not None, tuple affine not None, double step, uint8_t[:, :, ::1] out not None):
    """Fill a square crop, whose pixels lie about `step` of the frame's apart, without aliasing.

    Four samples a pixel, each of them free of aliasing, make an area filter at any scale and angle.
    """
    cdef Py_ssize_t size = out.shape[0]
    if not (size and out.shape[1] == size and out.shape[2] == (1 if frame.image.layout == GREY else 3)):
        raise ValueError("the crop must be square, with the frame's planes")
    cdef Affine to_image = Affine(affine[0], affine[1], affine[2], affine[3], affine[4], affine[5])
    cdef Affine whole = on_grid(to_image, size, (size - 1) / 2.0, (size - 1) / 2.0)
    cdef double reach = max(fabs(whole.a) + fabs(whole.b), fabs(whole.c) + fabs(whole.d)) / 2
    cdef Region region
    with nogil:
        leave_python()
        make_region(&frame.image, whole.x0, whole.y0, reach, 0.7 * step, False, &region)
        warp(&region.image, within(to_image, &region), step > 1, size, &out[0, 0, 0])
        free(region.memory)
        queue_for_python()
