# Grey-level co-occurrence matrices, and their properties, as scikit-image defines them.

from libc.math cimport cos, fabs, log, sin, sqrt
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memset

ctypedef fused grey_level:
    uint8_t
    uint16_t

cpdef enum Property:
    CONTRAST
    DISSIMILARITY
    HOMOGENEITY
    ASM
    ENERGY
    ENTROPY
    MEAN
    VARIANCE
    STD
    CORRELATION

cdef enum:
    PAIR_BAND = 128  # rows of an image that threads share

cdef struct PairsJob:
    Stack images  # with contiguous rows
    const Py_ssize_t* offsets  # (count, 2): down and across
    Py_ssize_t count, levels
    # Of the counts, (levels + 1, levels + 1, count): the last level is that of masked pixels.
    Py_ssize_t stride
    bint symmetric, normed, in_place  # the last: the result is the counts themselves, with no such level
    char* out
    uint32_t* copies  # of one image's counts, for each thread that shares it
    Py_ssize_t image


cdef inline void count_pairs(
    const PairsJob* job, const grey_level* image, Py_ssize_t first, Py_ssize_t stop, uint32_t* counts
) noexcept nogil:
    """Four distant pairs at once: neighbours often share a bin, and would wait for each other."""
    cdef Py_ssize_t step = job.images.row_stride // <Py_ssize_t>sizeof(grey_level), stride = job.stride
    cdef Py_ssize_t count = job.count, row, k, down, across, length, quarter, i, part
    cdef Py_ssize_t[4] places
    cdef const grey_level* here
    cdef const grey_level* there
    for row in range(first, stop):
        for k in range(count):
            down, across = job.offsets[2 * k], job.offsets[2 * k + 1]
            length = job.images.width - max(across, -across)
            if length <= 0 or not 0 <= row + down < job.images.height:
                continue
            here, quarter = image + row * step + max(-across, 0), length // 4
            there = here + (down * step + across)
            for i in range(quarter):
                for part in range(4):
                    places[part] = here[i + part * quarter] * stride + there[i + part * quarter] * count
                for part in range(4):
                    counts[places[part] + k] += 1
            for i in range(4 * quarter, length):
                counts[here[i] * stride + there[i] * count + k] += 1


cdef void count_rows_of_pairs(
    const PairsJob* job, Py_ssize_t image, Py_ssize_t first, Py_ssize_t stop, uint32_t* counts
) noexcept nogil:
    if job.images.itemsize == 1:
        count_pairs(job, <const uint8_t*>pixel_at(&job.images, image, 0, 0), first, stop, counts)
    else:
        count_pairs(job, <const uint16_t*>pixel_at(&job.images, image, 0, 0), first, stop, counts)


cdef inline void add_column(
    const uint32_t* row, const uint32_t* column, Py_ssize_t stride, Py_ssize_t levels, Py_ssize_t count,
    uint32_t* out,
) noexcept nogil:
    cdef uint32_t[4] sums
    cdef Py_ssize_t j, k
    for j in range(levels):
        if count > 4:
            for k in range(count):
                out[j * count + k] = row[j * count + k] + column[j * stride + k]
            continue
        for k in range(count):  # all loads before the stores, so that they make one vector
            sums[k] = row[j * count + k] + column[j * stride + k]
        for k in range(count):
            out[j * count + k] = sums[k]


cdef void write_matrix(
    const PairsJob* job, Py_ssize_t image, const uint32_t* counts, char* scratch
) noexcept nogil:
    cdef Py_ssize_t levels = job.levels, count = job.count, length = levels * count, stride = job.stride, i, k
    cdef double* shares = <double*>take(&scratch, 8 * length)
    cdef uint32_t* line = <uint32_t*>scratch
    cdef const uint32_t* row
    cdef double total
    for k in range(count if job.normed else 0):
        total = max(job.images.height - max(job.offsets[2 * k], -job.offsets[2 * k]), 0)
        total *= max(job.images.width - max(job.offsets[2 * k + 1], -job.offsets[2 * k + 1]), 0)
        for i in range(levels + 1):
            total -= counts[levels * stride + i * count + k]
            total -= counts[i * stride + length + k] if i < levels else 0
        total = 1 / max(total * (1 + job.symmetric), 1)
        for i in range(levels):
            shares[i * count + k] = total
    for i in range(levels):
        row = counts + i * stride
        if not job.normed:
            line = <uint32_t*>job.out + (image * levels + i) * length
        if job.symmetric:
            if count == 4:
                add_column(row, counts + 4 * i, stride, levels, 4, line)
            elif count == 1:
                add_column(row, counts + i, stride, levels, 1, line)
            else:
                add_column(row, counts + count * i, stride, levels, count, line)
            row = line
        for k in range(length if job.normed else 0):
            (<double*>job.out)[(image * levels + i) * length + k] = row[k] * shares[k]
        for k in range(0 if job.normed or job.symmetric else length):
            line[k] = row[k]


cdef void make_matrix(const void* shared, Py_ssize_t image, int _thread, char* scratch) noexcept nogil:
    cdef const PairsJob* job = <const PairsJob*>shared
    cdef Py_ssize_t size = 4 * (job.levels + 1) * job.stride
    if job.in_place:
        count_rows_of_pairs(
            job, image, 0, job.images.height, <uint32_t*>job.out + image * job.levels * job.stride
        )
        return
    cdef uint32_t* counts = <uint32_t*>take(&scratch, size)
    memset(counts, 0, size)
    count_rows_of_pairs(job, image, 0, job.images.height, counts)
    write_matrix(job, image, counts, scratch)


cdef void count_band(const void* shared, Py_ssize_t band, int thread, char* _scratch) noexcept nogil:
    cdef const PairsJob* job = <const PairsJob*>shared
    count_rows_of_pairs(
        job, job.image, band * PAIR_BAND, min((band + 1) * PAIR_BAND, job.images.height),
        job.copies + thread * (job.levels + 1) * job.stride,
    )


cdef void join_bands(const void* shared, Py_ssize_t _index, int _thread, char* scratch) noexcept nogil:
    cdef const PairsJob* job = <const PairsJob*>shared
    write_matrix(job, job.image, job.copies, scratch)


cdef inline Py_ssize_t nearest_step(double offset) noexcept nogil:
    offset = clamped(offset, -4e9, 4e9)
    return <Py_ssize_t>(offset + 0.5 if offset > 0 else offset - 0.5)


def graycomatrix(
    images, const double[::1] distances not None, const double[::1] angles not None, Py_ssize_t levels,
    bint symmetric, bint normed, bint in_place, out, int threads, bint share_images,
):
    """Fill `out`, contiguous (n, levels, levels * offsets). If it is counted `in_place`, it holds zeros."""
    cdef Py_ssize_t count = distances.shape[0] * angles.shape[0], k, i
    cdef bytes steps = allocate(2 * count * sizeof(Py_ssize_t)), copies
    cdef Py_ssize_t* offsets = <Py_ssize_t*>aligned(steps)
    for k in range(count):
        offsets[2 * k] = nearest_step(sin(angles[k % angles.shape[0]]) * distances[k // angles.shape[0]])
        offsets[2 * k + 1] = nearest_step(cos(angles[k % angles.shape[0]]) * distances[k // angles.shape[0]])
    # An odd number of cache lines spreads a column over all cache sets.
    cdef Py_ssize_t stride = levels * count if in_place else round_up((levels + 1) * count, WIDEST) | WIDEST
    cdef PairsJob job = PairsJob(
        as_stack(images), offsets, count, levels, stride, symmetric, normed, in_place, as_stack(out).data,
        NULL, 0
    )
    cdef Py_ssize_t size = (levels + 1) * stride, lines = 12 * levels * count + 2 * CACHE_LINE
    if not share_images:
        run(make_matrix, &job, job.images.count, threads, 0 if in_place else 4 * size + lines)
        return
    copies = allocate(4 * threads * size)
    job.copies = <uint32_t*>aligned(copies)
    for job.image in range(job.images.count):
        memset(job.copies, 0, 4 * threads * size)
        run(count_band, &job, parts(job.images.height, PAIR_BAND), threads, 0)
        for k in range(1, threads):
            for i in range(size):
                job.copies[i] += job.copies[k * size + i]
        run(join_bands, &job, 1, 1, lines)


cdef struct PropertyJob:
    Stack matrices  # (n, levels, levels * count)
    Py_ssize_t count
    Property wanted
    double* out

cdef struct ColumnSums:  # each over the rows of a matrix
    double* first
    double* second
    double* weights  # twice as long
    double* line


cdef inline void sum_columns(
    const PropertyJob* job, Py_ssize_t index, const ColumnSums* sums, Property step
) noexcept nogil:
    """One pass. The steps VARIANCE and ENTROPY are second ones, with means or shares in the weights."""
    cdef Py_ssize_t levels = job.matrices.height, length = job.matrices.width, row, i
    cdef double* first = sums.first
    cdef double* second = sums.second
    cdef const double* weights = sums.weights
    cdef const double* values
    cdef double value, gap
    memset(first, 0, 8 * length)
    memset(second, 0, 8 * length)
    for row in range(levels):
        values = <const double*>pixel_at(&job.matrices, index, row, 0)
        if not (job.matrices.kind == b"f" and job.matrices.itemsize == job.matrices.column_stride == 8):
            read_pixels(&job.matrices, <const char*>values, length, sums.line)
            values = sums.line
        if step == CONTRAST:
            weights = sums.weights + (levels - 1 - row) * job.count
        for i in range(length):
            value = values[i]
            if step == ENTROPY:
                if value:
                    second[i] -= value * log(value * weights[i])
            elif step == VARIANCE:
                gap = row - weights[i]
                first[i], second[i] = first[i] + value * gap, second[i] + value * gap * gap
            else:
                first[i] += value
                second[i] += value * (weights[i] if step == CONTRAST else value if step == ASM else row)


cdef double total_of(
    const PropertyJob* job, const double* sums, Py_ssize_t k, double centre, int power
) noexcept nogil:
    """Of one offset's columns, each times a power of its level's distance from `centre`."""
    cdef double total = 0, gap
    cdef Py_ssize_t j
    for j in range(job.matrices.height):
        gap = j - centre
        total += sums[j * job.count + k] * (1 if power == 0 else gap if power == 1 else gap * gap)
    return total


cdef void find_property(const void* shared, Py_ssize_t index, int _thread, char* scratch) noexcept nogil:
    cdef const PropertyJob* job = <const PropertyJob*>shared
    cdef Py_ssize_t levels = job.matrices.height, count = job.count, size = 8 * job.matrices.width, j, k
    cdef ColumnSums sums = ColumnSums(
        <double*>take(&scratch, size), <double*>take(&scratch, size), <double*>take(&scratch, 2 * size),
        <double*>take(&scratch, size),
    )
    cdef double* firsts = <double*>scratch  # by offset: the total, and the mean and variance of the columns
    cdef double* out = job.out + index * count
    cdef Property wanted = job.wanted
    cdef double gap, total, spread
    if wanted <= HOMOGENEITY:
        for j in range(2 * levels - 1):
            gap = fabs(j - (levels - 1))
            gap = gap * gap if wanted == CONTRAST else gap if wanted == DISSIMILARITY else 1 / (1 + gap * gap)
            for k in range(count):
                sums.weights[j * count + k] = gap
        sum_columns(job, index, &sums, CONTRAST)
    elif wanted <= ENERGY:
        sum_columns(job, index, &sums, ASM)
    else:
        sum_columns(job, index, &sums, MEAN)
    for k in range(count):
        total = total_of(job, sums.first, k, 0, 0)
        total = firsts[3 * k] = total if total else 1
        out[k] = total_of(job, sums.second, k, 0, 0) / total
        if wanted == ASM or wanted == ENERGY:
            out[k] = out[k] / total if wanted == ASM else sqrt(out[k] / total)
        if wanted == CORRELATION:
            firsts[3 * k + 1] = total_of(job, sums.first, k, 0, 1) / total
            firsts[3 * k + 2] = total_of(job, sums.first, k, firsts[3 * k + 1], 2) / total
    if wanted < ENTROPY or wanted == MEAN:
        return
    for j in range(levels * count):
        sums.weights[j] = 1 / firsts[3 * (j % count)] if wanted == ENTROPY else out[j % count]
    if wanted == ENTROPY:
        sum_columns(job, index, &sums, ENTROPY)
    else:
        sum_columns(job, index, &sums, VARIANCE)
    for k in range(count):
        spread = out[k] = total_of(job, sums.second, k, 0, 0) / firsts[3 * k]
        if wanted == STD:
            out[k] = sqrt(spread)
        elif wanted == CORRELATION:  # which is 1 where nothing varies, but for rounding
            gap = total_of(job, sums.first, k, firsts[3 * k + 1], 1) / firsts[3 * k]
            out[k] = 1 if spread < 1e-24 or firsts[3 * k + 2] < 1e-24 else gap / sqrt(
                spread * firsts[3 * k + 2]
            )


def graycoprops(matrices, Property wanted, double[::1] out not None, int threads):
    """Fill `out`, flat (n, offsets), from (n, levels, levels * offsets) matrices."""
    cdef Stack stack = as_stack(matrices)
    cdef PropertyJob job = PropertyJob(stack, stack.width // stack.height, wanted, &out[0])
    run(find_property, &job, stack.count, threads, 8 * (5 * stack.width + 3 * job.count) + 4 * CACHE_LINE)
