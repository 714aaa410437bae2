// The twins of src/math. A product feeds a sum only where it is exact, so the values do not
// depend on whether the compiler contracts them.
#pragma once

#include "constants.h"
#include "portability.h"

namespace quasirand {
namespace detail {

// A polynomial's first `terms` terms, given from the constant up.
template <int terms, class T> QUASIRAND_INLINE T horner(T, double last) { return (T)last; }
template <int terms, class T, class... Rest>
QUASIRAND_INLINE T horner(T x, double first, double second, Rest... rest) {
    return terms == 1 ? (T)first : fused(horner<terms - 1>(x, second, rest...), x, (T)first);
}

// All ones in the upper half of the range.
QUASIRAND_INLINE u32 upper_mask(u32 word) { return (u32)((int)word >> 31); }

// The float whose last fraction bits are `bits`, less its leading one: an exact conversion that
// needs no conversion unit.
QUASIRAND_INLINE double fraction(u32 bits, double leading, double addend) {
    return __hiloint2double(__double2hiint(leading), (int)bits) - (leading - addend);
}

QUASIRAND_INLINE const uint2* f32_nodes(const void* nodes) { return (const uint2*)nodes + 2 * QUASIRAND_NODES_F64; }

// A table is in global memory, or else in shared.
template <bool is_global> QUASIRAND_INLINE uint2 look_up(const uint2* entry) { return is_global ? load(entry) : *entry; }

template <bool is_global> QUASIRAND_INLINE float normal_f32(const uint2* nodes, u32 word) {
    constexpr int spare_bits = 23 - QUASIRAND_NODE_BITS;
    const u32 folded = word ^ upper_mask(word);
    const float coarse = (float)(int)(folded & ~255u);
    const float fine = __uint_as_float(__byte_perm(folded, 0x4b000000u, 0x7650)) - 8388607.5f;
    const u32 node = (__float_as_uint(coarse + fine) + (1u << (spare_bits - 1))) >> spare_bits;
    const float distance = (coarse - __uint_as_float(node << spare_bits)) + fine;
    const uint2 nearest = look_up<is_global>(nodes - (126 << QUASIRAND_NODE_BITS) + node);

    const float z = __uint_as_float(nearest.x), h = distance * __uint_as_float(nearest.y), s = z * h;
    const float series = fused(h * h, horner<1>(s, QUASIRAND_NORMAL_H2), horner<3>(s, QUASIRAND_NORMAL_H0));
    return __uint_as_float(__float_as_uint(fused(h, series, z)) ^ (word & 1u << 31));
}

template <class Word> QUASIRAND_INLINE double normal_f64(const void* nodes, Word word) {
    constexpr int spare_bits = 20 - QUASIRAND_NODE_BITS;
    const u32 high = (u32)(word >> (8 * sizeof(Word) - 32)), upper = upper_mask(high);
    const double coarse = fraction(high ^ upper, 4503599627370496.0, 0.0);
    const double fine = sizeof(Word) == 4 ? 0.5 : fraction((u32)word ^ upper, 1048576.0, 1.0 / 8589934592.0);
    const u32 node = ((u32)__double2hiint(coarse + fine) + (1u << (spare_bits - 1))) >> spare_bits;
    const double distance = (coarse - __hiloint2double((int)(node << spare_bits), 0)) + fine;
    const double2 nearest = load((const double2*)nodes - ((1023 - 33) << QUASIRAND_NODE_BITS) + node);

    const double h = distance * nearest.y, s = nearest.x * h, square = h * h;
    double series = fused(square, QUASIRAND_NORMAL_H6, horner<3>(s, QUASIRAND_NORMAL_H4));
    series = fused(square, series, horner<5>(s, QUASIRAND_NORMAL_H2));
    series = fused(square, series, horner<7>(s, QUASIRAND_NORMAL_H0));
    const double z = fused(h, series, nearest.x);
    return __hiloint2double(__double2hiint(z) ^ (int)(high & 1u << 31), __double2loint(z));
}

template <class Real, class Word> QUASIRAND_INLINE Real standard_normal(const void* nodes, Word word) {
    if (sizeof(Real) == 8) return (Real)normal_f64(nodes, word);
    return (Real)normal_f32<true>(f32_nodes(nodes), (u32)(word >> (8 * sizeof(Word) - 32)));
}

template <class T> QUASIRAND_INLINE T reduce(T x, T k, double ln2, double ln2_rest) {
    return fused(k, (T)-ln2_rest, fused(k, (T)-ln2, x));
}

// A moderate argument gives a normal float, so the same bits come without the range's guards.
template <bool is_moderate = false> QUASIRAND_INLINE float exponential(float x) {
    constexpr float rounder = 12582912.0f, limit = QUASIRAND_EXP_LIMIT_F32;
    if (!is_moderate) x = fminf(fmaxf(x, -limit), limit);
    const float rounded = fused(x, (float)QUASIRAND_LOG2_E, rounder);
    const float r = reduce(x, rounded - rounder, QUASIRAND_LN2_F32);
    const float series = horner<QUASIRAND_EXP_TERMS_F32>(r, QUASIRAND_EXP_SERIES);
    if (is_moderate) return __uint_as_float(__float_as_uint(series) + (__float_as_uint(rounded) << 23));
    const int k = (int)(__float_as_uint(rounded) - __float_as_uint(rounder)), half = k >> 1;
    return series * __uint_as_float((u32)(half + 127) << 23) * __uint_as_float((u32)(k - half + 127) << 23);
}

template <bool is_moderate = false> QUASIRAND_INLINE double exponential(double x) {
    constexpr double rounder = 6755399441055744.0, limit = QUASIRAND_EXP_LIMIT_F64;
    if (!is_moderate && fabs(x) > limit) x = copysign(limit, x);
    const double rounded = fused(x, QUASIRAND_LOG2_E, rounder);
    const double r = reduce(x, rounded - rounder, QUASIRAND_LN2_F64);
    const double series = horner<QUASIRAND_EXP_TERMS_F64>(r, QUASIRAND_EXP_SERIES);
    const int k = __double2loint(rounded), half = k >> 1;
    if (is_moderate) return __hiloint2double(__double2hiint(series) + k * (1 << 20), __double2loint(series));
    return series * __hiloint2double((half + 1023) << 20, 0) * __hiloint2double((k - half + 1023) << 20, 0);
}

// (top(bits) + raise) / 2^bits, for a word with at least that many.
template <class Real, class Word> QUASIRAND_INLINE Real uniform(Word word, int bits, double raise) {
    const double scale = 1.0 / (double)(1ull << bits);
    return fused((Real)(word >> (8 * sizeof(Word) - bits)), (Real)scale, (Real)(raise * scale));
}

struct Buckets {
    u32 floor, shift, end, half;
};

template <bool is_global> QUASIRAND_INLINE u32 poisson(const uint2* entries, const Buckets& buckets, u32 word) {
    const u32 upper = upper_mask(word);
    const u32 leading = __float_as_uint((float)((word ^ upper) + buckets.floor)) >> buckets.shift;
    const uint2 step = look_up<is_global>(entries + (buckets.half + ((leading - buckets.end) ^ upper)));
    return step.y + (word > step.x);
}

} // namespace detail
} // namespace quasirand
