# Where a pupil may be: the dark discs of every size in a small copy of the picture.

from libc.math cimport nearbyint, pow, sqrt, sqrtf
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport abs as int_abs, free, malloc, qsort
from libc.string cimport memcpy, memset

cdef enum:
    MAX_HALVINGS = 16
    SEED_PIXELS = 200 * 200
    GLINT_REACH = 3
    DISC_SIZES = 4  # in an octave; halving the picture gives the next
    SEEDS = 3

cdef float[DISC_SIZES] DISC_RADII = [3.2, 4, 5, 6.3]
cdef float HALF_VOTE = 20  # the central difference, in grey levels, that earns half a vote
cdef uint8_t[256] LIFTED_SHADOWS = [<uint8_t>(255 * pow((level + 4) / 259.0, 0.6)) for level in range(256)]

cdef struct Halvings:  # of one plane of a frame, each made when it is first needed
    Plane levels[MAX_HALVINGS]
    Py_ssize_t count
    uint8_t* spare
    void* memory
    bint has_colour

cdef struct Disc:
    double score
    Circle circle


cdef inline int32_t split_colours(
    const uint8_t* row, Py_ssize_t step, Py_ssize_t count, bint chroma, uint8_t* out
) noexcept nogil:
    """The brightest channel, or its lead over the darkest. Returns the sum of |R - G| + |B - G|."""
    cdef int32_t spread = 0
    cdef uint8_t red, green, blue
    cdef Py_ssize_t i
    for i in range(count):
        red, green, blue = row[step * i], row[step * i + 1], row[step * i + 2]
        out[i] = max(red, green, blue) - (min(red, green, blue) if chroma else 0)
        spread += int_abs(red - green) + int_abs(blue - green)
    return spread


cdef int start_halvings(const Image* image, bint chroma, Halvings* out) except -1 nogil:
    """In visible light the brightest channel shows the pupil of a dark iris best. Free the memory."""
    cdef Py_ssize_t width = image.width, area = image.height * width, row
    cdef bint is_grey = image.layout == GREY
    cdef const uint8_t* pixels
    cdef double spread = 0
    out.count, out.memory = 1, malloc(area // 3 + (0 if is_grey else area) + 4 * (width + 2) + CACHE_LINE)
    if out.memory == NULL:
        raise MemoryError
    out.spare = <uint8_t*>out.memory + 4 * (width + 2)
    out.levels[0] = Plane(image.data, image.height, width, image.stride, 1)
    if not is_grey:
        out.levels[0].data, out.levels[0].stride = out.spare, width
        for row in range(image.height):
            pixels = colour_row(image, row, 0, width, <uint32_t*>out.memory)
            if image.step == 3:
                spread += split_colours(pixels, 3, width, chroma, out.spare)
            else:
                spread += split_colours(pixels, 4, width, chroma, out.spare)
            out.spare += width
    out.has_colour = spread > 2 * area
    return 0


cdef Plane halved(const Plane* plane, uint8_t* out) noexcept nogil:
    """`out` may be the plane's own pixels."""
    cdef Py_ssize_t width = plane.width // 2, row
    cdef const uint8_t* upper
    for row in range(plane.height // 2):
        upper = plane.data + 2 * row * plane.stride
        halve_rows(upper, upper + plane.stride, 1, width, out + row * width)
    return Plane(out, plane.height // 2, width, width, 2 * plane.factor)


cdef const Plane* level_of(Halvings* halvings, Py_ssize_t level) noexcept nogil:
    """Or the smallest that is at least 2 x 2."""
    cdef Plane* last = &halvings.levels[halvings.count - 1]
    while halvings.count <= min(level, MAX_HALVINGS - 1) and min(last.height, last.width) >= 4:
        last[1] = halved(last, halvings.spare)
        last, halvings.count = last + 1, halvings.count + 1
        halvings.spare += last.height * last.width
    return &halvings.levels[min(level, halvings.count - 1)]


cdef inline void erode(
    const uint8_t* source, Py_ssize_t stride, Py_ssize_t height, Py_ssize_t width, uint8_t* line, uint8_t* out
) noexcept nogil:
    """By a square, and then inverted: twice makes an opening. `line` has a rim of GLINT_REACH."""
    cdef Py_ssize_t row, k, i
    cdef uint8_t least
    for row in range(height):
        memset(line, 255, width + 2 * GLINT_REACH)
        for k in range(max(row - GLINT_REACH, 0), min(row + GLINT_REACH + 1, height)):
            for i in range(width):
                line[GLINT_REACH + i] = min(line[GLINT_REACH + i], source[k * stride + i])
        for i in range(width):
            least = line[i]
            for k in range(1, 2 * GLINT_REACH + 1):
                least = min(least, line[i + k])
            out[row * width + i] = 255 - least


cdef void even_tones(uint8_t* grey, Py_ssize_t area) noexcept nogil:
    """Half stretched and half equalised: about one contrast for every sensor, even inside a white border."""
    cdef int32_t[4][256] counts
    cdef uint8_t[256] curve
    cdef double stretched, equalised
    cdef Py_ssize_t low = 0, high = 255, below = 0, i
    memset(counts, 0, sizeof(counts))
    for i in range(area):
        counts[i % 4][grey[i]] += 1
    for i in range(256):
        counts[0][i] += counts[1][i] + counts[2][i] + counts[3][i]
    while not counts[0][low]:
        low += 1
    while not counts[0][high]:
        high -= 1
    curve[low] = LIFTED_SHADOWS[0]
    for i in range(low + 1, high + 1):
        below += counts[0][i]
        stretched = nearbyint((i - low) * 255.0 / (high - low))
        equalised = nearbyint(below * 255.0 / (area - counts[0][low]))
        curve[i] = LIFTED_SHADOWS[<int>nearbyint((stretched + equalised) / 2)]
    for i in range(area):
        grey[i] = curve[grey[i]]


cdef void smooth_bytes(const Plane* plane, uint16_t* line, uint8_t* out) noexcept nogil:
    """A 3 x 3 binomial filter, mirrored at the border."""
    cdef Py_ssize_t width = plane.width, row, i
    cdef const uint8_t* above
    cdef const uint8_t* here
    cdef const uint8_t* below
    for row in range(plane.height):
        here = plane.data + row * width
        above = here - width if row else here + width
        below = here + width if row + 1 < plane.height else here - width
        for i in range(width):
            line[i + 1] = above[i] + 2 * here[i] + below[i]
        line[0], line[width + 1] = line[2], line[width - 1]
        for i in range(width):
            out[row * width + i] = <uint16_t>(line[i] + 2 * line[i + 1] + line[i + 2] + 8) >> 4


cdef void vote_for_discs(
    const uint8_t* grey, int32_t height, int32_t width, float* lines, float* votes
) noexcept nogil:
    """Each gradient votes one radius downhill, for a dark disc's centre. `lines` has room for four rows."""
    cdef Py_ssize_t area = height * width, padded = round_up(width, WIDEST), k, at
    cdef float* across = lines
    cdef float* down = lines + padded
    cdef float* weights = lines + 2 * padded
    cdef int32_t* targets = <int32_t*>(lines + 3 * padded)
    cdef const uint8_t* line
    cdef float dx, dy, length
    cdef vfloat columns, rows
    cdef int32_t x, y
    memset(votes, 0, DISC_SIZES * area * sizeof(float))
    memset(lines, 0, 4 * padded * sizeof(float))
    for y in range(1, height - 1):
        line = grey + y * width
        for x in range(1, width - 1):
            dx, dy = line[x + 1] - line[x - 1], line[x + width] - line[x - width]
            length = sqrtf(dx * dx + dy * dy)
            weights[x] = length / (length + HALF_VOTE)
            length = <float>1 / (length + <float>1e-6)
            across[x], down[x] = dx * length, dy * length
        for k in range(DISC_SIZES):
            for x in range(parts(width, LANES)):
                at = x * LANES
                columns = load(COUNTING) + floats(at + 0.5) - floats(DISC_RADII[k]) * load(across + at)
                rows = floats(y + 0.5) - floats(DISC_RADII[k]) * load(down + at)
                columns = lesser(greater(columns, floats(0)), floats(width - 1))
                rows = lesser(greater(rows, floats(0)), floats(height - 1))
                (<vuint*>(targets + at))[0] = to_ints(columns) + to_ints(rows) * uints(width)
            for x in range(1, width - 1):
                votes[k * area + targets[x]] += weights[x]
    for k in range(DISC_SIZES):  # those from beyond the border
        memset(votes + k * area, 0, width * sizeof(float))
        memset(votes + (k + 1) * area - width, 0, width * sizeof(float))
        for y in range(height):
            votes[k * area + y * width] = votes[k * area + (y + 1) * width - 1] = 0


cdef Disc* best_discs(
    const Plane* plane, const uint8_t* grey, float radius, const float* votes, float* scores, Disc* out
) noexcept nogil:
    """The two places with most votes, dark ones counting up to double. `scores` has two rows to spare."""
    cdef Py_ssize_t width = plane.width, area = plane.height * width, at, row, _disc, x, y
    cdef float* sums = scores + 2 * width
    cdef int32_t peak, best
    for at in range(width, area - width):
        sums[at] = votes[at - width] + 2 * votes[at] + votes[at + width]
    sums[width - 1] = sums[area - width] = 0
    for at in range(width, area - width):  # in place, well behind what is read
        scores[at] = (sums[at - 1] + 2 * sums[at] + sums[at + 1]) * (1 - grey[at] * <float>(0.5 / 255))
    for _disc in range(2):
        best, at = 0, width
        for row in range(1, plane.height - 1):
            peak = 0
            for x in range(width):
                peak = max(peak, float_bits(scores[row * width + x]))
            best, at = (peak, row * width) if peak > best else (best, at)
        while float_bits(scores[at]) != best:
            at += 1
        x, y = at % width, at // width
        out[0] = Disc(
            scores[at] / (sqrt(radius) * pow(plane.factor, 0.1)),
            Circle((x + 0.5) * plane.factor - 0.5, (y + 0.5) * plane.factor - 0.5, radius * plane.factor),
        )
        out += 1
        for row in range(max(y - 3, 0), min(y + 4, plane.height)):
            memset(
                scores + row * width + max(x - 3, 0), 0, (min(x + 4, width) - max(x - 3, 0)) * sizeof(float)
            )
    return out


cdef int by_disc_score(const void* a, const void* b) noexcept nogil:
    return ((<Disc*>a).score < (<Disc*>b).score) - ((<Disc*>a).score > (<Disc*>b).score)


cdef inline double circle_gap(Circle a, Circle b) noexcept nogil:
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.r - b.r) * (a.r - b.r))


cdef Py_ssize_t dark_discs(Halvings* halvings, Circle* out) except -1 nogil:
    """At most SEEDS different ones, the likeliest first. Returns their number."""
    cdef Disc[2 * DISC_SIZES * MAX_HALVINGS] discs
    cdef Disc* stop = discs
    cdef Py_ssize_t level = 0, count = 0, i, k
    while halvings.levels[0].height * halvings.levels[0].width > (<Py_ssize_t>SEED_PIXELS << 2 * level):
        level += 1
    cdef Plane plane = level_of(halvings, level)[0]
    cdef Py_ssize_t area = plane.height * plane.width, rows = 4 * round_up(plane.width + 2, WIDEST)
    cdef float* votes = <float*>malloc(((DISC_SIZES + 1) * area + rows) * sizeof(float) + 2 * area)
    if votes == NULL:
        raise MemoryError
    cdef float* scratch = votes + DISC_SIZES * area
    cdef uint8_t* grey = <uint8_t*>(scratch + area + rows)
    cdef uint8_t* smooth = grey + area
    erode(plane.data, plane.stride, plane.height, plane.width, <uint8_t*>scratch, smooth)
    erode(smooth, plane.width, plane.height, plane.width, <uint8_t*>scratch, grey)
    even_tones(grey, area)
    plane.data, plane.stride = grey, plane.width
    while min(plane.height, plane.width) >= 12:
        smooth_bytes(&plane, <uint16_t*>scratch, smooth)
        vote_for_discs(smooth, plane.height, plane.width, scratch, votes)
        for k in range(DISC_SIZES):
            stop = best_discs(
                &plane, smooth, DISC_RADII[k], votes + k * plane.height * plane.width, scratch, stop
            )
        plane = halved(&plane, grey)
    free(votes)
    qsort(discs, stop - discs, sizeof(Disc), by_disc_score)
    for i in range(stop - discs):
        for k in range(count):
            if circle_gap(discs[i].circle, out[k]) <= 0.45 * max(discs[i].circle.r, out[k].r):
                break
        else:
            out[count], count = discs[i].circle, count + 1
            if count == SEEDS:
                break
    return count
