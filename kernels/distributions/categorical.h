// Categories with given weights, by a binary search, and values that are listed for those: the
// twins of src/distributions/categorical.rs and listed.rs.
#include "../map/value.h"

template <bool has_values> struct Categories {
    // FIRST is the first category or, with values, where those start in the table.
    enum { FIRST, DEPTH };

    template <class Lookup>
    static QUASIRAND_INLINE Value map(const Parameters& parameters, const Lookup& table,
                                      Word word) {
        u32 passed = 0;
#pragma unroll 1
        for (u32 step = 1u << (parameters.integer(DEPTH) - 1); step; step /= 2)
            if (table.template at<u32>(passed + step - 1) < top_half(word)) passed += step;
        passed += parameters.integer(FIRST);
        if constexpr (has_values) return table.template at<Value>(passed * (8 / sizeof(Value)));
        else return from_whole(passed);
    }

    template <class Lookup>
    static QUASIRAND_INLINE Value of_normal(const Parameters& parameters, const Lookup& table,
                                            Real z) {
        return map(parameters, table, word_at(z));
    }
};
