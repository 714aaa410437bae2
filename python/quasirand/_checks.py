"""Checks of arguments that several modules take."""

import datetime
import functools
import operator
import secrets
import sys
import warnings
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

# In quotes, since NumPy loads its random module only when that is named.
Seed: TypeAlias = "int | np.random.Generator | np.random.SeedSequence | None"
# NumPy has no bfloat16 of its own, so two plain bytes stand for it.
BFLOAT16: np.dtype[Any] = np.dtype([("bfloat16", "V2")])
_IN_YEARS = "; for years, divide the durations by np.timedelta64(365, 'D')"
_NO_NUMBERS = {"M": f"dates{_IN_YEARS}", "m": f"durations{_IN_YEARS}", "c": "complex ones"}
_NO_NUMBERS |= dict.fromkeys("SUT", "text")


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
    if type(value) not in (int, float):
        is_number = np.ndim(value) == 0 and _kind(np.asarray(value).item()) in "biuf"
        if not is_number or np.asarray(value).dtype.kind in "Mm":
            raise TypeError(f"{name} must be one real number, not {value!r}")
        return float(reals(name, value))
    return float(value)


def reals(name: str, values: Any) -> NDArray[np.float64]:
    """Numbers of any shape. NumPy would count dates and durations in their units, and parse text."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be numbers, in a list or a square matrix") from None
    kinds = {_kind(item) for item in array.flat} if array.dtype == object else {array.dtype.kind}
    if wrong := sorted(kinds - set("biuf")):
        what = _NO_NUMBERS.get(wrong[0], "other objects")
        error = ValueError if wrong == ["c"] else TypeError
        raise error(f"{name} must be real numbers, not {what}")
    return array.astype(np.float64, copy=False)


def _kind(item: object) -> str:
    """NumPy's letter for the kind of an object, such as a Decimal or pandas's Timestamp."""
    if isinstance(item, datetime.date | datetime.time):
        return "M"
    if isinstance(item, datetime.timedelta):
        return "m"
    kind = np.asarray(item).dtype.kind
    return "f" if kind == "O" and hasattr(item, "__float__") else kind


def warn(message: str, category: type[Warning]) -> None:
    """A warning that points to the first caller outside this package."""
    level = 2
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, category, stacklevel=level)


def seed_or_drawn(seed: Seed) -> int:
    """The seed as a whole number. A `Generator` moves on, and `None` asks the system."""
    if seed is None:
        return secrets.randbits(64)
    if hasattr(seed, "__index__"):
        return whole("seed", seed)
    if isinstance(seed, np.random.Generator):
        return int.from_bytes(seed.bytes(8), "little")
    if isinstance(seed, np.random.SeedSequence):
        return int(seed.generate_state(1, np.uint64)[0])
    raise TypeError(f"seed must be an integer, or NumPy's Generator or SeedSequence, not {seed!r}")


@functools.lru_cache(maxsize=128)
def value_type(dtype: Any) -> np.dtype[Any]:
    """NumPy's name for a type that can be generated. PyTorch's types are taken too."""
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    if dtype is BFLOAT16 or (isinstance(dtype, str) and dtype == "bfloat16"):
        return BFLOAT16
    checked: np.dtype[Any] = np.dtype(dtype)
    if checked.name == "bfloat16":
        return BFLOAT16
    if checked.kind not in "uif" or checked.itemsize > 8 or not checked.isnative:
        raise TypeError(
            f"{checked} cannot be generated; the types are the integers, bfloat16, and float16 to "
            "float64"
        )
    return checked


@functools.lru_cache(maxsize=128)
def type_code(dtype: Any) -> str:
    """The native module's name for that type, such as "f8"."""
    return value_type(dtype).str[1:]
