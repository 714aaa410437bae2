"""Time a fused Asian call beside a hand-written kernel on cuRAND's Philox. It needs CuPy and nvcc."""

import timeit
from functools import partial
from typing import Any

import numpy as np
from timing import Work, cupy_or_none, header, race, row

import quasirand

VALUES = 2**32
# Both sides average exp(0.2 w + 0.03 t) over the steps and the assets.
PAYOFF = """
__device__ inline float grow(float x) { return __expf(x); }
__device__ inline double grow(double x) { return exp(x); }
__device__ inline double payoff(real sum) { return fmax(sum * real(100.0 / (COUNT * ASSETS)) - 100, real(0)); }
"""
OURS = """
__device__ double integrand(const Point& w, const double*) {
    real sum = 0, drift = 0;
    w.for_each_step([&](int, auto levels) {
        drift += real(0.03 / COUNT);
        for (int asset = 0; asset < ASSETS; asset++) sum += grow(fma(levels[asset], real(0.2), drift));
    });
    return payoff(sum);
}"""
PEER = """
#include <curand_kernel.h>
__device__ inline void normals(curandStatePhilox4_32_10_t* state, float* z) {
    const float4 four = curand_normal4(state);
    z[0] = four.x, z[1] = four.y, z[2] = four.z, z[3] = four.w;
}
__device__ inline void normals(curandStatePhilox4_32_10_t* state, double* z) {
    const double2 low = curand_normal2_double(state), high = curand_normal2_double(state);
    z[0] = low.x, z[1] = low.y, z[2] = high.x, z[3] = high.y;
}
extern "C" __global__ void price(int paths, double* sums) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(1, thread, 0, &state);
    double total = 0;
    for (int path = thread; path < paths; path += gridDim.x * blockDim.x) {
        real level = 0, sum = 0, z[4];
        for (int step = 0; step < COUNT; step += 4) {
            normals(&state, z);
            for (int k = 0; k < 4; k++)
                sum += grow(level = fma(z[k], real(DEVIATION), level + real(0.03 / COUNT)));
        }
        total += payoff(sum);
    }
    sums[thread] = total;
}"""


def points(d: int) -> int:
    return 1 << ((VALUES // d // 16).bit_length() - 1)


def ours(steps: int, assets: int, construction: Any, dtype: str, n: int) -> Work:
    covariance = None if assets == 1 else 0.5 + 0.5 * np.eye(assets)
    paths = quasirand.Brownian(np.arange(1, steps + 1) / steps, construction, covariance=covariance)
    source = f"#define COUNT {steps}\n#define ASSETS {assets}\n{PAYOFF}{OURS}"
    options: dict[str, Any] = {"coordinates": paths, "dtype": dtype, "tune": False}
    return lambda: quasirand.integrate(source, paths.d, n, seed=1, **options).estimate


def philox(cupy: Any, steps: int, dtype: str, paths: int) -> Work:
    real = "float" if dtype == "f4" else "double"
    defines = f"#define COUNT {steps}\n#define ASSETS 1\n#define DEVIATION {0.2 / steps**0.5}\n"
    kernel = cupy.RawKernel(
        f"typedef {real} real;\n{defines}{PAYOFF}{PEER}", "price", backend="nvcc"
    )
    sums = cupy.empty(2**20)

    def price() -> float:
        kernel((len(sums) // 256,), (256,), (np.int32(paths), sums))
        return float(sums.sum()) / paths

    return price


def main(cupy: Any) -> None:
    constructions = "steps", "bridge", "pca"
    header("billion values a second, and the ratio to Philox", "type", *constructions, "Philox")
    for dtype in "f4", "f8":
        for steps, assets in (64, 1), (252, 1), (1024, 1), (64, 5), (12, 50):
            n = points(steps * assets)
            rivals = [ours(steps, assets, name, dtype, n) for name in constructions]
            if assets == 1:
                rivals.append(philox(cupy, steps, dtype, 16 * n))
                prices = np.array([rival() for rival in rivals], float)
                np.testing.assert_allclose(prices, prices[0], rtol=0.01)
            times = race(partial(timeit.timeit, number=1), rivals, 5)
            rates = [16 * n * steps * assets / time / 1e9 for time in times]
            cells = [
                f"{rate:.0f}" + (f" ({rate / rates[3]:.2f})" if assets == 1 else "")
                for rate in rates[:3]
            ]
            name = f"{steps:,} steps" + (f" of {assets} assets" if assets > 1 else "")
            row(name, f"f{8 * int(dtype[1])}", *cells, f"{rates[3]:.0f}" if assets == 1 else "")


if __name__ == "__main__" and (module := cupy_or_none()):
    main(module)
