"""Time correlated normals and a copula, beside what a user would do without them.

Sections can be named: cpu, gpu. Run the first with OPENBLAS_NUM_THREADS=1.
"""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats
from scipy.stats.sampling import NumericalInversePolynomial
from timing import Work, cupy_or_none, header, on_gpu, race, row

import quasirand

DTYPES, ORDERS = ("f4", "f8"), "CF"
on_cpu: Callable[[Work], float] = partial(timeit.timeit, number=1)


def correlation(size: int) -> Any:
    return 0.5 + 0.5 * np.eye(size)


def beside_a_product(
    arrays: Any, time: Callable[[Work], float], size: int, n: int, dtype: str, order: str
) -> float:
    """The time of our normals and the library's matrix product, over ours."""
    s, matrix = quasirand.Sobol(size, "owen", 1, threads=1), correlation(size)
    normal, root = quasirand.MultivariateNormal(np.zeros(size), matrix), np.linalg.cholesky(matrix)
    root = arrays.asarray(root.astype(dtype))
    z, out = (arrays.empty((n, size), dtype, order) for _ in range(2))

    def peer() -> None:
        s.normal(n, out=z, offset=0)
        if order == "C":
            arrays.dot(z, root.T, out=out)
        else:
            arrays.dot(root, z.T, out=out.T)

    ours, theirs = race(time, [lambda: s.sample(n, normal, out=out, offset=0), peer], 9)
    return theirs / ours


def normals(arrays: Any, time: Callable[[Work], float], values: int, peer: str) -> None:
    header(f"multivariate normal beside our normals and {peer}", "f32", "f64")
    for size in 3, 16, 64, 128, 256, 1024:
        ratio = partial(beside_a_product, arrays, time, size, values // size)
        row(
            f"{size:,} variables",
            *(" / ".join(f"{ratio(dtype, order):.2f}" for order in ORDERS) for dtype in DTYPES),
        )


def gammas(size: int) -> tuple[quasirand.Sobol, quasirand.Copula]:
    return quasirand.Sobol(size, "owen", 1, threads=1), quasirand.Copula(
        "gamma(2.5, 1)", correlation(size)
    )


def cpu() -> None:
    normals(np, on_cpu, 2**20, "OpenBLAS")
    header("copula of 16 gammas, f64", "ours, ms", "peer, ms", "ratio")
    (s, copula), normal = gammas(16), quasirand.MultivariateNormal(np.zeros(16), correlation(16))
    inverse = NumericalInversePolynomial(stats.gamma(2.5), center=2.5, domain=(0, np.inf))

    def peer(out: Any) -> object:
        return inverse.ppf(special.ndtr(s.sample(len(out), normal, out=out, offset=0), out=out))

    for n in 16_384, 163_840:
        out = np.empty((n, 16))
        ours, theirs = race(
            on_cpu, [partial(s.sample, n, copula, out=out, offset=0), partial(peer, out)], 9
        )
        row(f"{n:,} points", f"{1e3 * ours:.2f}", f"{1e3 * theirs:.2f}", f"{theirs / ours:.1f}")


def gpu() -> None:
    if not (cupy := cupy_or_none()):
        return

    def share(size: int, dtype: str, order: str) -> str:
        (s, copula), out = gammas(size), cupy.empty((2**28 // size, size), dtype, order)
        rivals: list[Work] = [
            lambda: s.sample(len(out), copula, out=out, offset=0),
            lambda: out.data.memset_async(1, out.nbytes),
        ]
        ours, memset = race(on_gpu, rivals, 5)
        return f"{100 * memset / ours:.0f}"

    header("copula, % of memset", "f32", "f64")
    for size in 4, 16, 160:
        row(
            f"{size} gammas",
            *(" / ".join(share(size, dtype, order) for order in ORDERS) for dtype in DTYPES),
        )
    # These come last, as they heat the card until its clock drops.
    normals(cupy, on_gpu, 2**27, "cuBLAS")


if __name__ == "__main__":
    sections = {"cpu": cpu, "gpu": gpu}
    for section in sys.argv[1:] or sections:
        sections[section]()
