# An image's responses to a bank of filters, each a radial times an angular part.
#
# A plane is kept as groups of LANES lines. The last group overlaps the one before it, so no side
# needs padding, but each needs LANES pixels. Between the two directions the plane is transposed;
# the spectrum stays transposed, so a response takes one transposition and not two.

from libc.stdint cimport uint8_t
from libc.string cimport memset

from .simd cimport LANES, floats, vfloat

VECTOR_LANES = LANES

cdef struct GaborJob:
    const float* images
    float* out
    const Plan* down
    const Plan* across
    const vfloat* radial  # by scale, group of rows and column
    const vfloat* angular
    const uint8_t* live  # by filter and group of rows: does it pass anything?
    Py_ssize_t scales, orientations
    bint is_complex  # whether `out` gets the responses themselves, and not their magnitudes
    Complex* spectra  # by image, if threads share images; else NULL

cdef struct Workspace:
    Complex* spectrum
    Complex* plane
    Complex* line
    Complex* work


cdef inline Py_ssize_t spectrum_length(const GaborJob* job) noexcept nogil:
    return parts(job.down.side, LANES) * job.across.side


cdef Workspace make_workspace(const GaborJob* job, char** scratch) noexcept nogil:
    cdef Py_ssize_t height = job.down.side, width = job.across.side
    cdef Workspace space
    space.line = <Complex*>take(scratch, max(height, width) * sizeof(Complex))
    space.work = <Complex*>take(scratch, 2 * max(job.down.length, job.across.length) * sizeof(Complex))
    space.plane = <Complex*>take(
        scratch, parts(width, LANES) * group_stride(height) * sizeof(Complex)
    )
    space.spectrum = <Complex*>take(
        scratch, spectrum_length(job) * sizeof(Complex) if job.spectra == NULL else 0
    )
    return space


cdef inline Py_ssize_t group_stride(Py_ssize_t length) noexcept nogil:
    """Odd, so that the groups of a power-of-two image fall in different cache sets."""
    return length | 1


cdef inline Py_ssize_t group_start(Py_ssize_t group, Py_ssize_t length) noexcept nogil:
    return min(group * LANES, length - LANES)


cdef void transpose_group(
    const Complex* line, Py_ssize_t length, Complex* out, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t group
    cdef const float* source
    cdef float* target
    for group in range(parts(length, LANES)):
        source, target = <const float*>(line + group_start(group, length)), <float*>(out + group * stride)
        transpose_square(source, 2 * LANES, target, 2 * LANES)
        transpose_square(source + LANES, 2 * LANES, target + LANES, 2 * LANES)


cdef void find_spectrum(const GaborJob* job, Py_ssize_t index, Workspace space) noexcept nogil:
    cdef Py_ssize_t height = job.down.side, width = job.across.side, group, start, i
    cdef const float* image = job.images + index * height * width
    cdef Complex* line
    for group in range(parts(width, LANES)):
        start = group_start(group, width)
        for i in range(height):  # the filters ignore a constant, but its rounding errors would show
            store_complex(space.line + i, Complex(
                (<const vfloat*>(image + i * width + start))[0] - floats(image[0]), floats(0)
            ))
        transform_lines(job.down, Ends(space.line, NULL, NULL, space.line, NULL, 0), space.work)
        transpose_group(space.line, height, space.spectrum + start, width)
    for group in range(parts(height, LANES)):
        line = space.spectrum + group * width
        transform_lines(job.across, Ends(line, NULL, NULL, line, NULL, 0), space.work)
        for i in range(width):  # a real image's forward transform is its inverse one's conjugate
            line[i].im = -line[i].im


cdef void respond(const GaborJob* job, Py_ssize_t filter_index, Workspace space, float* out) noexcept nogil:
    cdef Py_ssize_t height = job.down.side, width = job.across.side
    cdef Py_ssize_t groups = parts(height, LANES), stride = group_stride(height)
    cdef Py_ssize_t group, other, row, lane
    cdef const vfloat* radial = job.radial + filter_index // job.orientations * groups * width
    cdef const vfloat* angular = job.angular + filter_index % job.orientations * groups * width
    cdef float* magnitudes
    cdef float* pairs
    cdef Complex* lines
    for group in range(groups):
        lines = space.plane + group_start(group, height)
        if not job.live[filter_index * groups + group]:
            for other in range(parts(width, LANES)):
                memset(lines + other * stride, 0, LANES * sizeof(Complex))
            continue
        transform_lines(job.across, Ends(
            space.spectrum + group * width, radial + group * width, angular + group * width,
            space.line, NULL, 0,
        ), space.work)
        transpose_group(space.line, width, lines, stride)
    for group in range(parts(width, LANES)):
        magnitudes = NULL if job.is_complex else out + group_start(group, width)
        transform_lines(job.down, Ends(
            space.plane + group * stride, NULL, NULL, space.line, <char*>magnitudes, width * sizeof(float)
        ), space.work)
        for row in range(height if job.is_complex else 0):
            pairs = out + 2 * (row * width + group_start(group, width))
            for lane in range(LANES):
                pairs[2 * lane] = (<float*>&space.line[row].re)[lane]
                pairs[2 * lane + 1] = (<float*>&space.line[row].im)[lane]


cdef inline void write_response(const GaborJob* job, Py_ssize_t index, Workspace space) noexcept nogil:
    """The index counts over images and filters."""
    cdef Py_ssize_t values = job.down.side * job.across.side << job.is_complex
    respond(job, index % (job.scales * job.orientations), space, job.out + index * values)


cdef void filter_image(
    const void* shared, Py_ssize_t image, int _thread, char* scratch
) noexcept nogil:
    cdef const GaborJob* job = <const GaborJob*>shared
    cdef Workspace space = make_workspace(job, &scratch)
    cdef Py_ssize_t filters = job.scales * job.orientations, index
    if job.spectra != NULL:
        space.spectrum = job.spectra + image * spectrum_length(job)
    find_spectrum(job, image, space)
    if job.spectra == NULL:
        for index in range(image * filters, (image + 1) * filters):
            write_response(job, index, space)


cdef void respond_to_shared_spectrum(
    const void* shared, Py_ssize_t index, int _thread, char* scratch
) noexcept nogil:
    cdef const GaborJob* job = <const GaborJob*>shared
    cdef Workspace space = make_workspace(job, &scratch)
    space.spectrum = job.spectra + index // (job.scales * job.orientations) * spectrum_length(job)
    write_response(job, index, space)


cdef class Bank:
    """The filters for one size of image; see `cosmofast._kernels.gabor`."""

    cdef GaborJob job
    cdef object arrays

    def __init__(
        self,
        Transform down not None,
        Transform across not None,
        const float[:, :, :, ::1] radial not None,
        const float[:, :, :, ::1] angular not None,
        const uint8_t[:, ::1] live not None,
    ):
        self.arrays = down, across, radial, angular, live
        self.job = GaborJob(
            NULL, NULL, &down.plan, &across.plan, <const vfloat*>&radial[0, 0, 0, 0],
            <const vfloat*>&angular[0, 0, 0, 0], &live[0, 0], radial.shape[0], angular.shape[0], False,
            NULL,
        )


def log_gabor(
    const float[:, :, ::1] images not None, Bank bank not None, float[::1] out not None, bint is_complex,
    int threads, bint share_images,
):
    """Fill `out`, flat (n, filters, H, W) and perhaps complex, from (n, H, W) images."""
    cdef GaborJob job = bank.job
    cdef Py_ssize_t count = images.shape[0]
    cdef char* size = NULL
    cdef bytes spectra
    job.images, job.out, job.is_complex = &images[0, 0, 0], &out[0], is_complex
    if share_images:
        spectra = allocate(count * spectrum_length(&job) * sizeof(Complex))
        job.spectra = <Complex*>aligned(spectra)
    make_workspace(&job, &size)
    run(filter_image, &job, count, threads, <size_t>size)
    if share_images:
        run(respond_to_shared_spectrum, &job, count * job.scales * job.orientations, threads, <size_t>size)
