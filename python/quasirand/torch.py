"""Sobol points as PyTorch tensors, inside `torch.compile` too."""

from typing import Any, Self, TypeAlias

import numpy as np
import torch

from . import _operator, _repeats
from ._checks import Seed, whole
from ._coordinates import Joint, Tabulated
from ._cursor import Scramble
from ._draw import Named, resolve
from ._handles import Handle
from ._named import NamedDraws
from ._sobol import Sobol

__all__ = ["SobolEngine"]

_Device: TypeAlias = torch.device | str | int | None
_UNIFORM = Named("uniform", 0, 1)


class SobolEngine(NamedDraws[torch.Tensor]):
    """Takes the place of `torch.quasirandom.SobolEngine`, and has the draws of `Sobol` too.

    Unscrambled points are PyTorch's. `scramble=True` is Owen's scramble, and a name picks another.
    With no `seed`, one comes from PyTorch's generator, so `torch.manual_seed` repeats it.
    `options` are those of `quasirand.Sobol`, such as `bits` and `replicate`.

    Every draw moves on by `n` points. Those that `Sobol` has take these keywords:

    - `dtype`: the type of the values. For real ones the default is PyTorch's.
    - `device`: by default the engine's, which by default is the CPU. On a GPU the draw is queued
      on the current stream.
    - `offset`: the index of the first point, for a draw that does not move on.
    - `replicates`: the length of a first axis of replicates, from the engine's own on.
    """

    MAXBIT = 32
    MAXDIM = 2**20

    def __init__(
        self,
        dimension: int,
        scramble: bool | Scramble = False,
        seed: Seed = None,
        *,
        device: _Device = None,
        **options: Any,
    ) -> None:
        kind: Scramble = scramble if isinstance(scramble, str) else "owen" if scramble else "none"
        if kind == "none":
            # PyTorch's engine ignores a seed that it has no use for.
            seed = None
        elif seed is None:
            seed = int(torch.randint(2**63 - 1, (), device="cpu"))
        elif isinstance(seed, int | np.integer):
            # PyTorch's seeds may be negative.
            seed = whole("seed", seed, low=-(2**63)) % 2**64
        place = _served("cpu" if device is None else device)
        self._start(Sobol(dimension, kind, seed, **options), place)

    def _start(self, sequence: Sobol, device: torch.device) -> None:
        self._sequence = sequence
        self._device = device
        self._handle = Handle(sequence, device)

    def __getstate__(self) -> dict[str, Any]:
        return {"state": self.state_dict(), "device": self._device}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of 0.1.1 holds a Sobol.
        sequence = state["sequence"] if "sequence" in state else _restored(state["state"])
        self._start(sequence, state["device"])

    def state_dict(self) -> dict[str, Any]:
        """The sequence and its position, as plain values."""
        return self._sequence._state()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from another engine's `state_dict`, with its seed and options."""
        if missing := self._sequence._recipe._asdict().keys() - state.keys():
            raise ValueError(
                f"this is no SobolEngine's state: it lacks {', '.join(sorted(missing))}"
            )
        sequence = _restored(state)
        if sequence._recipe == self._sequence._recipe:
            self._sequence.seek(sequence.position)
        elif sequence.d != self.dimension:
            raise ValueError(
                f"the state has {sequence.d} dimensions, but the engine has {self.dimension}"
            )
        elif self._sequence._sequence.is_captured:
            raise ValueError(
                "a graph has captured this engine, so it takes only a state with its own seed and options"
            )
        else:
            self._start(sequence, self._device)

    def __repr__(self) -> str:
        return f"<SobolEngine on {self._device} of {self._sequence!r}>"

    @property
    def dimension(self) -> int:
        """The number of dimensions."""
        return self._sequence._recipe.d

    @property
    def scramble(self) -> bool:
        """Whether the points are scrambled."""
        return self._sequence.scramble != "none"

    @property
    def seed(self) -> int | None:
        """The scramble's seed, given or drawn. A plain sequence has none."""
        return self._sequence.seed

    # The compiler cannot see the position, so a graph must end before that is read or set.

    @property
    @torch.compiler.disable
    def num_generated(self) -> int:
        """The index of the next point."""
        return self._sequence.position

    @torch.compiler.disable
    def reset(self) -> Self:
        """Go back to the first point."""
        self._sequence.seek(0)
        return self

    @torch.compiler.disable
    def fast_forward(self, n: int) -> Self:
        """Skip `n` points, at no cost."""
        self._sequence.seek(self._sequence.position + whole("n", n))
        return self

    def draw(
        self, n: int = 1, out: torch.Tensor | None = None, dtype: torch.dtype | None = None
    ) -> torch.Tensor:
        """Uniform values in [0, 1), of shape (n, dimension). `out` is resized to hold them."""
        return self._draw_into(out, n, dtype)

    def draw_base2(
        self, m: int, out: torch.Tensor | None = None, dtype: torch.dtype | None = None
    ) -> torch.Tensor:
        """Draw 2**m points, if all that have been drawn then make a power of two."""
        return self._draw_into(out, 2 ** whole("m", m, high=62), dtype, is_base2=True)

    def sample(
        self,
        n: int,
        dist: Any,
        *,
        dtype: torch.dtype | None = None,
        device: _Device = None,
        offset: int | torch.Tensor | None = None,
        replicates: int | None = None,
    ) -> torch.Tensor:
        """Values of anything that `Sobol.sample` takes.

        All of it compiles into a graph but objects with `ppf`, which end the graph.
        """
        if not isinstance(dist, (Named, str, Joint)):
            is_plain = isinstance(dist, (list, tuple)) and all(
                isinstance(item, (str, Joint)) for item in dist
            )
            if not is_plain:
                return self._draw_outside_graph(n, dist, dtype, device, offset, replicates)
        return self._draw(n, dist, dtype, device, offset, replicates)

    _sample = sample

    def _draw_into(
        self, out: torch.Tensor | None, n: int, dtype: torch.dtype | None, is_base2: bool = False
    ) -> torch.Tensor:
        if out is None:
            return self._draw(n, _UNIFORM, dtype, None, is_base2=is_base2)
        # To draw in a wider type than out's would let a value round up to 1.
        values = self._draw(n, _UNIFORM, dtype or out.dtype, out.device, is_base2=is_base2)
        if out.shape != values.shape:
            out.resize_(values.shape)
        return out.copy_(values)

    def _draw(
        self,
        n: int,
        dist: Any,
        dtype: torch.dtype | None,
        device: _Device,
        offset: int | torch.Tensor | None = None,
        replicates: int | None = None,
        is_base2: bool = False,
    ) -> torch.Tensor:
        n, replicates = (
            _length("n", n),
            None if replicates is None else _length("replicates", replicates),
        )
        shape = (
            (n, *self._point(dist)) if replicates is None else (replicates, n, *self._point(dist))
        )
        dtype = dtype or self._usual_dtype(dist)
        if not isinstance(dtype, torch.dtype):
            raise TypeError(f"dtype must be one of PyTorch's, not {dtype!r}")
        place = self._device if device is None else _served(device)
        call = (dist, offset, replicates is not None, is_base2)
        if torch.compiler.is_compiling() or _is_transformed():
            return _operator.record(self._handle, call, shape, dtype, place)
        return _operator.run(self._sequence, call, shape, dtype, place)

    @torch.compiler.disable(
        reason="a graph holds no object with ppf; use a text form such as 'gamma(2, 1)'"
    )
    def _draw_outside_graph(self, n: int, dist: Any, *options: Any) -> torch.Tensor:
        if _is_transformed():
            dist = Tabulated(resolve(dist, self.dimension), self.dimension)
            if _repeats.is_traced(torch):
                # The trace names it, and may run at any time.
                self._handle.traced.append(dist)
        return self._draw(n, dist, *options)

    # A compiler cannot call the core, so it learns a result's shape and type from these two.

    def _point(self, dist: Any) -> tuple[int, ...]:
        if not isinstance(dist, Named):
            return dist._point if isinstance(dist, Joint) else (self.dimension,)
        if dist.name == "brownian":
            _, _, factors, covariance, _ = dist.arguments
            if (count := factors if covariance is None else len(covariance)) is not None:
                return count, self.dimension // whole("factors", count, low=1)
        return (self.dimension,)

    def _usual_dtype(self, dist: Any) -> torch.dtype:
        name = dist.name if isinstance(dist, Named) else None
        if name == "raw" and self._sequence.bits == 64:
            return torch.uint64
        return torch.uint32 if name in ("raw", "poisson") else torch.get_default_dtype()


def _restored(state: dict[str, Any]) -> Sobol:
    sequence = Sobol.__new__(Sobol)
    sequence.__setstate__(state)
    return sequence


def _is_transformed() -> bool:
    """Whether `torch.func`, a tracer or a mode must see the draw as an operator."""
    return bool(
        torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
    )


def _length(name: str, value: int) -> int:
    # To convert a symbolic length would tie the compiled code to one value of it.
    if isinstance(value, (int, torch.SymInt)) and 0 <= value < 2**63:
        return value
    return whole(name, value, high=2**63 - 1)


def _served(device: torch.device | str | int) -> torch.device:
    place = torch.device(device)
    # PyTorch calls AMD's GPUs "cuda" too.
    if place.type not in ("cpu", "cuda"):
        raise ValueError(
            f"quasirand draws on the CPU and on NVIDIA and AMD GPUs, not on {place}; "
            f"draw with device='cpu', then move the tensor with .to('{place}')"
        )
    return place
