"""Integrals whose values are known, for judging an error bar."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import integrate, special, stats

import quasirand


class Problem(NamedTuple):
    f: Callable[[Any], Any]
    d: int
    coordinates: Any
    value: float


def log_normal_call(mean: float, deviation: float, strike: float) -> float:
    """The mean of max(exp(X) - strike, 0), where X is normal."""
    reach = (mean - np.log(strike)) / deviation
    forward = np.exp(mean + deviation**2 / 2)
    return float(forward * special.ndtr(reach + deviation) - strike * special.ndtr(reach))


def call(strike: float, years: float = 1, volatility: float = 0.2) -> Problem:
    mean = np.log(100) + (0.05 - volatility**2 / 2) * years
    deviation = volatility * np.sqrt(years)
    value = log_normal_call(mean, deviation, strike)
    return Problem(
        lambda z: (np.exp(mean + deviation * z[:, 0]) - strike).clip(0), 1, "normal", value
    )


def geometric_asian(strike: float, is_digital: bool = False) -> Problem:
    """Its 32 normals are the path's increments, so every one matters."""
    mean, weights = np.log(100) + 0.015, 0.2 * np.arange(32, 0, -1) / 32**1.5
    deviation = float(np.linalg.norm(weights))
    if is_digital:
        value = special.ndtr((mean - np.log(strike)) / deviation)
        return Problem(lambda z: mean + z @ weights > np.log(strike), 32, "normal", value)
    value = log_normal_call(mean, deviation, strike)
    return Problem(lambda z: (np.exp(mean + z @ weights) - strike).clip(0), 32, "normal", value)


def best_of_two(strike: float) -> Problem:
    def is_passed(level: float) -> float:
        return float(1 - special.ndtr(np.log(level / 100) / 0.3) ** 2)

    value = integrate.quad(is_passed, strike, 5000, epsabs=1e-13, epsrel=1e-13, limit=200)[0]
    return Problem(lambda z: (100 * np.exp(0.3 * z.max(1)) - strike).clip(0), 2, "normal", value)


def keister(d: int) -> Problem:
    value = special.hyp1f1(d / 2, 0.5, -0.25)
    return Problem(lambda z: np.cos(np.sqrt((z * z).sum(1) / 2)), d, "normal", value)


def barrier(steps: int = 16) -> Problem:
    """A call at 100 that dies at 85. Each step is weighted by its chance of not touching that in between."""
    times, level = np.arange(1, steps + 1) / steps, np.log(0.85)

    def payoff(w: Any) -> Any:
        logs = 0.03 * times + 0.2 * w
        heights = np.c_[np.full(len(w), -level), (logs - level).clip(0)]
        survives = -np.expm1(-2 * steps / 0.04 * heights[:, 1:] * heights[:, :-1])
        return survives.prod(1) * (100 * np.exp(logs[:, -1]) - 100).clip(0)

    # By reflection, the paths that touch it are worth a call on the mirrored spot.
    calls = [log_normal_call(np.log(100) + start + 0.03, 0.2, 100) for start in (0, 2 * level)]
    value = calls[0] - np.exp(2 * 0.03 * level / 0.04) * calls[1]
    return Problem(payoff, steps, quasirand.Brownian(times), value)


def heston(steps: int = 16) -> Problem:
    """A call at 100, with v0 = 0.04, kappa = 2, a volatility of variance of 0.4 and rho = -0.7.

    With theta = 0.4**2 / (4 * kappa), the variance is the square of an Ornstein-Uhlenbeck process, whose
    steps are exact. The logarithm of the price is then a quadratic form in the normals, so that the
    discrete model's own value follows from its characteristic function.
    """
    kappa, xi, rho, dt = 2.0, 0.4, -0.7, 1 / steps
    decay = np.exp(-kappa / 2 * dt)
    noise = xi / 2 * np.sqrt((1 - decay**2) / kappa)
    lags = np.subtract.outer(np.arange(steps), np.arange(steps))
    # Each step's starting volatility is `start + carried @ z`.
    start, carried = 0.2 * decay ** np.arange(steps), np.tril(noise * decay ** (lags - 1.0), -1)

    def payoff(increments: Any) -> Any:
        volatilities = start + increments[:, 0] / np.sqrt(dt) @ carried.T
        shocks = rho * increments[:, 0] + np.sqrt(1 - rho**2) * increments[:, 1]
        return (100 * np.exp((volatilities * shocks - volatilities**2 * dt / 2).sum(1)) - 100).clip(
            0
        )

    def moment(p: complex) -> Any:
        """The mean of (price / 100) ** p."""
        of_variance, of_shock = dt * (p * p * (1 - rho**2) - p) / 2, p * rho * np.sqrt(dt)
        square = (
            np.eye(steps) - 2 * of_variance * carried.T @ carried - of_shock * (carried + carried.T)
        )
        linear = 2 * of_variance * carried.T @ start + of_shock * start
        exponent = of_variance * start @ start + linear @ np.linalg.solve(square, linear) / 2
        return np.exp(exponent) / np.sqrt(np.linalg.eigvals(square)).prod()

    # Lewis's formula.
    rest = integrate.quad(
        lambda u: moment(0.5 + 1j * u).real / (u * u + 0.25), 0, np.inf, limit=500
    )
    paths = quasirand.Brownian(np.arange(1, steps + 1) * dt, factors=2, increments=True)
    return Problem(payoff, 2 * steps, paths, 100 * (1 - rest[0] / np.pi))


SKEWED = {
    "call": call(100),
    "call, strike 220": call(220),
    "call, strike 250": call(250),
    "call, 30 years": call(100, 30, 0.3),
    "digital": Problem(lambda z: z[:, 0] > 0.3265, 1, "normal", stats.norm.sf(0.3265)),
    "5 sigma": Problem(lambda z: z.sum(1) > 5 * np.sqrt(8), 8, "normal", stats.norm.sf(5)),
    "exp(z)": Problem(lambda z: np.exp(z[:, 0]), 1, "normal", np.exp(0.5)),
    "1e6 + exp(3z)": Problem(lambda z: 1e6 + np.exp(3 * z[:, 0]), 1, "normal", 1e6 + np.exp(4.5)),
    "z^4": Problem(lambda z: np.square(np.square(z[:, 0])), 1, "normal", 3),
    "Asian": geometric_asian(100),
    "Asian, strike 160": geometric_asian(160),
    "digital Asian, strike 150": geometric_asian(150, is_digital=True),
    "best of two, strike 250": best_of_two(250),
    "x^-0.45": Problem(lambda x: x[:, 0] ** -0.45, 1, "uniform", 1 / 0.55),
    "log(x) log(y)": Problem(lambda x: np.log(x).prod(1), 2, "uniform", 1),
    "corner peak": Problem(lambda x: (1 + 10 * x.sum(1)) ** -4.0, 3, "uniform", 1 / (11 * 21 * 31)),
}
TAME = {
    "x exp(x)": Problem(lambda x: x.prod(1) * np.exp(x.sum(1)), 4, "uniform", 1),
    "oscillating": Problem(
        lambda x: np.cos(x.sum(1)), 6, "uniform", np.cos(3) * (2 * np.sin(0.5)) ** 6
    ),
    "g-function": Problem(
        lambda x: ((abs(4 * x - 2) + np.arange(8)) / np.arange(1, 9)).prod(1), 8, "uniform", 1
    ),
    "disc": Problem(lambda x: (x * x).sum(1) < 1, 2, "uniform", np.pi / 4),
    "a poor pair": Problem(lambda x: (x[:, 26] - 0.5) * (x[:, 31] - 0.5), 32, "uniform", 0),
    "Keister": keister(8),
    "sum of sines": Problem(
        lambda z: np.sin(z + 1).sum(1), 20, "normal", 20 * np.sin(1) / np.sqrt(np.e)
    ),
}
PATHS = {"Heston call": heston(), "barrier call": barrier()}
ALL = SKEWED | TAME | PATHS
