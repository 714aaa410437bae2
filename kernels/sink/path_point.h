// Coordinates that are made together: paths, and correlated normals. A block walks a tile's paths
// as a fill does, and keeps their values for one thread a point to read.
//
// They are kept in shared memory if IS_SHARED, and else in the block's own part of `spill`.
#include "../combine/paths.h"
#include "rows.h"

// Mirrors PathSource in src/backend/gpu/arguments.rs.
struct CoordinateSource {
    Plan plan;
    Real* spill; // [block][dimension][point]
};

class Point {
  public:
    static constexpr int dimensions = DIMENSIONS;

    // NaN for a dimension that the point does not have.
    QUASIRAND_INLINE Real operator[](int dimension) const {
        return dimension < 0 || dimension >= dimensions ? not_a_number()
                                                        : values[dimension * tile_points];
    }

  private:
    friend struct Tile;
    const Real* values;
};

// All of a block's threads call its functions.
struct Tile {
    Rows rows;
    Plan plan;
    Real* values;
    Point point;

    QUASIRAND_INLINE Tile(const Rows& rows, const CoordinateSource& source)
        : rows(rows), plan(source.plan) {
        __shared__ Real shared_values[IS_SHARED ? dimensions * tile_points : 1];
        Real* const all =
            IS_SHARED ? shared_values : source.spill + (u64)blockIdx.x * (dimensions * tile_points);
        point.values = values = all + threadIdx.x % tile_points;
    }

    // Moves to the tile at `index`. `point` is ready after the next barrier.
    QUASIRAND_INLINE void move_to(const quasirand_view& view, u64 index, bool) {
#pragma unroll 1
        for (u32 first_factor = 0; first_factor < plan.factors; first_factor += GROUPS) {
            const u32 factor = first_factor + (GROUPS == 1 ? 0 : threadIdx.x / tile_points);
            const auto keep = [&](u32 step, const Values& value) {
                if (GROUPS == 1 || factor < plan.factors)
                    values[(factor * plan.steps + step) * tile_points] = value.lanes[0];
            };
            walk_paths(plan, rows, view, index, first_factor, keep);
        }
    }
};
