"""Quantile functions for distributions that have only a density or a CDF."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Function = Callable[[Reals], Any]

_NODES = chebyshev.chebpts1(16)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
# A panel's error, as a share of the tail that ends there: a hundredth of the bound in float64.
_TOLERANCE = 1e-12
# No word's tail is below 2**-65.
_LEAST_TAIL = 1e-21
_MOST_PANELS = 4000


def from_tails(
    cdf: Function, sf: Function, support: tuple[float, float]
) -> tuple[Function, Function]:
    """The quantiles of the lower and the upper tail's probabilities."""
    low, high = support
    return (
        lambda t: _reach(cdf, t, low, high)
    ), lambda t: -_reach(lambda x: sf(-x), t, -high, -low)


def from_density(
    pdf: Function, support: tuple[float, float], quartiles: Reals
) -> tuple[Function, Function] | None:
    """Likewise, unless the density cannot be integrated to the bound, or its mass is not 1."""
    with np.errstate(all="ignore"):
        panels = _panels(pdf, _first_edges(support, quartiles))
    if panels is None:
        return None
    edges, series = panels
    # The upper tail is the lower one of the mirrored density.
    mirrored = _cdf(-edges[::-1], series[::-1] * (-1) ** np.arange(len(_NODES)))
    return from_tails(_cdf(edges, series), lambda x: mirrored(-x), support)


def _reach(rising: Function, t: Reals, low: float, high: float) -> Reals:
    """The least float at which the function reaches each `t`, by halving the floats between the ends."""

    def flipped(bits: Any) -> Any:
        # Negative floats fall as their bits rise.
        return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)

    ends = flipped(np.clip([low, high], -1e300, 1e300).view(np.int64))
    below, above = np.full(np.shape(t), ends[0]), np.full(np.shape(t), ends[1])
    for _ in range(64):
        middle = (below >> 1) + (above >> 1) + (below & above & 1)
        is_reached = rising(flipped(middle).view(np.float64)) >= t
        below, above = np.where(is_reached, below, middle), np.where(is_reached, middle, above)
    return np.where(t <= 0, low, np.where(t >= 1, high, flipped(above).view(np.float64)))


def _first_edges(support: tuple[float, float], quartiles: Reals) -> Reals:
    """They double their distance from the median, and halve that to a finite end."""
    median, steps = quartiles[1], 2.0 ** np.arange(-3, 200)
    edges = [median + sign * (quartiles[2] - quartiles[0]) * steps for sign in (-1, 1)]
    edges += [end + (median - end) / steps[3:] for end in support if np.isfinite(end)]
    every = np.concatenate([*edges, [median], support])
    return np.unique(every[np.isfinite(every) & (support[0] <= every) & (every <= support[1])])


def _panels(pdf: Function, edges: Reals) -> tuple[Reals, Reals] | None:
    """Edges, and the Chebyshev series of the mass for each unit of a panel's variable."""
    series, is_new = np.zeros((len(edges) - 1, len(_NODES))), np.ones(len(edges) - 1, bool)
    while len(series) <= _MOST_PANELS:
        halves = np.diff(edges) / 2
        places = edges[:-1][is_new, None] + halves[is_new, None] * (1 + _NODES)
        # Far out, a formula may give NaN for 0. A real loss shows in the total.
        heights = np.nan_to_num(np.reshape(pdf(places.ravel()), places.shape), posinf=0)
        series[is_new] = halves[is_new, None] * heights @ _TO_SERIES.T
        masses = _masses(series)
        tails = np.minimum(masses.cumsum(), masses[::-1].cumsum()[::-1]) - masses
        # Beside an end that is not 0, the density is only as precise as the floats are there.
        grain = masses * np.spacing(np.maximum(abs(edges[:-1]), abs(edges[1:]))) / halves
        errors = abs(series[:, -2:]).sum(1) + 1e-15 * masses
        is_rough = errors > _TOLERANCE * np.maximum(tails, _LEAST_TAIL) + grain
        if not is_rough.any() or not masses.sum() < 2:
            return (edges, series) if abs(masses.sum() - 1) < 1e-10 else None
        edges = np.sort(np.concatenate([edges, (edges[:-1] + halves)[is_rough]]))
        series, is_new = series.repeat(1 + is_rough, 0), is_rough.repeat(1 + is_rough)
    return None


def _masses(series: Reals) -> Reals:
    masses: Reals = chebyshev.chebint(series.T, lbnd=-1).sum(0)
    return masses.clip(0)


def _cdf(edges: Reals, series: Reals) -> Function:
    integrals, before = chebyshev.chebint(series.T, lbnd=-1), np.r_[0, _masses(series).cumsum()]

    def cdf(x: Reals) -> Any:
        panel = np.searchsorted(edges[1:-1], x)
        variable = np.clip(2 * (x - edges[panel]) / (edges[panel + 1] - edges[panel]) - 1, -1, 1)
        within = chebyshev.chebval(variable, integrals[:, panel], tensor=False)
        return (before[panel] + within) / before[-1]

    return cdf
