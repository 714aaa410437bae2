// The standard normals of a block's points, one dimension after another in a listed order.
//
// A block has POINTS points, which differ in the bits of the index from `log_stride` on. A thread
// has LANES, which lie THREADS apart. A word is linear in its index, so point 37's is the XOR of a
// high part for 32 and a low part for 5. The block works out those parts for a CHUNK of dimensions
// at a time, and each normal then costs two reads of shared memory.
//
// src/backend/gpu/own_normals.rs chooses the constants, and explains them.
#pragma once

#include "../words/toggles.h"
#include "staged_nodes.h"
#include "walk.h"

constexpr int LOWS = 16, HIGHS = THREADS / LOWS;

// All that a block needs of one dimension.
struct WordParts {
    Owen<Word> owen;
    Vector<Word, LANES> highs[HIGHS];
    Word lows[LOWS];
};

class Normals {
  public:
    typedef WordParts Shared[CHUNK];

    QUASIRAND_INLINE Normals(const Sequence& sequence, const quasirand_view& view, u64 first_point,
                             u32 log_stride, const u32* dimensions, u32, Shared& shared)
        : sequence(sequence), nodes(stage_nodes<THREADS>(view)), gray(gray_code(view, first_point)),
          log_stride(log_stride), dimensions(dimensions - CHUNK), chunk(shared) {}

    // The next `count` dimensions'. All of a block's threads call this together.
    template <int count> QUASIRAND_INLINE void draw(Real (&normals)[count][LANES]) {
        if (drawn + count > CHUNK) {
            dimensions += drawn, drawn = 0;
            __syncthreads();
            prepare();
            __syncthreads();
        }
#pragma unroll
        for (int k = 0; k < count; k++) {
            const WordParts& parts = chunk[drawn + k];
            const Vector<Word, LANES> highs = parts.highs[threadIdx.x / LOWS];
            const Word low = parts.lows[threadIdx.x % LOWS];
            const Owen<Word> owen = OWEN ? parts.owen : Owen<Word>();
#pragma unroll
            for (int lane = 0; lane < LANES; lane++) {
                const Word word = highs.of[lane] ^ low;
                normals[k][lane] = normal_quantile<Real>(nodes, OWEN ? owen(word) : word);
            }
        }
        drawn += count;
    }

  private:
    // Each dimension makes three tasks. Neighbouring threads have the same kind, and so run
    // together.
    QUASIRAND_INLINE void prepare() const {
#pragma unroll 1
        for (u32 task = threadIdx.x; task < (OWEN ? 3 : 2) * CHUNK; task += THREADS) {
            const u32 dimension = load(dimensions + task % CHUNK);
            const auto vector = [&](u32 bit) { return sequence.direction(bit, dimension); };
            WordParts& parts = chunk[task % CHUNK];
            if (task < CHUNK) {
                spread<HIGHS * LANES>(
                    sequence.word(gray, dimension), vector,
                    [&](int bit) { return log_stride + Log2<LOWS>::value + bit; },
                    [&](int k, Word part) { parts.highs[k % HIGHS].of[k / HIGHS] = part; });
            } else if (task < 2 * CHUNK) {
                spread<LOWS>(
                    0, vector, [&](int bit) { return log_stride + bit; },
                    [&](int k, Word part) { parts.lows[k] = part; });
            } else {
                parts.owen = sequence.owen(dimension);
            }
        }
    }

    const Sequence& sequence;
    QuantileNodes nodes;
    u64 gray;
    u32 log_stride;
    const u32* dimensions;
    WordParts* const chunk;
    u32 drawn = CHUNK;
};

// What paths.cu walks on. A thread has all the block's factors, at each of its points.
struct Inputs : OwnInputs<Shape, Normals> {
    QUASIRAND_INLINE Inputs(Normals& normals, const Plan& plan, u32)
        : OwnInputs<Shape, Normals>{normals, plan.mixing} {}

    // Where the thread's first value lies in the block, and how far from that its others do.
    QUASIRAND_INLINE static int first_factor() { return 0; }
    QUASIRAND_INLINE static int first_point() { return threadIdx.x; }
    QUASIRAND_INLINE static constexpr int factor(int i) { return i / LANES; }
    QUASIRAND_INLINE static constexpr int point(int i) { return i % LANES * THREADS; }
};
