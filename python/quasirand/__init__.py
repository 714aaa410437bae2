"""Sobol quasi-random numbers, with the same bits on every CPU and GPU."""

from . import _native
from ._coordinates import Brownian, Copula, MultivariateNormal
from ._cursor import OriginWarning
from ._device_array import DeviceArray
from ._estimate import Estimate, Tuning
from ._integrate import BudgetWarning, integrate
from ._sobol import Sobol

__all__ = [
    "Brownian",
    "BudgetWarning",
    "Copula",
    "DeviceArray",
    "Estimate",
    "MultivariateNormal",
    "OriginWarning",
    "Sobol",
    "Tuning",
    "device_header",
    "integrate",
]
__version__ = _native.VERSION


def device_header() -> str:
    """quasirand_kernel.h as one text, to put before your own kernel's source."""
    return _native.device_header()
