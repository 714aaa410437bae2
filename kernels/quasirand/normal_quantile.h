// The standard normal quantile: the twin of src/math/normal.rs.
//
// A word's position is its distance from the nearer end of the range. Nodes are spaced like floats,
// so the position as a float, rounded to its leading bits, is the nearest node. The word 100 lies
// at 100.5, where nodes are 2 apart: the quantile is a short series about the node 100, at the
// distance 0.5. The position is kept in two exact parts, as one float would lose that distance.
#pragma once

#include "arithmetic.h"
#include "constants.h"

namespace quasirand {
namespace detail {

// A view's f32 nodes follow its f64 nodes.
QUASIRAND_INLINE const uint2* f32_nodes(const void* nodes) {
    return (const uint2*)nodes + 2 * QUASIRAND_NODES_F64;
}

template <class Nodes> QUASIRAND_INLINE float normal_f32(const Nodes& nodes, u32 word) {
    constexpr int spare_bits = 23 - QUASIRAND_NODE_BITS;
    // The first node is at 2^-1, whose biased exponent is 126.
    constexpr u32 first_node = 126 << QUASIRAND_NODE_BITS;
    // 2^23 with its last byte replaced is 2^23 plus that byte, which needs no conversion unit.
    constexpr u32 two_to_23 = 0x4b000000u, replace_last_byte = 0x7650;
    // Read as a signed number, a word of the upper half is its position with a minus sign.
    const float coarse = (float)(int)(word & ~255u);
    const float fine =
        __uint_as_float(__byte_perm(word, two_to_23, replace_last_byte)) - ((1 << 23) - 0.5f);
    const u32 node = (__float_as_uint(coarse + fine) + (1u << (spare_bits - 1))) >> spare_bits;
    const float distance = (coarse - __uint_as_float(node << spare_bits)) + fine;
    const uint2 nearest = nodes.template at<uint2>(node % (1u << (31 - spare_bits)), first_node);

    const float z = __uint_as_float(nearest.x ^ (word & 1u << 31)),
                h = distance * __uint_as_float(nearest.y), s = z * h;
    const float series =
        fused(h * h, horner<1>(s, QUASIRAND_NORMAL_H2), horner<3>(s, QUASIRAND_NORMAL_H0));
    return fused(h, series, z);
}

// addend + bits * 2^-52 * leading, where `leading` is a power of two. Writing the bits into its
// fraction converts them exactly, with no conversion unit.
QUASIRAND_INLINE double fraction(u32 bits, double leading, double addend) {
    return __hiloint2double(__double2hiint(leading), (int)bits) - (leading - addend);
}

QUASIRAND_DOUBLES normal_h0[] = {QUASIRAND_NORMAL_H0}, normal_h2[] = {QUASIRAND_NORMAL_H2},
                  normal_h4[] = {QUASIRAND_NORMAL_H4};

template <class Nodes, class Word>
QUASIRAND_INLINE double normal_f64(const Nodes& nodes, Word word) {
    // A double's high half has 20 fraction bits, and the first node is at 2^-33.
    constexpr int spare_bits = 20 - QUASIRAND_NODE_BITS;
    constexpr u32 first_node = (1023 - 33) << QUASIRAND_NODE_BITS;
    const u32 high = (u32)(word >> (8 * sizeof(Word) - 32)), upper = upper_mask(high);
    // A narrow word's position is exact in one part.
    constexpr bool is_narrow = sizeof(Word) == 4;
    const double coarse = fraction(high ^ upper, 0x1p52, is_narrow ? 0.5 : 0.0);
    const auto plus_fine = [&](double part) {
        return is_narrow ? part : part + fraction((u32)word ^ upper, 0x1p20, 0x1p-33);
    };
    const u32 node =
        ((u32)__double2hiint(plus_fine(coarse)) + (1u << (spare_bits - 1))) >> spare_bits;
    const double distance = plus_fine(coarse - __hiloint2double((int)(node << spare_bits), 0));
    const double2 nearest = nodes.template at<double2>(node, first_node);

    const double h = distance * nearest.y, s = nearest.x * h, square = h * h;
    double series = fused(square, QUASIRAND_NORMAL_H6, horner(s, normal_h4));
    series = fused(square, series, horner(s, normal_h2));
    series = fused(square, series, horner(s, normal_h0));
    const double z = fused(h, series, nearest.x);
    return __hiloint2double(__double2hiint(z) ^ (int)(high & 1u << 31), __double2loint(z));
}

// `nodes` are those of the type Real.
template <class Real, class Nodes, class Word>
QUASIRAND_INLINE Real normal_quantile(const Nodes& nodes, Word word) {
    if constexpr (sizeof(Real) == 8) return normal_f64(nodes, word);
    else return normal_f32(nodes, (u32)(word >> (8 * sizeof(Word) - 32)));
}

// `nodes` are a view's.
template <class Real, class Word>
QUASIRAND_INLINE Real standard_normal(const void* nodes, Word word) {
    return normal_quantile<Real>(Table<true>{sizeof(Real) == 8 ? nodes : f32_nodes(nodes)}, word);
}

} // namespace detail
} // namespace quasirand
