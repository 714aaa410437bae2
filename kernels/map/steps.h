// A discrete quantile, from a table of its steps: the twin of src/map/steps.rs.
#include "value.h"

struct Steps {
    enum { FLOOR, SHIFT, END, HALF };

    template <class Lookup>
    static QUASIRAND_INLINE Value map(const Parameters& buckets, const Lookup& entries,
                                      Word whole) {
        const u32 word = top_half(whole), upper = upper_mask(word);
        const u32 leading = __float_as_uint((float)((word ^ upper) + buckets.integer(FLOOR))) >>
                            buckets.integer(SHIFT);
        const u32 bucket = buckets.integer(HALF) + ((leading - buckets.integer(END)) ^ upper);
        const uint2 step = entries.template at<uint2>(bucket + (bucket * 17 >> 8));
        const u32 last_word = step.x, before = step.y;
        return from_whole(before + (word > last_word));
    }

    template <class Lookup>
    static QUASIRAND_INLINE Value of_normal(const Parameters& parameters, const Lookup& lookup,
                                            Real z) {
        return map(parameters, lookup, word_at(z));
    }
};
