// All that differs between CUDA and HIP.
#pragma once

#if defined(__HIPCC__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

#define QUASIRAND_INLINE __device__ inline __attribute__((always_inline))
#if defined(__CUDACC__)
#undef QUASIRAND_INLINE
#define QUASIRAND_INLINE __device__ __forceinline__
#endif

// An array of doubles that are known to the compiler. NVIDIA's instructions take one from constant
// memory for free, but spend two more on building one from its digits.
#if defined(__CUDACC__)
#define QUASIRAND_DOUBLES static __constant__ double
#else
#define QUASIRAND_DOUBLES static constexpr double
#endif

// A kernel's threads, and the blocks that a multiprocessor must have registers for. HIP reads the
// second number as wavefronts for each execution unit, and would spill to reach it.
#if defined(__HIPCC__) || defined(__HIPCC_RTC__)
#define QUASIRAND_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads)
#else
#define QUASIRAND_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#endif

namespace quasirand {
namespace detail {

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

template <bool first, class A, class B> struct Choose {
    typedef A type;
};
template <class A, class B> struct Choose<false, A, B> {
    typedef B type;
};

QUASIRAND_INLINE float fused(float a, float b, float c) { return fmaf(a, b, c); }
QUASIRAND_INLINE double fused(double a, double b, double c) { return fma(a, b, c); }

QUASIRAND_INLINE u32 trailing_zeros(u32 x) { return __ffs((int)x) - 1; }
QUASIRAND_INLINE u32 trailing_zeros(u64 x) { return __ffsll((long long)x) - 1; }

// Reads memory that no running kernel writes.
template <class T> QUASIRAND_INLINE T load(const T* address) {
#if defined(__CUDACC__)
    return __ldg(address);
#else
    return *address;
#endif
}

// Two floats as halves, rounded to nearest even, the first in the low bits.
QUASIRAND_INLINE u32 half_pair(float first, float second) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    u32 pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
#elif defined(__CUDACC__)
    u16 low, high;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(low) : "f"(first));
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(high) : "f"(second));
    return low | (u32)high << 16;
#else
#if defined(__AMDGCN__)
    // Keeps the conversion out of the preceding FMA, which would then round once and not twice.
    asm("" : "+v"(first), "+v"(second));
#endif
    return __builtin_bit_cast(u16, (_Float16)first) |
           (u32) __builtin_bit_cast(u16, (_Float16)second) << 16;
#endif
}

// Likewise as bfloat16, which is a float's top half. Neither is NaN.
QUASIRAND_INLINE u32 bfloat_pair(float first, float second) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    u32 pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
#else
    // Just under half a unit carries, and so does a tie where the unit's bit is odd.
    const u32 low = __float_as_uint(first), high = __float_as_uint(second), under_half = 0x7fff;
    return (low + under_half + (low >> 16 & 1)) >> 16 |
           (high + under_half + (high >> 16 & 1)) >> 16 << 16;
#endif
}

} // namespace detail
} // namespace quasirand
