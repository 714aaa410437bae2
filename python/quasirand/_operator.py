"""The PyTorch operators through which compiled, traced and mapped code draws.

An operator takes only tensors, numbers and text. So a draw's arguments travel as a text with gaps,
and the numbers and tensors that fill those: `normal(n, 2.5, t)` has a gap for 2.5, and one for `t`.
"""

import ast
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch.autograd import forward_ad

from . import _handles, _native, _repeats
from ._arrays import gpu_of_torch
from ._checks import type_code
from ._coordinates import LIVING, Joint
from ._draw import Named, resolve
from ._sobol import Sobol

# A draw's dist and offset, whether its shape starts with replicates, and whether it must end at a
# power of two.
Call: TypeAlias = tuple[Any, Any, bool, bool]

# The gaps are bytes, which no argument is.
_NUMBER = b"number"
_TENSOR = b"tensor"

_NO_GRADIENT = "a draw has no gradient; detach its parameters, or scale standard values by them"


def run(
    sequence: Sobol,
    call: Call,
    shape: Sequence[int],
    dtype: torch.dtype,
    device: torch.device,
    is_recorded: bool = False,
) -> torch.Tensor:
    """Draws into a new tensor."""
    dist, offset, has_replicates, is_base2 = call
    n, replicates = (shape[1], shape[0]) if has_replicates else (shape[0], None)
    if type(dist) is Named:
        draw = _native.Draw.plain(dist.name, dist.arguments) or sequence._named(
            dist.name, *map(_on_host, dist.arguments)
        )
    else:
        draw = resolve(dist, sequence.d)
    if offset is None:
        _repeats.check(sequence._placed_by, is_recorded, may_be_traced=False)
    if is_base2 and (sequence.position + n).bit_count() != 1:
        raise ValueError(
            f"{sequence.position} points and {n} more make no power of two; use draw()"
        )
    out = torch.empty(*shape, dtype=dtype, device=device)
    index = out.get_device()
    if index < 0 or offset is not None or sequence._recipe.scramble == "none" or has_replicates:
        sequence._fill(draw, n, None, out, None, _on_host(offset), replicates)
        return out
    # The usual draw on a GPU needs none of those checks, which take as long as its launch.
    memory = (out.data_ptr(), math.prod(shape), False, torch._C._cuda_getCurrentRawStream(index))
    sequence._generator(gpu_of_torch(index)).fill(draw, type_code(dtype), None, memory)
    return out


def record(
    handle: _handles.Handle,
    call: Call,
    shape: Sequence[int],
    dtype: torch.dtype,
    device: torch.device,
) -> Any:
    """Calls `run` through an operator."""
    numbers: list[float] = []
    tensors: list[torch.Tensor] = []
    arguments = (_text(call, numbers, tensors), numbers, tensors, shape, dtype, device)
    moves_on = call[1] is None
    if torch._C._are_functorch_transforms_active() or not torch.compiler.is_compiling():
        # An empty random tensor carries `vmap`'s randomness: it is an error, shared, or batched.
        noise = torch.rand(0, device=device) if moves_on else None
        return _draw_transformed(handle.number, noise, *arguments)
    place = handle.tensor.device
    is_beside = place.type == device.type == "cuda" and device.index in (None, place.index)
    # A replay reads no tensor on the host, and checks no position there.
    fits_a_graph = is_beside and not tensors and not call[3]
    if moves_on:
        operator = _draw_next_in_graph if fits_a_graph else _draw_next
    else:
        operator = _draw_at_in_graph if fits_a_graph else _draw_at
    return operator(handle.tensor, *arguments)


def _check_constant(tensor: torch.Tensor) -> None:
    if tensor.requires_grad or forward_ad.unpack_dual(tensor).tangent is not None:
        raise ValueError(_NO_GRADIENT)


def _on_host(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    _check_constant(value)
    if value.ndim == 0:
        return value.item()
    return (value.double() if value.is_floating_point() else value).numpy(force=True)


def _text(value: Any, numbers: list[float], tensors: list[torch.Tensor]) -> str:
    """`value` as a Python literal, with its numbers and arrays moved to the two lists."""
    if value is None or isinstance(value, (bool, str)):
        return repr(value)
    if isinstance(value, (list, tuple, range)):
        return "[" + ",".join([_text(item, numbers, tensors) for item in value]) + "]"
    if isinstance(value, Named):
        return f"({value.name!r},{_text(value.arguments, numbers, tensors)})"
    if isinstance(value, Joint):
        return f"('joint',{_text([value._number], numbers, tensors)})"
    if isinstance(value, (torch.Tensor, np.ndarray)):
        tensor = torch.as_tensor(value)
        _check_constant(tensor)
        tensors.append(tensor)
        return repr(_TENSOR)
    if isinstance(value, (int, float)):
        numbers.append(value)
        return repr(_NUMBER)
    raise TypeError(
        f"a compiled draw takes numbers, text, arrays and lists of them, not {type(value).__name__}"
    )


_parse = functools.lru_cache(maxsize=256)(ast.literal_eval)


def _filled(value: Any, numbers: Iterator[float], tensors: Iterator[torch.Tensor]) -> Any:
    if isinstance(value, list):
        return [_filled(item, numbers, tensors) for item in value]
    if isinstance(value, tuple):
        name, arguments = value[0], _filled(value[1], numbers, tensors)
        return LIVING[arguments[0]] if name == "joint" else Named(name, *arguments)
    if value == _NUMBER:
        return next(numbers)
    return _on_host(next(tensors)) if value == _TENSOR else value


def _run_recorded(
    handle: torch.Tensor | int,
    text: str,
    numbers: Sequence[float],
    tensors: Sequence[torch.Tensor],
    shape: Sequence[int],
    dtype: torch.dtype,
    device: torch.device,
) -> torch.Tensor:
    call = _filled(_parse(text), iter(numbers), iter(tensors))
    return run(_handles.find(handle), call, shape, dtype, device, is_recorded=True)


def _run_transformed(number: int, noise: torch.Tensor | None, *arguments: Any) -> torch.Tensor:
    return _run_recorded(number, *arguments)


def _define(name: str, function: Any, first: str, *tags: torch.Tag) -> Any:
    schema = (
        f"({first}, str text, Scalar[] numbers, Tensor[] tensors, SymInt[] shape, "
        "ScalarType dtype, Device device) -> Tensor"
    )
    changed = ["handle"] if "!" in first else []
    operator = torch.library.custom_op(
        f"quasirand::{name}", function, mutates_args=changed, schema=schema, tags=tags
    )
    operator.register_fake(_result_type)
    return operator


def _result_type(*arguments: Any) -> torch.Tensor:
    *_, shape, dtype, device = arguments
    return torch.empty(shape, dtype=dtype, device=device)


def _mapped(info: Any, axes: Any, number: int, noise: Any, *arguments: Any) -> tuple[Any, int]:
    """`vmap`'s rule. Rows that move on take successive runs of points."""
    text, numbers, tensors, shape, dtype, device = arguments
    rows, tensor_axes = info.batch_size, axes[4]
    if noise is not None and axes[1] is None:
        raise RuntimeError("under randomness='same', a draw with batched parameters needs offset=")
    if noise is not None:
        # It may still be batched for an outer vmap.
        noise = noise.sum(axes[1])
    if all(axis is None for axis in tensor_axes) or rows == 0:
        at = int(_parse(text)[2])
        longer = [*shape[:at], rows * shape[at], *shape[at + 1 :]]
        tensors = [
            t if axis is None else t.sum(axis) for t, axis in zip(tensors, tensor_axes, strict=True)
        ]
        values = _draw_transformed(number, noise, text, numbers, tensors, longer, dtype, device)
        return values.unflatten(at, (rows, shape[at])), at

    def of_row(row: int) -> Any:
        own = [
            t if axis is None else t.select(axis, row)
            for t, axis in zip(tensors, tensor_axes, strict=True)
        ]
        return _draw_transformed(number, noise, text, numbers, own, shape, dtype, device)

    return torch.stack([of_row(row) for row in range(rows)]), 0


# The position is in the sequence. To declare the handle changed keeps the compiler from merging,
# dropping or reordering the draws that move it.
_ON_HOST = torch.Tag.cudagraph_unsafe
_draw_next = _define("draw_next", _run_recorded, "Tensor(a!) handle", _ON_HOST)
_draw_at = _define("draw_at", _run_recorded, "Tensor handle", _ON_HOST)
_draw_next_in_graph = _define("draw_next_in_graph", _run_recorded, "Tensor(a!) handle")
_draw_at_in_graph = _define("draw_at_in_graph", _run_recorded, "Tensor handle")
# torch.func forbids a change to a tensor from outside, so this takes the handle's number.
_draw_transformed = _define(
    "draw_transformed",
    _run_transformed,
    "SymInt number, Tensor? noise",
    _ON_HOST,
    torch.Tag.nondeterministic_seeded,
)
_draw_transformed.register_vmap(_mapped)
