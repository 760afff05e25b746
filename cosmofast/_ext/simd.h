/* Vector types as wide as the instruction set being compiled for, and the few operations on them
 * that C has no operator for. Needs GCC 12+ or Clang (clang-cl on Windows). */
#ifndef COSMOFAST_SIMD_H
#define COSMOFAST_SIMD_H
#include <stdint.h>

/* The kernels' helpers take constant arguments and keep arrays in registers, so they must inline. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))

#if defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define fused_multiply_add _mm256_fmadd_ps
#define fused_multiply_add_doubles _mm256_fmadd_pd
#define widen(address) _mm256_cvtps_pd(_mm_loadu_ps(address))
#define square_root _mm256_sqrt_ps
#define smaller(a, b) ((vuint)_mm256_min_epu32((__m256i)(a), (__m256i)(b)))
#define lane_bits(mask) _mm256_movemask_ps((__m256)(mask))
#define EVEN_PAIRS 0, 2, 8, 10, 4, 6, 12, 14
#define PAIR_ORDER 0, 1, 4, 5, 2, 3, 6, 7
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LANES 4
#define fused_multiply_add(a, b, c) vfmaq_f32(c, a, b)
#define fused_multiply_add_doubles(a, b, c) vfmaq_f64(c, a, b)
#define widen(address) vcvt_f64_f32(vld1_f32(address))
#define square_root vsqrtq_f32
#define smaller vminq_u32
#define lane_bits(mask) vaddvq_u32((mask) & (vuint){1, 2, 4, 8})
#elif defined(__x86_64__)
#include <emmintrin.h>
#define LANES 4
#define fused_multiply_add(a, b, c) ((a) * (b) + (c))
#define fused_multiply_add_doubles fused_multiply_add
#define widen(address) _mm_cvtps_pd((__m128)_mm_loadl_epi64((const __m128i *)(address)))
#define square_root _mm_sqrt_ps
#define smaller(a, b) choose((vuint)((a) < (b)), a, b)
#define lane_bits(mask) _mm_movemask_ps((__m128)(mask))
#else
#error "cosmofast builds for x86-64 and 64-bit Arm"
#endif
#if LANES == 4
#define EVEN_PAIRS 0, 2, 4, 6
#define PAIR_ORDER 0, 1, 2, 3
#endif

/* Any address will do: dereferencing one of these is an unaligned load or store. */
#define VECTOR __attribute__((vector_size(4 * LANES), aligned(1), may_alias))
typedef float vfloat VECTOR;
typedef double vdouble VECTOR;
typedef uint32_t vuint VECTOR;
typedef int32_t vint VECTOR;

#define floats(x) ((float)(x) - (vfloat){0})
#define doubles(x) ((double)(x) - (vdouble){0})
#define uints(x) ((uint32_t)(x) + (vuint){0})
#define bits_of(v) ((vuint)(v))
#define as_floats(v) ((vfloat)(v))
#define as_doubles(v) ((vdouble)(v))
#define to_floats(v) __builtin_convertvector((vint)(v), vfloat)
#define at_least(a, b) ((vuint)((a) >= (b)))
#define equal(a, b) ((vuint)((a) == (b)))
#define negative(v) ((vuint)((vint)(v) < 0))
#define choose(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))
#define count_lanes(mask) __builtin_popcount(lane_bits(mask))
/* Two masks of doubles as one of 32-bit lanes, in the order that is cheapest; in_order undoes it. */
#define narrow(a, b) ((vuint)__builtin_shufflevector((vfloat)(a), (vfloat)(b), EVEN_PAIRS))
#define in_order(v) __builtin_shufflevector(v, v, PAIR_ORDER)

/* The steps of a transposition: within each 128-bit half, then between the halves. */
#if LANES == 8
#define zip_low(a, b) __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13)
#define zip_high(a, b) __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15)
#define load_quads(low, high) _mm256_loadu2_m128(high, low)
#else
#define zip_low(a, b) __builtin_shufflevector(a, b, 0, 4, 1, 5)
#define zip_high(a, b) __builtin_shufflevector(a, b, 2, 6, 3, 7)
#define load_quads(low, high) (*(const vfloat *)(low))
#endif

#endif
