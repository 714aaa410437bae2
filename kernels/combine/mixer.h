// Mixes many factors as a tiled matrix product: the block's weights times its points' normals.
//
// The block makes the normals of CHUNK sources at a time, for HELD_NODES nodes, in shared memory.
// Each thread then adds their products to a tile of TILE_X by TILE_Y sums in its registers. X is
// the axis along which the output is contiguous: the factors if X_IS_FACTORS, and else the points.
// Every sum runs from 0, in the order of the sources.
//
// A warp has 8 threads along X and 4 along Y, as the tensor cores do. Along X a thread's values lie
// 8 apart, so that neighbouring threads store neighbours. In memory they are together, so that it
// reads them as one vector: with a TILE_X of 4, position 6 is thread 1's value 2, which is X = 17.
//
// src/backend/gpu/mixer.rs chooses the constants, and explains them.
#pragma once

#include "../words/toggles.h"
#include "staged_nodes.h"
#include "walk.h"

// The spare bytes put each source's row in other banks. For the tensor cores, 8 neighbouring
// threads read 32 bytes of each of 4 rows.
constexpr int PITCH = POINTS + (USES_TENSOR_CORES ? 32 : 16) / sizeof(Real);

class Normals {
  public:
    typedef Vector<Real, HELD_NODES * CHUNK * PITCH> Shared;

    QUASIRAND_INLINE Normals(const Sequence& sequence, const quasirand_view& view, u64 first_point,
                             u32, const u32* dimensions, u32 draws, Shared& shared)
        : sequence(sequence), view(view), nodes(stage_nodes<THREADS>(view)),
          first_point(first_point), dimensions(dimensions), draws(draws), normals(shared.of) {
        // The tensor cores take 8 sources at a time. A spare one's weight is 0, so it need only be
        // finite.
        if constexpr (USES_TENSOR_CORES && Shape::sources % 8 != 0)
            for (u32 k = threadIdx.x; k < sizeof(Shared) / sizeof(Real); k += THREADS)
                normals[k] = 0;
    }

    // The normals of `count` sources from `first` on, for the next `nodes`: by node, source and
    // position. All of a block's threads call this together.
    template <int nodes> QUASIRAND_INLINE const Real* draw(u32 first, u32 count) {
        // If one chunk has all the sources, it draws ahead, so that more normals share each seek.
        constexpr bool draws_ahead = Shape::sources <= CHUNK;
        if (draws_ahead && passed + nodes <= HELD_NODES) return normals + passed * CHUNK * PITCH;
        constexpr int sources = draws_ahead ? Shape::sources : CHUNK;
        constexpr int rows = (draws_ahead ? HELD_NODES : nodes) * sources, run = run_for(rows);
        passed = 0;
        __syncthreads();
#pragma unroll 1
        for (u32 task = threadIdx.x; task < rows * (POINTS / run); task += THREADS) {
            const u32 node = task % rows / sources, source = task % sources;
            const u32 number = node * Shape::sources + first + source;
            // Drawing ahead stops at the list's end, which a single node cannot pass.
            if (source < count && (HELD_NODES == 1 || number < draws))
                draw_run<run>(load(dimensions + number), task / rows * run,
                              normals + (node * CHUNK + source) * PITCH);
        }
        __syncthreads();
        return normals;
    }

    QUASIRAND_INLINE void pass(int nodes) {
        dimensions += nodes * Shape::sources, draws -= nodes * Shape::sources, passed += nodes;
    }

  private:
    // The normals that a thread makes for one seek: as many as leave work for most threads.
    QUASIRAND_INLINE static constexpr int run_for(int rows) {
        int run = 4;
        while (run < MOST_RUN && run < POINTS && run < rows * POINTS / THREADS) run *= 2;
        return run;
    }

    // The bit of a point's number that a bit of its position stands for.
    QUASIRAND_INLINE static constexpr int point_bit(int bit) {
        // The tensor cores' threads read pairs, with their neighbours' between those.
        if constexpr (USES_TENSOR_CORES && X_IS_FACTORS) {
            constexpr int own = Log2<TILE_Y>::value - 1;
            return bit == 0 || bit >= own + 3 ? bit : bit < 4 ? bit + own - 1 : bit - 3;
        }
        constexpr int own = USES_TENSOR_CORES ? 1 : Log2<TILE_X>::value;
        return X_IS_FACTORS || bit >= own + 3 ? bit : bit < own ? bit + 3 : bit - own;
    }

    template <int run>
    QUASIRAND_INLINE void draw_run(u32 dimension, u32 position, Real* row) const {
        u32 point = 0;
#pragma unroll
        for (int bit = Log2<run>::value; bit < Log2<POINTS>::value; bit++)
            point |= (position >> bit & 1) << point_bit(bit);
        const auto vector = [&](u32 bit) { return sequence.direction(bit, dimension); };
        const Owen<Word> owen = OWEN ? sequence.owen(dimension) : Owen<Word>();
        constexpr int together = run * sizeof(Real) < 16 ? run : 16 / sizeof(Real);
        Vector<Real, together> made;
        spread<run>(
            sequence.word(gray_code(view, first_point + point), dimension), vector,
            [](int bit) { return point_bit(bit); },
            [&](int k, Word word) {
                made.of[k % together] = normal_quantile<Real>(nodes, OWEN ? owen(word) : word);
                if (k % together == together - 1)
                    ((Vector<Real, together>*)(row + position))[k / together] = made;
            });
    }

    const Sequence& sequence;
    const quasirand_view& view;
    QuantileNodes nodes;
    u64 first_point;
    const u32* dimensions;
    // The dimensions left in the list, and the held nodes that are used up. At first, all are.
    u32 draws, passed = HELD_NODES;
    Real* const normals;
};

// What paths.cu walks on. A thread's values are by Y, and then by X.
class Inputs {
  public:
    QUASIRAND_INLINE Inputs(Normals& normals, const Plan& plan, u32 block)
        : normals(normals), mixing(plan.mixing + block * (WEIGHT_ROWS * Shape::factors)) {}

    template <int nodes> QUASIRAND_INLINE void draw(Real (&inputs)[nodes][Shape::width]) {
#pragma unroll
        for (int i = 0; i < nodes * Shape::width; i++)
            inputs[i / Shape::width][i % Shape::width] = 0;
#pragma unroll 1
        for (int first = 0; first < Shape::sources; first += CHUNK) {
            const int count = Shape::sources % CHUNK ? min(CHUNK, Shape::sources - first) : CHUNK;
            add_products(normals.draw<nodes>(first, count), mixing + first * Shape::factors, count,
                         inputs);
        }
        normals.pass(nodes);
    }

    // Where the thread's first value lies in the block, and how far from that its others do.
    QUASIRAND_INLINE static int first_factor() { return X_IS_FACTORS ? first_x() : first_y(); }
    QUASIRAND_INLINE static int first_point() { return X_IS_FACTORS ? first_y() : first_x(); }
    QUASIRAND_INLINE static constexpr int factor(int i) {
        return X_IS_FACTORS ? i % TILE_X * 8 : i / TILE_X;
    }
    QUASIRAND_INLINE static constexpr int point(int i) {
        return X_IS_FACTORS ? i / TILE_X : i % TILE_X * 8;
    }

  private:
    QUASIRAND_INLINE static int warp_x() { return threadIdx.x / 32 % WARPS_X; }
    QUASIRAND_INLINE static int warp_y() { return threadIdx.x / 32 / WARPS_X; }
    QUASIRAND_INLINE static int lane_x() { return threadIdx.x % 32 / 4; }
    QUASIRAND_INLINE static int lane_y() { return threadIdx.x % 4; }
    QUASIRAND_INLINE static int first_x() { return warp_x() * 8 * TILE_X + lane_x(); }
    QUASIRAND_INLINE static int first_y() { return (warp_y() * 4 + lane_y()) * TILE_Y; }

#if !USES_TENSOR_CORES
    // The weights are by source and position, as the normals are.
    template <int nodes>
    QUASIRAND_INLINE static void add_products(const Real* normals, const Real* weights, int count,
                                              Real (&sums)[nodes][Shape::width]) {
        constexpr int factors = X_IS_FACTORS ? TILE_X : TILE_Y, points = Shape::width / factors;
        const int x = (warp_x() * 8 + lane_x()) * TILE_X;
        weights += X_IS_FACTORS ? x : first_y();
        normals += X_IS_FACTORS ? first_y() : x;
#pragma unroll UNROLL
        for (int source = 0; source < count;
             source++, weights += Shape::factors, normals += PITCH) {
            const auto weight = *(const Vector<Real, factors>*)weights;
#pragma unroll
            for (int node = 0; node < nodes; node++) {
                const auto z = *(const Vector<Real, points>*)(normals + node * CHUNK * PITCH);
#pragma unroll
                for (int i = 0; i < Shape::width; i++)
                    sums[node][i] =
                        fused(weight.of[X_IS_FACTORS ? i % TILE_X : i / TILE_X],
                              z.of[X_IS_FACTORS ? i / TILE_X : i % TILE_X], sums[node][i]);
            }
        }
    }
#else
    // An instruction takes 8 sources, of which a thread supplies `lane_y` and `lane_y + 4`: its own
    // values along X, and half a tile's along Y, by `lane_x`. The weights lie in the order that a
    // warp reads them.
    template <int nodes>
    QUASIRAND_INLINE static void add_products(const Real* normals, const Real* weights, int count,
                                              Real (&sums)[nodes][Shape::width]) {
        constexpr int half_y = TILE_Y / 2, factors = X_IS_FACTORS ? TILE_X : half_y,
                      points = X_IS_FACTORS ? half_y : TILE_X, together = factors > 1 ? 2 : 1;
        weights +=
            (X_IS_FACTORS ? warp_x() : warp_y()) * factors * 32 + threadIdx.x % 32 * together;
        normals +=
            lane_y() * PITCH + (X_IS_FACTORS ? warp_y() : warp_x()) * points * 8 + lane_x() * 2;
#pragma unroll UNROLL
        for (int first = 0; first < count; first += 8) {
            double weight[2][factors], z[2][points];
            for (int half = 0; half < 2; half++)
                read<together, 32>(weights + (first + 4 * half) * Shape::factors, weight[half]);
#pragma unroll
            for (int node = 0; node < nodes; node++) {
                for (int half = 0; half < 2; half++)
                    read<2, 8>(normals + (node * CHUNK + first + 4 * half) * PITCH, z[half]);
                if constexpr (X_IS_FACTORS) multiply(weight, z, sums[node]);
                else multiply(z, weight, sums[node]);
            }
        }
    }

    // A thread's numbers come so many together, and so many `threads` take turns.
    template <int together, int threads, int count>
    QUASIRAND_INLINE static void read(const double* first, double (&numbers)[count]) {
#pragma unroll
        for (int k = 0; k < count; k += together) {
            const auto own = *(const Vector<double, together>*)(first + k * threads);
#pragma unroll
            for (int i = 0; i < together; i++) numbers[k + i] = own.of[i];
        }
    }

    template <int half_y>
    QUASIRAND_INLINE static void multiply(const double (&xs)[2][TILE_X],
                                          const double (&ys)[2][half_y], double* sums) {
#pragma unroll
        for (int x = 0; x < TILE_X; x += 2)
#pragma unroll
            for (int y = 0; y < half_y; y++) {
                double *low = sums + y * TILE_X + x, *high = low + half_y * TILE_X;
                multiply_16x8x8(xs[0][x], xs[0][x + 1], xs[1][x], xs[1][x + 1], ys[0][y], ys[1][y],
                                low[0], high[0], low[1], high[1]);
            }
    }

#if defined(__CUDA_ARCH__)
    // On Hopper it gives the bits of a chain of multiply-adds, which `quasirand check` confirms.
    QUASIRAND_INLINE static void multiply_16x8x8(double a0, double a1, double a2, double a3,
                                                 double b0, double b1, double& c0, double& c1,
                                                 double& c2, double& c3) {
        asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
            "{%8,%9}, {%0,%1,%2,%3};"
            : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
            : "d"(a0), "d"(a1), "d"(a2), "d"(a3), "d"(b0), "d"(b1));
    }
#endif
#endif

    // `Mixer::weights` pads each block's sources to whole eights.
    static constexpr int UNROLL = PRODUCTS_UNROLLED, WEIGHT_ROWS = (Shape::sources + 7) / 8 * 8;
    Normals& normals;
    const Real* mixing;
};
