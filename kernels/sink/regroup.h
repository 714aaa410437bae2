// Shares out a band's stores so that a warp's threads need the same maps.
//
// A warp runs each map that any of its threads needs, and in point-major order neighbouring stores
// have different dimensions. So each thread makes the values of another's store, and hands them
// over through shared memory. With 16 dimensions in 4 lanes, the first 64 threads make the stores
// 0, 4, 8 and so on, which all hold the dimensions 0 to 3. So each lane has one map in all of them.
#pragma once

#include "fill.h"

// The store whose values this thread makes.
QUASIRAND_INLINE u32 store_to_make(u32 dimensions) {
    // The dimensions come round again after `period` stores, so there are that many groups.
    const u32 period = dimensions / min(dimensions & -dimensions, (u32)LANES);
    // The first few groups have one store more than the rest.
    const u32 least_size = THREADS / period, large_groups = THREADS % period;
    const bool is_large = threadIdx.x < large_groups * (least_size + 1);
    const u32 size = least_size + is_large,
              place = is_large ? threadIdx.x : threadIdx.x - large_groups;
    return place % size * period + place / size;
}

#if IS_REGROUPED
// The rows that a thread makes together. They share each choice of a map, and their waits for its
// table overlap.
constexpr int ROWS = 2;

// Makes the values of the store `made` from its words in each row, and gives those of the thread's
// own store. All of a block's threads call this.
QUASIRAND_INLINE void make_and_hand_over(const Job& job, const Lookup& tables,
                                         const Packed (&rows)[ROWS],
                                         const Owen<Word> (&owens)[LANES],
                                         const Own<true> (&owns)[LANES], u32 made,
                                         uint4 (&vectors)[ROWS]) {
    struct alignas(ROWS * OUT_BYTES) Lane {
        Value rows[ROWS];
    };
    __shared__ Lane handed[LANES][THREADS];
    // So many span all the banks. This spreads those that are 2, 4 or 8 apart over them too.
    constexpr u32 span = 128 / sizeof(Lane);
    const auto slot = [](u32 store) { return store ^ store / span % span; };
    __syncthreads();
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
        const Column& column = owns[lane].arguments(job);
        Word words[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            words[row] = OWEN ? owens[lane](rows[row].word(lane)) : rows[row].word(lane);
        handed[lane][slot(made)] = MAP::with_map(column, [&](auto own) {
            Lane values;
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                values.rows[row] =
                    own.map(column.parameters, tables.from(column.first_byte), words[row]);
            return values;
        });
    }
    __syncthreads();
    Value values[ROWS][LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
        const Lane own = handed[lane][slot(threadIdx.x)];
#pragma unroll
        for (int row = 0; row < ROWS; row++) values[row][lane] = own.rows[row];
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) vectors[row] = vector_of(values[row]);
}
#endif
