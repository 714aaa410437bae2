// Follows a plan for one point whose factors are too many for registers. It does what walk.h does
// with leaves of one step, on rows in memory that have a number for each factor.
#pragma once

#include "plan.h"

// A thread's numbers, which lie a block's threads apart.
template <class Shape> struct Row {
    Real* first;

    QUASIRAND_INLINE Real& operator[](u32 k) const { return first[k * Shape::threads]; }
    QUASIRAND_INLINE Row after(u32 rows) const { return {&(*this)[rows * Shape::factors]}; }
};

// Writes the next rank's inputs. Mixed normals pass through `spare`, and give 8 factors at a time.
template <class Shape, class Normals>
QUASIRAND_INLINE void draw_row(const Plan& plan, Normals& normals, Row<Shape> spare,
                               Row<Shape> inputs) {
#pragma unroll 2
    for (int source = 0; source < Shape::sources; source++) {
        Real drawn[1][1];
        normals.draw(drawn);
        (Shape::is_mixed ? spare : inputs)[source] = drawn[0][0];
    }
    const Vector<Real, 8>* weights = (const Vector<Real, 8>*)plan.mixing;
#pragma unroll 1
    for (int first = 0; first < (Shape::is_mixed ? Shape::factors : 0); first += 8) {
        Real sums[8] = {};
#pragma unroll 4
        for (int source = 0; source < Shape::sources; source++) {
            const Vector<Real, 8> own = *weights++;
            const Real normal = spare[source];
#pragma unroll
            for (int k = 0; k < 8; k++) sums[k] = fused(own.of[k], normal, sums[k]);
        }
#pragma unroll
        for (int k = 0; k < 8; k++)
            if (first + k < Shape::factors) inputs[first + k] = sums[k];
    }
}

// `memory` has `2 + rotated + max(depth, 1)` rows. `sink(step, row)` takes each step's outputs.
template <class Shape, class Normals, class Sink>
QUASIRAND_INLINE void walk_wide(const JointSource& joint, Normals& normals, Real* memory,
                                Sink&& sink) {
    // Its loops are short, or the compiler would keep an address in registers for each factor.
    const Plan& plan = joint.plan;
    const Row<Shape> left = {memory}, spare = left.after(1), leading = left.after(2);
    const Row<Shape> waiting = leading.after(Shape::rotated);
#pragma unroll 1
    for (int rank = 0; rank < Shape::rotated; rank++)
        draw_row(plan, normals, spare, leading.after(rank));
#pragma unroll 1
    for (int factor = 0; factor < Shape::factors; factor++) left[factor] = spare[factor] = 0;
    u32 step = 0, count = 0;
    if constexpr (Shape::starts_at_zero) sink(step++, spare);
    const Node* node = plan.nodes;
#pragma unroll 1
    for (u32 number = 0; number < plan.leaf_count; number++) {
        for (u32 above = Shape::depth ? load(plan.leaves + number) / 2 : 1; above > 0; above--) {
            const Node own = *node++;
            const Row<Shape> made = waiting.after(count),
                             right = waiting.after(count ? count - 1 : 0);
            const bool is_rotated = (int)own.rank < Shape::rotated;
            if (!is_rotated) draw_row(plan, normals, spare, made);
#pragma unroll 2
            for (int factor = 0; factor < Shape::factors; factor++) {
                Real input = is_rotated ? 0 : made[factor];
#pragma unroll 4
                for (int k = 0; k < Shape::rotated && is_rotated; k++)
                    input = fused(load(plan.rotation + own.rank * Shape::rotated + k),
                                  leading.after(k)[factor], input);
                made[factor] = own(input, left[factor], count ? right[factor] : 0);
            }
            count++;
        }
        const Row<Shape> finished = waiting.after(--count);
#pragma unroll 2
        for (int factor = 0; factor < Shape::factors; factor++) {
            const Real value = finished[factor];
            spare[factor] =
                joint.output<Shape>(factor, Shape::increments ? value - left[factor] : value);
            left[factor] = value;
        }
        sink(step++, spare);
    }
}
