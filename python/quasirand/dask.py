"""Lazy Dask arrays, whose chunks are made where they are used, and integrals on a cluster.

Each draw equals the method of `Sobol` with its name, for any `chunks`, along any axis.
Paths and correlated normals are made whole, and then cut if `chunks` asks for that.
Like the method, it moves the sequence on by `n` points at once, unless it is given an `offset`.
Each takes the keywords of `sample`.
"""

import copy
from typing import Any

import dask.array
import numpy as np
from numpy.typing import NDArray

from . import _native, _repeats
from ._checks import whole
from ._cluster import integrate
from ._draw import resolve
from ._marginals import is_list
from ._named import NamedDraws, as_function
from ._sobol import Sobol

__all__ = [
    "brownian",
    "integrate",
    "log_normal",
    "multivariate_normal",
    "normal",
    "poisson",
    "raw",
    "sample",
    "uniform",
]


def sample(
    s: Sobol,
    n: int,
    dist: Any,
    *,
    chunks: Any = "auto",
    dtype: Any = None,
    offset: int | None = None,
    replicates: int | None = None,
) -> dask.array.Array:
    """Values of anything that `Sobol.sample` takes."""
    n, draw = whole("n", n, high=2**63 - 1), resolve(dist, s.d)
    # An empty draw checks the arguments now, and not on a worker.
    empty = s._sample(0, draw, dtype=dtype, offset=0, replicates=replicates)
    # The axes that come before a point's own: the replicates, if any, and the points.
    outer = (n,) if replicates is None else (len(empty), n)
    point = draw.point(s.d)
    dtype, shape = empty.dtype, (*outer, *point)
    if draw.is_joint and not isinstance(chunks, tuple | list | dict):
        chunks = (*[chunks] * len(outer), *point)
    # Dask divides by the length of each axis when it chooses chunks, and an empty array needs none.
    chunks = dask.array.core.normalize_chunks(chunks if n else -1, shape, dtype=dtype)  # type: ignore[no-untyped-call]
    # A copy, as the caller may change its arrays or its objects before the chunks are made.
    dist = copy.deepcopy(list(dist) if is_list(dist) else dist)
    start = s._first_index(n, offset)
    s._warn_of_origin(draw, start, n)
    if offset is None:
        _repeats.check(s._placed_by)
        start = s._sequence.take(n)
    whole_points = (*chunks[: len(outer)], *((axis,) for axis in point))
    array: dask.array.Array = dask.array.map_blocks(  # type: ignore[no-untyped-call]
        _chunk,
        chunks=whole_points if draw.is_joint else chunks,
        meta=np.empty((0,) * len(shape), dtype),
        dtype=dtype,
        # Dask runs chunks in parallel itself.
        state=s._state() | {"position": start, "threads": 1},
        has_replicates=replicates is not None,
        arguments={"dist": dist, "dtype": dtype},
    )
    return array if array.chunks == chunks else array.rechunk(chunks)  # type: ignore[no-untyped-call]


uniform = as_function(NamedDraws.uniform, sample)
normal = as_function(NamedDraws.normal, sample)
log_normal = as_function(NamedDraws.log_normal, sample)
poisson = as_function(NamedDraws.poisson, sample)
raw = as_function(NamedDraws.raw, sample)
brownian = as_function(NamedDraws.brownian, sample)
multivariate_normal = as_function(NamedDraws.multivariate_normal, sample)


class _Part(Sobol):
    """A chunk's dimensions, on a worker. The user was warned when the array was made."""

    def _warn_of_origin(self, draw: _native.Draw, start: int, n: int) -> None:
        pass


def _chunk(
    state: dict[str, Any], has_replicates: bool, arguments: dict[str, Any], block_info: Any = None
) -> NDArray[Any]:
    shape, location = block_info[None]["chunk-shape"], block_info[None]["array-location"]
    dist, dtype = arguments["dist"], arguments["dtype"]
    if 0 in shape:
        return np.empty(shape, dtype)
    if has_replicates:
        (skipped, _), *location = location
        state = state | {"replicate": state["replicate"] + int(skipped)}
    (start, stop), *axes = location
    first, end = map(int, axes[0]) if len(axes) == 1 else (0, state["d"])
    if is_list(dist) and len(dist) == state["d"]:
        draw = resolve(dist[first:end], end - first)
    else:
        draw = resolve(dist, state["d"]).part(first, end)
    band = _Part.__new__(_Part)
    band.__setstate__(state | {"d": end - first, "first_dim": state["first_dim"] + first})
    offset, replicates = state["position"] + int(start), shape[0] if has_replicates else None
    values: NDArray[Any] = band.sample(
        stop - start, draw, dtype=dtype, offset=offset, replicates=replicates
    )
    return values
