"""What the Python benchmarks of a GPU share. They need CuPy."""

import statistics
from collections.abc import Callable
from typing import Any

Work = Callable[[], object]


def race(time: Callable[[Work], float], rivals: list[Work], rounds: int) -> list[float]:
    """Each rival's median time. They take turns, after a round to warm up."""
    times = [[time(rival) for rival in rivals] for _ in range(rounds + 1)]
    return [statistics.median(own) for own in zip(*times[1:], strict=True)]


def cupy_or_none() -> Any:
    try:
        import cupy
    except ImportError:
        print("skipped: CuPy is not installed")
        return None
    return cupy


def on_gpu(work: Work) -> float:
    """The seconds of the second of two runs. The first keeps the card busy while that is queued."""
    cuda = cupy_or_none().cuda
    start, end = cuda.Event(), cuda.Event()
    work()
    start.record()
    work()
    end.record()
    end.synchronize()
    return float(cuda.get_elapsed_time(start, end)) / 1e3


def header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
