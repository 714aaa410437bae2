// Log-normal values: the twin of src/distributions/log_normal.rs.
#include "../map/map.h"

// `is_moderate` promises that exp can neither overflow nor give a subnormal.
template <bool is_moderate> struct LogNormal {
    enum { STDDEV, MEAN };

    template <class Lookup>
    static QUASIRAND_INLINE Real map(const Parameters& parameters, const Lookup& nodes, Word word) {
        const Real z = normal_quantile<Real>(nodes, word);
        return exponential<is_moderate>(fused(z, parameters.real(STDDEV), parameters.real(MEAN)));
    }

    template <class Lookup>
    static QUASIRAND_INLINE Real of_normal(const Parameters& parameters, const Lookup&, Real z) {
        return exponential(fused(z, parameters.real(STDDEV), parameters.real(MEAN)));
    }
};
