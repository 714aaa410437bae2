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

    QUASIRAND_INLINE void add(u32 j, double z, double& sum, double& exponent) const {
        sum = fused(load(&turns[j].pull), z, sum);
        exponent = fused(fused(load(&turns[j].square), z, load(&turns[j].linear)), z, exponent);
    }

    // Gives the weight of a point, from its `untilted` normals.
    template <class Tile> QUASIRAND_INLINE double weigh(const Tile& tile, Real& along) const {
        double sum = 0, exponent = log_weight;
        u32 j = 0;
#if !defined(__HIPCC__) && !defined(__HIPCC_RTC__)
        // With no branch between them, several normals' waits overlap. The last few may be spare.
        // AMD's compiler would spill.
        constexpr int together = sizeof(Word) == 8 || OUTPUTS > 8 ? 2 : 8;
#pragma unroll 1
        for (; j + together / 2 < (u32)dimensions && j + together <= TILTED; j += together) {
            Real normals[together];
#pragma unroll
            for (int k = 0; k < together; k++) normals[k] = tile.untilted(tile.slot(j + k));
#pragma unroll
            for (int k = 0; k < together; k++)
                if (j + k < (u32)dimensions) add(j + k, normals[k], sum, exponent);
        }
#endif
#pragma unroll 2
        for (; j < (u32)dimensions; j++) add(j, tile.untilted(tile.slot(j)), sum, exponent);
        along = (Real)sum;
        return exponential(exponent);
    }
};
