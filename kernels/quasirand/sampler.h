// The stateless sampler: the twin of src/sampler.rs. docs/sampler.md defines its bits.
#pragma once

#include "arithmetic.h"
#include "words.h"

namespace quasirand {
namespace detail {

// Hashes `input` into `state`, with the increment and finaliser of SplitMix64.
QUASIRAND_INLINE u64 absorb(u64 state, u64 input) {
    u64 z = state + (input + 1) * 0x9e3779b97f4a7c15ull;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ z >> 27) * 0x94d049bb133111ebull;
    return z ^ z >> 31;
}

// Flips each bit as a random function of those above it. The bits are given in reverse.
QUASIRAND_INLINE u32 sampler_permute(u32 reversed, u64 state, u64 stream) {
    const u64 first = absorb(state, 2 * stream);
    const u64 second = absorb(state, 2 * stream + 1);
    const Owen<u32> owen = {
        {(u32)(first >> 32) & ~1u, (u32)first, (u32)(second >> 32) | 1u, (u32)second}};
    return owen(reversed);
}

} // namespace detail

// The view is of a plain sequence, and lends only its direction vectors, so one serves every seed.
// `dimension` is below view.dimensions.
namespace sampler {

QUASIRAND_INLINE unsigned raw(const quasirand_view& view, unsigned index, unsigned dimension,
                              unsigned long long seed) {
    using namespace detail;
    const u64 state = absorb(0, seed);
    const u32 shuffled = sampler_permute(__brev(index), state, 0);
    // Threads have unrelated shuffled indices. With masks they all read each vector together.
    u32 word = 0;
    for (u32 bit = 0; bit < 32; bit++)
        word ^= detail::vector<u32>(view, bit, dimension) & (0u - (shuffled >> bit & 1));
    // Under Owen's scramble the table holds the plain vectors, already reversed.
    return sampler_permute(view.owen ? word : __brev(word), state, dimension + 1ull);
}

// A value in [0, 1): the top 24 bits of the word, over 2^24.
QUASIRAND_INLINE float uniform(const quasirand_view& view, unsigned index, unsigned dimension,
                               unsigned long long seed) {
    return detail::uniform<float>(raw(view, index, dimension, seed), 24, 0.0);
}

} // namespace sampler
} // namespace quasirand
