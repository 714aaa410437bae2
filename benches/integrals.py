"""Time the manual's Asian call, beside QMCPy if that is installed, and fused if there is a GPU.

Sections can be named: qmcpy, strikes, fused.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import quasirand

SPOT, STRIKE, RATE, VOLATILITY = 100.0, 100.0, 0.05, 0.2
TIMES = np.arange(1, 65) / 64
DRIFTS = (RATE - VOLATILITY**2 / 2) * TIMES
STRIKES = np.linspace(80, 120, 21)
PATHS = quasirand.Brownian(TIMES, "pca")

SOURCE = """
__device__ double average(const Point& w) {
    real sum = 0;
    w.for_each_step([&](int j, real level) { sum += exp(fma(level, (real)0.2, (real)(0.03 / 64) * (j + 1))); });
    return sum * (100.0 / 64);
}
constexpr double discount = 0.951229424500714;
"""
ONE_STRIKE = """
__device__ double integrand(const Point& w, const double*) {
    return discount * fmax(average(w) - 100, 0.0);
}"""
LADDER = """
__device__ void integrand(const Point& w, const double*, double* values) {
    const double price = average(w);
#pragma unroll
    for (int k = 0; k < 21; k++) values[k] = discount * fmax(price - (80 + 2 * k), 0.0);
}"""


def averages(w: Any) -> Any:
    return SPOT * np.exp(DRIFTS + VOLATILITY * w).mean(axis=1)


def call(w: Any) -> Any:
    return np.exp(-RATE) * np.maximum(averages(w) - STRIKE, 0)


def ladder(w: Any) -> Any:
    return np.exp(-RATE) * np.maximum(averages(w)[:, None] - STRIKES, 0)


def compare(rivals: dict[str, Callable[[int], tuple[float, int]]], seeds: int = 21) -> None:
    """Print the medians over seeds. Rivals take turns, and give a price and a number of paths."""
    runs: dict[str, list[tuple[float, ...]]] = {name: [] for name in rivals}
    # The first turn compiles kernels and fills caches.
    for seed in range(seeds + 1):
        for name, rival in rivals.items():
            start = time.perf_counter()
            price, paths = rival(seed)
            runs[name].append((1e3 * (time.perf_counter() - start), paths, price))
    for name, own in runs.items():
        milliseconds, count, price = map(statistics.median, zip(*own[1:], strict=True))
        print(f"| {name} | {milliseconds:.2f} | {count:,.0f} | {price:.5f} |")


def ours(f: Any, **options: Any) -> Callable[[int], tuple[float, int]]:
    def run(seed: int) -> tuple[float, int]:
        result = quasirand.integrate(f, 64, seed=seed, coordinates=PATHS, **options)
        assert result.stop != "budget"
        # The middle of the ladder is the one strike.
        return float(np.median(result.estimate)), result.evaluations

    return run


def beside_qmcpy() -> None:
    try:
        import qmcpy
    except ImportError:
        print("skipped: QMCPy is not installed")
        return

    def theirs(seed: int) -> tuple[float, int]:
        points = qmcpy.DigitalNetB2(64, seed=seed)
        paths = qmcpy.BrownianMotion(points, t_final=1, decomp_type="PCA")
        integrand = qmcpy.CustomFun(paths, call)
        price, data = qmcpy.CubQMCNetG(integrand, abs_tol=1e-4).integrate()
        return float(price), int(data.n_total)

    compare({"NumPy, to 1e-4": ours(call, atol=1e-4), "QMCPy's CubQMCNetG, to 1e-4": theirs}, 7)


def strikes() -> None:
    compare({"NumPy, 1 strike": ours(call), "NumPy, 21 strikes": ours(ladder)}, seeds=11)


def fused() -> None:
    try:
        quasirand.Sobol(1).device_view()
    except RuntimeError as error:
        print(f"skipped: {error}")
        return
    one, many = SOURCE + ONE_STRIKE, SOURCE + LADDER
    # A half-width with Student's t for 16 replicates, of which a run wants four fifths.
    rivals = {
        "fused f64, to a standard error of 1e-5": ours(one, atol=1.25 * 2.1314e-5),
        "the same, untuned": ours(one, atol=1.25 * 2.1314e-5, tune=False),
        "fused f64, 1 strike": ours(one, n=2**20),
        "fused f64, 21 strikes": ours(many, n=2**20, outputs=21),
        "fused f32, 1 strike": ours(one, n=2**20, dtype="f4"),
    }
    compare(rivals)


if __name__ == "__main__":
    print("| Asian call | ms | paths | price |\n| --- | --- | --- | --- |")
    sections = {"qmcpy": beside_qmcpy, "strikes": strikes, "fused": fused}
    for section in sys.argv[1:] or sections:
        sections[section]()
