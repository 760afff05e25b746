# The paper's features of one crop. Each filter's maps are counted and summed while they are in the cache.

from libc.stdint cimport int32_t
from libc.string cimport memset

cdef struct PaperJob:
    GaborJob gabor
    HistogramJob histograms  # of one map
    MomentsJob moments  # of each plane's map
    Py_ssize_t planes


cdef void describe_crop(const void* shared, Py_ssize_t _index, int _thread, char* scratch) noexcept nogil:
    cdef PaperJob job = (<const PaperJob*>shared)[0]
    cdef Workspace space = make_workspace(&job.gabor, &scratch)
    cdef Py_ssize_t area = job.gabor.down.side * job.gabor.across.side, length = spectrum_length(&job.gabor)
    cdef Py_ssize_t blocks = job.moments.rows.block_count * job.moments.columns.block_count
    cdef Py_ssize_t counts = blocks * job.histograms.circles.bin_count, index, plane, i
    cdef float* maps = <float*>job.moments.images.data
    for plane in range(job.planes):
        space.spectrum = job.gabor.spectra + plane * length
        find_spectrum(&job.gabor, plane, space)
    for index in range(job.gabor.scales * job.gabor.orientations):
        for plane in range(job.planes):
            space.spectrum = job.gabor.spectra + plane * length
            respond(&job.gabor, index, space, maps + plane * area)
            for i in range(job.moments.rows.cell_count):
                sum_cell_row(&job.moments, plane * job.moments.rows.cell_count + i, 0, scratch)
            describe_blocks(&job.moments, plane, 0, NULL)
            if plane == 0:
                memset(job.histograms.out, 0, counts * sizeof(int32_t))
                for i in range(job.histograms.tiles_per_task):
                    count_tile(&job.histograms, i, job.histograms.out, scratch)
        job.histograms.out += counts
        job.moments.out += job.planes * blocks * 3


def describe_paper_crop(
    const float[:, :, ::1] planes not None, Bank bank not None, Sampling sampling not None,
    Grid grid not None, int32_t[::1] counts not None, double[::1] moments not None,
):
    """Fill `counts`, flat (filters, blocks, bins), and `moments`, flat (filters, planes, blocks, 3)."""
    cdef Py_ssize_t count = planes.shape[0], height = planes.shape[1], width = planes.shape[2]
    cdef PaperJob job
    job.gabor, job.planes = bank.job, count
    if (height, width) != (job.gabor.down.side, job.gabor.across.side):
        raise ValueError("the planes do not fit the filters")
    cdef bytes spectra = allocate(count * spectrum_length(&job.gabor) * sizeof(Complex))
    cdef bytes maps = allocate(4 * count * height * width)
    cdef bytes cells = allocate(count * grid.rows.cell_count * grid.columns.cell_count * sizeof(Powers))
    cdef Stack stack = Stack(
        <char*>aligned(maps), count, height, width, 4 * height * width, 4 * width, 4, 4, b"f"
    )
    job.gabor.images, job.gabor.spectra = &planes[0, 0, 0], <Complex*>aligned(spectra)
    job.histograms = HistogramJob(
        &sampling.circles, stack, as_masks(None), NRI_UNIFORM, grid.rows, grid.columns, &counts[0],
        tiles_per_image(&sampling.circles, &stack), 0,
    )
    job.moments = MomentsJob(
        stack, as_masks(None), 1, grid.rows, grid.columns, <Powers*>aligned(cells), &moments[0]
    )
    cdef char* size = NULL
    make_workspace(&job.gabor, &size)
    make_tile(job.histograms.circles, &stack, 0, &size)
    make_tally(&job.histograms, &size)
    run(describe_crop, &job, 1, 1, <size_t>size + moments_scratch(width))
