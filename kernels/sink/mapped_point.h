// Coordinates that each come from one word, by the map MAP, which IS_LIST if each dimension has its
// own. One is computed when it is asked for.
//
// A tile has a point for each thread. A word is linear in its index, so the word of point 1,027 is
// the XOR of an upper part for 1,024, which the block shares, and a lower part for 3, from a table.
#include "../map/list.h"
#include "rows.h"
#include "staged.h"

typedef MapSource CoordinateSource;

// What a dimension passes to MAP. A warp asks for one dimension, so a list's branch does not
// diverge.
template <bool is_list>
QUASIRAND_INLINE const auto& arguments(const Parameters& parameters, const Column* columns,
                                       int dimension) {
    if constexpr (is_list) return columns[dimension];
    else return parameters;
}

class Point {
  public:
    static constexpr int dimensions = DIMENSIONS;

    // NaN for a dimension that the point does not have.
    QUASIRAND_INLINE Real operator[](int dimension) const {
        if (dimension < 0 || dimension >= dimensions) return not_a_number();
        const Word word = uppers[dimension] ^ load(lowers + dimension * threads);
        return (Real)MAP::map(arguments<IS_LIST>(parameters, columns, dimension), lookup,
                              OWEN ? owens[dimension](word) : word);
    }

  private:
    friend struct Tile;
    const Word *uppers, *lowers;
    const Owen<Word>* owens;
    Parameters parameters;
    const Column* columns;
    Lookup lookup;
};

// All of a block's threads call its functions.
struct Tile {
    Rows rows;
    Word* uppers;
    Point point;

    QUASIRAND_INLINE Tile(const Rows& rows, const CoordinateSource& map) : rows(rows) {
        __shared__ Word shared_uppers[dimensions];
        point.uppers = uppers = shared_uppers;
        point.lowers = rows.lowers + threadIdx.x;
        point.owens = rows.owens;
        point.parameters = map.parameters;
        point.columns = map.columns;
        point.lookup = stage<threads>(map.lookup);
    }

    // Moves to the tile at `index`, which follows the last one unless `is_first`. `point` is ready
    // after the next barrier.
    QUASIRAND_INLINE void move_to(const quasirand_view& view, u64 index, bool is_first) {
        for (u32 j = threadIdx.x; j < dimensions; j += threads) {
            const auto vector = [&](u32 bit) { return rows.direction(bit, j); };
            if (is_first) uppers[j] = seek(rows.shift(j), gray_code(view, index), vector);
            else uppers[j] ^= leap(view, index, log_tile, vector);
        }
    }
};
