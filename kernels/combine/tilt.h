// A change of variables for a point's first normals: the twin of src/combine/tilt.rs.
//
// The mirror makes each normal depend on them all, but only through one sum. So a point draws them
// once for that sum and its weight, and again whenever one is asked for.
#pragma once

#include "../map/of_normal.h"

struct Turn {
    double scale, mirror, mean, pull, square, linear, constant;
};

// A slot's part, in the coordinates' type. One that the tilt leaves alone has 1, 0 and 0.
struct alignas(16) SlotTurn {
    Real scale, mirror, mean, padding;

    QUASIRAND_INLINE Real operator()(Real z, Real along) const {
        return fused(z, scale, fused(along, mirror, mean));
    }
};

// Mirrors TiltSource in src/backend/gpu/arguments.rs.
struct TiltSource {
    const Turn* turns;
    const SlotTurn* slot_turns;
    const double* centres; // null if the sums are not weighted
    double log_weight;     // at the origin
    u64 dimensions;
    MapSource map; // of single inputs

    // Gives a point's weight.
    template <class Normal> QUASIRAND_INLINE double weigh(Normal normal, Real& along) const {
        double sum = 0, exponent = log_weight;
        constexpr int together = sizeof(Word) == 8 || OUTPUTS > 8 ? 2 : 8;
#pragma unroll together
        for (u32 j = 0; j < (u32)dimensions; j++) {
            const double z = normal(j);
            sum = fused(load(&turns[j].pull), z, sum);
            exponent = fused(fused(load(&turns[j].square), z, load(&turns[j].linear)), z, exponent);
        }
        along = (Real)sum;
        return exponential(exponent);
    }
};
