// Lets kernel source compile for the host. blocks.cpp runs a block's threads as fibres of one
// host thread, each until its next barrier, so shared memory is a static variable.
#include <math.h>
#include <string.h>

#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(...)

struct Index { unsigned x, y, z; };
struct Thread { Index thread, block, block_size, grid_size; void (*barrier)(); void* launch_memory; };
extern "C" { Thread current_thread; }
#define threadIdx current_thread.thread
#define blockIdx current_thread.block
#define blockDim current_thread.block_size
#define gridDim current_thread.grid_size
#define launch_memory current_thread.launch_memory
inline void __syncthreads() { current_thread.barrier(); }

struct alignas(16) double2 { double x, y; };
struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }

inline void __threadfence() {}
inline unsigned atomicExch(unsigned* at, unsigned value) { return __atomic_exchange_n(at, value, __ATOMIC_SEQ_CST); }

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return (int)__double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
    return __builtin_bit_cast(double, (unsigned long long)(unsigned)high << 32 | (unsigned)low);
}

inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int k = 0; k < 4; k++) result |= (unsigned)(bytes >> 8 * (selector >> 4 * k & 7) & 255) << 8 * k;
    return result;
}

// PTX's mma.m16n8k8 in f64, with the fragments that its manual gives each thread of a warp.
inline void multiply_16x8x8(double a0, double a1, double a2, double a3, double b0, double b1,
                            double& c0, double& c1, double& c2, double& c3) {
    static double as[32][16][8], bs[32][8][8];
    auto &a = as[threadIdx.x / 32];
    auto &b = bs[threadIdx.x / 32];
    const unsigned group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
    a[group][member] = a0, a[group + 8][member] = a1, a[group][member + 4] = a2, a[group + 8][member + 4] = a3;
    b[member][group] = b0, b[member + 4][group] = b1;
    __syncthreads();
    double* const sums[] = {&c0, &c1, &c2, &c3};
    for (int i = 0; i < 4; i++)
        for (int k = 0; k < 8; k++) *sums[i] = fma(a[group + i / 2 * 8][k], b[k][2 * member + i % 2], *sums[i]);
    __syncthreads();
}

// The driver copies a kernel's argument when it is queued, and calls it through this.
template <class Job> unsigned argument_size(void (*)(Job)) { return sizeof(Job); }
template <class Job> void call(void (*kernel)(Job), const void* argument) {
    Job job;
    memcpy(&job, argument, sizeof job);
    kernel(job);
}
#define EXPORT_KERNEL(kernel)                                                                      \
    extern "C" unsigned kernel_argument_size() { return argument_size(kernel); }                   \
    extern "C" void kernel_call(const void* argument) { call(kernel, argument); }
