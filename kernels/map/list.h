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
    // Calls `use` with the column's own map.
    template <class Use>
    static QUASIRAND_INLINE auto with_map(const Column& column, Use use, u32 kind = 0) {
        if constexpr (sizeof...(Others) != 0)
            if (column.kind != kind) return List<Others...>::with_map(column, use, kind + 1);
        return use(Map());
    }

    template <class Lookup>
    static QUASIRAND_INLINE Value map(const Column& column, const Lookup& tables, Word word) {
        return with_map(column, [&](auto own) -> Value {
            return own.map(column.parameters, tables.from(column.first_byte), word);
        });
    }

    template <class Lookup>
    static QUASIRAND_INLINE Value of_normal(const Column& column, const Lookup& tables, Real z) {
        return with_map(column, [&](auto own) -> Value {
            return own.of_normal(column.parameters, tables.from(column.first_byte), z);
        });
    }
};
