// Categories with given weights, by a binary search: the twin of src/distributions/categorical.rs.
#include "../map/value.h"

struct Categorical {
    enum { FIRST, DEPTH };

    template <class Lookup>
    static QUASIRAND_INLINE Value map(const Parameters& parameters, const Lookup& last_words,
                                      Word word) {
        u32 passed = 0;
#pragma unroll 1
        for (u32 step = 1u << (parameters.integer(DEPTH) - 1); step; step /= 2)
            if (last_words.template at<u32>(passed + step - 1) < top_half(word)) passed += step;
        return from_whole(parameters.integer(FIRST) + passed);
    }

    template <class Lookup>
    static QUASIRAND_INLINE Value of_normal(const Parameters& parameters, const Lookup& lookup,
                                            Real z) {
        return map(parameters, lookup, word_at(z));
    }
};
