"""Draws that make a point from all of its dimensions together. Pickles name this module."""

import math
import secrets
import weakref
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _marginals, _native
from ._checks import reals, whole

Construction = Literal["bridge", "steps", "pca"]
# By their numbers, which is how a compiled graph names one.
LIVING: "weakref.WeakValueDictionary[int, Joint]" = weakref.WeakValueDictionary()


class Joint(_marginals.Made):
    """A draw that has been made, with its point's shape and a number."""

    _arguments: dict[str, Any]
    """Copies, so that a pickle holds what was drawn, whatever becomes of the caller's arrays."""

    def _hold(self, draw: _native.Draw) -> None:
        self._draw, self._point = draw, tuple(draw.point(draw.dimensions or 0))
        self._number = secrets.randbits(63)
        LIVING[self._number] = self

    @property
    def d(self) -> int:
        """The dimensions that it needs."""
        return math.prod(self._point)

    def __deepcopy__(self, _: object) -> Self:
        # It never changes, and a copy would be planned anew.
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self._arguments

    def _draw_for(self, d: int) -> _native.Draw:
        return self._draw


class Tabulated(Joint):
    """Any other draw, with a number like theirs."""

    def __init__(self, draw: _native.Draw, d: int) -> None:
        self._hold(draw)
        self._point = tuple(draw.point(d))


class Brownian(Joint):
    """Brownian paths, for any `sample` and as the `coordinates` of `integrate`.

    The arguments are those of `Sobol.brownian`, and a point has the shape (len(times),) or, with
    `factors` or a `covariance`, (factors, len(times)). In an integrand's array the points vary
    fastest, so `w[..., k]` is cheap. Source reads factor f at step k as `x[f * len(times) + k]`.
    """

    def __init__(
        self,
        times: ArrayLike,
        construction: Construction = "bridge",
        *,
        factors: int | None = None,
        covariance: ArrayLike | None = None,
        increments: bool = False,
    ) -> None:
        self._hold(paths(times, construction, factors, covariance, increments))
        self._arguments = {
            "times": np.array(times, float),
            "construction": construction,
            "factors": factors,
            "covariance": None if covariance is None else np.array(covariance, float),
            "increments": bool(increments),
        }

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        # A pickle of 0.1.1 may hold anything that NumPy converts, such as text.
        arrays = (name for name in ("times", "covariance") if arguments[name] is not None)
        arguments = arguments | {name: np.array(arguments[name], float) for name in arrays}
        Brownian.__init__(self, **arguments)

    def __repr__(self) -> str:
        return f"<Brownian {self._arguments['construction']!r}, shape={self._point}>"

    def build(self, normals: ArrayLike) -> NDArray[np.floating[Any]]:
        """The paths that a draw makes of these standard normals, whose last axis has length `d`.

        They are float32 if the normals are, and otherwise float64.
        """
        is_single = getattr(normals, "dtype", None) == np.float32
        points = np.array(reals("normals", normals), "f4" if is_single else "f8", order="C")
        if points.shape[-1:] != (self.d,):
            raise ValueError(
                f"normals must have a last axis of {self.d}, but have the shape {points.shape}"
            )
        self._draw.build(points)
        return points.reshape(*points.shape[:-1], *self._point)

    def _draw_for(self, d: int) -> _native.Draw:
        return check_paths(self._draw, d)


class MultivariateNormal(Joint):
    """Correlated normals, for any `sample` and as the `coordinates` of `integrate`.

    `cov` may be singular. It is factored once, here.
    """

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        self._hold(correlated(mean, cov))
        self._arguments = {"mean": np.array(mean, float), "cov": np.array(cov, float)}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        MultivariateNormal.__init__(self, **arguments)

    def __repr__(self) -> str:
        return f"<MultivariateNormal of {self.d} variables>"

    def _draw_for(self, d: int) -> _native.Draw:
        return check_correlated(self._draw, d)


class Copula(Joint):
    """A Gaussian copula, for any `sample` and as the `coordinates` of `integrate`.

    Input j is the quantile of `marginals[j]` at Phi(y[j]), where y are standard normals with this
    `correlation`. `marginals` is a list of what `sample` takes for one dimension, or one for all.
    """

    def __init__(self, marginals: Any, correlation: ArrayLike) -> None:
        matrix = _numbers("correlation", correlation, 2)
        self._hold(_native.Draw.copula(_marginals.marginals(marginals), matrix))
        listed = list(marginals) if _marginals.is_list(marginals) else marginals
        self._arguments = {"marginals": listed, "correlation": matrix.copy()}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        Copula.__init__(self, **arguments)

    def __repr__(self) -> str:
        return f"<Copula of {self.d} inputs>"

    def _draw_for(self, d: int) -> _native.Draw:
        if self.d != d:
            raise ValueError(f"d = {d} must be the copula's count of inputs, which is {self.d}")
        return self._draw


def paths(
    times: ArrayLike,
    construction: str,
    factors: int | None,
    covariance: ArrayLike | None,
    increments: bool,
) -> _native.Draw:
    steps = _numbers("times", times, axes=1)
    count = None if factors is None else whole("factors", factors, low=1)
    matrix = None if covariance is None else _numbers("covariance", covariance, axes=2)
    if matrix is not None:
        if count not in (None, len(matrix)):
            raise ValueError(f"factors is {count}, but the covariance has {len(matrix)} rows")
        count = len(matrix)
    if not isinstance(construction, str):
        raise TypeError(f"construction must be 'bridge', 'steps' or 'pca', not {construction!r}")
    return _native.Draw.brownian(steps, construction, count, matrix, bool(increments))


def check_paths(draw: _native.Draw, d: int) -> _native.Draw:
    if draw.dimensions != d:
        *factors, steps = draw.point(draw.dimensions or 0)
        raise ValueError(
            f"d = {d} must be factors * len(times), "
            f"but factors is {math.prod(factors)} and times has the shape {(steps,)}"
        )
    return draw


def correlated(mean: ArrayLike, cov: ArrayLike) -> _native.Draw:
    return _native.Draw.multivariate_normal(_numbers("mean", mean, 1), _numbers("cov", cov, 2))


def check_correlated(draw: _native.Draw, d: int) -> _native.Draw:
    if draw.dimensions != d:
        raise ValueError(f"d = {d} must be len(mean), which is {draw.dimensions}")
    return draw


def _numbers(name: str, values: ArrayLike, axes: int) -> NDArray[np.float64]:
    wanted = "a list of real numbers" if axes == 1 else "a square matrix of real numbers"
    array = reals(name, values)
    if array.ndim != axes:
        raise ValueError(f"{name} must be {wanted}, but has the shape {array.shape}")
    return array
