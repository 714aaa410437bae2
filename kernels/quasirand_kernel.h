// Draws quasirand's values, bit for bit, inside your own CUDA or HIP kernel.
// docs/kernels.md has an example. Names in quasirand::detail may change.
#pragma once

#include "quasirand/exp.h"
#include "quasirand/normal_quantile.h"
#include "quasirand/sampler.h"
#include "quasirand/words.h"

namespace quasirand {

// A position in one dimension of a sequence. T is float or double.
class Cursor {
  public:
    // Seeks in O(bits). `dimension` is below view.dimensions. Indices wrap after the last point.
    QUASIRAND_INLINE Cursor(const quasirand_view& view, unsigned dimension,
                            unsigned long long index)
        : view(view), dimension(dimension), index(index), owen() {
        const u64 shift = detail::entry<u64>(view, QUASIRAND_SHIFT_ROW, dimension);
        state = detail::seek(shift, detail::gray_code(view, index),
                             [&](unsigned bit) { return vector(bit); });
        if (view.owen) owen.read(view, dimension);
    }

    // Moves on by 2^log_stride points in O(1). `log_stride` is below view.bits.
    QUASIRAND_INLINE void advance(unsigned log_stride = 0) {
        index += 1ull << log_stride;
        state ^= detail::leap(view, index, log_stride, [&](unsigned bit) { return vector(bit); });
    }

    // The top 32 bits of the word.
    QUASIRAND_INLINE unsigned raw32() const { return (unsigned)(raw64() >> 32); }

    // A whole Sobol64 word. Of a Sobol32 sequence only the high half has a meaning.
    QUASIRAND_INLINE unsigned long long raw64() const { return view.owen ? owen(state) : state; }

    template <class T> QUASIRAND_INLINE T uniform() const { return uniform_from<T>(0, 0.0); }

    template <class T> QUASIRAND_INLINE T uniform_open() const { return uniform_from<T>(1, 0.5); }

    template <class T> QUASIRAND_INLINE T normal(T mean = 0, T stddev = 1) const {
        const T z = is_wide<T>() ? detail::standard_normal<T>(view.nodes, raw64())
                                 : detail::standard_normal<T>(view.nodes, raw32());
        return detail::fused(z, stddev, mean);
    }

    template <class T> QUASIRAND_INLINE T log_normal(T mean = 0, T stddev = 1) const {
        return detail::exponential(normal<T>(mean, stddev));
    }

  private:
    typedef detail::u64 u64;

    QUASIRAND_INLINE u64 vector(unsigned bit) const {
        return detail::vector<u64>(view, bit, dimension);
    }

    template <class T> QUASIRAND_INLINE bool is_wide() const {
        return sizeof(T) == 8 && view.bits == 64;
    }

    template <class T> QUASIRAND_INLINE T uniform_from(int spare_bits, double raise) const {
        if (is_wide<T>()) return detail::uniform<T>(raw64(), 53 - spare_bits, raise);
        return detail::uniform<T>(raw32(), sizeof(T) == 8 ? 32 : 24 - spare_bits, raise);
    }

    quasirand_view view;
    unsigned dimension;
    u64 index, state;
    detail::Owen<u64> owen;
};

} // namespace quasirand
