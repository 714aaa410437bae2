// Normal values: the twin of src/distributions/normal.rs.
#include "../map/map.h"

struct Normal {
    enum { STDDEV, MEAN };

    template <class Lookup>
    static QUASIRAND_INLINE Real map(const Parameters& parameters, const Lookup& nodes, Word word) {
        return fused(normal_quantile<Real>(nodes, word), parameters.real(STDDEV),
                     parameters.real(MEAN));
    }

    template <class Lookup>
    static QUASIRAND_INLINE Real of_normal(const Parameters& parameters, const Lookup&, Real z) {
        return fused(z, parameters.real(STDDEV), parameters.real(MEAN));
    }
};
