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
