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

// Mirrors SequenceSource in src/backend/gpu/arguments.rs.
struct SequenceSource {
    quasirand_view view;
    u64 seed, first_replicate;
    u32 replicates, first_dimension;
};

// A block's place on the grid's second axis, which holds `count` blocks for each replicate in turn.
// The third axis extends it where it is too short, and may leave some spare blocks at the end.
struct Place {
    u32 replicate, index;
    bool is_spare;

    QUASIRAND_INLINE Place(const SequenceSource& source, u32 count) {
        const u32 block = blockIdx.z * gridDim.y + blockIdx.y;
        replicate = REPLICATED ? block / count : 0;
        index = block - replicate * count;
        is_spare = REPLICATED ? replicate >= source.replicates : block >= count;
    }
};

// One replicate's rows. For paths, any struct with `shift`, `direction` and `owen` may stand in.
class Sequence {
  public:
    QUASIRAND_INLINE Sequence(const SequenceSource& source, u32 replicate)
        : source(source),
          state(absorb(absorb(absorb(0, source.seed), source.first_replicate + replicate),
                       REPLICATED)) {}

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
