"""A draw as a call that XLA compiles. python/src/xla runs it.

A compiled program can hold only text, so it names its draw by a hash of the draw's contents, and
equal draws share a program. Say that `f` calls `normal(s, 8, offset=k)`. Tracing makes an `XlaDraw`
with the key "3fa9-c1", and puts a call with that key in the program. Lowering ties the `XlaDraw`
to the executable, so the handler finds it for as long as the program can run, and no longer.
"""

import functools
import hashlib
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import mlir

from . import _native
from ._checks import type_code, whole
from ._sobol import Sobol

_TARGET = "quasirand_draw"
# About what JAX keeps for a small compiled program.
_PROGRAM_BYTES = 1 << 20
# An exported program has no executable to be tied to, and may be called at any time.
_EXPORTED: dict[str, _native.XlaDraw] = {}


def call(
    s: Sobol, draw: _native.Draw, n: int, offset: Any, dtype: Any, replicates: int | None
) -> jax.Array:
    """What `Sobol.sample` gives for these arguments. Only `offset` may be traced."""
    name = hashlib.sha256(repr((s._recipe, s._threads, replicates)).encode()).hexdigest()
    cpu = _native.Device("cpu", s._threads)
    held = _native.XlaDraw(name, s._sequence, draw, type_code(dtype), cpu, replicates)
    words = _offset_words(s, n, offset)
    if not isinstance(offset, jax.Array):
        s._warn_of_origin(draw, offset, n)
    shape = (*([] if replicates is None else [replicates]), n, *draw.point(s.d))
    # JAX keeps a function's programs while it lives, so the library's cache bounds them.
    compiled = _native.remembered(
        f"jax {held.key} {shape}".encode(),
        held.bytes + _PROGRAM_BYTES,
        lambda: jax.jit(functools.partial(_drawn, held, jax.ShapeDtypeStruct(shape, dtype))),
    )
    values: jax.Array = compiled(words)
    return values


def _offset_words(s: Sobol, n: int, offset: Any) -> Any:
    """The offset's low and high halves and its sign, since JAX may have no 64-bit integers."""
    if not isinstance(offset, jax.Array):
        start = s._first_index(n, whole("offset", offset))
        return np.array([start % 2**32, start >> 32, 0], np.uint32)
    # The handler checks the offset, but a count that none allows need not be allocated first.
    s._first_index(n, 0)
    if offset.shape != () or not jnp.issubdtype(offset.dtype, jnp.integer):
        raise TypeError(
            f"offset must be one integer, not {offset.dtype} of shape {offset.shape}; "
            "jax.vmap draws from several"
        )
    is_negative = offset < 0
    high = offset >> 32 if offset.dtype.itemsize == 8 else -is_negative.astype(np.int32)
    return jnp.stack([word.astype(np.uint32) for word in (offset, high, is_negative)])


def _drawn(held: _native.XlaDraw, result: jax.ShapeDtypeStruct, words: jax.Array) -> jax.Array:
    words += _zero_if_served.bind(held=held)
    values = jax.ffi.ffi_call(_TARGET, result, vmap_method="broadcast_all")(words, key=held.key)
    # XLA drops this. It tells shard_map that the values differ wherever the offset does.
    return jnp.where(words[0] == 0, values, values)


def _tie(context: Any, held: _native.XlaDraw) -> Any:
    context.module_context.add_keepalive(held)
    if context.module_context.lowering_parameters.for_export:
        _EXPORTED[held.key] = held
    return [mlir.ir_constant(np.uint32(0))]


def _refuse(context: Any, held: _native.XlaDraw) -> NoReturn:
    raise NotImplementedError(
        "quasirand draws on the CPU and on NVIDIA and AMD GPUs, not on "
        f"{', '.join(context.platforms or context.module_context.platforms)}; draw outside jit "
        "with Sobol's own methods, and pass the array in"
    )


# The platform is known only when a program is lowered. This is 0 where we can draw, and elsewhere
# says what to do, which XLA's own error about an unknown call would not.
_zero_if_served = Primitive("quasirand_platform")
_zero_if_served.def_impl(lambda held: np.uint32(0))
_zero_if_served.def_abstract_eval(lambda held: jax.core.ShapedArray((), np.uint32))
mlir.register_lowering(_zero_if_served, _refuse)


def _register() -> None:
    on_cpu, on_gpu = _native.xla_handlers()
    for platform, xla_name, handler in (
        ("cpu", "cpu", on_cpu),
        ("cuda", "CUDA", on_gpu),
        ("rocm", "ROCM", on_gpu),
    ):
        mlir.register_lowering(_zero_if_served, _tie, platform=platform)
        jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handler), platform=xla_name)


_register()
