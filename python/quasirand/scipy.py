"""quasirand as one of SciPy's engines."""

import os
import threading
import warnings
import weakref
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

from . import _repeats, _sobol
from ._checks import whole

__all__ = ["Sobol"]

_UNBALANCED = "The balance properties of Sobol' points require n to be a power of 2."
# Each engine's lock in each process. They are kept outside it, so that it pickles.
_LOCKS: "weakref.WeakKeyDictionary[Sobol, dict[int, threading.RLock]]" = weakref.WeakKeyDictionary()


class Sobol(qmc.QMCEngine):  # type: ignore[misc]
    """Takes the place of `scipy.stats.qmc.Sobol`.

    Unscrambled points are SciPy's. Scrambled ones use Owen's scramble, and keep all 32 or 64
    bits, where SciPy's have a linear scramble and 30 by default.
    """

    MAXDIM = 2**20
    num_generated: int

    def __init__(
        self,
        d: int,
        *,
        scramble: bool = True,
        bits: int | None = None,
        rng: Any = None,
        optimization: Literal["random-cd", "lloyd"] | None = None,
        seed: Any = None,
    ) -> None:
        if rng is not None and seed is not None:
            raise TypeError(
                "Sobol() got multiple values for argument now known as `rng`; omit `seed`"
            )
        source = {"rng": rng} if seed is None else {"seed": seed}
        super().__init__(d=d, optimization=optimization, **source)
        # scipy.integrate.qmc_quad makes further engines from this.
        self._init_quad = {"d": d, "scramble": True, "bits": bits, "optimization": optimization}
        self.scramble = scramble
        self.bits = 32 if bits is None else whole("bits", bits, low=1)
        # Here and below, a message opens with the words that SciPy's users filter on.
        if d > self.MAXDIM:
            raise ValueError(f"Maximum supported dimensionality is {self.MAXDIM}, not {d}")
        if self.bits > 64:
            raise ValueError(f"Maximum supported 'bits' is 64, not {bits}")
        self.maxn = 2**self.bits
        key = int.from_bytes(self.rng.bytes(8), "little") if scramble else None
        width = 32 if self.bits <= 32 else 64
        self._sequence = _sobol.Sobol(max(d, 1), "owen" if scramble else "none", key, bits=width)

    def _lock(self) -> "threading.RLock":
        # A forked child must not wait for a thread that it does not have.
        return _LOCKS.setdefault(self, {}).setdefault(os.getpid(), threading.RLock())

    def _check_room(self, n: int) -> None:
        if self.num_generated + whole("n", n) > self.maxn:
            raise ValueError(
                f"At most 2**{self.bits}={self.maxn} distinct points can be generated, and "
                f"{self.num_generated} are used, so {n} more call for increasing `bits`"
            )

    def _random(self, n: int = 1, *, workers: int = 1) -> NDArray[np.float64]:
        self._check_room(n)
        _repeats.check(self._sequence._placed_by)
        if self.num_generated == 0 and n & (n - 1):
            warnings.warn(_UNBALANCED, stacklevel=4)
        if self.d == 0:
            return np.empty((n, 0))
        points: NDArray[np.float64] = self._sequence.uniform(n, offset=self.num_generated)
        return points

    def random(self, n: int = 1, *, workers: int = 1) -> NDArray[np.float64]:
        """Draw the next `n` points. Threads that share an engine get different ones."""
        with self._lock():
            points: NDArray[np.float64] = super().random(n, workers=workers)
        return points

    def random_base2(self, m: int) -> NDArray[np.float64]:
        """Draw 2**m points, if all that have been drawn then make a power of two."""
        n = 2 ** whole("m", m, high=64)
        with self._lock():
            if (self.num_generated + n).bit_count() != 1:
                raise ValueError(
                    f"{_UNBALANCED} {self.num_generated} points and 2**{m} more make no power of "
                    "two; use random()"
                )
            return self.random(n)

    def fast_forward(self, n: int) -> Self:
        """Skip `n` points, at no cost."""
        with self._lock():
            self._check_room(n)
            self.num_generated += n
            self._sequence._placed_by = _repeats.worker()
        return self

    def reset(self) -> Self:
        """Go back to the first point."""
        with self._lock():
            super().reset()
            self._sequence._placed_by = _repeats.worker()
        return self
