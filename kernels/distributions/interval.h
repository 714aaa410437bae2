// Uniform values between any bounds: the twin of src/distributions/interval.rs.
#include "../map/value.h"

template <bool is_open> struct Interval {
    enum { WIDTH, LOW, LEAST, GREATEST };

    template <class Lookup>
    static QUASIRAND_INLINE Real map(const Parameters& parameters, const Lookup&, Word word) {
        // The half step of an open uniform takes the type's last bit.
        constexpr int bits =
            PRECISION - is_open < 8 * WORD_BYTES ? PRECISION - is_open : 8 * WORD_BYTES;
        const Real u = uniform<Real>(word, bits, is_open ? 0.5 : 0.0);
        return clamp(fused(u, parameters.real(WIDTH), parameters.real(LOW)), parameters.real(LEAST),
                     parameters.real(GREATEST));
    }

    template <class Lookup>
    static QUASIRAND_INLINE Real of_normal(const Parameters& parameters, const Lookup&, Real z) {
        return clamp(fused(probability_below(z), parameters.real(WIDTH), parameters.real(LOW)),
                     parameters.real(LEAST), parameters.real(GREATEST));
    }
};
