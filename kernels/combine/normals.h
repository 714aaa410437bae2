// The standard normals of a block's points, one dimension after another in a listed order.
//
// A block has an aligned run of POINTS points. Each of its GROUPS groups of threads holds all of
// them: a thread has LANES, which lie POINT_THREADS apart. A word is linear in its index, so point
// 37's is the XOR of a high part for 32 and a low part for 5. The block works out those parts for a
// CHUNK of dimensions at a time, and each normal then costs two reads of shared memory.
//
// src/backend/gpu/path_kernel.rs defines the constants, and explains them.
#pragma once

#include "staged_nodes.h"

constexpr int THREADS = POINT_THREADS * GROUPS;
constexpr int POINTS = POINT_THREADS * LANES;
constexpr int LOWS = POINT_THREADS < 16 ? POINT_THREADS : 16;
constexpr int HIGHS = POINT_THREADS / LOWS;

// One number for each of a thread's points.
template <class T> struct alignas(LANES * sizeof(T) < 16 ? LANES * sizeof(T) : 16) PerLane {
    T lanes[LANES];
};
typedef PerLane<Real> Values;

// All that a group needs of one dimension.
struct WordParts {
    Owen<Word> owen;
    PerLane<Word> highs[HIGHS];
    Word lows[LOWS];
};

// Calls `keep(k, word)` with the part of point k * 2^first_bit, XORed with `word`, for each k below
// `count`.
template <int first_bit, int count, class Sequence, class Keep>
QUASIRAND_INLINE void spread_parts(const Sequence& sequence, u32 dimension, Word word, Keep keep) {
    // Flipping a bit of the index flips that bit of its Gray code, and the one below.
    Word toggles[Log2<count>::value + 1];
    Word below = first_bit ? sequence.direction(first_bit - 1, dimension) : 0;
#pragma unroll
    for (int bit = 0; bit < Log2<count>::value; bit++) {
        const Word direction = sequence.direction(first_bit + bit, dimension);
        toggles[bit] = direction ^ below;
        below = direction;
    }
#pragma unroll
    for (int k = 0; k < count; k++) {
        Word part = word;
#pragma unroll
        for (int bit = 0; bit < Log2<count>::value; bit++) part ^= k >> bit & 1 ? toggles[bit] : 0;
        keep(k, part);
    }
}

template <class Sequence> class Normals {
  public:
    // Draw k of group g has the dimension `dimensions[k * stride + g]`.
    QUASIRAND_INLINE Normals(const Sequence& sequence, const quasirand_view& view, u64 first_point,
                             const u32* dimensions, u32 stride)
        : sequence(sequence), nodes(stage_nodes<THREADS>(view)), gray(gray_code(view, first_point)),
          dimensions(dimensions), stride(stride) {}

    // The next BATCH draws. All of a block's threads call this together.
    QUASIRAND_INLINE void draw(Values (&normals)[BATCH]) {
        __shared__ WordParts chunk[CHUNK * GROUPS];
        if (drawn % CHUNK == 0) {
            __syncthreads();
            prepare(chunk);
            __syncthreads();
        }
        const u32 thread = threadIdx.x % POINT_THREADS,
                  group = GROUPS == 1 ? 0 : threadIdx.x / POINT_THREADS;
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const WordParts& parts = chunk[(drawn % CHUNK + k) * GROUPS + group];
            const PerLane<Word> highs = parts.highs[thread / LOWS];
            const Word low = parts.lows[thread % LOWS];
            const Owen<Word> owen = OWEN ? parts.owen : Owen<Word>();
#pragma unroll
            for (int lane = 0; lane < LANES; lane++) {
                const Word word = highs.lanes[lane] ^ low;
                normals[k].lanes[lane] = normal_quantile<Real>(nodes, OWEN ? owen(word) : word);
            }
        }
        drawn += BATCH;
    }

  private:
    // Each dimension makes three tasks. Neighbouring threads have the same kind, and so run
    // together.
    QUASIRAND_INLINE void prepare(WordParts* chunk) const {
        constexpr u32 count = CHUNK * GROUPS;
#pragma unroll 1
        for (u32 task = threadIdx.x; task < (OWEN ? 3 : 2) * count; task += THREADS) {
            const u32 slot = task % count;
            const u32 dimension =
                load(dimensions + ((u64)(drawn + slot / GROUPS) * stride + slot % GROUPS));
            WordParts& parts = chunk[slot];
            if (task < count) {
                const auto keep = [&](int k, Word part) {
                    parts.highs[k % HIGHS].lanes[k / HIGHS] = part;
                };
                spread_parts<Log2<LOWS>::value, HIGHS * LANES>(sequence, dimension,
                                                               first_word(dimension), keep);
            } else if (task < 2 * count) {
                spread_parts<0, LOWS>(sequence, dimension, 0,
                                      [&](int k, Word part) { parts.lows[k] = part; });
            } else {
                parts.owen = sequence.owen(dimension);
            }
        }
    }

    QUASIRAND_INLINE Word first_word(u32 dimension) const {
        return seek<8>(sequence.shift(dimension), gray,
                       [&](u32 bit) { return sequence.direction(bit, dimension); });
    }

    const Sequence& sequence;
    QuantileNodes nodes;
    u64 gray;
    const u32* dimensions;
    u32 stride, drawn = 0;
};
