"""From what `sample` takes to the core's distributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._families import of_scipy
from ._quantiles import tabulated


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
    if isinstance(dist, type) and hasattr(dist, "icdf"):
        raise TypeError(f"{dist.__name__} is a class; call it with its parameters")
    if draw := of_scipy(dist):
        return draw
    # Any other object may change between calls, so its table is not kept.
    if callable(getattr(dist, "ppf", None)):
        return tabulated(dist.ppf, getattr(dist, "isf", None))
    if hasattr(dist, "icdf") and hasattr(dist, "iccdf"):
        return tabulated(dist.icdf, dist.iccdf)
    raise TypeError(
        f"a distribution is a text form such as 'gamma(2, 1)' or an object with ppf, not {dist!r}"
    )
