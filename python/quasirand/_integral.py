"""The sums of an integral's batches, on whichever machine has it."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _coordinates, _draw, _native
from ._frameworks import Evaluated, framework
from ._settings import Settings
from ._sobol import Sobol

_LARGE_BLOCK_BYTES = 16 << 20


class Prepared:
    """An integral whose settings have been checked. That needs no GPU."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        sequence = Sobol(settings.d, bits=settings.bits)._sequence
        try:
            draw = _draw.resolve(settings.coordinates, settings.d)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"coordinates: {error}") from error.__cause__
        self.checked = _native.Integral(sequence, draw, settings)
        self.point = draw.point(settings.d)

    @property
    def kind(self) -> str:
        """Where the integrand runs, which decides the size of its batches."""
        if self.settings.evaluator == "source":
            return "source"
        return (
            "host"
            if self.settings.evaluator == "numpy" or self.settings.device == "cpu"
            else "device"
        )

    def summer(self) -> Callable[[_native.Batch], Evaluated]:
        """A function that sums batches on this machine."""
        settings = self.settings
        device = _native.Device(settings.device, None)
        if settings.evaluator != "source":
            # glibc returns freed memory to the system, beyond twice the largest block it has freed.
            # So until a large one is, each batch's temporaries fault in anew, at thrice the cost.
            np.empty(_LARGE_BLOCK_BYTES, np.uint8)
            return _Function(self, device).sum
        source = _native.Source(
            self.checked, device, settings.f, settings.parameters, settings.outputs
        )
        return source.sum


class _Function:
    """Draws each batch into a new array, since the integrand may keep or change it."""

    def __init__(self, prepared: Prepared, device: _native.Device) -> None:
        self._prepared, self._device = prepared, device
        self._arrays = framework(prepared.settings.evaluator, device)
        self._dtype = np.dtype("f4" if prepared.settings.is_single else "f8")

    @functools.cached_property
    def _tilter(self) -> _native.Source:
        return _native.Source(self._prepared.checked, self._device, None, [], None)

    def sum(self, batch: _native.Batch) -> Evaluated:
        # A tilted point may lie where f overflows. The run then does without the tilt, so that is no news.
        quiet = contextlib.nullcontext() if batch.centres is None else np.errstate(all="ignore")
        with self._arrays.current(), quiet:
            points, weights = self._draw(batch)
            if batch.is_spliced:
                points[::2] = 1 * points[1]
            return self._arrays.sum(self._prepared.checked, batch, self._values(points), weights)

    def _values(self, points: Any) -> Any:
        """A row for each point, and a column for each output."""
        count = len(points)
        if count > 1 and count in self._prepared.point:
            # A square batch would hide a function that takes rows for coordinates, as SciPy's do.
            parts = self._values(points[:-1]), self._values(points[-1:])
            _check_same_outputs(*parts)
            return self._arrays.module.concatenate(parts)
        first = 1 * points[:1]
        values = self._call(points)
        if values.shape[1] == count > 1:
            # A square result would hide one with a row for each output.
            _check_same_outputs(values, self._call(first))
        return values

    def _call(self, points: Any) -> Any:
        shape = tuple(points.shape)
        values = self._arrays.doubles(self._prepared.settings.f(points))
        if values.ndim not in (1, 2) or len(values) != shape[0]:
            hint = "reshape it to (m, k)" if values.ndim > 2 else "coordinate j is x[:, j]"
            raise ValueError(
                f"f must return one value for each row of its {shape} argument, or one row of "
                f"values, but returned the shape {tuple(values.shape)}; {hint}"
            )
        values = values[:, None] if values.ndim == 1 else values
        self._prepared.checked.check_outputs(values.shape[1])
        return values

    def _draw(self, batch: _native.Batch) -> tuple[Any, Any]:
        """The points, with their weights if a GPU has tilted them."""
        prepared, arrays = self._prepared, self._arrays
        (replicates, length), point = batch.shape, prepared.point
        rows, weights = replicates * length, None
        # Paths are made a step at a time, and read so, which is fastest with a step's values together.
        is_by_step = isinstance(prepared.settings.coordinates, _coordinates.Brownian)
        points = arrays.empty(
            (replicates, *point, length) if is_by_step else (rows, *point), self._dtype
        )
        address, stream = arrays.memory(points)
        memory = (address, rows * prepared.settings.d, is_by_step, stream)
        if stream is None or batch.centres is None:
            prepared.checked.fill(batch, self._device, memory)
        else:
            weights = arrays.empty((rows,), np.dtype("f8"))
            self._tilter.store(batch, memory, arrays.memory(weights)[0])
        if is_by_step:
            move = arrays.module.moveaxis
            points = move(move(points, 0, -2).reshape(*point, rows), -1, 0)
        return points, weights


def _check_same_outputs(first: Any, second: Any) -> None:
    if first.shape[1] != second.shape[1]:
        raise ValueError(
            f"the integrand's shape changed between batches, from {tuple(first.shape)} to "
            f"{tuple(second.shape)}; f must return a row for each point"
        )
