// The replicates' rows, kept in memory for the fused kernel.
//
// A fill hashes a dimension's keys from the seed once for a whole tile of its values. An integrand
// asks for its coordinates one at a time, so its kernel is first launched with no points, and
// writes here what words/sequence.h gives.
#pragma once

#include "../words/sequence.h"
#include "point.h"

// The dimensions that one block writes.
constexpr u32 row_dimensions = 16;

// One replicate's, with the functions of a Sequence.
struct Rows {
    Owen<Word>* owens; // [dimension]
    Word* shifts;      // [dimension]
    Word* vectors;     // [bit][dimension]
    Word*
        lowers; // [dimension][thread]: the part of a word from a thread's bits, if a tile has them

    // `memory` holds every replicate's keys, then their shifts, and then the vectors. Only `lms`
    // has other vectors for each replicate.
    QUASIRAND_INLINE Rows(Word* memory, u32 replicates, u32 replicate) {
        owens = (Owen<Word>*)memory + replicate * dimensions;
        shifts = memory + (4 * replicates + replicate) * dimensions;
        vectors = memory + (QUASIRAND_VECTOR_ROW * replicates +
                            (REPLICATED == LMS_SCRAMBLE ? replicate * VECTOR_WORDS : 0)) *
                               dimensions;
        lowers = vectors + 64 * dimensions;
    }

    QUASIRAND_INLINE Word shift(u32 dimension) const { return load(shifts + dimension); }

    QUASIRAND_INLINE Word direction(u32 bit, u32 dimension) const {
        return load(vectors + (bit * dimensions + dimension));
    }

    QUASIRAND_INLINE Owen<Word> owen(u32 dimension) const { return owens[dimension]; }
};

// All of a block's threads call this.
QUASIRAND_INLINE void write_rows(const SequenceSource& source, Word* memory, u32 block) {
    constexpr u32 blocks = (dimensions + row_dimensions - 1) / row_dimensions;
    const u32 replicate = block / blocks, first = block % blocks * row_dimensions;
    const u32 count = min((int)row_dimensions, (int)(dimensions - first));
    const Sequence sequence(source, source.first_replicate + replicate);
    const Rows rows(memory, source.replicates, replicate);
    for (u32 j = first + threadIdx.x; j < first + count; j += threads) {
        rows.shifts[j] = sequence.shift(j);
        rows.owens[j] = sequence.owen(j);
    }
    if (replicate > 0 && REPLICATED != LMS_SCRAMBLE) return;
    for (u32 k = threadIdx.x; k < source.view.bits * count; k += threads)
        rows.vectors[k / count * dimensions + first + k % count] =
            sequence.direction(k / count, first + k % count);
    if constexpr (VECTOR_WORDS > 64) {
        __syncthreads();
        for (u32 j = first; j < first + count; j++)
            rows.lowers[j * threads + threadIdx.x] =
                seek(Word(), threadIdx.x ^ threadIdx.x >> 1,
                     [&](u32 bit) { return rows.vectors[bit * dimensions + j]; });
    }
}
