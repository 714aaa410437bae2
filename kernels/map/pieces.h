// A continuous quantile, from a table of polynomial pieces: the twin of src/map/quantile/pieces.rs,
// which explains the table. Most tables have no links, and their kernel has no branch.
#include "value.h"

// A piece of degree 7, from its constant term up.
struct Septic {
    double2 pairs[4];
};

using quasirand::detail::load;

QUASIRAND_INLINE Septic load(const Septic* piece) {
    return {{load(piece->pairs), load(piece->pairs + 1), load(piece->pairs + 2),
             load(piece->pairs + 3)}};
}

template <bool has_links> struct Pieces {
    enum { LEAST, GREATEST, LEAST_TAIL };
    static constexpr int LINK_BITS = 4;

    template <class Lookup>
    static QUASIRAND_INLINE Real map(const Parameters& parameters, const Lookup& pieces,
                                     Word word) {
        const u32 is_upper = (u32)(word >> (8 * WORD_BYTES - 1));
        const Real position = (Real)((word ^ ((Word)0 - is_upper)) << 1 | 1);
        return clamp(value(pieces, position, is_upper), parameters.real(LEAST),
                     parameters.real(GREATEST));
    }

    template <class Lookup>
    static QUASIRAND_INLINE Real of_normal(const Parameters& parameters, const Lookup& pieces,
                                           Real z) {
        constexpr Real centre = (Real)(WORD_BYTES == 8 ? 0x1p64 : 0x1p32);
        const Real tail = greater(normal_tail(z), parameters.real(LEAST_TAIL));
        return clamp(value(pieces, tail * (2 * centre), z > 0), parameters.real(LEAST),
                     parameters.real(GREATEST));
    }

    // A cubic, of which an octave has 16.
    template <class Lookup>
    static QUASIRAND_INLINE float value(const Lookup& pieces, float position, u32 is_upper) {
        constexpr int octave_bits = 4, spare_bits = 23 - octave_bits, bias = 127;
        constexpr u32 centre = (bias + 32) << octave_bits;
        u32 bits = __float_as_uint(position);
        uint4 terms = pieces.template at<uint4>(2 * (centre - (bits >> spare_bits)) + is_upper);
        while (has_links && is_link(__uint_as_float(terms.x))) {
            terms =
                pieces.template at<uint4>((u32)__uint_as_float(terms.y) + child<spare_bits>(bits));
            bits <<= LINK_BITS;
        }
        const float x = __uint_as_float((bits & ((1u << spare_bits) - 1)) | bias << 23) -
                        (1 + 0.5f / (1 << octave_bits));
        const float upper_terms = fused(__uint_as_float(terms.w), x, __uint_as_float(terms.z));
        return fused(fused(upper_terms, x, __uint_as_float(terms.y)), x, __uint_as_float(terms.x));
    }

    // Degree 7, of which an octave has 8.
    template <class Lookup>
    static QUASIRAND_INLINE double value(const Lookup& pieces, double position, u32 is_upper) {
        constexpr int octave_bits = 3, spare_bits = 52 - octave_bits, bias = 1023, pairs = 4;
        constexpr u32 centre = (bias + 8 * WORD_BYTES) << octave_bits;
        u64 bits = __double_as_longlong(position);
        Septic piece =
            pieces.template at<Septic>(2 * (centre - (u32)(bits >> spare_bits)) + is_upper);
        while (has_links && is_link(piece.pairs[0].x)) {
            piece = pieces.template at<Septic>((u32)piece.pairs[0].y + child<spare_bits>(bits));
            bits <<= LINK_BITS;
        }
        const double x =
            __longlong_as_double((bits & ((1ull << spare_bits) - 1)) | (u64)bias << 52) -
            (1 + 0.5 / (1 << octave_bits));
        double sum = 0;
#pragma unroll
        for (int pair = pairs - 1; pair >= 0; pair--) {
            const double2 terms = piece.pairs[pair];
            sum = fused(pair == pairs - 1 ? terms.y : fused(sum, x, terms.y), x, terms.x);
        }
        return sum;
    }

    // A link's first term is NaN.
    template <class T> static QUASIRAND_INLINE bool is_link(T first) { return first != first; }

    template <int spare_bits, class T> static QUASIRAND_INLINE u32 child(T bits) {
        return (u32)(bits >> (spare_bits - LINK_BITS)) % (1 << LINK_BITS);
    }
};
