"""The processor's vector width, and running a job's tasks on threads. Safe to import on any processor.

The calling thread works too, and waits only for tasks that a helper has begun. OpenMP would wait for every
thread of its team, which takes milliseconds while BLAS's threads spin on the other cores.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock,
    PyThread_type_lock
)
from libc.stdint cimport int64_t

import _thread

from .processors import unbound

cdef extern from "cpu.h":
    int cpu_vector_bits()

cdef extern from "<time.h>" nogil:
    enum: TIME_UTC
    struct timespec:
        long tv_sec, tv_nsec
    int timespec_get(timespec* now, int base)

cdef extern from * nogil:
    enum: __ATOMIC_SEQ_CST
    Py_ssize_t __atomic_fetch_add(Py_ssize_t* value, Py_ssize_t step, int order)
    int64_t __atomic_load_n(int64_t* value, int order)
    void __atomic_store_n(int64_t* value, int64_t new, int order)
    bint __sync_bool_compare_and_swap(int64_t* value, int64_t old, int64_t new)

cdef double SECONDS_BETWEEN_SIGNALS = 0.05
cdef int64_t MICROSECONDS_TO_SPIN = 60
cdef double SECONDS_A_CLAIM = 20e-6  # shorter tasks are claimed several at once

cdef struct Work:
    Task task
    const void* job
    Py_ssize_t count, threads
    char* scratch
    size_t spacing
    Py_ssize_t claimed


def vector_bits():
    return cpu_vector_bits()


cdef inline Py_ssize_t add(Py_ssize_t* shared, Py_ssize_t step) noexcept nogil:
    """Returns the value before."""
    return __atomic_fetch_add(shared, step, __ATOMIC_SEQ_CST)


cdef inline double seconds() noexcept nogil:
    cdef timespec now
    timespec_get(&now, TIME_UTC)
    return now.tv_sec + 1e-9 * now.tv_nsec


# Between two short kernels a thread holds the GIL for a few microseconds. Another that asked for it then
# would sleep for ten times as long, so it spins until the first has let go. Only speed depends on this.
cdef int64_t entered_python = 0  # when one last went to take the GIL, in microseconds; 0 once it has let go


cdef void leave_python() noexcept nogil:
    __atomic_store_n(&entered_python, 0, __ATOMIC_SEQ_CST)


cdef void queue_for_python() noexcept nogil:
    cdef int64_t first = <int64_t>(1e6 * seconds()), now = first, seen
    while 0 <= now - first < MICROSECONDS_TO_SPIN:
        seen = __atomic_load_n(&entered_python, __ATOMIC_SEQ_CST)
        if now - seen > MICROSECONDS_TO_SPIN and __sync_bool_compare_and_swap(&entered_python, seen, now):
            return
        now = <int64_t>(1e6 * seconds())


cdef int take_tasks(Work* work, int thread) except -1 nogil:
    """Until none is left. Thread 0 is the caller's, which also lets Python handle signals."""
    cdef double now = seconds() if work.count > 1 else 0, checked = now, before
    cdef Py_ssize_t chunk = 1, first, index
    while True:
        first = add(&work.claimed, chunk)
        for index in range(first, min(first + chunk, work.count)):
            work.task(work.job, index, thread, work.scratch + thread * work.spacing)
        if first + chunk >= work.count:
            return 0
        before, now = now, seconds()
        chunk *= 2 if now - before < SECONDS_A_CLAIM else 1
        if thread == 0 and not 0 <= now - checked < SECONDS_BETWEEN_SIGNALS:
            with gil:
                PyErr_CheckSignals()
            checked = now


cdef class Team:
    """It outlives the job if a helper starts late. Helpers join, and the team closes, under the GIL."""

    cdef Work* work  # NULL once it is closed
    cdef Py_ssize_t members
    cdef PyThread_type_lock finished

    def __cinit__(self):
        self.members, self.finished = 1, PyThread_allocate_lock()
        if self.finished == NULL:
            raise MemoryError
        PyThread_acquire_lock(self.finished, WAIT_LOCK)

    def __dealloc__(self):
        if self.finished != NULL:
            PyThread_free_lock(self.finished)

    def help(self, int thread):
        cdef Work* work = self.work
        if work == NULL:
            return
        add(&self.members, 1)
        with nogil:
            take_tasks(work, thread)
            if add(&self.members, -1) == 1:
                PyThread_release_lock(self.finished)

    cdef recruit(self):
        with unbound():
            for thread in range(1, self.work.threads):
                try:
                    _thread.start_new_thread(self.help, (thread,))
                except RuntimeError:  # no more are to be had, and the job needs none
                    break

    cdef close(self):
        add(&self.work.claimed, self.work.count)  # after Ctrl-C, the rest is dropped
        self.work = NULL
        if add(&self.members, -1) > 1:
            with nogil:
                PyThread_acquire_lock(self.finished, WAIT_LOCK)


cdef run(Task task, const void* job, Py_ssize_t count, int threads, size_t scratch_size):
    """Run `task` for each index below `count`, with aligned working memory for each thread."""
    threads = max(min(threads, count), 1)
    # Hardware prefetchers run ahead to the end of a page, and would steal the next thread's lines.
    cdef size_t spacing = (scratch_size // CACHE_LINE + 1) * CACHE_LINE + (PAGE if threads > 1 else 0)
    cdef char* memory = <char*>PyMem_RawMalloc(threads * spacing + CACHE_LINE)
    if memory == NULL:
        raise MemoryError(f"no room for {threads * spacing:,} bytes of working memory")
    cdef Work work = Work(task, job, count, threads, memory + -<size_t>memory % CACHE_LINE, spacing, 0)
    cdef Team team = None
    try:
        if threads > 1:
            team = Team()
            team.work = &work
            team.recruit()
        with nogil:
            leave_python()
            take_tasks(&work, 0)
            queue_for_python()
    finally:
        if team is not None:
            team.close()
        PyMem_RawFree(memory)
