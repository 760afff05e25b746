/* Vector types as wide as the instruction set being compiled for, and the few operations on them
 * that C has no operator for. Needs GCC 12+ or Clang (clang-cl on Windows). */
#ifndef COSMOFAST_SIMD_H
#define COSMOFAST_SIMD_H
#include <stdint.h>

/* The kernels' helpers take constant arguments and keep arrays in registers, so they must inline. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define fused_multiply_add _mm512_fmadd_ps
#define fused_multiply_add_doubles _mm512_fmadd_pd
#define widen(address) _mm512_cvtps_pd(_mm256_loadu_ps(address))
#define square_root _mm512_sqrt_ps
#define lesser _mm512_min_ps
#define greater _mm512_max_ps
#define smaller(a, b) ((vuint)_mm512_min_epu32((__m512i)(a), (__m512i)(b)))
#define tree_sum _mm512_reduce_add_ps
#define lane_bits(mask) _mm512_movepi32_mask((__m512i)(mask))
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define fused_multiply_add _mm256_fmadd_ps
#define fused_multiply_add_doubles _mm256_fmadd_pd
#define widen(address) _mm256_cvtps_pd(_mm_loadu_ps(address))
#define square_root _mm256_sqrt_ps
#define lesser _mm256_min_ps
#define greater _mm256_max_ps
#define smaller(a, b) ((vuint)_mm256_min_epu32((__m256i)(a), (__m256i)(b)))
#define tree_sum(v) ((((v)[0] + (v)[4]) + ((v)[2] + (v)[6])) + (((v)[1] + (v)[5]) + ((v)[3] + (v)[7])))
#define lane_bits(mask) _mm256_movemask_ps((__m256)(mask))
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LANES 4
#define fused_multiply_add(a, b, c) vfmaq_f32(c, a, b)
#define fused_multiply_add_doubles(a, b, c) vfmaq_f64(c, a, b)
#define widen(address) vcvt_f64_f32(vld1_f32(address))
#define square_root vsqrtq_f32
#define lesser vminnmq_f32
#define greater vmaxnmq_f32
#define smaller vminq_u32
#define tree_sum vaddvq_f32
#define lane_bits(mask) vaddvq_u32((mask) & (vuint){1, 2, 4, 8})
#elif defined(__x86_64__)
#include <emmintrin.h>
#define LANES 4
#define fused_multiply_add(a, b, c) ((a) * (b) + (c))
#define fused_multiply_add_doubles fused_multiply_add
#define widen(address) _mm_cvtps_pd((__m128)_mm_loadl_epi64((const __m128i *)(address)))
#define square_root _mm_sqrt_ps
#define lesser _mm_min_ps
#define greater _mm_max_ps
#define smaller(a, b) choose((vuint)((a) < (b)), a, b)
#define tree_sum(v) (((v)[0] + (v)[2]) + ((v)[1] + (v)[3]))
#define lane_bits(mask) _mm_movemask_ps((__m128)(mask))
#else
#error "cosmofast builds for x86-64 and 64-bit Arm"
#endif

/* Any address will do: dereferencing one of these is an unaligned load or store. */
#define VECTOR __attribute__((vector_size(4 * LANES), aligned(1), may_alias))
typedef float vfloat VECTOR;
typedef double vdouble VECTOR;
typedef uint32_t vuint VECTOR;
typedef int32_t vint VECTOR;
typedef int16_t vshort VECTOR;

#define floats(x) ((float)(x) - (vfloat){0})
#define doubles(x) ((double)(x) - (vdouble){0})
#define uints(x) ((uint32_t)(x) + (vuint){0})
#define bits_of(v) ((vuint)(v))
#define as_floats(v) ((vfloat)(v))
#define as_doubles(v) ((vdouble)(v))
#define to_floats(v) __builtin_convertvector((vint)(v), vfloat)
#define to_ints(v) ((vuint)__builtin_convertvector(v, vint))
#define magnitude(v) as_floats(bits_of(v) & 0x7FFFFFFF)
#define equal(a, b) ((vuint)((a) == (b)))
#define negative(v) ((vuint)((vint)(v) < 0))
#define choose(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))
#define count_lanes(mask) __builtin_popcount(lane_bits(mask))

/* A verdict on each 32-bit lane, in the form that is cheapest to act on. Two vectors of doubles give
 * theirs in the cheapest order too, and in_order puts the lanes of what is made from them right. */
#if LANES == 16
typedef __mmask16 verdicts;
#define at_least(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ)
#define ties_with(a, b) _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ)
#define at_least_doubles(a, b, c, d) \
    _mm512_kunpackb(_mm512_cmp_pd_mask(c, d, _CMP_GE_OQ), _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ))
#define add_where(which, v, step) \
    ((vuint)_mm512_mask_add_epi32((__m512i)(v), which, (__m512i)(v), (__m512i)(step)))
#else
typedef vuint verdicts;
#define at_least(a, b) ((vuint)((a) >= (b)))
#define ties_with equal
#define at_least_doubles(a, b, c, d) \
    ((vuint)__builtin_shufflevector((vfloat)((a) >= (b)), (vfloat)((c) >= (d)), EVEN_LANES))
#define add_where(which, v, step) ((v) + ((which) & (step)))
#endif
#if LANES == 8
#define EVEN_LANES 0, 2, 8, 10, 4, 6, 12, 14
#define in_order(v) __builtin_shufflevector(v, v, 0, 1, 4, 5, 2, 3, 6, 7)
#else
#define EVEN_LANES 0, 2, 4, 6
#define in_order(v) (v)
#endif

/* The steps of a transposition: loading four floats from each of places `step` apart, and zipping
 * within each such quad. */
#if LANES == 16
#define ZIP(i) i, i + 16, i + 1, i + 17, i + 4, i + 20, i + 5, i + 21, \
    i + 8, i + 24, i + 9, i + 25, i + 12, i + 28, i + 13, i + 29
#define with_quad(v, p, step, i) _mm512_insertf32x4(v, _mm_loadu_ps((p) + i * (step)), i)
#define load_quads(p, step) with_quad(with_quad(with_quad( \
    _mm512_castps128_ps512(_mm_loadu_ps(p)), p, step, 1), p, step, 2), p, step, 3)
#elif LANES == 8
#define ZIP(i) i, i + 8, i + 1, i + 9, i + 4, i + 12, i + 5, i + 13
#define load_quads(p, step) _mm256_loadu2_m128((p) + (step), p)
#else
#define ZIP(i) i, i + 4, i + 1, i + 5
#define load_quads(p, step) (*(const vfloat *)(p))
#endif
#define zip_low(a, b) __builtin_shufflevector(a, b, ZIP(0))
#define zip_high(a, b) __builtin_shufflevector(a, b, ZIP(2))

#endif
