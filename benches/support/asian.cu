// One Asian payoff, built step by step, as a fused integrand or (STORED) over stored normals.

__device__ inline float grow(float x) { return __expf(x); }
__device__ inline double grow(double x) { return exp(x); }

struct Path {
    real log_price = 0, sum = 0;

    __device__ void step(real z) {
        log_price = fma(z, (real)(0.2 / 8), log_price + (real)((0.05 - 0.02) / 64));
        sum += grow(log_price);
    }

    __device__ double payoff() const { return 0.951229424500714 * fmax(sum * (real)(100.0 / 64) - 100, (real)0); }
};

#ifndef STORED

__device__ double integrand(const Point& x, const double*) {
    Path path;
#pragma unroll 16
    for (int j = 0; j < 64; j++) path.step(x[j]);
    return path.payoff();
}

#else

// Each thread reads 16 bytes of each dimension-major row, and each block writes one sum.
constexpr int LANES = 16 / sizeof(real);
struct alignas(16) Normals { real z[LANES]; };

extern "C" __global__ void __launch_bounds__(256) price(const Normals* __restrict__ normals, size_t paths, double* sums) {
    __shared__ double warps[8];
    Path lanes[LANES];
#pragma unroll 16
    for (int j = 0; j < 64; j++) {
        const Normals row = normals[j * (paths / LANES) + blockIdx.x * 256 + threadIdx.x];
        for (int lane = 0; lane < LANES; lane++) lanes[lane].step(row.z[lane]);
    }
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += lanes[lane].payoff();
    for (int half = 16; half; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int warp = 1; warp < 8; warp++) sum += warps[warp];
    sums[blockIdx.x] = sum;
}

#endif
