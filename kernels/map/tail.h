// The probability that a standard normal lies further out than z: the twin of src/math/tail.rs.
#pragma once

#include "map.h"

QUASIRAND_DOUBLES tail_series[] = {QUASIRAND_TAIL_F64};

QUASIRAND_INLINE float magnitude(float x) { return fabsf(x); }
QUASIRAND_INLINE double magnitude(double x) { return fabs(x); }
QUASIRAND_INLINE float lesser(float a, float b) { return fminf(a, b); }
QUASIRAND_INLINE double lesser(double a, double b) { return a < b ? a : b; }
QUASIRAND_INLINE float greater(float a, float b) { return fmaxf(a, b); }
QUASIRAND_INLINE double greater(double a, double b) { return a > b ? a : b; }

// The rounded quotient of two numbers of usual size. NVIDIA's own division takes these steps too,
// but also branches for extreme ones, which keeps a thread's values from overlapping.
QUASIRAND_INLINE float quotient(float above, float below) {
#if defined(__CUDA_ARCH__)
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(below));
    inverse = fused(fused(-below, inverse, 1.0f), inverse, inverse);
    const float first = above * inverse;
    return fused(fused(-below, first, above), inverse, first);
#else
    return above / below;
#endif
}
QUASIRAND_INLINE double quotient(double above, double below) { return above / below; }

QUASIRAND_INLINE Real normal_tail(Real z) {
    constexpr Real limit = (Real)QUASIRAND_TAIL_LIMIT, pivot = QUASIRAND_TAIL_PIVOT;
    const Real a = lesser(magnitude(z), limit);
    const Real v = quotient(pivot - a, pivot + a);
    const Real series =
        sizeof(Real) == 4 ? horner<9>(v, QUASIRAND_TAIL_F32) : (Real)horner((double)v, tail_series);
    const Real tail = series * exponential<true>(a * a * (Real)-0.5);
    return lesser(tail, (Real)0.5);
}

// The probability below z, which is never 0 or 1.
QUASIRAND_INLINE Real probability_below(Real z) {
    constexpr Real last = (Real)(sizeof(Real) == 4 ? 1 - 0x1p-24 : 1 - 0x1p-53);
    const Real tail = normal_tail(z), upper = 1 - tail;
    return z > 0 ? lesser(upper, last) : tail;
}

// The word whose top 32 bits' cell holds that probability.
QUASIRAND_INLINE Word word_at(Real z) {
    const u32 cell = (u32)(normal_tail(z) * (Real)0x1p32), folded = cell >> 31 ? cell - 1 : cell;
    return (Word)(z > 0 ? ~folded : folded) << (8 * WORD_BYTES - 32);
}
