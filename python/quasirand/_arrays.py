"""Arrays as memory to fill, whichever framework they belong to."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._checks import value_type

# DLPack's numbers for devices: CUDA, ROCm, and CUDA's managed memory.
_VENDORS = {2: "cuda", 10: "hip", 13: "cuda"}


class DeviceArray:
    """Finished values on a GPU, in C order. `from_dlpack` takes them with no copy."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    device: str
    _buffer: _native.Buffer

    def __init__(self) -> None:
        raise TypeError("a DeviceArray comes from a draw with device=")

    @classmethod
    def _empty(
        cls, shape: tuple[int, ...], dtype: np.dtype[Any], device: _native.Device
    ) -> "DeviceArray":
        array = cls.__new__(cls)
        array.shape, array.dtype, array.device = shape, dtype, device.name
        array._buffer = _native.Buffer(device, min(math.prod(shape) * dtype.itemsize, 2**63))
        return array

    def __dlpack_device__(self) -> tuple[int, int]:
        vendor, index = self.device.split(":")
        return (2 if vendor == "cuda" else 10), int(index)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        # The values were finished before the draw returned, so no stream need wait.
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("take a DeviceArray on its own GPU with no copy, then copy that")
        dtype = (1 if self.dtype.kind == "u" else 2), 8 * self.dtype.itemsize
        strides = _strides(self.shape, 1)
        return self._buffer.capsule(self.__dlpack_device__(), dtype, list(self.shape), strides)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = (self._buffer.address, False)
        return {"shape": self.shape, "typestr": self.dtype.str, "data": data, "version": 3}

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"


class Target(NamedTuple):
    """An array's memory. On the host it has no device and no stream."""

    address: int
    dtype: np.dtype[Any]
    is_fortran: bool
    device: str | None
    stream: int | None


def _strides(shape: tuple[int, ...], size: int) -> list[int]:
    return [size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def describe(out: Any, shape: tuple[int, ...]) -> Target:
    """Where the values of `out` go, if it is a writable array of this shape with no gaps."""
    interface, device, stream = _interface(out)
    if tuple(interface["shape"]) != shape:
        raise ValueError(f"out must have the shape {shape}, not {tuple(interface['shape'])}")
    dtype = value_type(interface["typestr"])
    address, is_read_only = interface["data"]
    if is_read_only:
        raise ValueError("out is read-only")
    if address % dtype.itemsize:
        raise ValueError(f"out is not aligned for {dtype}")

    # In Fortran order the points vary fastest, and a point's own axes keep their order.
    by_point = _strides(shape, dtype.itemsize)
    by_dimension = [dtype.itemsize, *_strides(shape[1:], shape[0] * dtype.itemsize)]
    strides = interface.get("strides") or by_point
    for is_fortran, wanted in (False, by_point), (True, by_dimension):
        axes = zip(shape, strides, wanted, strict=True)
        if 0 in shape or all(length == 1 or stride == want for length, stride, want in axes):
            return Target(address, dtype, is_fortran, device, stream)
    other = "Fortran order" if len(shape) == 2 else "a C-ordered (factors, times, n) transposed"
    raise ValueError(
        f"out must be contiguous, in C order or {other}: "
        f"with the strides {tuple(by_point)} or {tuple(by_dimension)}, not {tuple(strides)}"
    )


def _interface(out: Any) -> tuple[dict[str, Any], str | None, int | None]:
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(out, torch.Tensor)
    if is_tensor:
        value_type(out.dtype)
        if out.requires_grad:
            raise ValueError("out requires a gradient; pass out.detach()")
        if out.device.type == "cpu":
            out = out.numpy()
    if isinstance(out, np.ndarray):
        return out.__array_interface__, None, None
    if type(out).__module__.startswith("jax"):
        raise ValueError("out is read-only, as all JAX arrays are; use device= and from_dlpack")
    interface = getattr(out, "__cuda_array_interface__", None)
    if interface is None:
        raise TypeError(f"out must be a NumPy, PyTorch or CuPy array, not {type(out).__name__}")

    kind, index = out.__dlpack_device__() if hasattr(out, "__dlpack_device__") else (2, 0)
    vendor = _VENDORS.get(kind, "cuda")
    if torch is not None and is_tensor:
        stream = torch.cuda.current_stream(out.device).cuda_stream
    else:
        stream = interface.get("stream") or 0
    # The interface writes the default stream as 1, which older HIP runtimes do not know.
    return interface, f"{vendor}:{index}", 0 if stream == 1 else stream
