"""A draw as a call that XLA compiles. python/src/xla runs it.

A compiled program can hold only text, so it names its draw by a hash of the draw's contents, and
equal draws share a program. Say that `f` calls `normal(s, 8, offset=k)`. Tracing makes an `XlaDraw`
with the key "3fa9-c1", and puts a call with that key in the program. Lowering ties the `XlaDraw`
to the executable, so the handler finds it for as long as the program can run, and no longer.
"""

import contextlib
import functools
import hashlib
from dataclasses import dataclass, field
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.custom_partitioning import custom_partitioning
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from . import _native
from ._checks import type_code, whole
from ._sobol import Sobol

_TARGET = "quasirand_draw"
# About what JAX keeps for a small compiled program.
_PROGRAM_BYTES = 1 << 20
# An exported program has no executable to be tied to, and may be called at any time.
_EXPORTED: dict[str, _native.XlaDraw] = {}


@dataclass(frozen=True)
class _Drawn:
    """What the primitive makes of each start."""

    key: str
    shape: tuple[int, ...]
    dtype: Any
    held: _native.XlaDraw = field(compare=False, repr=False)


def call(
    s: Sobol, draw: _native.Draw, n: int, start: tuple[Any, Any], dtype: Any, replicates: int | None
) -> jax.Array:
    """What `Sobol.sample` gives from `start`: an offset, and a replicate or None. They may be traced."""
    offset, replicate = start
    shape = (*([] if replicates is None else [replicates]), n, *draw.point(s.d))
    name = hashlib.sha256(repr((s._recipe, s._threads, shape, replicates)).encode()).hexdigest()
    cpu = _native.Device("cpu", s._threads)
    held = _native.XlaDraw(name, s._sequence, draw, type_code(dtype), cpu, (replicates, shape))
    if isinstance(offset, jax.Array):
        # A count that no offset allows need not be allocated first.
        s._first_index(n, 0)
    else:
        s._warn_of_origin(draw, s._first_index(n, whole("offset", offset)), n)
    starts = [
        _words("offset", offset),
        *([] if replicate is None else [_words("replicate", replicate)]),
    ]
    # JAX keeps a function's programs while it lives, so the library's cache bounds them.
    compiled = _native.remembered(
        f"jax {held.key}".encode(),
        held.bytes + _PROGRAM_BYTES,
        lambda: jax.jit(functools.partial(_bind, _Drawn(held.key, shape, dtype, held))),
    )
    values: jax.Array = compiled(*starts)
    return values


def _words(name: str, number: Any) -> Any:
    """A traced integer as it is, and any other as two halves, since JAX may have none of 64 bits."""
    if not isinstance(number, jax.Array):
        return np.array(divmod(whole(name, number), 2**32)[::-1], np.uint32)
    if number.shape != () or not jnp.issubdtype(number.dtype, jnp.integer):
        raise TypeError(
            f"{name} must be one integer, not {number.dtype} of shape {number.shape}; "
            "jax.vmap draws from several"
        )
    return number


def _bind(drawn: _Drawn, *starts: jax.Array) -> Any:
    """The primitive's operands have `vmap`'s axes, and then one of words."""
    wide = (start.astype(np.int32) if start.dtype.itemsize < 4 else start for start in starts)
    return _primitive.bind(*map(jnp.atleast_1d, wide), drawn=drawn)


def _result_type(*starts: Any, drawn: _Drawn) -> Any:
    """It is spread over devices as the starts are."""
    first = max(starts, key=lambda start: any(start.sharding.spec))
    spec = jax.P(*first.sharding.spec[:-1], *[None] * len(drawn.shape))
    varying = frozenset().union(*(start.manual_axis_type.varying for start in starts))
    return jax.core.ShapedArray(
        first.shape[:-1] + drawn.shape,
        drawn.dtype,
        sharding=first.sharding.update(spec=spec),
        manual_axis_type=first.manual_axis_type.update(varying=varying),
    )


def _mapped(starts: Any, axes: Any, drawn: _Drawn) -> tuple[Any, int]:
    pairs = list(zip(starts, axes, strict=True))
    rows = next(jnp.moveaxis(start, axis, 0) for start, axis in pairs if axis is not None)[..., :1]
    # Zeros in the rows' shape spread a shared start as those are.
    moved = [
        start + jnp.zeros_like(rows, start.dtype) if axis is None else jnp.moveaxis(start, axis, 0)
        for start, axis in pairs
    ]
    return _primitive.bind(*moved, drawn=drawn), 0


def _launch(key: str, shape: tuple[int, ...], dtype: Any, *starts: jax.Array) -> Any:
    result = jax.ShapeDtypeStruct(starts[0].shape[:-1] + shape, dtype)
    return jax.ffi.ffi_call(_TARGET, result)(*starts, key=key)


def _in_shares(launch: Any, batch_axes: int, own_axes: int, operands: int) -> Any:
    """The launch, on each device for its own starts. XLA would gather them for a call it does not know."""

    def partition(mesh: Any, _: Any, result: Any) -> Any:
        spec = [*result.sharding.spec, *[None] * batch_axes][:batch_axes]
        sharding = jax.NamedSharding(mesh, jax.P(*spec))
        return mesh, launch, sharding, (sharding,) * operands

    shared = custom_partitioning(lambda *starts: launch(*starts))
    own, words = [f"a{k}" for k in range(own_axes)], [f"w{k}" for k in range(operands)]
    rule = f"{', '.join(f'... {word}' for word in words)} -> ... {' '.join(own)}"
    shared.def_partition(
        partition=partition, sharding_rule=rule, need_replication_factors=(*words, *own)
    )
    return shared


def _lower(context: Any, *starts: Any, drawn: _Drawn) -> Any:
    module = context.module_context
    if module.lowering_parameters.for_export:
        _EXPORTED[drawn.key] = drawn.held
    else:
        module.add_keepalive(drawn.held)
    launch = functools.partial(_launch, drawn.key, drawn.shape, drawn.dtype)
    batch_axes = context.avals_in[0].ndim - 1
    # Inside `shard_map` the starts are one device's already, and an export can hold no Python function.
    if (
        batch_axes
        and len(getattr(module.axis_context, "device_assignment", None) or ()) > 1
        and not module.lowering_parameters.for_export
    ):
        launch = _in_shares(launch, batch_axes, len(drawn.shape), len(starts))

    def plain(types: Any) -> Any:
        return [jax.core.ShapedArray(kind.shape, kind.dtype) for kind in types]

    unsharded = context.replace(
        avals_in=plain(context.avals_in), avals_out=plain(context.avals_out)
    )
    return mlir.lower_fun(launch, multiple_results=False)(unsharded, *starts)


def _refuse(context: Any, *_: Any, drawn: _Drawn) -> NoReturn:
    raise NotImplementedError(
        "quasirand draws on the CPU and on NVIDIA and AMD GPUs, not on "
        f"{', '.join(context.platforms or context.module_context.platforms)}; draw outside jit "
        "with Sobol's own methods, and pass the array in"
    )


def _register() -> None:
    # This serves `jax.disable_jit`.
    def run(*starts: Any, drawn: _Drawn) -> Any:
        with jax.disable_jit(False):
            return jax.jit(functools.partial(_primitive.bind, drawn=drawn))(*starts)

    _primitive.def_impl(run)
    _primitive.def_abstract_eval(_result_type)
    batching.primitive_batchers[_primitive] = _mapped
    mlir.register_lowering(_primitive, _refuse)
    # JAX has no public way to ask for these. Without them the values are the same, but JAX's own cache
    # keeps old tables, and each device draws a whole batch. tests/python/test_jax.py checks both.
    with contextlib.suppress(ImportError, AttributeError):
        from jax._src import dispatch, util

        dispatch.prim_requires_devices_during_lowering.add(_primitive)
        util.weakref_cache_key_types.add(_Drawn)
    on_cpu, on_gpu = _native.xla_handlers()
    for platform, xla_name, handler in (
        ("cpu", "cpu", on_cpu),
        ("cuda", "CUDA", on_gpu),
        ("rocm", "ROCM", on_gpu),
    ):
        mlir.register_lowering(_primitive, _lower, platform=platform)
        jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handler), platform=xla_name)


_primitive = Primitive(_TARGET)
_register()
