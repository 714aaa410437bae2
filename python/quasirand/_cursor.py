"""What lies beneath `Sobol`'s draws: a recipe, a position, and the way from a draw to an array."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _arrays, _native, _repeats
from ._checks import type_code, value_type, warn, whole
from ._device_array import DeviceArray

Scramble = Literal["none", "shift", "lms", "owen"]

# What `Cursor._start` sets. Any other attribute is a user's.
_OWN_ATTRIBUTES = {"_recipe", "_threads", "_sequence", "_generators", "_on_cpu", "_placed_by"}


class OriginWarning(UserWarning):
    """A plain sequence's first point, the origin, became an outlier of 6 sigma or more."""


class Recipe(NamedTuple):
    """All that defines a sequence, in a form that pickles."""

    d: int
    first_dim: int
    bits: int
    scramble: Scramble
    seed: int | None
    replicate: int
    table: bytes | str | None
    """A file's contents. The first release pickled them as text."""

    def build(self, was_stored: bool) -> _native.Sequence:
        table = self.table.encode() if isinstance(self.table, str) else self.table
        scramble = (self.scramble, self.seed or 0, self.replicate)
        return _native.Sequence(
            (self.first_dim, self.d), self.bits == 64, scramble, table, was_stored
        )


class Cursor:
    """A sequence, and a position in it."""

    def _start(
        self, recipe: Recipe, threads: int | None, position: int, was_stored: bool = False
    ) -> None:
        self._recipe, self._threads = recipe, threads
        self._sequence = recipe.build(was_stored)
        self._generators: dict[str, _native.Generator] = {}
        self._on_cpu = self._generator("cpu")
        self._sequence.seek(position)
        self._placed_by = _repeats.worker()

    def _state(self) -> dict[str, Any]:
        own = {"format": 1, "threads": self._threads, "position": self.position}
        return own | self._recipe._asdict()

    def __getstate__(self) -> dict[str, Any]:
        # Python gives the instance's dictionary, with a second one if a subclass has slots.
        state: Any = super().__getstate__()
        attributes = state[0] | state[1] if isinstance(state, tuple) else state
        added = {name: value for name, value in attributes.items() if name not in _OWN_ATTRIBUTES}
        return self._state() | ({"attributes": added} if added else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] != 1:
            raise ValueError("this Sobol was pickled by a later release of quasirand; upgrade it")
        recipe = Recipe(*(state[field] for field in Recipe._fields))
        self._start(recipe, state["threads"], state["position"], was_stored=True)
        for name, value in state.get("attributes", {}).items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        fields = self._recipe._asdict() | {"position": self._sequence.peek()}
        shown = "d", "scramble", "seed", "replicate", "bits", "first_dim", "position"
        return f"<Sobol {', '.join(f'{name}={fields[name]!r}' for name in shown)}>"

    @property
    def d(self) -> int:
        """The number of dimensions."""
        return self._recipe.d

    @property
    def bits(self) -> int:
        """The width of the words. The sequence has 2**bits points."""
        return self._recipe.bits

    @property
    def first_dim(self) -> int:
        """The first dimension, counted from 0."""
        return self._recipe.first_dim

    @property
    def scramble(self) -> Scramble:
        """The kind of scramble."""
        return self._recipe.scramble

    @property
    def replicate(self) -> int:
        """Which of the seed's replicates this is."""
        return self._recipe.replicate

    @property
    def seed(self) -> int | None:
        """The scramble's seed, given or drawn. A plain sequence has none."""
        return self._recipe.seed

    @property
    def position(self) -> int:
        """The index of the next point."""
        return self._sequence.take(0)

    def seek(self, index: int) -> None:
        """Move to the point `index`, at no cost."""
        self._sequence.seek(whole("index", index, high=2**self.bits))
        self._placed_by = _repeats.worker()

    def device_view(self, device: Any = "gpu") -> np.void:
        """The `quasirand_view` argument for your own kernel, valid while this object lives."""
        view = self._generator(self._device(device).name).view()
        record: np.void = np.frombuffer(view, dtype=[("words", "u8", 4)])[0]
        return record

    def _device(self, device: Any) -> _native.Device:
        return _native.Device(str(device), self._threads)

    def _generator(self, name: str) -> _native.Generator:
        if name not in self._generators:
            self._generators.setdefault(name, _native.Generator(self._sequence, self._device(name)))
        return self._generators[name]

    def _first_index(self, n: int, offset: int | None) -> int:
        """The index of a draw's first point, if all `n` exist."""
        start = self.position if offset is None else whole("offset", offset, high=2**self.bits)
        self._sequence.check_range(start, n)
        return start

    def _replicate_count(self, replicates: int | None) -> int | None:
        """The argument `replicates`, if the sequence has that many."""
        if replicates is None:
            return None
        count = whole("replicates", replicates, low=1, high=2**63 - 1)
        self._sequence.check_replicates(count)
        return count

    def _warn_of_origin(self, draw: _native.Draw, start: int, n: int) -> None:
        if start == 0 and n and self.scramble == "none" and draw.has_outlier_at_origin:
            message = (
                "the first point of a plain sequence is the origin, which becomes an outlier of "
                "6 sigma or more; use scramble='owen'"
            )
            warn(message, OriginWarning)

    def _check_next(self, draw: _native.Draw, n: int) -> None:
        if self._sequence.is_captured:
            # To read the position would wait for the GPU, which a capture must not.
            self._first_index(n, 0)
        else:
            self._warn_of_origin(draw, self._first_index(n, None), n)

    def _fill(
        self,
        draw: _native.Draw,
        n: int,
        dtype: Any,
        out: Any,
        device: Any,
        offset: int | None,
        replicates: int | None,
    ) -> Any:
        n = whole("n", n, high=2**64)
        if offset is not None:
            offset = self._first_index(n, offset)
            self._warn_of_origin(draw, offset, n)
        elif out is None or self._recipe.scramble == "none":
            # The fill checks its range too, but a draw that is refused should allocate nothing.
            self._check_next(draw, n)
        if replicates is not None:
            replicates = self._replicate_count(replicates)
        point = draw.point(self._recipe.d)
        shape = (n, *point) if replicates is None else (replicates, n, *point)
        if out is None:
            new = value_type(draw.usual_dtype(self._sequence) if dtype is None else dtype)
            place = self._device("cpu" if device is None else device)
            if offset is None and place.name != "cpu":
                _repeats.check_not_capturing()
            out, target = _arrays.allocate(shape, new, place)
        else:
            target = _arrays.describe(out, shape, 0 if replicates is None else 1)
        address, held, is_fortran, gpu, stream = target
        if dtype is not None and value_type(dtype) != held:
            raise TypeError(f"out holds {held}, but dtype is {value_type(dtype)}")

        name = (gpu or "cpu") if device is None else self._filling_device(gpu, device)
        generator = self._generators.get(name) or self._generator(name)
        _arrays.mark_changed(out)
        first = None if offset is None else offset % 2**64
        memory = (address, math.prod(shape), is_fortran, stream)
        generator.fill(draw, type_code(held), first, memory, replicates)
        if isinstance(out, DeviceArray):
            self._device(out.device).wait_for(stream or 0)
        return out

    def _filling_device(self, gpu: str | None, device: Any) -> str:
        """The name of the device that fills memory on `gpu`. Any can fill the host's memory."""
        name = self._device(device).name
        if gpu is None or gpu == name:
            return name
        if str(device) not in ("gpu", gpu.split(":")[0]):
            raise ValueError(f"out is on {gpu}, but device is {device}")
        return gpu
