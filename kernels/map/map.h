// What a map's device function works with. src/map/device_map.rs has the other side.
//
// A map is a struct in a file of its own, with a function from a word to a value, and one that
// gives the value at the probability of a standard normal:
//
//   template <class Lookup> static Real map(const Parameters&, const Lookup&, Word)
//   template <class Lookup> static Real of_normal(const Parameters&, const Lookup&, Real)
//
// `Lookup` reads its table, as Table in quasirand/arithmetic.h does. An integer may stand for Real.
// The host defines OUT_BYTES, the size of a value, and WORD_BYTES: 8 for whole Sobol64 words, or 4.
#pragma once

#include "quasirand_kernel.h"

using namespace quasirand::detail;

// The unsigned integer of a size.
template <int bytes> struct Bits {
    typedef typename Choose<bytes == 1, u8, u16>::type narrow;
    typedef typename Choose<bytes == 4, u32, u64>::type broad;
    typedef typename Choose<bytes <= 2, narrow, broad>::type type;
};
typedef Bits<WORD_BYTES>::type Word;
typedef Choose<OUT_BYTES == 8, double, float>::type Real;

template <int count> struct Log2 {
    static constexpr int value = 1 + Log2<count / 2>::value;
};
template <> struct Log2<1> {
    static constexpr int value = 0;
};

// A word, of which the value is the top bits.
struct TopBits {
    Word word;
};

// The numbers that a map's Rust module passes, in the order that the two agree on.
struct Parameters {
    u64 slots[4];

    QUASIRAND_INLINE u32 integer(int slot) const { return (u32)slots[slot]; }

    QUASIRAND_INLINE Real real(int slot) const {
        if constexpr (sizeof(Real) == 4) return __uint_as_float(integer(slot));
        else return __longlong_as_double((i64)slots[slot]);
    }
};
