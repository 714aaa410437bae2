"""Price an Asian call from Brownian-bridge paths, with an error bar from replicates."""

import numpy as np
from numpy.typing import NDArray

import quasirand

SPOT, STRIKE, RATE, VOLATILITY = 100.0, 100.0, 0.05, 0.2
TIMES = np.arange(1, 65) / 64


def payoffs(paths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each path's discounted geometric and arithmetic payoff, in two rows."""
    logs = (RATE - VOLATILITY**2 / 2) * TIMES + VOLATILITY * paths
    averages = SPOT * np.array([np.exp(logs.mean(axis=1)), np.exp(logs).mean(axis=1)])
    discounted: NDArray[np.float64] = np.exp(-RATE) * np.maximum(averages - STRIKE, 0)
    return discounted


if __name__ == "__main__":
    replicates = [quasirand.Sobol(64, "owen", seed=1, replicate=r) for r in range(16)]
    prices = np.array([payoffs(s.brownian(2**14, TIMES)).mean(axis=1) for s in replicates])
    for name, price in zip(["geometric", "arithmetic"], prices.T, strict=True):
        error = price.std(ddof=1) / np.sqrt(len(price))
        print(f"{name}: {price.mean():.4f} with a standard error of {error:.4f}")
