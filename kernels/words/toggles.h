// From one point's word to those of the points that differ from it in a few bits of the index.
#pragma once

#include "sequence.h"

// Calls `keep(k, word)` for each k below `count`, a power of two. Bit b of k flips the index's bit
// `place(b)`.
//
// Flipping a bit of the index flips that bit of its Gray code, and the one below. So the word
// changes by the XOR of two vectors, which is that bit's toggle.
template <int count, class Direction, class Place, class Keep>
QUASIRAND_INLINE void spread(Word word, Direction vector, Place place, Keep keep) {
    Word toggles[Log2<count>::value + 1];
#pragma unroll
    for (int bit = 0; bit < Log2<count>::value; bit++)
        toggles[bit] = vector(place(bit)) ^ (place(bit) ? vector(place(bit) - 1) : 0);
#pragma unroll
    for (int k = 0; k < count; k++) {
        Word own = word;
#pragma unroll
        for (int bit = 0; bit < Log2<count>::value; bit++) own ^= k >> bit & 1 ? toggles[bit] : 0;
        keep(k, own);
    }
}
