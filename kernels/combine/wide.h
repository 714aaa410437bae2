// A thread's values in memory, for a point whose factors are too many for registers.
#pragma once

#include "plan.h"

// A thread's `width` numbers, which lie a block's threads apart.
template <class Shape> struct Row {
    Real* first;

    QUASIRAND_INLINE Real& operator[](int k) const { return first[k * Shape::threads]; }
    QUASIRAND_INLINE Row after(int rows) const { return {&(*this)[rows * Shape::width]}; }
};

// A wide walk's rows: normals that are yet to be mixed, a node's input and then a step's output, a
// node's left neighbour, and the first of the rotated ranks' inputs.
constexpr int UNMIXED = 0, PASSING = 1, LEFT = 2, LEADING = 3;

// Its inputs, which it mixes 8 factors at a time.
template <class Shape, class Normals> struct WideInputs {
    Normals& normals;
    const Real* mixing; // [8 factors][source][factor]
    Row<Shape> unmixed;

    QUASIRAND_INLINE void draw(Row<Shape> (&inputs)[1]) {
#pragma unroll 2
        for (int source = 0; source < Shape::sources; source++) {
            Real drawn[1][1];
            normals.draw(drawn);
            (Shape::is_mixed ? unmixed : inputs[0])[source] = drawn[0][0];
        }
        const Vector<Real, 8>* weights = (const Vector<Real, 8>*)mixing;
#pragma unroll 1
        for (int first = 0; first < (Shape::is_mixed ? Shape::factors : 0); first += 8) {
            Real sums[8] = {};
#pragma unroll 4
            for (int source = 0; source < Shape::sources; source++) {
                const Vector<Real, 8> own = *weights++;
                const Real normal = unmixed[source];
#pragma unroll
                for (int k = 0; k < 8; k++) sums[k] = fused(own.of[k], normal, sums[k]);
            }
#pragma unroll
            for (int k = 0; k < 8; k++)
                if (first + k < Shape::factors) inputs[0][first + k] = sums[k];
        }
    }
};
