"""Time the Python package beside SciPy and, where there is a GPU, PyTorch."""

import statistics
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special
from scipy.stats import qmc

import quasirand


def compare(name: str, ours: Callable[[], object], peer: Callable[[], object], calls: int) -> None:
    """Print the median time of a call. The two take turns at runs of `calls`."""
    times: tuple[list[float], list[float]] = [], []
    for _ in range(7):
        for rival, own in zip((ours, peer), times, strict=True):
            own += timeit.repeat(rival, number=1, repeat=calls)
    mine, theirs = (1e3 * statistics.median(own) for own in times)
    print(f"| {name} | {mine:.3f} | {theirs:.2f} | {theirs / mine:.1f} |")


def beside_scipy() -> None:
    n, d = 2**15, 32
    # SciPy's scramble is lms. It has no out=, so its points are timed with and without the copy.
    s, out = quasirand.Sobol(d, "lms", seed=1, threads=1), np.empty((n, d))
    engine = qmc.Sobol(d, rng=1)
    uniform, normal = partial(s.uniform, n, out=out), partial(s.normal, n, out=out)
    compare("uniform, beside SciPy", uniform, lambda: np.copyto(out, engine.random(n)), 20)
    compare("uniform, beside SciPy into a new array", uniform, lambda: engine.random(n), 20)
    compare("normal, beside SciPy", normal, lambda: special.ndtri(engine.random(n), out=out), 10)


def beside_pytorch() -> None:
    try:
        import torch
    except ImportError:
        print("skipped: PyTorch is not installed")
        return
    if not torch.cuda.is_available():
        print("skipped: PyTorch has no GPU")
        return
    n, d = 2**18, 256
    s, out = quasirand.Sobol(d, "owen", seed=1), torch.empty(n, d, device="cuda")
    engine = torch.quasirandom.SobolEngine(d, scramble=True, seed=1)
    compare(
        "uniform on the GPU, beside PyTorch",
        lambda: (s.uniform(n, out=out), torch.cuda.synchronize()),
        lambda: (out.copy_(engine.draw(n)), torch.cuda.synchronize()),
        3,
    )


if __name__ == "__main__":
    print("| scrambled points | ours, ms | peer, ms | ratio |\n| --- | --- | --- | --- |")
    beside_scipy()
    beside_pytorch()
