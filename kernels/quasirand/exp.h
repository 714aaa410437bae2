// exp within 2 ulp: the twin of src/math/exp.rs.
//
// exp(x) = 2^k exp(r), where k is x / ln 2 to the nearest integer, and r is what is left. For x =
// 1, k is 1 and r is 0.307. Adding `rounder`, 1.5 times the power of two whose ulp is 1, does that
// rounding, and leaves k in the low bits. 2^k goes in as two factors, so that only the last can
// overflow or underflow.
#pragma once

#include "arithmetic.h"
#include "constants.h"

namespace quasirand {
namespace detail {

template <class T> QUASIRAND_INLINE T reduce(T x, T k, double ln2, double ln2_rest) {
    return fused(k, (T)-ln2_rest, fused(k, (T)-ln2, x));
}

// A moderate argument gives a normal float, so the same bits come without the range's guards.
template <bool is_moderate = false> QUASIRAND_INLINE float exponential(float x) {
    constexpr float rounder = 0x1.8p23f, limit = QUASIRAND_EXP_LIMIT_F32;
    if (!is_moderate) x = fminf(fmaxf(x, -limit), limit);
    const float rounded = fused(x, (float)QUASIRAND_LOG2_E, rounder);
    const float r = reduce(x, rounded - rounder, QUASIRAND_LN2_F32);
    const float series = horner<QUASIRAND_EXP_TERMS_F32>(r, QUASIRAND_EXP_SERIES);
    if (is_moderate)
        return __uint_as_float(__float_as_uint(series) + (__float_as_uint(rounded) << 23));
    const int k = (int)(__float_as_uint(rounded) - __float_as_uint(rounder)), half = k >> 1;
    return series * __uint_as_float((u32)(half + 127) << 23) *
           __uint_as_float((u32)(k - half + 127) << 23);
}

QUASIRAND_DOUBLES exp_series[QUASIRAND_EXP_TERMS_F64] = {QUASIRAND_EXP_SERIES};

template <bool is_moderate = false> QUASIRAND_INLINE double exponential(double x) {
    constexpr double rounder = 0x1.8p52, limit = QUASIRAND_EXP_LIMIT_F64;
    if (!is_moderate && fabs(x) > limit) x = copysign(limit, x);
    const double rounded = fused(x, QUASIRAND_LOG2_E, rounder);
    const double r = reduce(x, rounded - rounder, QUASIRAND_LN2_F64);
    const double series = horner(r, exp_series);
    const int k = __double2loint(rounded), half = k >> 1;
    if (is_moderate)
        return __hiloint2double(__double2hiint(series) + k * (1 << 20), __double2loint(series));
    return series * __hiloint2double((half + 1023) << 20, 0) *
           __hiloint2double((k - half + 1023) << 20, 0);
}

} // namespace detail
} // namespace quasirand
