/* What the processor offers. */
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

/* threadpoolctl recognises the library by this symbol. */
Py_EXPORTED_SYMBOL int cosmofast_vector_bits(void) { return cpu_vector_bits(); }
