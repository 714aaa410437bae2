// The replicates' rows, kept in memory for the fused kernel.
//
// A fill hashes a dimension's keys from the seed once for a whole tile of its values. An integrand
// asks for its coordinates one at a time, so its kernel is first launched with no points, and
// writes here what words/sequence.h gives.
//
// The rows are by slot. The first slots are the dimensions with their numbers. The others repeat
// those of paths in the order that a walk draws them, so that it reads straight on.
#pragma once

#include "../words/sequence.h"

// src/backend/gpu/integrate_kernel.rs defines the constants, and explains them.
constexpr u32 slots = SLOTS, threads = 1u << LOG_THREADS;
// The slots that one block writes.
constexpr u32 row_slots = 16;

// One replicate's.
struct Rows {
    Owen<Word>* owens; // [slot]
    Word* shifts;      // [slot]
    Word* vectors;     // [bit][slot]
    Word* lowers;      // [slot][thread]: the part of a word from a thread's bits

    // `memory` holds every replicate's keys, then their shifts, and then the vectors. Only `lms`
    // has other vectors for each replicate.
    QUASIRAND_INLINE Rows(Word* memory, u32 replicates, u32 replicate) {
        owens = (Owen<Word>*)memory + replicate * slots;
        shifts = memory + (4 * replicates + replicate) * slots;
        vectors = memory + (u64)(QUASIRAND_VECTOR_ROW * replicates +
                                 (REPLICATED == LMS_SCRAMBLE ? replicate * (64 + threads) : 0)) *
                               slots;
        lowers = vectors + 64 * slots;
    }

    QUASIRAND_INLINE Word direction(u32 bit, u32 slot) const {
        return load(vectors + (bit * slots + slot));
    }
};

// All of a block's threads call this. `dimensions` has each slot's.
QUASIRAND_INLINE void write_rows(const SequenceSource& source, const u32* dimensions, Word* memory,
                                 u32 block) {
    constexpr u32 blocks = (slots + row_slots - 1) / row_slots;
    const u32 replicate = block / blocks, first = block % blocks * row_slots;
    const u32 count = min((int)row_slots, (int)(slots - first));
    const Sequence sequence(source, source.first_replicate + replicate);
    const Rows rows(memory, source.replicates, replicate);
    for (u32 slot = first + threadIdx.x; slot < first + count; slot += threads) {
        rows.shifts[slot] = sequence.shift(dimensions[slot]);
        rows.owens[slot] = sequence.owen(dimensions[slot]);
    }
    if (replicate > 0 && REPLICATED != LMS_SCRAMBLE) return;
    for (u32 k = threadIdx.x; k < source.view.bits * count; k += threads)
        rows.vectors[k / count * slots + first + k % count] =
            sequence.direction(k / count, dimensions[first + k % count]);
    __syncthreads();
    for (u32 slot = first; slot < first + count; slot++)
        rows.lowers[slot * threads + threadIdx.x] =
            seek(Word(), threadIdx.x ^ threadIdx.x >> 1,
                 [&](u32 bit) { return rows.vectors[bit * slots + slot]; });
}
