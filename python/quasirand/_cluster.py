"""Integrals whose batches are summed on a Dask cluster."""

import functools
import inspect
import itertools
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import _integrate
from ._checks import Seed
from ._estimate import Estimate
from ._frameworks import Evaluated
from ._integral import Prepared
from ._native import Batch
from ._settings import Settings

# Enough to hide the scheduler's cost, and little enough that a new worker soon gets its share.
_SECONDS_A_TASK = 0.25
_TASKS_A_THREAD = 4


def integrate(
    f: Callable[[Any], Any] | str,
    d: int,
    n: int | None = None,
    replicates: int = 16,
    seed: Seed = None,
    *,
    client: Any = None,
    progress: bool | Callable[[int, int], object] = False,
    **options: Any,
) -> Estimate:
    """`quasirand.integrate`, with its `options`, on the cluster of `client` or the current one.

    From the same values of `f` it gives the single machine's result exactly, whatever the cluster.
    `device` names each worker's device.
    """
    given = inspect.signature(_integrate.integrate).bind(f, d, n, replicates, seed, **options)
    given.apply_defaults()
    prepared = Prepared(Settings(given.arguments))
    tasks = _Tasks(_current_client() if client is None else client, prepared.settings)
    try:
        return _integrate.run(prepared, tasks.sum_round, progress)
    finally:
        tasks.cancel()


def _current_client() -> Any:
    import distributed

    try:
        return distributed.get_client()
    except ValueError:
        raise ValueError("start a dask.distributed.Client first, or pass client=") from None


class _Parcel:
    """An integral that a worker prepares once, since that may tabulate a user's quantiles."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._settings,)

    def deliver(self) -> "_Parcel":
        return self

    @functools.cached_property
    def prepared(self) -> Prepared:
        return Prepared(self._settings)


def _sum_batches(
    parcel: _Parcel, batches: list[Batch]
) -> tuple[list[tuple[Batch, Evaluated]], float]:
    """Each batch with its sums, and the seconds that one took."""
    summer = parcel.prepared.summer()
    start = time.perf_counter()
    sums = [(batch, summer(batch)) for batch in batches]
    return sums, (time.perf_counter() - start) / len(batches)


class _Tasks:
    """Keeps a few short tasks ahead of each thread that the cluster has now. A task keeps its
    batches' sums apart, so its size changes nothing."""

    def __init__(self, client: Any, settings: Settings) -> None:
        self._client = client
        # A task of its own sends a large integrand once, and remakes it if its worker is lost.
        self._parcel = client.submit(_Parcel.deliver, _Parcel(settings), pure=False)
        self._pending: deque[Any] = deque()
        self._batches_a_task = 1
        self._threads, self._counted = 1, -math.inf

    def sum_round(self, batches: Iterable[Batch], count: int) -> Iterator[tuple[Batch, Evaluated]]:
        remaining = iter(batches)
        while count or self._pending:
            ahead = _TASKS_A_THREAD * self._count_threads()
            while count and len(self._pending) < ahead:
                size = min(max(count // ahead, 1), self._batches_a_task)
                task, count = list(itertools.islice(remaining, size)), count - size
                self._pending.append(
                    self._client.submit(_sum_batches, self._parcel, task, pure=False)
                )
            yield from self._oldest()

    def _count_threads(self) -> int:
        if time.monotonic() - self._counted >= _SECONDS_A_TASK:
            self._threads = max(sum(self._client.nthreads().values()), 1)
            self._counted = time.monotonic()
        return self._threads

    def _oldest(self) -> list[tuple[Batch, Evaluated]]:
        """Its sums, or none if it is not done soon, since a worker may join meanwhile."""
        import distributed

        try:
            distributed.wait(self._pending[0], timeout=_SECONDS_A_TASK)  # type: ignore[no-untyped-call]
        except TimeoutError:
            return []
        sums, seconds = self._pending[0].result()
        # A wait that timed out holds the future until the next garbage collection.
        self._pending.popleft().release()
        self._batches_a_task = max(int(_SECONDS_A_TASK / max(seconds, 1e-4)), 1)
        return list(sums)

    def cancel(self) -> None:
        self._client.cancel([self._parcel, *self._pending])
