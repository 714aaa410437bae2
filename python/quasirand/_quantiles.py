"""From a user's quantile functions to a distribution that the core tabulates."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._checks import reals


def tabulated(
    ppf: Callable[[Any], Any],
    isf: Callable[[Any], Any] | None,
    is_smooth: bool = False,
    name: str | None = None,
) -> _native.Draw:
    lower = _batched(ppf)
    support = [-math.inf, math.inf]
    for end in 0, 1:
        # A function that refuses 0 or 1 has no end there.
        with contextlib.suppress(ArithmeticError, ValueError):
            (support[end],) = np.frombuffer(lower(np.float64(end).tobytes()))
    return _native.Draw.tabulated(
        lower, None if isf is None else _batched(isf), support, is_smooth, name
    )


def _batched(function: Callable[[Any], Any]) -> Callable[[bytes], bytes]:
    is_scalar = _takes_only_numbers(function)

    def call(probabilities: bytes) -> bytes:
        u = np.frombuffer(probabilities).copy()
        # The core reports any value that is not finite.
        with np.errstate(all="ignore"):
            values = np.ma.asarray(list(map(function, u.tolist())) if is_scalar else function(u))
        numbers = np.where(np.ma.getmaskarray(values), np.nan, reals("its values", values.data))
        return numbers.tobytes()

    return call


def _takes_only_numbers(function: Callable[[Any], Any]) -> bool:
    """Whether it fails on an array but not on a number, as one written with `math` does."""

    def accepts(probabilities: Any) -> bool:
        try:
            with np.errstate(all="ignore"):
                function(probabilities)
        except Exception:
            # If it accepts neither, the draw reports why.
            return False
        return True

    return not accepts(np.array([0.25, 0.5])) and accepts(0.25)
