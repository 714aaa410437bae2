"""From what `sample` takes to the core's distributions. SciPy is never imported here."""

import contextlib
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._checks import reals

# About what one of SciPy's frozen distributions takes.
_FROZEN_BYTES = 16 << 10


class Made:
    """A draw that has been checked and planned, so that no call does that again."""

    _draw: _native.Draw


def marginals(dist: Any) -> _native.Draw:
    """A text form, an object with `ppf`, or a list of those and of draws that have been made."""
    if not is_list(dist):
        return _one(dist)
    # An object that is listed twice is tabulated once. `given` keeps each one's id its own.
    given, dimension = list(dist), 0
    by_id: dict[int, _native.Draw] = {}
    for item in given:
        try:
            if id(item) not in by_id:
                by_id[id(item)] = _one(item)
                if by_id[id(item)].dimensions is not None and not isinstance(item, Made):
                    raise ValueError("a dimension has one distribution, not a list")
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"dimension {dimension}: {error}") from error.__cause__
        dimension += by_id[id(item)].dimensions or 1
    return _native.Draw.each([by_id[id(item)] for item in given])


def is_list(dist: Any) -> bool:
    """Whether it has an item for each dimension."""
    if isinstance(dist, np.ndarray):
        return dist.ndim > 0
    return isinstance(dist, Sequence) and not isinstance(dist, str | bytes)


def _one(dist: Any) -> _native.Draw:
    if isinstance(dist, str):
        return _native.Draw(dist)
    if isinstance(dist, Made):
        return dist._draw
    stats = sys.modules.get("scipy.stats")
    # A user's own class may have a `dist` too, and any `ppf`.
    is_frozen = _is_scipys(dist) and hasattr(dist, "dist")
    family = dist.dist if is_frozen else dist
    if stats is None or not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        return _of_object(dist)

    parameters = _parameters(dist, family)
    is_named = _is_named(family)
    if isinstance(family, stats.rv_discrete):
        return _native.Draw(_discrete_form(family.name, is_named, parameters))
    if not _is_scipys(family):
        # It may change between calls, so its table is not kept.
        return _of_family(dist)
    # A family with no name in SciPy holds data of its own, as a histogram does. Its id stays its
    # own while the cache holds it.
    identity = (family.name, family.a, family.b) if is_named else id(family)
    key = repr((identity, sorted(parameters.items())))
    name = key if is_named else None
    return _native.Draw.remembered(key, _FROZEN_BYTES, lambda: _of_family(dist, name))


def _is_named(family: Any) -> bool:
    """Whether it is one of the families that `scipy.stats` has a name for."""
    return type(family) is type(getattr(sys.modules["scipy.stats"], family.name, None))


def _is_scipys(thing: Any) -> bool:
    return type(thing).__module__.startswith("scipy.")


def _of_object(dist: Any) -> _native.Draw:
    """It may change between calls, so its table is not kept."""
    if isinstance(dist, type) and hasattr(dist, "icdf"):
        raise TypeError(f"{dist.__name__} is a class; call it with its parameters")
    if callable(getattr(dist, "ppf", None)):
        return _tabulated(dist.ppf, getattr(dist, "isf", None))
    if hasattr(dist, "icdf") and hasattr(dist, "iccdf"):
        return _of_random_variable(dist)
    raise TypeError(
        f"a distribution is a text form such as 'gamma(2, 1)' or an object with ppf, not {dist!r}"
    )


def _parameters(dist: Any, family: Any) -> dict[str, Any]:
    """The parameters of one of SciPy's distributions, by name."""
    shapes = (family.shapes or "").replace(",", " ").split()
    if dist is family and shapes:
        raise TypeError(f"freeze SciPy's {family.name} with its parameters: {family.shapes}")
    given = dict(zip([*shapes, "loc", "scale"], getattr(dist, "args", ()), strict=False))
    given = {"loc": 0, "scale": 1} | given | getattr(dist, "kwds", {})
    if any(np.ndim(value) for value in given.values()):
        raise ValueError(
            f"SciPy's {family.name} has array parameters; pass a list of distributions"
        )
    for name, value in given.items():
        reals(name, value)
    return {name: np.asarray(value).item() for name, value in given.items()}


def _discrete_form(name: str, is_named: bool, given: dict[str, Any]) -> str:
    if not is_named or name not in ("poisson", "binom", "randint"):
        raise ValueError(
            f"SciPy's discrete {name} is not supported; poisson, binom and randint are, and "
            "'categorical(weight, ...)' takes any finite one"
        )
    if name == "randint":
        return f"integers({given['low'] + given['loc']}, {given['high'] + given['loc']})"
    if given["loc"] != 0:
        raise ValueError(f"SciPy's {name} must have a loc of 0; add it to the values")
    if name == "poisson":
        return f"poisson({given['mu']})"
    return f"binomial({given['n']}, {given['p']})"


def _of_family(dist: Any, name: str | None = None) -> _native.Draw:
    """An `rv_continuous`, frozen or not. Those with the same `name` share their tables."""
    family = getattr(dist, "dist", dist)
    if np.isnan(dist.support()).any():
        raise ValueError(f"the parameters of SciPy's {family.name} are not valid")
    # SciPy's default isf is ppf(1 - t), which adds nothing, and is infinite below 2^-54.
    default = getattr(sys.modules["scipy.stats"].rv_continuous, "_isf", None)
    has_own_isf = getattr(type(family), "_isf", None) is not default
    return _tabulated(dist.ppf, dist.isf if has_own_isf else None, _is_named(family), name)


def _of_random_variable(dist: Any) -> _native.Draw:
    """One of SciPy's newer classes, such as `stats.Normal`, whose `ppf` is called `icdf`."""
    # SciPy does not export this base class.
    if any(base.__name__ == "DiscreteDistribution" for base in type(dist).__mro__):
        raise ValueError(
            f"SciPy's discrete {type(dist).__name__} is not supported; "
            "write it as a text form such as 'binomial(10, 0.3)'"
        )
    if np.ndim(dist.support()) > 1:
        raise ValueError("it has array parameters; pass a list of distributions")
    return _tabulated(dist.icdf, dist.iccdf)


def _tabulated(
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
