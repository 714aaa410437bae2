// A plan of src/combine/plan.rs, as src/backend/gpu/walk.rs lays it out. That also defines its
// Shape, a struct of the constants that a kernel is specialised on, and explains them.
#pragma once

#include "../map/of_normal.h"

struct alignas(16) Node {
    Real left_weight, right_weight, deviation;
    Bits<sizeof(Real)>::type rank;

    QUASIRAND_INLINE Real operator()(Real input, Real left, Real right) const {
        return fused(input, deviation, fused(left, left_weight, right * right_weight));
    }
};

// Numbers that no running kernel writes, 16 bytes at a time.
template <class T> QUASIRAND_INLINE T load_whole(const T* address) {
    struct Parts {
        uint4 of[sizeof(T) / 16];
    } parts;
#pragma unroll
    for (u32 k = 0; k < sizeof(T) / 16; k++) parts.of[k] = load((const uint4*)address + k);
    T whole;
    memcpy(&whole, &parts, sizeof(T));
    return whole;
}

// Every array is padded to what is read of it.
struct Plan {
    const Node* nodes;
    const u32* leaves;     // 2 * the nodes above each, and 1 more if it is short
    const u32* dimensions; // in the order of drawing
    const Real* mixing;
    const Real* rotation; // [rank][input's rank]
    const Real* means;    // [factor]
    u32 steps, factors, leaf_count, draws;
};

// Numbers that are read 16 bytes at a time, where they have as many.
template <class T, int count>
struct alignas(count * sizeof(T) > 8 ? 16 : count * sizeof(T)) Vector {
    T of[count];
};

// All of a block's threads call this. A copy is ready after their next barrier.
template <class Shape> QUASIRAND_INLINE const Real* stage_rotation(const Plan& plan) {
    if constexpr (!Shape::stages_rotation) return plan.rotation;
    constexpr int count = Shape::stages_rotation ? Shape::rotated * Shape::rotated / 4 : 1;
    __shared__ Vector<Real, 4> staged[count];
    for (int k = threadIdx.x; k < count; k += Shape::threads)
        staged[k] = load_whole((const Vector<Real, 4>*)plan.rotation + k);
    return staged[0].of;
}

// Mirrors JointSource in src/backend/gpu/arguments.rs.
struct JointSource {
    Plan plan;
    MapSource then;

    // What a factor's value becomes at last: it gains its mean, or goes through a copula's map.
    template <class Shape> QUASIRAND_INLINE Real output(u32 factor, Real value) const {
        if constexpr (Shape::has_then)
            return of_normal<typename Shape::Then, Shape::is_then_a_list>(then, factor, value);
        else return Shape::has_means ? value + load(plan.means + factor) : value;
    }
};
