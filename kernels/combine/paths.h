// Follows a plan from src/combine/plan.rs: a thread walks one factor's path for each of its points.
//
// The nodes come depth first, so values are finished in the order of time, and go to a sink at
// once. For 4 steps, a bridge makes step 3 and then step 1, which both wait. Step 0 lies between 0
// and the waiting step 1, and finishes both. Step 2 lies between steps 1 and 3, and finishes the
// rest. So a node's left neighbour is the last finished value, and its right one the last that
// waits.
//
// Each group of threads has one factor. Under a mixing, each draws one source's normals, and they
// all read each other's. With more sources than groups, that takes several rounds.
#pragma once

#include "normals.h"

// Mirrors the nodes that src/backend/gpu/path_kernel.rs lays out.
struct alignas(16) Node {
    Real left_weight, right_weight, deviation;
    Bits<sizeof(Real)>::type rank_and_finishes; // 4 * rank + finishes
};

// Likewise. Every array is padded to what is read of it.
struct Plan {
    const Node* nodes;
    const u32* dimensions; // in the order of drawing
    const Real* mixing;    // [factor][round][group]
    const Real* rotation;  // [rank][rank]
    const Real* means;     // [factor]
    u32 steps, factors, rounds, dimension_stride;
};

// The next BATCH inputs of a factor.
template <class Sequence>
QUASIRAND_INLINE void draw_inputs(const Plan& plan, u32 factor, Normals<Sequence>& normals,
                                  Values (&inputs)[BATCH]) {
    if constexpr (!IS_MIXED) return normals.draw(inputs);
    __shared__ Values sources[BATCH][IS_MIXED ? THREADS : 1];
#pragma unroll
    for (int k = 0; k < BATCH; k++) inputs[k] = {};
#pragma unroll 1
    for (u32 round = 0; round < plan.rounds; round++) {
        Values own[BATCH];
        normals.draw(own);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < BATCH; k++) sources[k][threadIdx.x] = own[k];
        __syncthreads();
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            const Real weight =
                load(plan.mixing + ((factor * plan.rounds + round) * GROUPS + group));
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                const Values source =
                    sources[k][group * POINT_THREADS + threadIdx.x % POINT_THREADS];
#pragma unroll
                for (int lane = 0; lane < LANES; lane++)
                    inputs[k].lanes[lane] =
                        fused(weight, source.lanes[lane], inputs[k].lanes[lane]);
            }
        }
    }
}

// The inputs of the first ROTATED ranks, which stay in registers.
struct Leading {
    Values inputs[ROTATED ? ROTATED : 1];

    struct alignas(BATCH * sizeof(Real) < 16 ? BATCH * sizeof(Real) : 16) Weights {
        Real of[BATCH];
    };

    QUASIRAND_INLINE Values rotated(const Plan& plan, u32 rank) const {
        Values sum = {};
#pragma unroll
        for (int first = 0; first < ROTATED; first += BATCH) {
            const Weights weights = *(const Weights*)(plan.rotation + (rank * ROTATED + first));
#pragma unroll
            for (int k = 0; k < BATCH; k++)
#pragma unroll
                for (int lane = 0; lane < LANES; lane++)
                    sum.lanes[lane] =
                        fused(weights.of[k], inputs[first + k].lanes[lane], sum.lanes[lane]);
        }
        return sum;
    }
};

// Walks GROUPS factors from `first_factor`, at POINTS points from the aligned `first_point`. All of
// a block's threads call this together, and `sink(step, values)` too. Factors past the last are
// walked like the others, and their values mean nothing.
template <class Sequence, class Sink>
QUASIRAND_INLINE void walk_paths(const Plan& plan, const Sequence& sequence,
                                 const quasirand_view& view, u64 first_point, u32 first_factor,
                                 Sink&& sink) {
    const u32 factor = first_factor + (GROUPS == 1 ? 0 : threadIdx.x / POINT_THREADS);
    Normals<Sequence> normals(sequence, view, first_point,
                              plan.dimensions + (IS_MIXED ? 0 : first_factor),
                              plan.dimension_stride);
    Values inputs[BATCH];
    Leading leading = {};
#pragma unroll 1
    for (int first = 0; first < ROTATED; first += BATCH) {
        draw_inputs(plan, factor, normals, inputs);
        // Registers cannot be indexed, so each batch pushes the earlier ones down.
#pragma unroll
        for (int k = 0; k < ROTATED; k++)
            leading.inputs[k] = k + BATCH < ROTATED
                                    ? leading.inputs[(k + BATCH) % (ROTATED ? ROTATED : 1)]
                                    : inputs[k % BATCH];
    }

    __shared__ Values waiting[DEPTH ? DEPTH * THREADS : 1];
    const Real mean = HAS_MEANS ? load(plan.means + factor) : 0;
    Values left = {}, right = {};
    u32 top = threadIdx.x, step = 0;
    const auto finish = [&](const Values& value) {
        Values output = value;
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
            if (INCREMENTS) output.lanes[lane] -= left.lanes[lane];
            if (HAS_MEANS) output.lanes[lane] += mean;
        }
        sink(step++, output);
        left = value;
    };
#pragma unroll 1
    for (u32 first = 0; first < plan.steps; first += BATCH) {
        // A rotated rank draws too, and ignores it, which keeps the batches regular.
        draw_inputs(plan, factor, normals, inputs);
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (first + k >= plan.steps) break;
            const Node node = plan.nodes[first + k];
            const u32 rank = (u32)node.rank_and_finishes / 4,
                      finishes = DEPTH ? (u32)node.rank_and_finishes % 4 : 1;
            Values value = ROTATED && (int)rank < ROTATED ? leading.rotated(plan, rank) : inputs[k];
#pragma unroll
            for (int lane = 0; lane < LANES; lane++) {
                // Where nothing ever waits, the weights are 1 and 0.
                const Real expected = DEPTH ? fused(left.lanes[lane], node.left_weight,
                                                    right.lanes[lane] * node.right_weight)
                                            : left.lanes[lane];
                value.lanes[lane] = fused(value.lanes[lane], node.deviation, expected);
            }
            if (finishes == 0) {
                waiting[top] = right;
                top += THREADS;
                right = value;
                continue;
            }
            finish(value);
            if (finishes == 2) {
                finish(right);
                top -= THREADS;
                right = waiting[top];
            }
        }
    }
}
