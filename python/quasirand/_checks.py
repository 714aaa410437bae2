"""Checks of arguments that several modules take."""

import math
import operator
import secrets
from typing import Any, SupportsIndex

import numpy as np


def whole(name: str, value: SupportsIndex, low: int = 0, high: int = 2**64 - 1) -> int:
    """An integer argument, within its range."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if not low <= number <= high:
        raise ValueError(f"{name} must be {low} to {high}, not {number}")
    return number


def real(name: str, value: float) -> float:
    """An argument that is one number, for all dimensions."""
    try:
        return math.ldexp(value, 0)
    except TypeError:
        raise TypeError(f"{name} must be one real number, not {value!r}") from None


def seed_or_drawn(seed: int | None) -> int:
    """The seed, or one from the system."""
    return secrets.randbits(64) if seed is None else whole("seed", seed)


def value_type(dtype: Any) -> np.dtype[Any]:
    """NumPy's name for a type that can be generated. PyTorch's types are taken too."""
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    checked: np.dtype[Any] = np.dtype(dtype)
    if checked.kind not in "uf" or checked.itemsize > 8 or not checked.isnative:
        raise TypeError(
            f"{checked} cannot be generated; the types are uint8 to uint64 and float16 to float64"
        )
    return checked
