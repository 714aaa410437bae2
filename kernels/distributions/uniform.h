// Uniform values on the unit interval: the twin of src/distributions/uniform.rs.
#include "../map/tail.h"

struct Uniform {
    enum { SCALE, BIAS, SHIFT };

    template <class Lookup>
    static QUASIRAND_INLINE Real map(const Parameters& parameters, const Lookup&, Word word) {
        return fused((Real)(word >> parameters.integer(SHIFT)), parameters.real(SCALE),
                     parameters.real(BIAS));
    }

    template <class Lookup>
    static QUASIRAND_INLINE Real of_normal(const Parameters&, const Lookup&, Real z) {
        return probability_below(z);
    }
};
