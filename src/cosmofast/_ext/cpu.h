/* What the processor and the OpenMP runtime offer. */
#if defined(__x86_64__)
#include <cpuid.h>
static int cpu_vector_bits(void) {
    unsigned a, b, c, d, saved_state;
    const unsigned basics = bit_FMA | bit_OSXSAVE | bit_AVX | bit_POPCNT;
    const unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basics) != basics) return 128;
    __asm__("xgetbv" : "=a"(saved_state), "=d"(d) : "c"(0));
    if ((saved_state & 6) != 6 || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2)) return 128;
    /* VBMI2 is not used: it tells later processors from those that lower their clock for 512 bits. */
    return (saved_state & 0xE0) == 0xE0 && (b & avx512) == avx512 && (c & bit_AVX512VBMI2) ? 512 : 256;
}
#else
#define cpu_vector_bits() 128
#endif

#ifdef _OPENMP
#include <omp.h>
#define HAS_OPENMP 1
#else
#define HAS_OPENMP 0
#define omp_get_max_threads() 1
#define omp_get_num_procs() 1
#endif

/* OpenMP hangs in a forked child unless its threads were ended first, which only GCC's runtime does well.
 * LLVM's would look after itself, but importing scikit-learn turns that off. */
#if defined(_OPENMP) && !defined(__clang__)
#define CAN_END_THREADS 1
#define end_openmp_threads() omp_pause_resource_all(omp_pause_soft)
#else
#define CAN_END_THREADS 0
#define end_openmp_threads() 0
#endif
