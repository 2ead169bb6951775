/* The few vector operations that GCC's and Clang's vector extensions lack. A source that includes
 * this header for more than vd2 is compiled once for each instruction set, with GE_ISA naming it.
 */
#ifndef GE_SIMD_H
#define GE_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define GE_JOIN_(a, b) a##_##b
#define GE_JOIN(a, b) GE_JOIN_(a, b)
#define GE_PER_ISA(name) GE_JOIN(name, GE_ISA)
#define GE_INLINE static inline __attribute__((always_inline))

#if defined(__AVX512F__)
#define LANES 8
#define X86(op) _mm512_##op
#elif defined(__AVX2__)
#define LANES 4
#define X86(op) _mm256_##op
#elif defined(__SSE2__)
#define LANES 2
#define X86(op) _mm_##op
#elif defined(__aarch64__)
#define LANES 2
#else
#error "GeoEnc needs x86-64 or AArch64"
#endif

/* A register of doubles, one of twice as many floats, and integers of the same shapes. */
typedef double vd __attribute__((vector_size(8 * LANES)));
typedef float vf __attribute__((vector_size(8 * LANES)));
typedef uint64_t vd_bits __attribute__((vector_size(8 * LANES)));
typedef uint32_t vf_bits __attribute__((vector_size(8 * LANES)));
/* An x and a y, which every instruction set can hold. */
typedef double vd2 __attribute__((vector_size(16)));

#ifdef X86
#include <immintrin.h>
#define vd_set X86(set1_pd)
#define vf_set X86(set1_ps)
#define vd_min X86(min_pd)
#define vf_min X86(min_ps)
#define vd_max X86(max_pd)
#define vd_sqrt X86(sqrt_pd)
#define vf_sqrt X86(sqrt_ps)
#define vd_load X86(loadu_pd)
#define vd_store X86(storeu_pd)
#define vd2_min _mm_min_pd
#define vd2_max _mm_max_pd
#else
#include <arm_neon.h>
#define vd_set vdupq_n_f64
#define vf_set vdupq_n_f32
#define vd_min vminq_f64
#define vf_min vminq_f32
#define vd_max vmaxq_f64
#define vd_sqrt vsqrtq_f64
#define vf_sqrt vsqrtq_f32
#define vd_load vld1q_f64
#define vd_store vst1q_f64
#define vd2_min vminq_f64
#define vd2_max vmaxq_f64
#endif

/* a * b + c, and c - a * b. Fusing is spelled out, and the compiler's own is off, so that a value
 * does not depend on which inlined copy of a loop computed it. */
#if defined(__aarch64__)
#define vd_fma(a, b, c) vfmaq_f64(c, a, b)
#define vd_fms(a, b, c) vfmsq_f64(c, a, b)
#define vf_fma(a, b, c) vfmaq_f32(c, a, b)
#elif LANES > 2
#define vd_fma X86(fmadd_pd)
#define vd_fms X86(fnmadd_pd)
#define vf_fma X86(fmadd_ps)
#else
#define vd_fma(a, b, c) ((a) * (b) + (c))
#define vd_fms(a, b, c) ((c) - (a) * (b))
#define vf_fma(a, b, c) ((a) * (b) + (c))
#endif

/* Bit i is set where a[i] <= b[i]. */
GE_INLINE unsigned vd_at_most(vd a, vd b)
{
#if LANES == 8
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
#elif defined(X86)
    return (unsigned)X86(movemask_pd)((vd)(a <= b));
#else
    return (unsigned)(a[0] <= b[0]) | (unsigned)(a[1] <= b[1]) << 1;
#endif
}

/* a < b ? yes : no, lane by lane. */
GE_INLINE vd vd_if_less(vd a, vd b, vd yes, vd no)
{
#if LANES == 8
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), no, yes);
#else
    const vd_bits less = (vd_bits)(a < b);
    return (vd)((less & (vd_bits)yes) | (~less & (vd_bits)no));
#endif
}

/* Sets `bits` in the lanes of `flags` where a <= b. */
GE_INLINE vd_bits vd_flag_at_most(vd_bits flags, vd a, vd b, vd_bits bits)
{
#if LANES == 8
    return (vd_bits)_mm512_mask_or_epi64((__m512i)flags, _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ),
                                         (__m512i)flags, (__m512i)bits);
#else
    return flags | ((vd_bits)(a <= b) & bits);
#endif
}

/* A broadcast that stays in its register. Left to itself, GCC does the arithmetic on the scalar
 * and broadcasts each result, and turns a maximum with a constant into two operations. */
GE_INLINE vd vd_hold(double value)
{
    vd v = vd_set(value);
#ifdef X86
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* Stores the first `count` lanes and touches nothing beyond them. */
GE_INLINE void vd_store_first(double *to, vd v, int count)
{
#if LANES == 8
    _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), v);
#else
    if (count == LANES)
        vd_store(to, v);
    else
        for (int i = 0; i < count; i++)
            to[i] = v[i];
#endif
}

GE_INLINE vf vf_narrow(vd low, vd high)
{
#if LANES == 8
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
#elif LANES == 4
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#elif defined(X86)
    return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
#else
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
#endif
}

#endif
