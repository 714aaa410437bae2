// The top bits of the word: the twin of src/distributions/raw.rs.
#include "../map/map.h"

struct Raw {
    template <class Lookup>
    static QUASIRAND_INLINE TopBits map(const Parameters&, const Lookup&, Word word) {
        return {word};
    }
};
