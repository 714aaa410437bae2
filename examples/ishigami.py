"""The Ishigami function's first-order sensitivity indices, which are 0.3139, 0.4424 and 0."""

import numpy as np
from numpy.typing import NDArray

import quasirand


def ishigami(x: NDArray[np.float64], a: float = 7, b: float = 0.1) -> NDArray[np.float64]:
    y: NDArray[np.float64] = np.sin(x[:, 0]) * (1 + b * x[:, 2] ** 4) + a * np.sin(x[:, 1]) ** 2
    return y


def first_order(seed: int) -> list[float]:
    """Saltelli's estimator. Its two samples are the halves of one six-dimensional draw."""
    points = quasirand.Sobol(6, "owen", seed).uniform(2**14)
    first, second = np.hsplit(np.pi * (2 * points - 1), 2)
    values = np.array([ishigami(first), ishigami(second)])
    indices = []
    for i in range(3):
        mixed = ishigami(np.where(np.arange(3) == i, second, first))
        indices.append(np.mean((values[1] - values.mean()) * (mixed - values[0])) / values.var())
    return indices


if __name__ == "__main__":
    print(" ".join(f"{index:.4f}" for index in first_order(seed=1)))
