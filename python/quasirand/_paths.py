"""The arguments of paths and correlated normals, as the core's draws."""

import functools
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._checks import reals, whole

Construction = Literal["bridge", "steps", "pca"]

# A plan with eigenvectors takes far longer to make than a small draw, so the last few are kept.
_KEPT_PLANS = 8


def path_draw(
    times: ArrayLike,
    construction: Construction = "bridge",
    factors: int | None = None,
    covariance: ArrayLike | None = None,
    increments: bool = False,
) -> tuple[_native.Draw, tuple[int, ...]]:
    """The draw, and the shape of a point."""
    steps = _numbers("times", times, axes=1)
    count = 1 if factors is None else whole("factors", factors, low=1)
    matrix = None
    if covariance is not None:
        rows = _numbers("covariance", covariance, axes=2)
        if factors not in (None, len(rows)):
            raise ValueError(f"factors is {factors}, but the covariance has {len(rows)} rows")
        count, matrix = len(rows), (rows.tobytes(), len(rows))
    if not isinstance(construction, str):
        raise TypeError(f"construction must be 'bridge', 'steps' or 'pca', not {construction!r}")
    draw = _brownian(steps.tobytes(), count, construction, matrix, bool(increments))
    has_one_path = factors is None and covariance is None
    return draw, (steps.size,) if has_one_path else (count, steps.size)


def normal_draw(mean: ArrayLike, cov: ArrayLike) -> tuple[_native.Draw, tuple[int, ...]]:
    """Likewise, for a multivariate normal."""
    means, rows = _numbers("mean", mean, axes=1), _numbers("cov", cov, axes=2)
    return _multivariate_normal(means.tobytes(), (rows.tobytes(), len(rows))), (means.size,)


def _numbers(name: str, values: ArrayLike, axes: int) -> NDArray[np.float64]:
    wanted = "a list of real numbers" if axes == 1 else "a square matrix of real numbers"
    array = reals(name, values)
    if array.ndim != axes:
        raise ValueError(f"{name} must be {wanted}, but has the shape {array.shape}")
    return array


def _rows(matrix: tuple[bytes, int]) -> Any:
    entries, rows = np.frombuffer(matrix[0]), matrix[1]
    return entries.reshape(rows, entries.size // max(rows, 1)).tolist()


@functools.lru_cache(_KEPT_PLANS)
def _brownian(
    times: bytes,
    factors: int,
    construction: str,
    matrix: tuple[bytes, int] | None,
    increments: bool,
) -> _native.Draw:
    covariance = None if matrix is None else _rows(matrix)
    steps = np.frombuffer(times).tolist()
    return _native.Draw.brownian(steps, factors, construction, covariance, increments)


@functools.lru_cache(_KEPT_PLANS)
def _multivariate_normal(mean: bytes, matrix: tuple[bytes, int]) -> _native.Draw:
    return _native.Draw.multivariate_normal(np.frombuffer(mean).tolist(), _rows(matrix))
