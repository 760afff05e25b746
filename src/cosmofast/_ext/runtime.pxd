ctypedef void (*Task)(const void* job, Py_ssize_t index, int thread, char* scratch) noexcept nogil

cdef enum:
    CACHE_LINE = 64
    PAGE = 4096

cdef run(Task task, const void* job, Py_ssize_t count, int threads, size_t scratch_size)
cdef void leave_python() noexcept nogil
cdef void queue_for_python() noexcept nogil
