"""An integral as data that pickles, and the sums of its batches on whichever machine has it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _coordinates, _draw, _native
from ._frameworks import Batch, framework
from ._sobol import Sobol

_LARGE_BLOCK_BYTES = 16 << 20


@dataclass(frozen=True, kw_only=True)
class Integral:
    """The arguments of `integrate`. The native `Integral` reads its settings by name."""

    f: Any
    d: int
    bits: int
    coordinates: Any
    device: str
    evaluator: str
    """The name of the arrays that `f` takes, or "source"."""
    parameters: list[float]
    outputs: int | None
    method: str
    seed: int
    replicates: int
    confidence: float
    points: int | None
    tolerance: tuple[float, float] | None
    is_single: bool


class Prepared:
    """An integral whose settings have been checked. That needs no GPU."""

    def __init__(self, integral: Integral) -> None:
        self.integral = integral
        sequence = Sobol(integral.d, bits=integral.bits)._sequence
        try:
            draw = _draw.resolve(integral.coordinates, integral.d)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"coordinates: {error}") from error.__cause__
        self.checked = _native.Integral(sequence, draw, integral)
        self.draw, self.point = self.checked.draw(), draw.point(integral.d)

    def summer(self) -> Callable[[Batch], bytes]:
        """A function that sums batches on this machine."""
        integral = self.integral
        device = _native.Device(integral.device, None)
        if integral.evaluator != "source":
            return _Function(self, device).sum
        source = _native.Source(
            self.checked, device, integral.f, integral.parameters, integral.outputs
        )
        return source.sum


class _Function:
    """Draws each batch into a new array, since the integrand may keep or change it."""

    def __init__(self, prepared: Prepared, device: _native.Device) -> None:
        self._prepared, self._device = prepared, device
        self._arrays = framework(prepared.integral.evaluator, device)
        self._dtype = np.dtype("f4" if prepared.integral.is_single else "f8")
        self._replicate = 0
        # glibc returns freed memory to the system, beyond twice the largest block it has freed. So
        # until a large one is, each batch's temporaries fault in anew, at thrice the run's cost.
        np.empty(_LARGE_BLOCK_BYTES, np.uint8)
        self._generator = prepared.checked.generator(0, device)

    def sum(self, batch: Batch) -> bytes:
        replicate, _, start, end = batch
        checked = self._prepared.checked
        if replicate != self._replicate:
            self._replicate, self._generator = replicate, checked.generator(replicate, self._device)
        with self._arrays.current():
            return self._arrays.sum(checked, batch, self._values(start, end - start))

    def _values(self, start: int, count: int) -> Any:
        """A row for each point, and a column for each output."""
        if count > 1 and count in self._prepared.point:
            # A square batch would hide a function that takes rows for coordinates, as SciPy's do.
            parts = self._values(start, count - 1), self._values(start + count - 1, 1)
            _check_same_outputs(*parts)
            return self._arrays.module.concatenate(parts)
        values = self._call(start, count)
        if values.shape[1] == count > 1:
            # A square result would hide one with a row for each output.
            _check_same_outputs(values, self._call(start, 1))
        return values

    def _call(self, start: int, count: int) -> Any:
        values = self._arrays.doubles(self._prepared.integral.f(self._draw(start, count)))
        if values.ndim not in (1, 2) or len(values) != count:
            shape = (count, *self._prepared.point)
            hint = "reshape it to (m, k)" if values.ndim > 2 else "coordinate j is x[:, j]"
            raise ValueError(
                f"f must return one value for each row of its {shape} argument, or one row of "
                f"values, but returned the shape {tuple(values.shape)}; {hint}"
            )
        values = values[:, None] if values.ndim == 1 else values
        self._prepared.checked.check_outputs(values.shape[1])
        return values

    def _draw(self, start: int, count: int) -> Any:
        prepared = self._prepared
        # Paths are made a step at a time, and read so, which is fastest with a step's values together.
        is_by_step = isinstance(prepared.integral.coordinates, _coordinates.Brownian)
        shape = (*prepared.point, count) if is_by_step else (count, *prepared.point)
        points = self._arrays.empty(shape, self._dtype)
        address, stream = self._arrays.memory(points)
        memory = (address, count * prepared.integral.d, is_by_step, stream)
        self._generator.fill(prepared.draw, self._dtype.str[1:], start, memory)
        return self._arrays.module.moveaxis(points, -1, 0) if is_by_step else points


def _check_same_outputs(first: Any, second: Any) -> None:
    if first.shape[1] != second.shape[1]:
        raise ValueError(
            f"the integrand's shape changed between batches, from {tuple(first.shape)} to "
            f"{tuple(second.shape)}; f must return a row for each point"
        )
