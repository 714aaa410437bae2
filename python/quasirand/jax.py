"""Sobol points as pure functions, for `jit`, `vmap` and `scan`, on the CPU and the GPU.

Each function gives the bits of the method of `Sobol` with its name, for the `n` points from
`offset` on. It neither reads nor moves the sequence's position. `offset` and `replicate` may be
traced, and all else is static. Each takes the keywords of `sample`. Real values are float32 by
default, or float64 under `jax_enable_x64`.
"""

from typing import Any

import jax
import numpy as np

from . import _xla
from ._checks import whole
from ._draw import PARAMETERS, Named, resolve
from ._named import NamedDraws, as_function
from ._sobol import Sobol

__all__ = [
    "brownian",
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
    offset: int | jax.Array,
    dtype: Any = None,
    replicate: int | jax.Array | None = None,
    replicates: int | None = None,
) -> jax.Array:
    """Values of anything that `Sobol.sample` takes.

    `replicate` takes the place of the sequence's own, for independent runs that share a program.
    A quantile function is tabulated when the draw is traced, and the program keeps that table.
    """
    if not isinstance(s, Sobol):
        raise TypeError(f"s must be a quasirand.Sobol, not {type(s).__name__}")
    parameters = (
        zip(PARAMETERS[dist.name], dist.arguments, strict=True) if isinstance(dist, Named) else ()
    )
    for name, value in (("n", n), ("replicates", replicates), *parameters):
        if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value)):
            raise TypeError(
                f"{name} is traced, but only offset and replicate may be; make it static, or transform "
                "standard values with it"
            )
    n, draw = whole("n", n, high=2**63 - 1), resolve(dist, s.d)
    kind = jax.dtypes.canonicalize_dtype(draw.usual_dtype(s._sequence) if dtype is None else dtype)
    if dtype not in (None, float) and kind != np.dtype(dtype):
        raise TypeError(f"{np.dtype(dtype)} needs jax.config.update('jax_enable_x64', True)")
    if replicate is not None:
        s._replicate_count(1)
    return _xla.call(s, draw, n, (offset, replicate), kind, s._replicate_count(replicates))


uniform = as_function(NamedDraws.uniform, sample)
normal = as_function(NamedDraws.normal, sample)
log_normal = as_function(NamedDraws.log_normal, sample)
poisson = as_function(NamedDraws.poisson, sample)
raw = as_function(NamedDraws.raw, sample)
brownian = as_function(NamedDraws.brownian, sample)
multivariate_normal = as_function(NamedDraws.multivariate_normal, sample)
