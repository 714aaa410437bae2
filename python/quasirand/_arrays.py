"""Arrays as memory to fill, whichever framework they belong to."""

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._checks import BFLOAT16, value_type
from ._device_array import DeviceArray

# DLPack's numbers for devices: CUDA and ROCm. For any other memory, the driver is asked.
_VENDORS = {2: "cuda", 10: "hip"}


# An array's address, type, shape, strides in bytes (or None for C order), GPU and stream.
_Memory: TypeAlias = tuple[
    int, np.dtype[Any], tuple[int, ...], Sequence[int] | None, str | None, int | None
]
# Its address and type, whether it is in Fortran order, and its GPU and stream, if it has those.
Target: TypeAlias = tuple[int, np.dtype[Any], bool, str | None, int | None]


def allocate(
    shape: tuple[int, ...], dtype: np.dtype[Any], device: _native.Device
) -> tuple[Any, Target]:
    """A new array on the device, and where its values go."""
    if device.name == "cpu":
        on_host = np.empty(shape, _numpy_bfloat16() if dtype is BFLOAT16 else dtype)
        return on_host, describe(on_host, shape)
    array = DeviceArray._empty(shape, dtype, device)
    return array, (array._buffer.address, dtype, False, device.name, device.own_stream)


def _numpy_bfloat16() -> np.dtype[Any]:
    try:
        return np.dtype("bfloat16")
    except TypeError:
        raise TypeError(
            "NumPy has no bfloat16; import ml_dtypes first, or pass a PyTorch tensor as out"
        ) from None


def describe(out: Any, shape: tuple[int, ...], points_axis: int = 0) -> Target:
    """Where the values of `out` go, if it is a writable array of this shape with no gaps."""
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(out, torch.Tensor)
    memory = _of_tensor(torch, out) if is_tensor else _of_array(out)
    address, dtype, actual_shape, strides, device, stream = memory
    if actual_shape != shape:
        raise ValueError(f"out must have the shape {shape}, not {tuple(actual_shape)}")
    if address % dtype.itemsize:
        raise ValueError(f"out is not aligned for {dtype}")
    is_fortran = strides is not None and _is_fortran(shape, strides, dtype.itemsize, points_axis)
    return address, dtype, is_fortran, device, stream


def c_strides(shape: tuple[int, ...], size: int) -> list[int]:
    """The strides of an array in C order, whose values are `size` apart."""
    return [size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _is_fortran(
    shape: tuple[int, ...], strides: Sequence[int], size: int, points_axis: int
) -> bool:
    """Whether the points vary fastest, with all other axes in order. The only other order is C's."""
    by_point = c_strides(shape, size)
    n, *point = shape[points_axis:]
    by_dimension = [*by_point[:points_axis], size, *c_strides(tuple(point), n * size)]
    for is_fortran, wanted in (False, by_point), (True, by_dimension):
        axes = zip(shape, strides, wanted, strict=True)
        if 0 in shape or all(length == 1 or stride == want for length, stride, want in axes):
            return is_fortran
    other = "Fortran order" if len(shape) == 2 else "transposed from an array whose last axis is n"
    raise ValueError(
        f"out must be contiguous, in C order or {other}: "
        f"with the strides {tuple(by_point)} or {tuple(by_dimension)}, not {tuple(strides)}"
    )


def mark_changed(out: Any) -> None:
    """Tell PyTorch of a fill, so that a backward pass that saved the old values raises."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(out, torch.Tensor):
        # This is all that `torch.autograd.graph.increment_version` does, in half the time.
        torch._C._increment_version((out,))


def _of_tensor(torch: Any, out: Any) -> _Memory:
    """A tensor's array interfaces take longer to build than a small fill, so this uses neither."""
    dtype = value_type(out.dtype)
    if out.requires_grad:
        raise ValueError("out requires a gradient; pass out.detach()")
    if out.is_neg():
        raise ValueError("out is a view that negates its values; pass out.resolve_neg()")
    is_cuda = out.is_cuda
    if out.layout is not torch.strided or not (is_cuda or out.is_cpu):
        raise TypeError(
            "out must be a dense tensor on the CPU or on an NVIDIA or AMD GPU, "
            f"not a {out.layout} one on {out.device}"
        )
    address = out.data_ptr()
    if address == 0 and out.numel():
        raise ValueError("out has no memory of its own; pass a tensor that has")
    strides = None if out.is_contiguous() else [step * dtype.itemsize for step in out.stride()]
    if not is_cuda:
        return address, dtype, out.shape, strides, None, None
    index = out.get_device()
    # torch.cuda.current_stream takes several times as long. Triton and Inductor call this too.
    stream = torch._C._cuda_getCurrentRawStream(index)
    return address, dtype, out.shape, strides, gpu_of_torch(index), stream


@functools.cache
def gpu_of_torch(index: int) -> str:
    """PyTorch calls AMD's GPUs "cuda" too."""
    return f"{'hip' if sys.modules['torch'].version.hip else 'cuda'}:{index}"


def _of_array(out: Any) -> _Memory:
    if type(out).__module__.startswith("jax"):
        raise ValueError("out is read-only, as all JAX arrays are; use device= and from_dlpack")
    cupy = sys.modules.get("cupy")
    if isinstance(out, np.ndarray):
        interface, stream = out.__array_interface__, None
    elif cupy is not None and isinstance(out, cupy.ndarray):
        # On ROCm, CuPy's arrays have no __cuda_array_interface__.
        interface = {"shape": out.shape, "strides": out.strides, "typestr": out.dtype.str}
        interface["data"] = (out.data.ptr, False)
        with out.device:
            stream = cupy.cuda.get_current_stream().ptr
    else:
        interface = _cuda_interface(out)
        stream = interface.get("stream") or 0

    # Both interfaces call bfloat16 two plain bytes, and only the array knows better.
    typestr = interface["typestr"]
    dtype = value_type(getattr(out, "dtype", typestr) if typestr[1:] == "V2" else typestr)
    address, is_read_only = interface["data"]
    if is_read_only:
        raise ValueError("out is read-only")
    device = None if stream is None else _gpu_of(out, address)
    # The interface writes the default stream as 1, which older HIP runtimes do not know.
    stream = 0 if stream == 1 else stream
    return address, dtype, tuple(interface["shape"]), interface.get("strides"), device, stream


def _cuda_interface(out: Any) -> dict[str, Any]:
    interface: dict[str, Any] | None = getattr(out, "__cuda_array_interface__", None)
    if interface is None:
        raise TypeError(f"out must be a NumPy, PyTorch or CuPy array, not {type(out).__name__}")
    return interface


def _gpu_of(out: Any, address: int) -> str | None:
    """The GPU that an array is on. An empty one may have no address, and needs none."""
    kind, index = out.__dlpack_device__() if hasattr(out, "__dlpack_device__") else (None, None)
    if kind in _VENDORS:
        return f"{_VENDORS[kind]}:{index}"
    return _native.Device.at(address).name if address else None
