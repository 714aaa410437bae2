"""The arrays that an integrand takes and returns: NumPy's, PyTorch's or CuPy's."""

import contextlib
import importlib
from typing import Any

import numpy as np

from . import _arrays, _native

Evaluated = tuple[bytes, bytes, tuple[int, int, int] | None]
"""What came of a batch: its sums, its first values, and the place of one that is not finite."""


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

    def sum(
        self, integral: _native.Integral, batch: _native.Batch, values: Any, weights: Any
    ) -> Evaluated:
        """`values` has a column for each output. Only a tilted batch on a GPU comes with `weights`."""
        return integral.sum(batch, np.ascontiguousarray(values))


class _OnDevice(NumPy):
    """Arrays that are summed where they are, so that only three numbers an output leave."""

    def memory(self, array: Any) -> tuple[int, int | None]:
        address, *_, stream = _arrays.describe(array, tuple(array.shape))
        return address, stream

    def constant(self, numbers: list[float]) -> Any:
        return self.module.asarray(numbers)

    def sum(
        self, integral: _native.Integral, batch: _native.Batch, values: Any, weights: Any
    ) -> Evaluated:
        shown, outputs = values[: batch.shown].ravel().tolist(), values.shape[1]
        # Another count of outputs is an error when the sums are added.
        if batch.centres and len(batch.centres) == outputs:
            centres = self.constant(batch.centres)
            values = (values - centres) * weights[:, None] + centres
        each = values.reshape(*batch.shape, outputs)
        parts = each[:, 0], (each - each[:, :1]).sum(1), abs(each).sum(1)
        runs = self.module.stack(parts, 2).reshape(-1, 3).tolist()
        bad = None
        if not np.isfinite(runs).all():
            is_bad = ~self.module.isfinite(values).ravel()
            # Finite values may overflow their sum, which the round's end reports.
            bad = int((1 * is_bad).argmax()) if is_bad.any() else None
        return batch.evaluated(runs, shown, bad)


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

    def constant(self, numbers: list[float]) -> Any:
        return self.module.tensor(numbers, dtype=self.module.float64, device=self._device)

    def sum(
        self, integral: _native.Integral, batch: _native.Batch, values: Any, weights: Any
    ) -> Evaluated:
        if self._device == "cpu":
            return integral.sum(batch, np.ascontiguousarray(values.cpu().numpy()))
        return super().sum(integral, batch, values.to(self._device), weights)


def framework(arrays: str, device: _native.Device) -> NumPy:
    """The framework that `arrays` names."""
    if arrays == "numpy":
        return NumPy()
    return PyTorch(device) if arrays == "torch" else CuPy(device)
