"""From all that `sample` takes to the core's one draw."""

from typing import Any

import numpy as np

from . import _coordinates, _marginals, _native
from ._checks import real, reals

# Each named draw's parameters.
PARAMETERS: dict[str, tuple[str, ...]] = {
    "raw": (),
    "uniform": ("low", "high"),
    "uniform-open": ("low", "high"),
    "normal": ("mean", "stddev"),
    "log-normal": ("mean", "stddev"),
    "poisson": ("lam",),
    "brownian": ("times", "construction", "factors", "covariance", "increments"),
    "multivariate-normal": ("mean", "cov"),
}


class Named:
    """One of the draws that has a method of its own, and that method's arguments."""

    def __init__(self, name: str, *arguments: Any) -> None:
        self.name, self.arguments = name, arguments


def resolve(dist: Any, d: int) -> _native.Draw:
    """The draw that `dist` stands for in `d` dimensions."""
    if isinstance(dist, Named):
        return named(dist.name, dist.arguments, d)
    if isinstance(dist, _coordinates.Joint):
        return dist._draw_for(d)
    return _marginals.marginals(dist)


def named(name: str, arguments: tuple[Any, ...], d: int) -> _native.Draw:
    if plain := _native.Draw.plain(name, arguments):
        return plain
    if name == "brownian":
        return _coordinates.check_paths(_coordinates.paths(*arguments), d)
    if name == "multivariate-normal":
        return _coordinates.check_correlated(_coordinates.correlated(*arguments), d)
    if name == "poisson":
        return named(name, (real("lam", *arguments),), d)
    first, second = PARAMETERS[name]
    return _native.Draw.from_arrays(
        name, _parameter(first, arguments[0], d), _parameter(second, arguments[1], d)
    )


def _parameter(name: str, value: Any, d: int) -> Any:
    is_ready = type(value) is np.ndarray and value.dtype == np.float64
    numbers = value if is_ready else reals(name, value)
    if numbers.shape not in ((), (d,)):
        raise ValueError(
            f"{name} must be one number or {d}, one for each dimension, "
            f"but has the shape {numbers.shape}"
        )
    return numbers if numbers.ndim else numbers[None]
