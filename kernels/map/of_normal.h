// A map at a normal's probability, with its table where it lies in global memory.
#pragma once

#include "list.h"

// Mirrors LookupSource in src/backend/gpu/arguments.rs.
struct LookupSource {
    const char* table;
    u32 first_staged, staged_bytes; // multiples of 16
};

// A map as a kernel is given it.
struct MapSource {
    Parameters parameters;
    LookupSource lookup;
    const Column* columns; // of a list
};

// What a dimension passes to its map.
template <bool is_list>
QUASIRAND_INLINE const auto& arguments(const MapSource& source, u32 dimension) {
    if constexpr (is_list) return source.columns[dimension];
    else return source.parameters;
}

struct UnstagedLookup : Table<true> {
    QUASIRAND_INLINE UnstagedLookup from(u32 byte) const { return {{(const char*)entries + byte}}; }
};

template <class Map, bool is_list>
QUASIRAND_INLINE Real of_normal(const MapSource& source, u32 dimension, Real z) {
    const UnstagedLookup lookup = {{source.lookup.table}};
    return (Real)Map::of_normal(arguments<is_list>(source, dimension), lookup, z);
}
