// The values that maps return. The host defines PRECISION: the bits of the significand
// of the type that is stored, or 0 for an integer.
#pragma once

#include "tail.h"

// A store narrows it to a half, or to fewer bytes. A signed integer is its two's complement.
typedef Choose<PRECISION != 0, Real, Bits<OUT_BYTES == 8 ? 8 : 4>::type>::type Value;

// The host has checked that the type holds it exactly.
template <class Whole> QUASIRAND_INLINE Value from_whole(Whole whole) {
    if constexpr (OUT_BYTES == 8) return (Value)whole;
    else return (Value)(int)whole;
}

QUASIRAND_INLINE u32 top_half(Word word) { return (u32)(word >> (8 * WORD_BYTES - 32)); }

// The twin of Clamp in src/map/support.rs. Devices disagree on the greater of 0 and -0, and the
// sum is never -0.
QUASIRAND_INLINE float clamp(float x, float least, float greatest) {
    return fminf(fmaxf(x + 0.0f, least), greatest);
}
QUASIRAND_INLINE double clamp(double x, double least, double greatest) {
    return fmin(fmax(x + 0.0, least), greatest);
}
