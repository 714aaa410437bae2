// The seeded scrambles, from their seed: the twin of src/recipe/scramble.rs. Words have 64 bits
// here.
#pragma once

#include "../quasirand/sampler.h"

// The numbers of `Scramble::number`.
enum Scramble { NO_SCRAMBLE, SHIFT_SCRAMBLE, LMS_SCRAMBLE, OWEN_SCRAMBLE };

// The random words of one dimension of one replicate.
template <int scramble> struct DimensionKeys {
    u64 state;

    QUASIRAND_INLINE u64 key(u32 number) const { return absorb(state, number); }

    // A row before the vectors: the shift, or one of Owen's four keys.
    QUASIRAND_INLINE u64 shift_or_key(u32 row) const {
        const u64 word = key(row);
        if (scramble != OWEN_SCRAMBLE) return word;
        if (row == QUASIRAND_SHIFT_ROW)
            return (u64)__brev((u32)(word >> 32)) << 32 | __brev((u32)word);
        // The lowest bit of each half makes the first multiplier even, and the second odd.
        constexpr u64 low_bits = 1ull << 32 | 1;
        return row == QUASIRAND_KEY_ROW       ? word & ~low_bits
               : row == QUASIRAND_KEY_ROW + 2 ? word | low_bits
                                              : word;
    }

    // The lower-triangular matrix of `lms`: each digit of a plain vector flips random digits below
    // it.
    QUASIRAND_INLINE u64 multiply(u64 vector) const {
        u64 product = vector;
#pragma unroll 1
        for (u64 rest = vector & ~1ull; rest; rest &= rest - 1) {
            const u32 digit = 63 - trailing_zeros(rest);
            product ^= key(1 + digit) >> (digit + 1);
        }
        return product;
    }
};
