"""An array that owns memory on a GPU, and lends it through DLPack."""

import math
from typing import Any, NoReturn

import numpy as np

from . import _native

# DLPack's numbers for NumPy's kinds of number, of which "V" stands for bfloat16.
_KINDS = {"i": 0, "u": 1, "f": 2, "V": 4}
_HOST = (1, 0)


class DeviceArray:
    """Finished values on a GPU, in C order. `from_dlpack` takes them with no copy."""

    _shape: tuple[int, ...]
    _dtype: np.dtype[Any]
    _device: str
    _buffer: _native.Buffer

    def __init__(self) -> None:
        raise TypeError("a DeviceArray comes from a draw with device=")

    @classmethod
    def _empty(
        cls, shape: tuple[int, ...], dtype: np.dtype[Any], device: _native.Device
    ) -> "DeviceArray":
        array = cls.__new__(cls)
        array._shape, array._dtype, array._device = shape, dtype, device.name
        array._buffer = _native.Buffer(device, min(math.prod(shape) * dtype.itemsize, 2**63))
        return array

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return self._dtype

    @property
    def device(self) -> str:
        """The GPU, as "cuda:N" or "hip:N"."""
        return self._device

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError(
            "a DeviceArray is on a GPU; copy it with np.from_dlpack(array, device='cpu', "
            "copy=True), or draw into a NumPy array with out="
        )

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
        own = self.__dlpack_device__()
        device = own if dl_device is None else (int(dl_device[0]), int(dl_device[1]))
        if device not in (own, _HOST):
            raise BufferError(f"a DeviceArray on {self.device} goes only there, or to the host")
        if device == _HOST and copy is False:
            raise BufferError("a DeviceArray reaches the host only as a copy")
        if device == own and copy:
            raise BufferError("take a DeviceArray on its own GPU with no copy, then copy that")
        tensor = {
            "device": device,
            "dtype": (_KINDS[self.dtype.kind], 8 * self.dtype.itemsize),
            "shape": self.shape,
            "is_versioned": max_version is not None and max_version[0] >= 1,
        }
        return self._buffer.capsule(tensor)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = (self._buffer.lend(), False)
        return {"shape": self.shape, "typestr": self.dtype.str, "data": data, "version": 3}

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"
