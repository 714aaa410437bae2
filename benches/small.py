"""Time small draws and many replicates, beside SciPy and, where there is a GPU, PyTorch."""

import itertools
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import qmc

import quasirand

Call = Callable[[], object]


def compare(name: str, ours: Call, peer: Call, calls: int, wait: Call = lambda: None) -> None:
    """Print the median time of a call. The two take turns at runs of `calls`, then `wait`."""
    times: tuple[list[float], list[float]] = [], []
    for _ in range(21):
        for rival, own in zip((ours, peer), times, strict=True):
            own.append(timeit.timeit(rival, number=calls) + timeit.timeit(wait, number=1))
    mine, theirs = (1e6 * statistics.median(own) / calls for own in times)
    print(f"| {name} | {mine:.2f} | {theirs:.2f} | {theirs / mine:.2f} |")


def on_one_core() -> None:
    s, engine = quasirand.Sobol(12, "owen", 1), qmc.Sobol(12, rng=1)
    name = "one point of 12 dimensions, beside SciPy's `random(1)`"
    compare(name, lambda: s.uniform(1), lambda: engine.random(1), 5000)

    rng = np.random.default_rng(1)
    for d in 2000, 20_000:
        s, arrays = quasirand.Sobol(d, "owen", 1), itertools.cycle(rng.random((999, 2, d)))

        def by_hand(s: Any = s, arrays: Any = arrays) -> Any:
            means, deviations = next(arrays)
            return means + deviations * s.normal(16)

        def ours(s: Any = s, arrays: Any = arrays) -> Any:
            return s.normal(16, *next(arrays))

        name = f"16 normals with new arrays of {d:,} parameters, beside NumPy's arithmetic"
        compare(name, ours, by_hand, 20)

    wide, out = quasirand.Sobol(16, "owen", 1, threads=1), np.empty((512, 256, 16))
    for method in "uniform", "normal":
        draw = getattr(wide, method)
        compare(
            f"512 replicates of 256 x 16 {method} values, beside one long draw",
            partial(draw, 256, replicates=512, out=out),
            partial(draw, 512 * 256, out=out.reshape(-1, 16)),
            3,
        )


def on_a_gpu(torch: Any) -> None:
    wait = torch.cuda.synchronize
    s, small = quasirand.Sobol(16, "owen", 1), torch.empty(64, 16, device="cuda")
    name = "64 x 16 normals into a tensor, beside `normal_`"
    compare(name, lambda: s.normal(64, out=small), lambda: small.normal_(), 500, wait)
    name = "the same, with a wait after each"
    compare(name, lambda: (s.normal(64, out=small), wait()), lambda: (small.normal_(), wait()), 200)

    for d in 100, 1024:
        s, points = quasirand.Sobol(d, "owen", 1), torch.empty(64, d, device="cuda")
        normal = quasirand.MultivariateNormal(np.zeros(d), np.eye(d) + 0.5)
        factor = torch.linalg.cholesky(torch.eye(d, device="cuda") + 0.5)

        def by_hand(s: Any = s, points: Any = points, factor: Any = factor) -> Any:
            return s.normal(64, out=points) @ factor

        name = f"64 points of a `MultivariateNormal` of {d:,}, beside normals and a product"
        compare(name, partial(s.sample, 64, normal, out=points), by_hand, 50, wait)

    out, seeds = torch.empty(1024, 256, 16, device="cuda"), itertools.count()
    for scramble in "owen", "lms":

        def replicates(scramble: Any = scramble) -> None:
            quasirand.Sobol(16, scramble, next(seeds)).normal(256, replicates=1024, out=out)
            wait()

        def one_sequence(scramble: Any = scramble) -> None:
            quasirand.Sobol(16, scramble, next(seeds)).normal(1024 * 256, out=out.view(-1, 16))
            wait()

        name = f"1,024 `{scramble}` replicates of 256 x 16 from a new seed, beside one long draw"
        compare(name, replicates, one_sequence, 20)


if __name__ == "__main__":
    print("| | ours, µs | peer, µs | ratio |\n| --- | --- | --- | --- |")
    on_one_core()
    try:
        import torch
    except ImportError:
        print("skipped: PyTorch is not installed")
    else:
        if torch.cuda.is_available():
            on_a_gpu(torch)
        else:
            print("skipped: PyTorch has no GPU")
