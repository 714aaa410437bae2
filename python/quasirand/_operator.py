"""The PyTorch operators through which compiled code draws.

An operator takes only tensors, numbers and text. So a sequence travels as a tensor that holds its
handle, which also spares a new seed or position a new compilation. A draw's arguments travel as a
text with gaps, and the numbers and tensors that fill those.
"""

import ast
import functools
import secrets
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch

from ._coordinates import LIVING, Joint
from ._draw import Named
from ._sobol import Sobol

_SEQUENCES: weakref.WeakValueDictionary[int, Sobol] = weakref.WeakValueDictionary()

# A draw's n, dist, offset and replicates, and whether it must end at a power of two.
Call: TypeAlias = tuple[int, Any, Any, int | None, bool]

# The gaps are bytes, which no argument is.
_NUMBER = b"number"
_TENSOR = b"tensor"

_NO_GRADIENT = "a draw has no gradient; detach its parameters, or scale standard values by them"


def new_handle(sequence: Sobol) -> torch.Tensor:
    """A tensor that stands for `sequence` while that lives."""
    # It is random so that a program loaded in another process finds nothing, not another sequence.
    number = secrets.randbits(63)
    _SEQUENCES[number] = sequence
    # A tensor made in inference mode could not be declared as changed outside it.
    with torch.inference_mode(False):
        return torch.tensor(number, device="cpu")


def run(
    sequence: Sobol, call: Call, shape: Sequence[int], dtype: torch.dtype, device: torch.device
) -> torch.Tensor:
    """Draws into a new tensor."""
    n, dist, offset, replicates, is_base2 = call
    if isinstance(dist, Named):
        dist = sequence._named(dist.name, *map(_on_host, dist.arguments))
    if is_base2 and (sequence.position + n).bit_count() != 1:
        raise ValueError(
            f"{sequence.position} points and {n} more make no power of two; use draw()"
        )
    out = torch.empty(shape, dtype=dtype, device=device)
    sequence.sample(n, dist, out=out, offset=_on_host(offset), replicates=replicates)
    return out


def record(
    handle: torch.Tensor, call: Call, shape: Sequence[int], dtype: torch.dtype, device: torch.device
) -> torch.Tensor:
    """Puts a call of `run` in the graph that is being compiled."""
    numbers: list[float] = []
    tensors: list[torch.Tensor] = []
    text = _text(call, numbers, tensors)
    operator = _draw_next if call[2] is None else _draw_at
    result: torch.Tensor = operator(handle, text, numbers, tensors, shape, dtype, device)
    return result


def _on_host(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    if value.requires_grad:
        raise ValueError(_NO_GRADIENT)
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
        if tensor.requires_grad:
            raise ValueError(_NO_GRADIENT)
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
    handle: torch.Tensor,
    text: str,
    numbers: Sequence[float],
    tensors: Sequence[torch.Tensor],
    shape: Sequence[int],
    dtype: torch.dtype,
    device: torch.device,
) -> torch.Tensor:
    sequence = _SEQUENCES.get(int(handle))
    if sequence is None:
        raise RuntimeError("the SobolEngine of this compiled draw is gone; keep a reference to it")
    return run(sequence, _filled(_parse(text), iter(numbers), iter(tensors)), shape, dtype, device)


def _define(name: str, *, moves_on: bool) -> Any:
    # The position is in the sequence. To declare the handle changed keeps the compiler from
    # merging, dropping or reordering the draws that move it.
    schema = (
        f"({'Tensor(a!)' if moves_on else 'Tensor'} handle, str text, Scalar[] numbers, "
        "Tensor[] tensors, SymInt[] shape, ScalarType dtype, Device device) -> Tensor"
    )
    operator = torch.library.custom_op(
        f"quasirand::{name}",
        _run_recorded,
        mutates_args=["handle"] if moves_on else [],
        schema=schema,
        # A CUDA graph would replay the first call's points.
        tags=[torch.Tag.cudagraph_unsafe],
    )
    operator.register_fake(_result_type)
    return operator


def _result_type(*arguments: Any) -> torch.Tensor:
    *_, shape, dtype, device = arguments
    return torch.empty(shape, dtype=dtype, device=device)


_draw_next = _define("draw_next", moves_on=True)
_draw_at = _define("draw_at", moves_on=False)
