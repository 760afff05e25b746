"""What the processor and the OpenMP runtime offer. Safe to import on any processor."""

cdef extern from "cpu.h":
    bint HAS_OPENMP, CAN_END_THREADS
    int cpu_vector_bits()
    int omp_get_max_threads()
    int omp_get_num_procs()
    int end_openmp_threads()


def vector_bits():
    return cpu_vector_bits()


def has_openmp():
    return HAS_OPENMP


def openmp_limit():
    return omp_get_max_threads()


def openmp_processors():
    return omp_get_num_procs()


def can_end_threads():
    return CAN_END_THREADS


def end_threads():
    end_openmp_threads()
