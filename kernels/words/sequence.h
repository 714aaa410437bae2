// Where a kernel reads a sequence's rows: from its table, or from the seed of a run of replicates.
//
// Replicates need no table each. Under `shift` and `owen` they all have the same vectors, and a
// block hashes the few keys that it needs. Under `lms` it also multiplies the plain sequence's
// vectors.
//
// The host defines REPLICATED as the scramble's number, in a kernel that draws replicates.
#pragma once

#include "../map/map.h"
#include "scramble.h"

#ifndef REPLICATED
#define REPLICATED NO_SCRAMBLE
#endif

// An integer in device memory for each draw of a launch. A kernel reads its offset from one where
// the host cannot know it: in a graph's replay, or in a program of XLA's.
struct Numbers {
    const u32* words; // the lowest first; null if the host gave the number
    u32 words_each, is_signed;
    u64 last; // the largest that is valid

    // Tells whether it is valid.
    QUASIRAND_INLINE bool read(u32 draw, u64& number) const {
        if (!words) return true;
        const u32* const own = words + (u64)draw * words_each;
        const bool is_negative = is_signed && own[words_each - 1] >> 31;
        number = words_each > 1 ? (u64)own[1] << 32 | own[0] : own[0];
        return !is_negative && number <= last && !(words_each > 2 && own[2]);
    }
};

// These two mirror src/backend/gpu/arguments.rs.
struct SequenceSource {
    quasirand_view view;
    u64 seed, first_replicate;
    u32 replicates, first_dimension;
    Numbers offsets, first_replicates;
    u32 parts; // of the output: the replicates of each draw in turn
};

// A block's place on the grid's second axis, which holds `count` blocks for each part in turn. The
// third axis extends it where it is too short, and may leave some spare blocks at the end.
struct Place {
    u32 part = 0, index, count;
    u64 offset, replicate;
    bool is_spare, is_valid = true;

    QUASIRAND_INLINE Place(const SequenceSource& source, u32 count, u64 hosts_offset,
                           u32 number = blockIdx.z * gridDim.y + blockIdx.y)
        : index(number), count(count), offset(hosts_offset), replicate(source.first_replicate) {
        if (source.parts > 1) part = index / count, index -= part * count;
        is_spare = index >= count || part >= source.parts;
        u32 draw = 0;
        if (source.offsets.words && !is_spare) {
            draw = REPLICATED ? part / source.replicates : part;
            is_valid = source.offsets.read(draw, offset) &&
                       (!REPLICATED || source.first_replicates.read(draw, replicate));
        }
        replicate += part - draw * source.replicates;
    }

    // Whether the block is done. A part whose points do not exist gets all bits set, which is NaN
    // in every float type, from the blocks of the first launch. Each part has `values`.
    template <class Out>
    QUASIRAND_INLINE bool has_no_points(Out* out, u64 values, u64 first_block) const {
        if (is_valid || first_block) return is_spare || !is_valid;
        typedef typename Bits<sizeof(Out)>::type Raw;
        const u64 threads = (u64)count * gridDim.x * blockDim.x;
#pragma unroll 1
        for (u64 k = ((u64)index * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x; k < values;
             k += threads)
            ((Raw*)out)[part * values + k] = (Raw)~0ull;
        return true;
    }
};

// One replicate's rows. For paths, any struct with `shift`, `direction` and `owen` may stand in.
class Sequence {
  public:
    QUASIRAND_INLINE Sequence(const SequenceSource& source, u64 replicate)
        : source(source), state(absorb(absorb(absorb(0, source.seed), replicate), REPLICATED)) {}

    // Any row of the table that src/words/table.rs describes.
    QUASIRAND_INLINE Word row(u32 row, u32 dimension) const {
        if (!REPLICATED) return entry<Word>(source.view, row, dimension);
        if (row >= QUASIRAND_VECTOR_ROW) return direction(row - QUASIRAND_VECTOR_ROW, dimension);
        return cut(keys(dimension).shift_or_key(row));
    }

    QUASIRAND_INLINE Word shift(u32 dimension) const { return row(QUASIRAND_SHIFT_ROW, dimension); }

    QUASIRAND_INLINE Word direction(u32 bit, u32 dimension) const {
        const Word stored = vector<Word>(source.view, bit, dimension);
        return REPLICATED == LMS_SCRAMBLE ? cut(keys(dimension).multiply((u64)stored << LOW_BITS))
                                          : stored;
    }

    // The word at a Gray code, before Owen's hash. It asks for many vectors before it waits for
    // any.
    QUASIRAND_INLINE Word word(u64 gray, u32 dimension) const {
        Word word = shift(dimension);
        // To make a vector costs more than to wait for one.
        if (REPLICATED == LMS_SCRAMBLE)
            return seek(word, gray, [&](u32 bit) { return direction(bit, dimension); });
        constexpr int together = 96 / sizeof(Word);
#pragma unroll 1
        for (u32 first = 0; gray; first += together, gray >>= together) {
            Word vectors[together];
#pragma unroll
            for (int bit = 0; bit < together; bit++)
                vectors[bit] = (u32)gray >> bit & 1 ? direction(first + bit, dimension) : 0;
#pragma unroll
            for (int bit = 0; bit < together; bit++) word ^= vectors[bit];
        }
        return word;
    }

    QUASIRAND_INLINE Owen<Word> owen(u32 dimension) const {
        Owen<Word> owen;
#pragma unroll
        for (int k = 0; k < 4; k++) owen.keys[k] = row(QUASIRAND_KEY_ROW + k, dimension);
        return owen;
    }

  private:
    // The bits of a 64-bit word that a Word lacks.
    static constexpr int LOW_BITS = 64 - 8 * sizeof(Word);

    QUASIRAND_INLINE static Word cut(u64 word) { return (Word)(word >> LOW_BITS); }

    QUASIRAND_INLINE DimensionKeys<REPLICATED> keys(u32 dimension) const {
        return {absorb(state, source.first_dimension + dimension)};
    }

    const SequenceSource& source;
    u64 state;
};
