"""The arguments of `integrate`, checked, as data that pickles."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import real, reals, seed_or_drawn, value_type, whole


class Settings:
    """The checked arguments. The native `Integral` reads its attributes by name."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        given = SimpleNamespace(**arguments)
        f, method, arrays, kind = given.f, given.method, given.arrays, value_type(given.dtype)
        if kind not in (np.float32, np.float64):
            raise TypeError(f"coordinates are float32 or float64, not {kind}")
        if not isinstance(method, str):
            raise TypeError(f"method must be 'mean' or 'median', not {method!r}")
        if arrays not in ("numpy", "torch", "cupy"):
            raise ValueError(f"arrays must be 'numpy', 'torch' or 'cupy', not {arrays!r}")
        is_source = isinstance(f, str)
        if not is_source and not callable(f):
            raise TypeError(f"f must be a function, or CUDA or HIP source, not {f!r}")
        if is_source and arrays != "numpy":
            raise ValueError("arrays is for an integrand given as a function")
        if not is_source and len(given.parameters):
            raise ValueError("parameters are for an integrand given as source")
        if not is_source and given.outputs is not None:
            raise ValueError("outputs is for source; a function returns the shape (m, outputs)")
        if not isinstance(given.tune, bool | np.bool_):
            raise TypeError(f"tune must be True or False, not {given.tune!r}")
        self.f, self.coordinates, self.bits = f, given.coordinates, given.bits
        # The name of the arrays that `f` takes, or "source".
        self.evaluator: str = "source" if is_source else arrays
        usual_device = "cpu" if self.evaluator == "numpy" else "gpu"
        self.device = usual_device if given.device is None else str(given.device)
        self.method, self.tune, self.is_single = method, bool(given.tune), kind == np.float32
        tolerance = _tolerances("atol", given.atol), _tolerances("rtol", given.rtol)
        self.tolerance = None if given.atol is None and given.rtol is None else tolerance
        self.d = whole("d", given.d)
        self.parameters: list[float] = reals("parameters", given.parameters).tolist()
        self.outputs = None if given.outputs is None else whole("outputs", given.outputs)
        self.seed = seed_or_drawn(given.seed)
        self.replicates = whole("replicates", given.replicates)
        self.confidence = real("confidence", given.confidence)
        self.points = None if given.n is None else whole("n", given.n)


def _tolerances(name: str, value: ArrayLike | None) -> list[float]:
    numbers = reals(name, 0.0 if value is None else value)
    if numbers.ndim > 1 or numbers.size == 0:
        raise ValueError(
            f"{name} must be one number, or one for each output, but has the shape {numbers.shape}"
        )
    return list(numbers.flat)
