// Whole numbers that are equally likely: the twin of src/distributions/integers.rs.
#include "../map/value.h"

struct Integers {
    enum { LOW, LAST };

    template <class Lookup>
    static QUASIRAND_INLINE Value map(const Parameters& parameters, const Lookup&, Word word) {
        const u64 top = top_half(word);
        return from_whole(
            (i64)(parameters.slots[LOW] + ((top * parameters.integer(LAST) + top) >> 32)));
    }

    template <class Lookup>
    static QUASIRAND_INLINE Value of_normal(const Parameters& parameters, const Lookup& lookup,
                                            Real z) {
        return map(parameters, lookup, word_at(z));
    }
};
