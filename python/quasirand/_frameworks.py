"""The arrays that an integrand takes and returns: NumPy's, PyTorch's or CuPy's."""

import contextlib
import importlib
from typing import Any

import numpy as np

from . import _arrays, _native

Batch = tuple[int, int, int, int]
"""The ends of a batch's replicates, and of its points."""


class NumPy:
    """Arrays on the host, whichever device draws them."""

    module: Any = np

    def current(self) -> contextlib.AbstractContextManager[Any]:
        """The context in which arrays are made and the integrand runs."""
        return contextlib.nullcontext()

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype)

    def memory(self, array: Any) -> tuple[int, int | None]:
        """The address of an array from `empty`, and its stream if it is on a GPU."""
        return array.ctypes.data, None

    def doubles(self, returned: Any) -> Any:
        """What the integrand returned, as float64."""
        if np.ma.is_masked(returned):
            raise ValueError(
                "f returned a masked array; give the masked points a value with filled()"
            )
        values = np.asarray(returned)
        if not np.can_cast(values.dtype, np.float64, "same_kind"):
            found = None if returned is None else values.dtype
            raise TypeError(f"f must return real values, not {found}")
        return values.astype(np.float64, copy=False)

    def sum(self, integral: _native.Integral, batch: Batch, values: Any) -> bytes:
        """The sums of a batch's `values`, which have a column for each output."""
        return integral.sum(batch, np.ascontiguousarray(values))


class _OnDevice(NumPy):
    """Arrays that are summed where they are, so that only three numbers an output leave."""

    def memory(self, array: Any) -> tuple[int, int | None]:
        target = _arrays.describe(array, tuple(array.shape))
        return target.address, target.stream

    def sum(self, integral: _native.Integral, batch: Batch, values: Any) -> bytes:
        centres = values[0]
        parts = centres, (values - centres).sum(0), abs(values).sum(0)
        runs = self.module.stack(parts, 1).tolist()
        if not np.isfinite(runs).all():
            is_bad = ~self.module.isfinite(values).ravel()
            # Finite values may overflow their sum, which the round's end reports.
            if is_bad.any():
                row, output = divmod(int((1 * is_bad).argmax()), len(runs))
                integral.refuse(batch[0], batch[2] + row, output, len(runs))
        return integral.sum_runs(len(values), runs)


class CuPy(_OnDevice):
    def __init__(self, device: _native.Device) -> None:
        if device.name == "cpu":
            raise ValueError("arrays='cupy' needs a GPU, but the device is the CPU")
        self.module = importlib.import_module("cupy")
        self._index = int(device.name.split(":")[1])

    def current(self) -> Any:
        return self.module.cuda.Device(self._index)

    def doubles(self, returned: Any) -> Any:
        if not isinstance(returned, self.module.ndarray):
            raise TypeError(f"f must return a CuPy array, not {type(returned).__name__}")
        if returned.dtype.kind == "c":
            raise TypeError(f"f must return real values, not {returned.dtype}")
        return returned.astype(np.float64, copy=False)


class PyTorch(_OnDevice):
    def __init__(self, device: _native.Device) -> None:
        self.module = importlib.import_module("torch")
        # PyTorch calls AMD's GPUs "cuda" too.
        self._device = device.name.replace("hip", "cuda")

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype=getattr(self.module, dtype.name), device=self._device)

    def doubles(self, returned: Any) -> Any:
        if not isinstance(returned, self.module.Tensor):
            raise TypeError(f"f must return a PyTorch tensor, not {type(returned).__name__}")
        if returned.is_complex():
            raise TypeError(f"f must return real values, not {returned.dtype}")
        return returned.detach().double()


def framework(arrays: str, device: _native.Device) -> NumPy:
    """The framework that `arrays` names."""
    if arrays == "numpy":
        return NumPy()
    return PyTorch(device) if arrays == "torch" else CuPy(device)
