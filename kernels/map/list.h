// A map for each dimension: the twin of src/map/list.rs.
//
// A kernel holds only the kinds of map that its list has. With one kind, as for normals with a mean
// for each dimension, there is no branch.
#pragma once

#include "value.h"

// Mirrors Record in src/map/list.rs.
struct Column {
    Parameters parameters;
    u32 kind;       // its map's place among those of the List
    u32 first_byte; // of its table, among all the list's tables
};

template <class Map, class... Others> struct List {
    template <class Lookup>
    static QUASIRAND_INLINE Value map(const Column& column, const Lookup& tables, Word word,
                                      u32 kind = 0) {
        if constexpr (sizeof...(Others) != 0)
            if (column.kind != kind) return List<Others...>::map(column, tables, word, kind + 1);
        return Map::map(column.parameters, tables.from(column.first_byte), word);
    }

    template <class Lookup>
    static QUASIRAND_INLINE Value of_normal(const Column& column, const Lookup& tables, Real z,
                                            u32 kind = 0) {
        if constexpr (sizeof...(Others) != 0)
            if (column.kind != kind) return List<Others...>::of_normal(column, tables, z, kind + 1);
        return Map::of_normal(column.parameters, tables.from(column.first_byte), z);
    }
};
