"""SciPy's distributions, as the core's. SciPy is never imported here."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _inverse, _native
from ._checks import reals
from ._quantiles import tabulated

# About what one of SciPy's frozen distributions takes.
_FROZEN_BYTES = 16 << 10
# The tail of the first and the last word.
_LEAST_TAIL = 2.0**-33
_MOST_VALUES = 2**20
# SciPy computes these by numerical integrals whose errors are far above the bound in the tails.
_TOO_ROUGH = ("levy_stable", "studentized_range")


def of_scipy(dist: Any) -> _native.Draw | None:
    """None if it is not one of SciPy's, or of a class derived from those."""
    stats = sys.modules.get("scipy.stats")
    if stats is None:
        return None
    # A user's own class may have a `dist` too, and any `ppf`.
    family = dist.dist if _is_scipys(dist) and hasattr(dist, "dist") else dist
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        is_variable = hasattr(dist, "iccdf") and any(map(_is_of_scipy, type(dist).__mro__))
        return _of_random_variable(dist) if is_variable else None

    parameters, is_named = _parameters(dist, family), _is_named(family)
    if np.isnan(dist.support()).any():
        raise ValueError(f"the parameters of SciPy's {family.name} are not valid")
    if is_named and (form := _built_in_form(family.name, parameters)):
        return _native.Draw(form)
    of_family = _discrete if isinstance(family, stats.rv_discrete) else _continuous
    if not _is_scipys(family) or (of_family is _discrete and not is_named):
        # It may change between calls, so its table is not kept.
        return of_family(dist, family, None)
    # A family with no name in SciPy holds data of its own, as a histogram does. Its id stays its
    # own while the cache holds it.
    identity = (family.name, family.a, family.b) if is_named else id(family)
    key = repr((identity, sorted(parameters.items())))
    return _native.Draw.remembered(
        key, _FROZEN_BYTES, lambda: of_family(dist, family, key if is_named else None)
    )


def _support(dist: Any) -> tuple[float, float]:
    low, high = dist.support()
    return float(low), float(high)


def _is_named(family: Any) -> bool:
    """Whether it is one of the families that `scipy.stats` has a name for."""
    return type(family) is type(getattr(sys.modules["scipy.stats"], family.name, None))


def _is_of_scipy(kind: type) -> bool:
    return kind.__module__.startswith("scipy.")


def _is_scipys(thing: Any) -> bool:
    return _is_of_scipy(type(thing))


def _has_own(family: Any, method: str) -> bool:
    """Whether it has a formula for that, in place of SciPy's numerical default."""
    stats = sys.modules["scipy.stats"]
    base = stats.rv_discrete if isinstance(family, stats.rv_discrete) else stats.rv_continuous
    return getattr(type(family), method) is not getattr(base, method)


def _parameters(dist: Any, family: Any) -> dict[str, Any]:
    """The parameters of one of SciPy's distributions, by name."""
    shapes = (family.shapes or "").replace(",", " ").split()
    if dist is family and shapes:
        raise TypeError(f"freeze SciPy's {family.name} with its parameters: {family.shapes}")
    given = dict(zip([*shapes, "loc", "scale"], getattr(dist, "args", ()), strict=False))
    given = {"loc": 0, "scale": 1} | given | getattr(dist, "kwds", {})
    for name, value in given.items():
        reals(name, value)
    if np.ndim(dist.support()) > 1:
        raise ValueError(
            f"SciPy's {family.name} has array parameters; pass a list of distributions"
        )
    return {name: np.asarray(value).tolist() for name, value in given.items()}


def _built_in_form(name: str, given: dict[str, Any]) -> str | None:
    if name == "randint" and given["loc"] % 1 == 0:
        return f"integers({given['low'] + given['loc']}, {given['high'] + given['loc']})"
    if name == "poisson" and given["loc"] == 0 and given["mu"] > 0:
        return f"poisson({given['mu']})"
    return (
        f"binomial({given['n']}, {given['p']})" if name == "binom" and given["loc"] == 0 else None
    )


def _continuous(dist: Any, family: Any, name: str | None) -> _native.Draw:
    """An `rv_continuous`, frozen or not. Those with the same `name` share their tables."""
    is_named = _is_named(family)
    if is_named and family.name in _TOO_ROUGH:
        raise ValueError(
            f"SciPy computes {family.name} too roughly in its tails for the error bound; apply its ppf to uniform values"
        )
    # The formula of ksone is itself a slow search.
    if _has_own(family, "_ppf") and family.name != "ksone":
        # SciPy's default isf is ppf(1 - t), which adds nothing, and is infinite below 2^-54.
        return tabulated(dist.ppf, dist.isf if _has_own(family, "_isf") else None, is_named, name)
    support = _support(dist)
    tails = None
    if _has_own(family, "_pdf") or _has_own(family, "_logpdf"):
        tails = _inverse.from_density(dist.pdf, support, dist.ppf([0.25, 0.5, 0.75]))
    if tails is None and not _has_own(family, "_cdf"):
        raise ValueError(
            f"the density of {family.name} cannot be integrated to 1 within the error bound"
        )
    return tabulated(*(tails or _inverse.from_tails(dist.cdf, dist.sf, support)), is_named, name)


def _of_random_variable(dist: Any) -> _native.Draw:
    """One of SciPy's newer classes, such as `stats.Normal`, whose `ppf` is called `icdf`."""
    if np.ndim(dist.support()) > 1:
        raise ValueError("it has array parameters; pass a list of distributions")
    support = _support(dist)
    # SciPy does not export this base class.
    if any(base.__name__ == "DiscreteDistribution" for base in type(dist).__mro__):
        return _counted(dist.pmf, (dist.cdf, dist.ccdf), support, dist.median)
    # A truncation takes its quantiles from differences of probabilities, which lose the tails.
    if _has_formula(dist.icdf) and _has_formula(dist.iccdf) and "truncate" not in repr(dist):
        return tabulated(dist.icdf, dist.iccdf)
    tails = _inverse.from_density(dist.pdf, support, dist.icdf([0.25, 0.5, 0.75]))
    return tabulated(*(tails or _inverse.from_tails(dist.cdf, dist.ccdf, support)))


def _has_formula(function: Callable[..., Any]) -> bool:
    try:
        function(0.25, method="formula")
    except NotImplementedError:
        return False
    return True


def _discrete(dist: Any, family: Any, _: str | None) -> _native.Draw:
    shift = _parameters(dist, family)["loc"]
    if hasattr(family, "xk"):
        return _native.Draw.discrete(np.array(family.xk + shift, float), np.array(family.pk, float))
    # With no formula, SciPy's search for a far median would sum every mass up to there.
    median = dist.median if _has_own(family, "_cdf") else None
    return _counted(dist.pmf, (dist.cdf, dist.sf), _support(dist), median)


def _counted(
    pmf: Any, tails: tuple[Any, Any], support: Any, median: Callable[[], Any] | None
) -> _native.Draw:
    """A distribution on values that lie 1 apart."""
    (cdf, sf), (low, high) = tails, support
    too_many = ValueError(
        f"its words reach more than {_MOST_VALUES:,} values, which is the most for a discrete one"
    )

    def reach(start: float, sign: int, beyond: Callable[[float], Any]) -> float:
        """The last value that a word reaches, or one not much further out."""
        for distance in 2.0 ** np.arange(21):
            end = float(np.clip(start + sign * distance, low, high))
            if beyond(end) < _LEAST_TAIL / 2:
                return end
        raise too_many

    start = (
        low if median is None and np.isfinite(low) else 0.0 if median is None else float(median())
    )
    first, last = reach(start, -1, lambda k: cdf(k - 1)), reach(start, 1, sf)
    values = np.arange(round(last - first) + 1, dtype=np.float64) + first
    weights = np.array(pmf(values), float)
    weights[0] += cdf(first - 1)
    weights[-1] += max(sf(last), 0)
    if not abs(weights.sum() - 1) < 1e-6:
        raise ValueError(f"its masses add up to {weights.sum()}, not to 1")
    # What no word reaches goes to the last value that one does.
    rests = np.minimum(weights.cumsum(), weights[::-1].cumsum()[::-1])
    kept = np.flatnonzero(rests >= _LEAST_TAIL / 2)
    if len(kept) > _MOST_VALUES:
        raise too_many
    weights = np.add.reduceat(weights, np.r_[0, kept[1:]])
    return _native.Draw.discrete(values[kept], weights)
