// Shares out a band's stores so that a warp's threads need the same maps.
//
// A warp runs each map that any of its threads needs, and in point-major order neighbouring stores
// have different dimensions. So each thread makes the values of another's store, and hands them
// over through shared memory. With 16 dimensions in 4 lanes, the first 64 threads make the stores
// 0, 4, 8 and so on, which all hold the dimensions 0 to 3.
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

// Gives away the values made for the store `made`, and returns those of the thread's own. All of a
// block's threads call this.
QUASIRAND_INLINE uint4 hand_over(uint4 vector, u32 made) {
    __shared__ uint4 vectors[THREADS];
    // Eight vectors span all the banks. This spreads those that are 2, 4 or 8 apart over them too.
    const auto slot = [](u32 store) { return store ^ store / 8 % 8; };
    __syncthreads();
    vectors[slot(made)] = vector;
    __syncthreads();
    return vectors[slot(threadIdx.x)];
}
