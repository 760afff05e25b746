# Dividing a job into independent tasks, and the working memory that they use.

from cpython.bytes cimport PyBytes_FromStringAndSize

from .runtime cimport CACHE_LINE, PAGE, leave_python, queue_for_python, run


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
