# Running a job's independent tasks on a team of threads, each with working memory of its own.

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from cython.parallel cimport prange, threadid

ctypedef void (*Task)(const void* job, Py_ssize_t index, int thread, char* scratch) noexcept nogil

cdef enum:
    CACHE_LINE = 64
    # Hardware prefetchers run ahead to the end of a page, and would steal the next thread's lines.
    PAGE = 4096


cdef inline Py_ssize_t parts(Py_ssize_t size, Py_ssize_t part) noexcept nogil:
    return (size + part - 1) // part


cdef inline Py_ssize_t round_up(Py_ssize_t size, Py_ssize_t unit) noexcept nogil:
    return parts(size, unit) * unit


cdef inline void* take(char** scratch, Py_ssize_t size) noexcept nogil:
    """Carve a buffer from working memory. Carving from NULL measures the memory needed."""
    cdef char* start = scratch[0]
    scratch[0] = <char*>(<size_t>start + round_up(size, CACHE_LINE))
    return start


cdef bytes allocate(Py_ssize_t size):
    """Memory that all of a job's tasks share, and that lives as long as the result is held."""
    return PyBytes_FromStringAndSize(NULL, size + CACHE_LINE)


cdef inline void* aligned(bytes memory):
    return <void*>round_up(<Py_ssize_t><char*>memory, CACHE_LINE)


cdef run(Task task, const void* job, Py_ssize_t count, int threads, size_t scratch_size):
    cdef size_t spacing = scratch_size + (PAGE if threads > 1 else 0)
    cdef char* memory = <char*>PyMem_RawMalloc(threads * spacing + CACHE_LINE)
    if memory == NULL:
        raise MemoryError(f"no room for {threads * spacing:,} bytes of working memory")
    cdef char* scratch = <char*>round_up(<Py_ssize_t>memory, CACHE_LINE)
    cdef Py_ssize_t index
    with nogil:
        if threads == 1:  # starting even a team of one costs as much as a small image
            for index in range(count):
                task(job, index, 0, scratch)
        else:
            for index in prange(count, num_threads=threads, schedule="guided"):
                task(job, index, threadid(), scratch + threadid() * spacing)
    PyMem_RawFree(memory)
