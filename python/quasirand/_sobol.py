"""The sequence object, and its draws."""

import os
from pathlib import Path
from sys import modules
from typing import Any

from . import _draw, _native, _repeats
from ._checks import Seed, seed_or_drawn, type_code, whole
from ._cursor import Cursor, Recipe, Scramble
from ._named import NamedDraws

# One more byte than the native parser takes, so that it refuses a longer file.
_MAX_TABLE = (64 << 20) + 1


class Sobol(Cursor, NamedDraws[Any]):
    """A Sobol sequence of `d` dimensions, and a position in it.

    A scramble with no `seed` draws one, which `seed` then gives. `directions` is the path of a
    table in Joe and Kuo's, the `sobol` or the `dnet` format, and `threads` bounds the CPU's threads.

    Seeds and replicates give independent estimates, but point for point they correlate strongly.
    So take two inputs from two dimensions, never from two seeds.

    Every draw returns shape (n, d), moves on by n points, and takes these keywords:

    - `dtype`: the type of the values. The default is that of `out`, or else float64.
    - `out`: a NumPy, PyTorch or CuPy array in C or Fortran order, to fill in place and return.
      On a GPU the fill is queued on the framework's current stream. For paths of several factors,
      it is in C order or else a transposed (factors, len(times), n) array.
    - `device`: "cpu", "gpu", "cuda:N" or "hip:N". Without `out`, a GPU gives a `DeviceArray`.
    - `offset`: the index of the first point, for a draw that does not move on.
    - `replicates`: how many replicates to draw, from this sequence's own on. It puts an axis of
      that length before the shape, and needs a scramble.
    """

    def __init__(
        self,
        d: int,
        scramble: Scramble = "none",
        seed: Seed = None,
        replicate: int = 0,
        bits: int = 32,
        *,
        first_dim: int = 0,
        directions: str | os.PathLike[str] | None = None,
        threads: int | None = None,
    ) -> None:
        if scramble == "none" and (seed is not None or replicate != 0):
            raise ValueError("a seed or replicate needs a scramble: 'shift', 'lms' or 'owen'")
        if not isinstance(scramble, str):
            raise TypeError(f"scramble must be 'none', 'shift', 'lms' or 'owen', not {scramble!r}")
        if bits not in (32, 64):
            raise ValueError(f"bits must be 32 or 64, not {bits!r}")
        table = None
        if directions is not None:
            with Path(directions).open("rb") as file:
                table = file.read(_MAX_TABLE)
        recipe = Recipe(
            d=whole("d", d),
            first_dim=whole("first_dim", first_dim),
            bits=whole("bits", bits),
            scramble=scramble,
            seed=None if scramble == "none" else seed_or_drawn(seed),
            replicate=whole("replicate", replicate),
            table=table,
        )
        self._start(recipe, None if threads is None else whole("threads", threads, low=1), 0)

    def sample(
        self,
        n: int,
        dist: Any,
        *,
        dtype: Any = None,
        out: Any = None,
        device: Any = None,
        offset: int | None = None,
        replicates: int | None = None,
    ) -> Any:
        """Values of any distribution, of a `Copula`, a `Brownian` or a `MultivariateNormal`, or of a
        list of those, whose items take the dimensions in turn.

        A distribution is a text form such as "gamma(2.5, 1)", one of SciPy's frozen ones, or any
        object with `ppf`, and with `isf` if it has a precise upper tail.
        """
        draw = dist if type(dist) is _native.Draw else _draw.resolve(dist, self._recipe.d)
        if offset is None and ("torch" in modules or "jax" in modules):
            _repeats.check(self._placed_by)
        if out is None and device is None and replicates is None:
            code = None if dtype is None else type_code(dtype)
            if (values := self._on_cpu.draw_few(draw, code, offset, n)) is not None:
                return values
        return self._fill(draw, n, dtype, out, device, offset, replicates)

    _sample = sample

    def _named(self, name: str, *arguments: Any) -> _native.Draw:
        return _native.Draw.plain(name, arguments) or _draw.named(name, arguments, self._recipe.d)
