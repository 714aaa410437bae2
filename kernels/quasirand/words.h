// The words of a sequence. A Word is a u32, the high half alone, or a whole u64.
// src/words/table.rs describes the table.
#pragma once

#include "constants.h"
#include "portability.h"
#include "view.h"

namespace quasirand {
namespace detail {

template <class Word>
QUASIRAND_INLINE Word entry(const quasirand_view& view, u32 row, u32 dimension) {
    const u32 high = load(view.table + (row * view.dimensions + dimension));
    if (sizeof(Word) == 4) return high;
    const u32 low_row = row + QUASIRAND_VECTOR_ROW + view.bits;
    const u32 low =
        view.bits == 64 ? load(view.table + (low_row * view.dimensions + dimension)) : 0;
    return (Word)((u64)high << 32 | low);
}

template <class Word>
QUASIRAND_INLINE Word vector(const quasirand_view& view, u32 bit, u32 dimension) {
    return entry<Word>(view, QUASIRAND_VECTOR_ROW + bit, dimension);
}

// Indices count modulo the length of the sequence.
QUASIRAND_INLINE u64 gray_code(const quasirand_view& view, u64 index) {
    if (view.bits == 32) index = (u32)index;
    return index ^ index >> 1;
}

// The one way to seek: `word`, XORed with `vector(bit)` for each bit of a Gray code.
//
// The index 6 has the code 101 in binary, so its word is the shift, XORed with the vectors 0 and 2.
template <class Word, class Vector> QUASIRAND_INLINE Word seek(Word word, u64 gray, Vector vector) {
    for (; gray; gray &= gray - 1) word ^= vector(trailing_zeros(gray));
    return word;
}

// What a word is XORed with when a step of 2^log_stride points arrives at `index`.
template <class Vector>
QUASIRAND_INLINE auto leap(const quasirand_view& view, u64 index, u32 log_stride, Vector vector) {
    const u32 bit = trailing_zeros(index >> log_stride << log_stride | 1ull << (view.bits - 1));
    return vector(bit) ^ (log_stride ? vector(log_stride - 1) : 0);
}

// Owen's scramble of one dimension: the twin of src/words/owen.rs.
template <class Word> struct alignas(16) Owen {
    Word keys[4];

    QUASIRAND_INLINE void read(const quasirand_view& view, u32 dimension) {
        for (int k = 0; k < 4; k++) keys[k] = entry<Word>(view, QUASIRAND_KEY_ROW + k, dimension);
    }

    QUASIRAND_INLINE Word operator()(Word reversed) const {
        constexpr int high_shift = 8 * sizeof(Word) - 32;
        const u32 high = hash((u32)(reversed >> high_shift), high_shift);
        if (sizeof(Word) == 4) return high;
        u32 carry = (high ^ high >> 16) * QUASIRAND_CARRY_FIRST;
        carry = (carry ^ carry >> 13) * QUASIRAND_CARRY_SECOND;
        return (Word)((u64)high << 32 | hash((u32)reversed ^ carry ^ carry >> 16, 0));
    }

    QUASIRAND_INLINE u32 hash(u32 x, int key_shift) const {
        x ^= x * (u32)(keys[0] >> key_shift) + (u32)(keys[1] >> key_shift);
        x = x * (u32)(keys[2] >> key_shift) + (u32)(keys[3] >> key_shift);
        x ^= x * QUASIRAND_OWEN_FIRST;
        x ^= x * QUASIRAND_OWEN_SECOND;
        return __brev(x);
    }
};

} // namespace detail
} // namespace quasirand
